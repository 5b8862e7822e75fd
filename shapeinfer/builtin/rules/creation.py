"""Types whose output is made from sizes and values."""

from __future__ import annotations

from fractions import Fraction
from math import ceil, isfinite
from typing import Annotated

from shapeinfer import dtypes, ops
from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.factors import as_fraction
from shapeinfer.builtin.rules.parameters import LENIENT, LayerParams
from shapeinfer.dialect import constant, example
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.params import Dtype


class ShapeParams(LayerParams):
    precision: Annotated[Dtype | None, LENIENT] = "int32"


@ie.rule("Shape", kind="shape", example=example([1, 3, 224, 224]))
def shape(ctx: Context, params: ShapeParams, data: Tensor) -> Tensor:
    """A vector of the input's sizes."""
    return ops.shape_of(ctx, data, params.precision)


@ie.rule("Fill", kind="generate", example=example(constant([2, 3]), constant([0.5])))
def fill(ctx: Context, params: LayerParams, dims: Tensor, value: Tensor) -> Tensor:
    """A tensor of the shape in the first input, filled with one value."""
    return ops.fill(ctx, dims, value, value.dtype)


@ie.rule("Range", kind="generate", example=example(constant([0]), constant([5]), constant([2])))
def number_range(ctx: Context, params: LayerParams, start: Tensor, limit: Tensor, delta: Tensor) -> Tensor:
    """The numbers from `start` up to `limit`, `delta` apart."""
    first, end, step = _as_written(start), _as_written(limit), _as_written(delta)
    if first is None or end is None or step is None or step == 0:
        return ops.arange(ctx, start, limit, delta)
    if first.denominator == end.denominator == step.denominator == 1:
        return ops.arange(ctx, start, limit, delta)
    # Fractions are counted exactly. In floats, 0 to 1.1 by 0.1 would have a twelfth element.
    length = max(ceil((end - first) / step), 0)
    if dtypes.is_integer(start.dtype) or ops.small((length,)) is None:
        return start.with_shape((length,))
    elements = [dtypes.round_float(float(first + i * step), start.dtype or "float64") for i in range(length)]
    return Tensor((length,), start.dtype, tuple(elements))


def _as_written(bound: Tensor) -> Fraction | None:
    """The fraction that a bound stands for, where it is one finite number."""
    value = ops.listed(bound)
    if value is None or len(value) != 1:
        return None
    number = value[0]
    if not isinstance(number, int | float) or not isfinite(number):
        return None
    return Fraction(number) if number % 1 == 0 else as_fraction(number, bound.dtype or "float64")
