"""The classes of what `sizes`, `explain`, `summary` and `suggestions` answer, for annotations and `isinstance`."""

from shapeinfer.graph.explanation import Explanation, Mismatch, Step, Trace
from shapeinfer.graph.nearest import Suggestion
from shapeinfer.graph.pins import Pin
from shapeinfer.graph.sizes import SizeRule, Sizes
from shapeinfer.graph.summary import Summary
from shapeinfer.shapes.checker import SymbolInfo

__all__ = [
    "Explanation",
    "Mismatch",
    "Pin",
    "SizeRule",
    "Sizes",
    "Step",
    "Suggestion",
    "Summary",
    "SymbolInfo",
    "Trace",
]
