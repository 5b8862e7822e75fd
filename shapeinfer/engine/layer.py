"""A layer: a rule with its parameters, validated once and ready for any inputs."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

from shapeinfer import time_budget
from shapeinfer.engine.blame import blame
from shapeinfer.engine.call_rule import call_rule, context_for
from shapeinfer.engine.compiled_shapes import ShapesCompiler
from shapeinfer.engine.context import Context, site_of
from shapeinfer.engine.input_spec import TensorSpec, plain_tensor, tensor_spec
from shapeinfer.engine.input_symbols import at_input, resolve_inputs
from shapeinfer.engine.result import Result
from shapeinfer.engine.rule import Rule
from shapeinfer.engine.rule_table import RuleTable
from shapeinfer.engine.state import State, state_of
from shapeinfer.engine.tensor import Tensor
from shapeinfer.engine.validation import validate_params
from shapeinfer.errors import InvalidParamsError, InvalidRequestError, PluginError, ShapeInferError, quote
from shapeinfer.limits import get_limits
from shapeinfer.shapes import Shape

Shapes = tuple[Shape | None, ...]


class Layer:
    """Made by `shapeinfer.layer`. It never changes, so threads and equal layers of a model can share it."""

    num_outputs: int | None = None
    _warnings: Sequence[str] = ()
    _given_params: Mapping[str, Any]  # kept only for a rule's evaluator
    _compiled: Callable[..., Shapes] | None = None

    def __init__(
        self,
        rule: Rule,
        params: Mapping[str, Any],
        registry: RuleTable,
        *,
        version: int | None = None,
        num_outputs: int | None = None,
        from_file: bool = False,
    ) -> None:
        self.rule = rule
        self.version = version
        self.from_file = from_file
        if num_outputs is not None:
            self.num_outputs = whole_number(num_outputs, "num_outputs", 0)
            get_limits().check("max_tensors_per_layer", self.num_outputs or 0, "the number of a layer's outputs")
        if type(params) is not dict and not isinstance(params, Mapping):
            message = f"{rule.name}: expected the parameters by name, found {quote(params)}"
            raise InvalidParamsError(message, field="params")
        if not rule.stoppable:
            time_budget.stop_before_slow_work()  # its validators are a plugin's code too
        try:
            self.params, warnings = validate_params(rule.params, params, from_file=from_file, context=registry)
        except ShapeInferError as error:
            error.message = f"{rule.name}: {error.message}"
            raise
        except MemoryError:
            raise
        except (Exception, SystemExit) as error:
            message = f"{rule.name}: the parameter model of plugin {rule.plugin!r} raised {quote(error)}"
            raise PluginError(message) from error
        if rule.evaluator:
            self._given_params = dict(params)
        if warnings:
            self._warnings = [f"{rule.name}: {warning}" for warning in warnings]

    def infer(self, *inputs: Any) -> Result:
        """The outputs, symbols, conditions and warnings for these inputs. None is an omitted input."""
        ctx = context_for(self, State())
        for warning in self._warnings:
            ctx.warn("unknown_param", warning)
        tensors = _tensors(ctx, inputs)
        try:
            outputs = call_rule(self, ctx, tensors)
        except ShapeInferError as error:
            blame(error, self, tensors)
            raise
        if self.num_outputs is not None and len(outputs) != self.num_outputs:
            if len(outputs) < self.num_outputs:
                message = f"{self.rule.name}: it has {len(outputs)} outputs, but num_outputs is {self.num_outputs}"
                raise InvalidRequestError(message, expected=len(outputs), found=self.num_outputs, field="num_outputs")
            outputs = outputs[: self.num_outputs]
        return Result(ctx, outputs)

    def apply(self, ctx: Context, *inputs: Tensor | None) -> tuple[Tensor, ...]:
        """The outputs of this layer as a part of another, for the rule of a container such as Sequential."""
        inner = context_for(self, state_of(ctx), site_of(ctx))
        for warning in self._warnings:
            inner.warn("unknown_param", warning)
        try:
            return call_rule(self, inner, inputs)
        except ShapeInferError as error:
            error.field = None  # the inner layer's fields are none of the request's
            raise

    def shapes(self, *inputs: Any) -> Shapes:
        """Just the output shapes. This is the call for inner loops: a `quick` rule is compiled for them."""
        return self._compiled(*inputs) if self._compiled else self._plain_shapes(inputs)

    def _plain_shapes(self, inputs: tuple[Any, ...]) -> Shapes:
        shapes = self.infer(*inputs).shapes
        if self.rule.quick and (compiled := self._compiler.count(inputs)):
            self._compiled = compiled  # for callers who kept a reference to this method
            # From now on `layer.shapes` is the compiled function. Going through this method would double its time.
            vars(self)["shapes"] = compiled
        return shapes

    @cached_property
    def _compiler(self) -> ShapesCompiler:
        return ShapesCompiler(self.infer, self._plain_shapes)

    def __repr__(self) -> str:
        return f"<Layer {self.rule.domain}/{self.rule.name} {self.params}>"


def warnings_of(layer: Layer) -> Sequence[str]:
    """What was wrong with a layer's parameters, for the core's own use."""
    return layer._warnings  # noqa: SLF001  (private so that users don't see it)


def given_params(layer: Layer) -> Mapping[str, Any]:
    """The parameters before validation, with those that the rule ignores, for its evaluator."""
    return layer._given_params  # noqa: SLF001  (private so that users don't see it)


def whole_number(value: Any, name: str, least: int) -> int | None:
    """An optional argument of a request, checked."""
    if value is None:
        return None
    if isinstance(value, bool) or not hasattr(value, "__index__") or not least <= value < 1 << 63:
        message = f"{name}: expected a whole number of at least {least}, found {quote(value)}"
        raise InvalidRequestError(message, found=value, field=name)
    return operator.index(value)


def _tensors(ctx: Context, inputs: tuple[Any, ...]) -> list[Tensor | None]:
    limits = get_limits()
    if len(inputs) > limits.max_tensors_per_layer:
        limits.check("max_tensors_per_layer", len(inputs), "the number of a layer's inputs")
    plain: list[Tensor | None] = []
    for given in inputs:
        if (tensor := plain_tensor(given, limits)) is None:
            return _resolved(ctx, inputs)
        plain.append(tensor)
    return plain


def _resolved(ctx: Context, inputs: tuple[Any, ...]) -> list[Tensor | None]:
    specs: dict[str, TensorSpec] = {}
    labels = {}
    for index, given in enumerate(inputs):
        if given is not None:
            labels[f"in{index}"] = str(index)
            try:
                specs[f"in{index}"] = tensor_spec(given)
            except ShapeInferError as error:
                raise at_input(error, str(index)) from None
    tensors = iter(resolve_inputs(ctx, specs, labels))
    return [None if given is None else next(tensors) for given in inputs]
