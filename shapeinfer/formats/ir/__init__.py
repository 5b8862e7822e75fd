"""What all versions of OpenVINO's IR have in common: the XML's layers, ports and edges, and the .bin beside it.

`version_of` tells an IR by content, `read_net` gives its structure, `Weights` gives its constants,
and `rewrite` changes dims and attributes in the file's own text. `IteratorParams` are a loop's parameters.
"""

from shapeinfer.formats.ir.document import version_of
from shapeinfer.formats.ir.loops import IteratorParams
from shapeinfer.formats.ir.metadata import metadata_of
from shapeinfer.formats.ir.net import Net, NetLayer, Port, integer, read_net
from shapeinfer.formats.ir.rewriter import rewrite
from shapeinfer.formats.ir.weights import Weights, dtype_of

__all__ = [
    "IteratorParams",
    "Net",
    "NetLayer",
    "Port",
    "Weights",
    "dtype_of",
    "integer",
    "metadata_of",
    "read_net",
    "rewrite",
    "version_of",
]
