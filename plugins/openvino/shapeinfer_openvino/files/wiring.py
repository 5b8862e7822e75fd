"""What the layers and tensors of an IR are called, and how its bodies are tied to their layers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from shapeinfer import UnreadableModelError
from shapeinfer.errors import quote
from shapeinfer.formats.ir import Net, NetLayer, integer

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_T = TypeVar("_T")
_SLICING = ("axis", "start", "end", "stride", "part_size")


class Wiring:
    """The names in one net or body. A layer whose name is taken, which OpenVINO allows, is called `NAME#ID`."""

    def __init__(self, net: Net) -> None:
        self.net = net
        self.names: dict[int, str] = {}
        self._tensors: dict[tuple[int, int], str] = {}
        written = {layer.name for layer in net.layers.values()}
        seen = set()
        for layer in net.layers.values():
            name = layer.name
            if name in seen:
                name = f"{name}#{layer.id}"
                while name in written:
                    name += "#"
            seen.add(name)
            self.names[layer.id] = name
            for index, port in enumerate(layer.outputs):
                self._tensors[layer.id, port.id] = f"{name}:{index}"

    def outputs_of(self, layer: NetLayer) -> list[str]:
        return [self._tensors[layer.id, port.id] for port in layer.outputs]

    def inputs_of(self, layer: NetLayer) -> list[str]:
        tensors = []
        for port in layer.inputs:
            source = self.net.edges.get((layer.id, port.id))
            if source is None:
                raise UnreadableModelError(f"no edge runs to its input port {port.id}")
            tensors.append(self._tensors[source])
        return tensors

    def of_type(self, type: str) -> list[NetLayer]:
        return [layer for layer in self.net.layers.values() if layer.type.lower() == type]

    def parameter(self, id: int) -> str:
        """The name of the Parameter that a port map means."""
        return self.names[self._find(id, "Parameter").id]

    def result(self, id: int) -> str:
        """The tensor that goes into the Result that a port map means."""
        return only(self.inputs_of(self._find(id, "Result")), "input")

    def _find(self, id: int, type: str) -> NetLayer:
        layer = self.net.layers.get(id)
        if layer is None or layer.type.lower() != type.lower():
            raise UnreadableModelError(f"its body has no {type} with id {id}", expected=type, found=id)
        return layer


def only(ports: list[_T], side: str) -> _T:
    """The port of a layer that must have just one on that side."""
    if len(ports) != 1:
        raise UnreadableModelError(f"expected one {side} port, found {len(ports)}", expected=1, found=len(ports))
    return ports[0]


class _Entry(NamedTuple):
    """A line of a port map, which ties a port of the layer to a layer of its body."""

    port: int
    body_layer: int
    element: Element

    @property
    def has_port(self) -> bool:
        """The counter and the condition of a Loop have none, which is written as a negative number."""
        return self.port >= 0


def _entries(layer: NetLayer, tag: str, side: str) -> list[_Entry]:
    """A port map's entries for the inputs or the outputs, in the order of the ports."""
    entries = [
        _Entry(integer(element, "external_port_id"), integer(element, "internal_layer_id"), element)
        for element in layer.element.findall(f"{tag}/{side}")
    ]
    if side == "output":
        # Writers number output ports in more than one way, so OpenVINO goes by their order alone.
        ports = [entry.port for entry in entries if entry.has_port]
        if len(set(ports)) != len(ports) or len(ports) != len(layer.outputs):
            message = f"it has {len(layer.outputs)} output ports, but its <{tag}> has entries for {quote(ports)}"
            raise UnreadableModelError(message)
    return sorted(entries, key=lambda entry: entry.port)


def _input_indices(layer: NetLayer) -> dict[int, int]:
    return {port.id: index for index, port in enumerate(layer.inputs)}


def _input_index(indices: dict[int, int], port: int) -> int:
    if port not in indices:
        raise UnreadableModelError(f"its port map names input port {port}, but it has {quote(list(indices))}")
    return indices[port]


def branch_ports(layer: NetLayer, branch: str, body: Wiring) -> dict[str, list[Any]]:
    """The `then` or `else` port map of an If, as its rule's parameters."""
    tag = f"{branch}_port_map"
    indices = _input_indices(layer)
    feeds = {
        body.parameter(entry.body_layer): _input_index(indices, entry.port) for entry in _entries(layer, tag, "input")
    }
    inputs = []
    for parameter in body.of_type("parameter"):
        name = body.names[parameter.id]
        if name not in feeds:
            raise UnreadableModelError(f"its <{tag}> doesn't feed the body's input {quote(name)}")
        inputs.append(feeds[name])
    outputs = [body.result(entry.body_layer) for entry in _entries(layer, tag, "output") if entry.has_port]
    return {f"{branch}_inputs": inputs, f"{branch}_outputs": outputs}


def loop_ports(layer: NetLayer, body: Wiring) -> dict[str, Any]:
    """The port map and the back edges of a Loop or a TensorIterator, as its rule's parameters."""
    params = _loop_inputs(layer, body) | _loop_outputs(layer, body)
    params["back_edges"] = [
        {"from": body.result(integer(edge, "from-layer")), "to": body.parameter(integer(edge, "to-layer"))}
        for edge in layer.element.findall("back_edges/edge")
    ]
    return params


def _loop_inputs(layer: NetLayer, body: Wiring) -> dict[str, Any]:
    indices = _input_indices(layer)
    params: dict[str, Any] = {"input_map": []}
    for entry in _entries(layer, "port_map", "input"):
        if entry.element.get("purpose") == "current_iteration":
            params["current_iteration"] = body.parameter(entry.body_layer)
            counter = only(body.net.layers[entry.body_layer].outputs, "output")
            params["iteration_is_vector"] = bool(counter.dims)
        if entry.has_port:
            slicing = _slicing(entry.element)
            index = _input_index(indices, entry.port)
            params["input_map"].append({"input": index, "to": body.parameter(entry.body_layer), **slicing})
    # Older converters feed the counter as any other input, and count it up in the body.
    if any(fed["to"] == params.get("current_iteration") for fed in params["input_map"]):
        del params["current_iteration"]
    return params


def _slicing(element: Element) -> dict[str, int]:
    """How an input is cut into one part for each iteration. Without an axis, it is passed whole."""
    if not element.get("axis"):
        return {}
    return {name: integer(element, name) for name in _SLICING if element.get(name)}


def _loop_outputs(layer: NetLayer, body: Wiring) -> dict[str, Any]:
    params: dict[str, Any] = {"output_map": []}
    for entry in _entries(layer, "port_map", "output"):
        element = entry.element
        if element.get("purpose") == "execution_condition":
            params["execution_condition"] = body.result(entry.body_layer)
        if not entry.has_port:
            continue
        axis = integer(element, "axis") if element.get("axis") else None
        params["output_map"].append({"from": body.result(entry.body_layer), "axis": axis})
        if axis is not None and layer.type.lower() == "tensoriterator":
            # Where no input is cut into parts, the first joined output tells the number of iterations.
            length = abs(integer(element, "end", -1) - integer(element, "start", 0))
            part_size = max(integer(element, "part_size", 1), 1)
            params.setdefault("iterations", length // part_size)
    return params
