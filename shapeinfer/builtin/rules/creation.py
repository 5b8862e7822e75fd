"""Types whose output is made from sizes and values."""

from __future__ import annotations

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
    ctx.one_element(value, "the fill value")
    ctx.require_rank(dims, 1, what="the shape")
    return ops.fill(ctx, ctx.sizes(dims, "the shape"), ops.first_element(value), value.dtype)


@ie.rule("Range", kind="generate", example=example(constant([0]), constant([5]), constant([2])))
def number_range(ctx: Context, params: LayerParams, start: Tensor, limit: Tensor, delta: Tensor) -> Tensor:
    """The numbers from `start` up to `limit`, `delta` apart."""
    inputs = (start, limit, delta)
    values = [ops.listed(tensor) or () for tensor in inputs]
    numbers = [v[0] for v in values if len(v) == 1 and isinstance(v[0], int | float) and isfinite(v[0])]
    if len(numbers) < 3 or not any(number % 1 for number in numbers) or numbers[2] == 0:
        return ops.arange(ctx, start, limit, delta)
    # In floats, 0 to 1.1 by 0.1 would have a twelfth element.
    first, end, step = (as_fraction(number, t.dtype or "float64") for number, t in zip(numbers, inputs, strict=True))
    length = max(ceil((end - first) / step), 0)
    if dtypes.is_integer(start.dtype) or ops.small((length,)) is None:
        return start.with_shape((length,))
    elements = [dtypes.round_float(float(first + i * step), start.dtype or "float64") for i in range(length)]
    return Tensor((length,), start.dtype, tuple(elements))
