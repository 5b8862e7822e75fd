"""Where a legacy IR keeps its blobs, and which of its constants decide shapes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shapeinfer.errors import UnreadableModelError, quote
from shapeinfer.formats.ir import Net, NetLayer, integer

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

# The inputs whose values a type's rule reads.
_READS_VALUES = {
    **dict.fromkeys(("reshape", "squeeze", "unsqueeze", "expand", "broadcast", "reduce"), slice(1, 2)),
    **dict.fromkeys(("topk", "interp", "resample", "sparsetodense"), slice(1, 2)),
    **dict.fromkeys(("experimentalsparseweightedsum", "sparsefillemptyrows"), slice(2, 3)),
    "stridedslice": slice(1, 4),
    "range": slice(0, 3),
    "fill": slice(0, 1),
}


def blobs(layer: NetLayer) -> list[Element]:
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
    waiting = [
        (layer, port)
        for layer in net.layers.values()
        if (kind := layer.type.lower()) in _READS_VALUES or kind.startswith("reduce")
        for port in layer.inputs[_READS_VALUES.get(kind, _READS_VALUES["reduce"])]
    ]
    reached: set[int] = set()
    while waiting:
        layer, port = waiting.pop()
        origin = net.edges.get((layer.id, port.id))
        if origin and origin[0] not in reached:
            producer = net.layers[origin[0]]
            reached.add(producer.id)
            # A Shape needs no value, and a tensor of a higher rank is the network's data.
            if producer.type.lower() != "shape" and len(port.dims) <= 1:
                waiting += [(producer, each) for each in producer.inputs]
    return [layer for layer in net.layers.values() if layer.id in reached and layer.type.lower() == "const"]
