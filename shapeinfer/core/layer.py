"""A layer: a rule with its parameters, validated once and ready for any inputs."""

from __future__ import annotations

import operator
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from shapeinfer.core.application import apply
from shapeinfer.core.context import Context
from shapeinfer.core.naming import at_input, resolve_inputs
from shapeinfer.core.result import Result
from shapeinfer.core.rule import Rule
from shapeinfer.core.spelling import TensorSpec, tensor_spec
from shapeinfer.core.tensor import Tensor
from shapeinfer.core.validation import validate_params
from shapeinfer.errors import InvalidParamsError, InvalidRequestError, PluginError, ShapeInferError, quote
from shapeinfer.limits import get_limits
from shapeinfer.shapes import Shape

if TYPE_CHECKING:
    from shapeinfer.core.registry import Registry


class Layer:
    """Made by `shapeinfer.layer`. It never changes, so threads and equal layers of a model can share it."""

    def __init__(
        self,
        rule: Rule,
        params: Mapping[str, Any],
        registry: Registry,
        *,
        version: int | None = None,
        num_outputs: int | None = None,
        from_file: bool = False,
    ) -> None:
        self.rule = rule
        self.version = version
        self.num_outputs = whole_number(num_outputs, "num_outputs", 0)
        get_limits().check("max_tensors_per_layer", self.num_outputs or 0, "the number of a layer's outputs")
        if not isinstance(params, Mapping):
            message = f"{rule.name}: expected the parameters by name, found {quote(params)}"
            raise InvalidParamsError(message, field="params")
        try:
            self.params, warnings = validate_params(rule.params, params, from_file=from_file, context=registry)
        except ShapeInferError as error:
            error.message = f"{rule.name}: {error.message}"
            raise
        except Exception as error:
            message = f"{rule.name}: the parameter model of plugin {rule.plugin!r} raised {quote(error)}"
            raise PluginError(message) from error
        self._warnings = [f"{rule.name}: {warning}" for warning in warnings]
        slots = rule.inputs
        self._required = max((index + 1 for index, slot in enumerate(slots) if not slot.optional), default=0)
        self._allowed = sys.maxsize if slots and slots[-1].variadic else len(slots)
        # Where optional inputs come before the rest, or the rest holds a body's inputs, null may stand among them.
        self._takes_gaps = rule.kind == "control" or any(slot.optional and not slot.variadic for slot in slots)

    def infer(self, *inputs: Any) -> Result:
        """The outputs, symbols, conditions and warnings for these inputs. None is an omitted input."""
        ctx = Context()
        for warning in self._warnings:
            ctx.warn("unknown_param", warning)
        outputs = apply(self, ctx, _tensors(ctx, inputs))
        if self.num_outputs is not None and len(outputs) != self.num_outputs:
            if len(outputs) < self.num_outputs:
                message = f"{self.rule.name}: it has {len(outputs)} outputs, but num_outputs is {self.num_outputs}"
                raise InvalidRequestError(message, expected=len(outputs), found=self.num_outputs, field="num_outputs")
            outputs = outputs[: self.num_outputs]
        return Result(ctx, outputs)

    def shapes(self, *inputs: Any) -> tuple[Shape | None, ...]:
        """Just the output shapes."""
        return self.infer(*inputs).shapes

    def __repr__(self) -> str:
        return f"<Layer {self.rule.domain}/{self.rule.name} {self.params}>"


def whole_number(value: Any, name: str, least: int) -> int | None:
    """An optional argument of a request, checked."""
    if value is None:
        return None
    if isinstance(value, bool) or not hasattr(value, "__index__") or not least <= value < 1 << 63:
        message = f"{name}: expected a whole number of at least {least}, found {quote(value)}"
        raise InvalidRequestError(message, found=value, field=name)
    return operator.index(value)


def _tensors(ctx: Context, inputs: tuple[Any, ...]) -> list[Tensor | None]:
    get_limits().check("max_tensors_per_layer", len(inputs), "the number of a layer's inputs")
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
