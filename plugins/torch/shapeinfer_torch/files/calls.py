"""Calling an operator's rule with a node's arguments.

A rule takes tensors, and parameters that are known when the file is read. A node may also give it plain numbers for
tensors, and parameters that earlier nodes compute. A `Call` puts those in place each time the layer is inferred.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, get_args

from shapeinfer import Context, Params, Rule, Tensor, as_dim, ops
from shapeinfer.params import invalid_param
from shapeinfer_torch.arguments import KEEPS_TYPE
from shapeinfer_torch.files import autocast

# Where data decides one of these arguments, it is still known not to be negative.
_COUNTS = ("size", "shape", "output_size", "length", "k", "n", "m", "steps", "repeats", "split_size", "split_sizes")


@dataclass(frozen=True, slots=True)
class Read:
    """One of the tensors that the layer reads, by position."""

    index: int


@dataclass(frozen=True)
class Call:
    rule: Rule
    inputs: tuple[Any, ...]  # for each input of the rule: a Read, a number or None
    computed: tuple[tuple[str, Any], ...]  # parameters by name: a Read, or a tuple of Reads and numbers
    cast: str | None
    in_place: bool
    forgets_values: bool

    def infer(self, ctx: Context, params: Params, *tensors: Tensor) -> list[Tensor]:
        inputs = [_input(given, tensors) for given in self.inputs]
        if self.cast:
            inputs = autocast.cast(inputs, self.cast)
        if self.computed:
            values = {}
            for name, given in self.computed:
                # One number may be given for a list, and validation has made a list of it.
                is_single = isinstance(given, Read) and isinstance(getattr(params, name), tuple)
                values[name] = self._parameter(ctx, name, (given,) if is_single else given, tensors)
            params = params.model_copy(update=values)
        returned = self.rule(ctx, params, *inputs)
        outputs = [returned] if isinstance(returned, Tensor) else list(returned)
        if self.in_place and outputs and inputs and inputs[0]:
            outputs[0] = _written_into(ctx, inputs[0], outputs[0])
        if self.forgets_values:
            return [output.without_value() for output in outputs]
        return outputs

    def _parameter(self, ctx: Context, name: str, given: Any, tensors: Sequence[Tensor]) -> Any:
        if isinstance(given, tuple):
            return tuple([self._parameter(ctx, name, item, tensors) for item in given])
        if not isinstance(given, Read):
            return given
        tensor = tensors[given.index]
        field = self.rule.params.model_fields[name]
        if KEEPS_TYPE in field.metadata:
            return tensor
        element = ops.first_element(tensor)
        if _takes_floats(field.annotation):
            return element  # a Scalar, which may be unknown
        if element is not None:
            if as_dim(element) is None:
                raise invalid_param(name, "a whole number", "a float")
            return as_dim(element)
        ctx.missing(tensor, f"'{name}'")
        cause = ctx.cause(tensor)
        if name in _COUNTS:
            return ctx.fresh(cause)
        return ctx.fresh(cause) - ctx.fresh(cause)  # a name is never negative, and this number may be


def _input(given: Any, tensors: Sequence[Tensor]) -> Tensor | None:
    if given is None:
        return None
    if not isinstance(given, Read):
        return Tensor((), None, (given,))
    return tensors[given.index]


def _written_into(ctx: Context, target: Tensor, result: Tensor) -> Tensor:
    if target.shape is not None:
        ctx.require_shape(result, target.shape, "the result of an in-place operator")
    return target.without_value()


def _takes_floats(annotation: Any) -> bool:
    return annotation is float or any(map(_takes_floats, get_args(annotation)))
