"""Output shapes of layers and models, without running them."""

from shapeinfer.core.context import Context
from shapeinfer.core.hooks import hookimpl
from shapeinfer.core.layer import Layer
from shapeinfer.core.plugins import PluginInfo
from shapeinfer.core.problem import Problem
from shapeinfer.core.registry import Registry
from shapeinfer.core.result import Result
from shapeinfer.core.rule import Kind, Rule, rule, rules_in
from shapeinfer.core.tensor import Element, Span, Tensor, as_dim
from shapeinfer.errors import (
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
from shapeinfer.graph import Model, ModelResult, Program
from shapeinfer.holder import builtin_registry, default_registry
from shapeinfer.layouts import Layout, layout
from shapeinfer.limits import Limits, get_limits, set_limits
from shapeinfer.loading import load
from shapeinfer.params import Params
from shapeinfer.single import infer, layer

__version__ = "0.1.0"

__all__ = [
    "Context",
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
    "TooLargeError",
    "UnknownDomainError",
    "UnknownFormatError",
    "UnknownTypeError",
    "UnreadableModelError",
    "as_dim",
    "builtin_registry",
    "default_registry",
    "get_limits",
    "hookimpl",
    "infer",
    "layer",
    "layout",
    "load",
    "rule",
    "rules_in",
    "set_limits",
]
