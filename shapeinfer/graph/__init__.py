"""A network's structure and the walk over it. This is also where a format's author finds `Format` and `ModelResult`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from shapeinfer.engine.tensor import Stored
from shapeinfer.graph.builder import GraphBuilder
from shapeinfer.graph.graph import Graph

if TYPE_CHECKING:
    from shapeinfer.analysis.program import Program
    from shapeinfer.analysis.result import LayerInfo, ModelResult
    from shapeinfer.formats.files import write_whole
    from shapeinfer.formats.format import Blob, Format, Source
    from shapeinfer.model import Model

__all__ = [
    "Blob",
    "Format",
    "Graph",
    "GraphBuilder",
    "LayerInfo",
    "Model",
    "ModelResult",
    "Program",
    "Source",
    "Stored",
    "write_whole",
]

# A facade: these names are public under this path, but are defined in packages that build on this one.
# No module of the core imports them from here.
_DEFINED_IN = {
    "Blob": "shapeinfer.formats.format",
    "Format": "shapeinfer.formats.format",
    "Source": "shapeinfer.formats.format",
    "write_whole": "shapeinfer.formats.files",
    "LayerInfo": "shapeinfer.analysis.result",
    "ModelResult": "shapeinfer.analysis.result",
    "Program": "shapeinfer.analysis.program",
    "Model": "shapeinfer.model",
}


def __getattr__(name: str) -> Any:
    if name not in _DEFINED_IN:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_DEFINED_IN[name]), name)
