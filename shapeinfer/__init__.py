"""Output shapes of layers and models, without running them."""

from importlib import import_module
from typing import TYPE_CHECKING

from shapeinfer import pickling  # noqa: F401  (it registers itself)
from shapeinfer.analysis.result import ModelResult
from shapeinfer.dialect import Dialect
from shapeinfer.engine.context import Context
from shapeinfer.engine.layer import Layer
from shapeinfer.engine.problem import Problem
from shapeinfer.engine.result import Result
from shapeinfer.engine.rule import Kind, Rule, rule, rules_in
from shapeinfer.engine.tensor import Element, Span, Tensor, as_dim
from shapeinfer.errors import (
    CannotReshapeError,
    InvalidInputsError,
    InvalidParamsError,
    InvalidRequestError,
    NeedsConcreteError,
    PluginError,
    ShapeInferError,
    ShapeMismatchError,
    TooLargeError,
    UnknownDomainError,
    UnknownFormatError,
    UnknownTypeError,
    UnreadableModelError,
)
from shapeinfer.holder import builtin_registry, default_registry
from shapeinfer.layouts import Layout, layout
from shapeinfer.limits import Limits, get_limits, set_limits
from shapeinfer.loading import load
from shapeinfer.model import Model
from shapeinfer.params import Params
from shapeinfer.registry.discovery import PluginInfo
from shapeinfer.registry.hooks import hookimpl
from shapeinfer.registry.registry import Registry
from shapeinfer.single import infer, layer
from shapeinfer.time_budget import TimeBudget

__version__ = "0.2.0"

__all__ = [
    "CannotReshapeError",
    "Context",
    "Dialect",
    "Element",
    "InvalidInputsError",
    "InvalidParamsError",
    "InvalidRequestError",
    "Kind",
    "Layer",
    "Layout",
    "Limits",
    "Model",
    "ModelResult",
    "NeedsConcreteError",
    "Params",
    "PluginError",
    "PluginInfo",
    "Problem",
    "Program",
    "Registry",
    "Result",
    "Rule",
    "ShapeInferError",
    "ShapeMismatchError",
    "Span",
    "Tensor",
    "TimeBudget",
    "TooLargeError",
    "UnknownDomainError",
    "UnknownFormatError",
    "UnknownTypeError",
    "UnreadableModelError",
    "as_dim",
    "builtin_registry",
    "default_registry",
    "diff",
    "get_limits",
    "hookimpl",
    "infer",
    "layer",
    "layer_cost",
    "layout",
    "load",
    "rule",
    "rules_in",
    "set_limits",
]

# These analyses are imported when they are first asked for, which keeps them out of start-up.
if TYPE_CHECKING:
    from shapeinfer.analysis.cost.answer import layer_cost
    from shapeinfer.analysis.program import Program
    from shapeinfer.comparing import diff
else:
    _DEFINED_IN = {
        "Program": "shapeinfer.analysis.program",
        "diff": "shapeinfer.comparing",
        "layer_cost": "shapeinfer.analysis.cost.answer",
    }

    def __getattr__(name: str) -> object:
        if name not in _DEFINED_IN:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_DEFINED_IN[name]), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
