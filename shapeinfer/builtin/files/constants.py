"""Where a legacy IR keeps its blobs, and which of its constants decide shapes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shapeinfer.errors import UnreadableModelError, quote
from shapeinfer.formats.ir import Net, NetLayer, Port, integer

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

# The positions of the inputs whose values a type's rule reads. "reduce" is for every Reduce type.
_READS_VALUES = {
    "broadcast": (1,),
    "expand": (1,),
    "experimentalsparseweightedsum": (2,),
    "fill": (0,),
    "interp": (1,),
    "range": (0, 1, 2),
    "reduce": (1,),
    "resample": (1,),
    "reshape": (1,),
    "sparsefillemptyrows": (2,),
    "sparsetodense": (1,),
    "squeeze": (1,),
    "stridedslice": (1, 2, 3),
    "topk": (1,),
    "unsqueeze": (1,),
}


def blobs(layer: NetLayer) -> list[Element]:
    """The elements that say where in the .bin a layer's weights are."""
    found = []
    for child in layer.element:
        if child.tag == "blobs":
            found += list(child)
        elif child.tag in ("weights", "biases"):
            found.append(child)
    return found


def extent(net: Net) -> int:
    """How long the .bin must be."""
    end = 0
    for layer in net.all_layers():
        for blob in blobs(layer):
            try:
                end = max(end, integer(blob, "offset", 0) + integer(blob, "size", 0))
            except UnreadableModelError as error:
                raise UnreadableModelError(f"layer {quote(layer.name)}: {error.message}") from None
    return end


def deciding(net: Net) -> list[NetLayer]:
    """The Const layers of a net or a body whose values reach a rule that reads them, directly or through others."""
    waiting = [(layer, port) for layer in net.layers.values() for port in _ports_read_by_value(layer)]
    reached: set[int] = set()
    while waiting:
        layer, port = waiting.pop()
        origin = net.edges.get((layer.id, port.id))
        if origin is None:
            continue
        producer_id, _ = origin
        if producer_id in reached:
            continue
        reached.add(producer_id)
        producer = net.layers[producer_id]
        # The search ends at a Shape, which reads no value, and at a rank above 1, which is data and not sizes.
        if producer.type.lower() != "shape" and len(port.dims) <= 1:
            waiting += [(producer, each) for each in producer.inputs]
    return [layer for layer in net.layers.values() if layer.id in reached and layer.type.lower() == "const"]


def _ports_read_by_value(layer: NetLayer) -> list[Port]:
    kind = layer.type.lower()
    positions = _READS_VALUES.get("reduce" if kind.startswith("reduce") else kind, ())
    return [port for position, port in enumerate(layer.inputs) if position in positions]
