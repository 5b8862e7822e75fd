"""The classes that the analyses of a model answer with, for annotations and `isinstance`."""

from shapeinfer.analysis.cost.answer import Cost, LayerCost
from shapeinfer.analysis.cost.modules import ModuleCost
from shapeinfer.analysis.diff.report import Diff, Difference
from shapeinfer.analysis.explanation import Explanation, Mismatch, Step, Trace
from shapeinfer.analysis.nearest import Suggestion
from shapeinfer.analysis.pins import Pin
from shapeinfer.analysis.sizes import SizeRule, Sizes
from shapeinfer.analysis.summary import Summary
from shapeinfer.reshaping import Reshaped
from shapeinfer.shapes.constraints import SymbolInfo

__all__ = [
    "Cost",
    "Diff",
    "Difference",
    "Explanation",
    "LayerCost",
    "Mismatch",
    "ModuleCost",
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
