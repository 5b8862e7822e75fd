"""What the layers and tensors of an IR are called, and how its bodies are tied to their layers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar

from shapeinfer import UnreadableModelError
from shapeinfer.errors import quote
from shapeinfer.formats.ir import Net, NetLayer, integer

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_T = TypeVar("_T")
_CUT = ("axis", "start", "end", "stride", "part_size")


class Wiring:
    """The names in one net or body. A layer whose name is taken, which OpenVINO allows, is called `NAME#ID`."""

    def __init__(self, net: Net) -> None:
        self.net = net
        self.names: dict[int, str] = {}
        self._tensors: dict[tuple[int, int], str] = {}
        written, seen = {layer.name for layer in net.layers.values()}, set()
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
        try:
            return [self._tensors[self.net.edges[layer.id, port.id]] for port in layer.inputs]
        except KeyError as error:
            raise UnreadableModelError(f"no edge runs to its input port {error.args[0][1]}") from None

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
    if len(ports) != 1:
        raise UnreadableModelError(f"expected one {side} port, found {len(ports)}", expected=1, found=len(ports))
    return ports[0]


def _entries(layer: NetLayer, tag: str, side: str) -> list[tuple[int, int, Element]]:
    """A port map's entries for one side, each with its outer port and its inner layer, in the order of the ports.

    The counter and the condition of a Loop have a negative port.
    """
    found = [
        (integer(entry, "external_port_id"), integer(entry, "internal_layer_id"), entry)
        for entry in layer.element.findall(f"{tag}/{side}")
    ]
    if side == "output":
        # OpenVINO goes by their order alone, and writers have numbered them in more than one way.
        outer = [port for port, _, _ in found if port >= 0]
        if len(set(outer)) != len(outer) or len(outer) != len(layer.outputs):
            message = f"it has {len(layer.outputs)} output ports, but its <{tag}> has entries for {quote(outer)}"
            raise UnreadableModelError(message)
    return sorted(found, key=lambda entry: entry[0])


def _input_index(indices: dict[int, int], port: int) -> int:
    if port not in indices:
        raise UnreadableModelError(f"its port map names input port {port}, but it has {quote(list(indices))}")
    return indices[port]


def branch_ports(layer: NetLayer, branch: str, body: Wiring) -> dict[str, list[Any]]:
    """The `then` or `else` port map of an If, as its rule's parameters."""
    tag, indices = f"{branch}_port_map", {port.id: index for index, port in enumerate(layer.inputs)}
    feeds = {body.parameter(inner): _input_index(indices, port) for port, inner, _ in _entries(layer, tag, "input")}
    names = [body.names[parameter.id] for parameter in body.of_type("parameter")]
    if unfed := [name for name in names if name not in feeds]:
        raise UnreadableModelError(f"its <{tag}> doesn't feed the body's input {quote(unfed[0])}")
    outputs = [body.result(inner) for port, inner, _ in _entries(layer, tag, "output") if port >= 0]
    return {f"{branch}_inputs": [feeds[name] for name in names], f"{branch}_outputs": outputs}


def loop_ports(layer: NetLayer, body: Wiring) -> dict[str, Any]:
    """The port map and the back edges of a Loop or a TensorIterator, as its rule's parameters."""
    indices = {port.id: index for index, port in enumerate(layer.inputs)}
    params: dict[str, Any] = {"input_map": [], "output_map": []}
    for port, inner, entry in _entries(layer, "port_map", "input"):
        if entry.get("purpose") == "current_iteration":
            params["current_iteration"] = body.parameter(inner)
            params["iteration_is_vector"] = bool(only(body.net.layers[inner].outputs, "output").dims)
        if port >= 0:
            cut = {name: integer(entry, name) for name in _CUT if entry.get("axis") and entry.get(name)}
            params["input_map"].append({"input": _input_index(indices, port), "to": body.parameter(inner), **cut})
    for port, inner, entry in _entries(layer, "port_map", "output"):
        if entry.get("purpose") == "execution_condition":
            params["execution_condition"] = body.result(inner)
        if port >= 0:
            axis = integer(entry, "axis") if entry.get("axis") else None
            params["output_map"].append({"from": body.result(inner), "axis": axis})
            if axis is not None and layer.type.lower() == "tensoriterator":
                length = abs(integer(entry, "end", -1) - integer(entry, "start", 0))
                params.setdefault("iterations", length // max(integer(entry, "part_size", 1), 1))
    params["back_edges"] = [
        {"from": body.result(integer(edge, "from-layer")), "to": body.parameter(integer(edge, "to-layer"))}
        for edge in layer.element.findall("back_edges/edge")
    ]
    if any(entry["to"] == params.get("current_iteration") for entry in params["input_map"]):
        del params["current_iteration"]  # older converters feed the counter, and count it up in the body
    return params
