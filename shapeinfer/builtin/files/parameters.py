"""A legacy layer's parameters, from wherever its version of the file keeps them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

from shapeinfer.builtin.files.wiring import Wiring
from shapeinfer.errors import UnreadableModelError, quote
from shapeinfer.formats.ir import Net, NetLayer, integer

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

# The tags that may hold a type's parameters, in the order in which they are tried.
_TAGS = {
    "batchnormalization": ("batch_norm", "batch_norm_data", "data"),
    "crop": ("crop", "crop-data", "data"),
    "eltwise": ("elementwise", "elementwise_data", "data"),
    "fullyconnected": ("fc", "fc_data", "data"),
    "innerproduct": ("fc", "fc_data", "data"),
    "lrn": ("lrn", "norm", "norm_data", "data"),
    "norm": ("lrn", "norm", "norm_data", "data"),
}
_NOT_ITERATED = -1

# The names of a body's tensors, by the ids of a layer and of its port.
_Tensors: TypeAlias = dict[tuple[int, int], str]


def parameters(layer: NetLayer) -> dict[str, Any]:
    element = _parameter_element(layer)
    if element is None:
        return {}
    params: dict[str, Any] = dict(element.attrib)
    if layer.type.lower() == "crop":
        params |= _crop_axes(element.findall("crop"))
    return params


def _parameter_element(layer: NetLayer) -> Element | None:
    kind = layer.type.lower()
    for tag in _TAGS.get(kind, ("data", f"{kind}_data", kind)):
        # Not `find`, which would take a type's name for a path expression.
        for child in layer.element:
            if child.tag == tag:
                return child
    return None


def _crop_axes(axes: list[Element]) -> dict[str, Any]:
    """A Crop's lists, where the file has a `<crop>` for each axis."""
    if not axes:
        return {}
    params: dict[str, Any] = {
        "axis": [axis.get("axis", "0") for axis in axes],
        "offset": [axis.get("offset", "0") for axis in axes],
    }
    if any("dim" in axis.attrib for axis in axes):
        params["dim"] = [axis.get("dim") for axis in axes]
    return params


def port_maps(layer: NetLayer, body: Wiring) -> dict[str, list[dict[str, Any]]]:
    """A TensorIterator's `<port_map>` and `<back_edges>`, as its rule's parameters."""
    body_inputs = _body_inputs(layer.bodies["body"], body)
    return {
        "input_map": _input_map(layer, body_inputs),
        "output_map": _output_map(layer, body.outputs),
        "back_edges": _back_edges(layer, body_inputs, body.outputs),
    }


def _body_inputs(net: Net, wiring: Wiring) -> _Tensors:
    """The ports that a port map or a back edge may feed."""
    tensors = {}
    for layer in net.layers.values():
        for _, port, name in wiring.unfed(layer):
            tensors[layer.id, port.id] = name
        # Later engines give a body Input layers, and map to their output ports.
        if layer.type.lower() == "input":
            for port in layer.outputs:
                tensors[layer.id, port.id] = wiring.outputs[layer.id, port.id]
    return tensors


def _input_map(layer: NetLayer, body_inputs: _Tensors) -> list[dict[str, Any]]:
    positions = {port.id: position for position, port in enumerate(layer.inputs)}
    entries = []
    for element in layer.element.findall("port_map/input"):
        external = integer(element, "external_port_id")
        if external not in positions:
            raise UnreadableModelError(f"its port map names input port {external}, but it has {quote(list(positions))}")
        target = _tensor_at(body_inputs, _internal_port(element), "open input")
        entry = {"input": positions[external], "to": target, **_iterated_axis(element)}
        for name in ("start", "end", "stride", "part_size"):
            if element.get(name):
                entry[name] = element.get(name)
        entries.append(entry)
    return entries


def _output_map(layer: NetLayer, body_outputs: _Tensors) -> list[dict[str, Any]]:
    entries = {}
    for element in layer.element.findall("port_map/output"):
        external = integer(element, "external_port_id")
        if external in entries:
            raise UnreadableModelError(f"its port map has two entries for output port {external}")
        origin = _tensor_at(body_outputs, _internal_port(element), "output")
        entries[external] = {"from": origin, **_iterated_axis(element)}
    ids = [port.id for port in layer.outputs]
    if sorted(entries) != ids:
        raise UnreadableModelError(f"its output ports are {quote(ids)}, but its port map has {quote(sorted(entries))}")
    return [entries[id] for id in ids]


def _back_edges(layer: NetLayer, body_inputs: _Tensors, body_outputs: _Tensors) -> list[dict[str, Any]]:
    edges = []
    for edge in layer.element.findall("back_edges/edge"):
        origin = _tensor_at(body_outputs, (integer(edge, "from-layer"), integer(edge, "from-port")), "output")
        target = _tensor_at(body_inputs, (integer(edge, "to-layer"), integer(edge, "to-port")), "open input")
        edges.append({"from": origin, "to": target})
    return edges


def _internal_port(element: Element) -> tuple[int, int]:
    return integer(element, "internal_layer_id"), integer(element, "internal_port_id")


def _iterated_axis(element: Element) -> dict[str, Any]:
    axis = integer(element, "axis", _NOT_ITERATED)
    return {} if axis == _NOT_ITERATED else {"axis": axis}


def _tensor_at(tensors: _Tensors, port: tuple[int, int], what: str) -> str:
    if port not in tensors:
        layer_id, port_id = port
        raise UnreadableModelError(f"its body has no {what} port {port_id} on a layer with id {layer_id}")
    return tensors[port]
