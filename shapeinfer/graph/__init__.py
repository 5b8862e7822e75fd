"""Networks: building one for a file format, and inferring it."""

from shapeinfer.core.format import Blob, Format, Source
from shapeinfer.core.tensor import Stored
from shapeinfer.graph.builder import GraphBuilder
from shapeinfer.graph.graph import Graph
from shapeinfer.graph.model import Model
from shapeinfer.graph.program import Program
from shapeinfer.graph.result import LayerInfo, ModelResult
from shapeinfer.graph.saving import write_whole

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
