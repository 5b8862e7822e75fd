"""The classes of what `sizes`, `explain`, `summary` and `suggestions` answer, for annotations and `isinstance`."""

from shapeinfer.analysis.explanation import Explanation, Mismatch, Step, Trace
from shapeinfer.analysis.nearest import Suggestion
from shapeinfer.analysis.pins import Pin
from shapeinfer.analysis.sizes import SizeRule, Sizes
from shapeinfer.analysis.summary import Summary
from shapeinfer.shapes.constraints import SymbolInfo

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
