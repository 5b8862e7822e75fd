"""A legacy layer's parameters, from wherever its version of the file keeps them."""

from __future__ import annotations

from typing import Any

from shapeinfer.builtin.files.wiring import Wiring
from shapeinfer.errors import UnreadableModelError, quote
from shapeinfer.formats.ir import NetLayer, integer

_ELEMENTS = {
    **dict.fromkeys(("fullyconnected", "innerproduct"), ("fc", "fc_data", "data")),
    **dict.fromkeys(("lrn", "norm"), ("lrn", "norm", "norm_data", "data")),
    "crop": ("crop", "crop-data", "data"),
    "batchnormalization": ("batch_norm", "batch_norm_data", "data"),
    "eltwise": ("elementwise", "elementwise_data", "data"),
}
_NOT_ITERATED = -1


def parameters(layer: NetLayer) -> dict[str, Any]:
    kind = layer.type.lower()
    tags = _ELEMENTS.get(kind) or ("data", f"{kind}_data", kind)
    # Not `find`, which would take a type's name for a path expression.
    element = next((child for tag in tags for child in layer.element if child.tag == tag), None)
    params: dict[str, Any] = {} if element is None else dict(element.attrib)
    if kind == "crop" and element is not None and (axes := element.findall("crop")):
        params |= {name: [axis.get(name, "0") for axis in axes] for name in ("axis", "offset")}
        if any("dim" in axis.attrib for axis in axes):
            params["dim"] = [axis.get("dim") for axis in axes]
    return params


def port_maps(layer: NetLayer, body: Wiring) -> dict[str, list[dict[str, Any]]]:
    """A TensorIterator's `<port_map>` and `<back_edges>`, as its rule's parameters."""
    inner = layer.bodies["body"].layers.values()
    open_ports = {(each.id, port.id): name for each in inner for _, port, name in body.unfed(each)}
    # Later engines give a body Input layers, and map to their output ports.
    open_ports |= {
        (each.id, port.id): body.outputs[each.id, port.id]
        for each in inner
        if each.type.lower() == "input"
        for port in each.outputs
    }
    indices = {port.id: index for index, port in enumerate(layer.inputs)}
    input_map, outputs = [], {}
    for entry in layer.element.findall("port_map/*"):
        if entry.tag not in ("input", "output"):
            continue
        external, axis = integer(entry, "external_port_id"), integer(entry, "axis", _NOT_ITERATED)
        port = integer(entry, "internal_layer_id"), integer(entry, "internal_port_id")
        iterated = {} if axis == _NOT_ITERATED else {"axis": axis}
        if entry.tag == "output":
            if external in outputs:
                raise UnreadableModelError(f"its port map has two entries for output port {external}")
            outputs[external] = {"from": _inner(body.outputs, port, "output")} | iterated
        elif external not in indices:
            raise UnreadableModelError(f"its port map names input port {external}, but it has {quote(list(indices))}")
        else:
            walk = {name: entry.get(name) for name in ("start", "end", "stride", "part_size") if entry.get(name)}
            input_map.append(
                {"input": indices[external], "to": _inner(open_ports, port, "open input")} | iterated | walk
            )
    if sorted(outputs) != (ids := [port.id for port in layer.outputs]):
        raise UnreadableModelError(f"its output ports are {quote(ids)}, but its port map has {quote(sorted(outputs))}")
    back_edges = [
        {
            "from": _inner(body.outputs, (integer(edge, "from-layer"), integer(edge, "from-port")), "output"),
            "to": _inner(open_ports, (integer(edge, "to-layer"), integer(edge, "to-port")), "open input"),
        }
        for edge in layer.element.findall("back_edges/edge")
    ]
    return {"input_map": input_map, "output_map": [outputs[id] for id in ids], "back_edges": back_edges}


def _inner(tensors: dict[tuple[int, int], str], port: tuple[int, int], what: str) -> str:
    if port not in tensors:
        raise UnreadableModelError(f"its body has no {what} port {port[1]} on a layer with id {port[0]}")
    return tensors[port]
