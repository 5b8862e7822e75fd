"""The classes that `sizes`, `explain`, `diff`, `reshape`, `summary` and `suggestions` answer with, for annotations."""

from shapeinfer.analysis.diff.report import Diff, Difference
from shapeinfer.analysis.explanation import Explanation, Mismatch, Step, Trace
from shapeinfer.analysis.nearest import Suggestion
from shapeinfer.analysis.pins import Pin
from shapeinfer.analysis.sizes import SizeRule, Sizes
from shapeinfer.analysis.summary import Summary
from shapeinfer.reshaping import Reshaped
from shapeinfer.shapes.constraints import SymbolInfo

__all__ = [
    "Diff",
    "Difference",
    "Explanation",
    "Mismatch",
    "Pin",
    "Reshaped",
    "SizeRule",
    "Sizes",
    "Step",
    "Suggestion",
    "Summary",
    "SymbolInfo",
    "Trace",
]
