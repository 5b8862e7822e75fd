"""Types whose output is made from sizes and values."""

from __future__ import annotations

from math import ceil, isfinite, prod
from typing import Annotated

from shapeinfer import dtypes, ops
from shapeinfer.builtin.rules.common import LENIENT, LayerParams, example, vector
from shapeinfer.builtin.rules.exact import as_fraction
from shapeinfer.engine.context import Context
from shapeinfer.engine.rule import rule
from shapeinfer.engine.tensor import Element, Tensor, as_dim
from shapeinfer.params import Count, Dtype, Float, Int
from shapeinfer.shapes import Shape, normalize_axis


class ShapeParams(LayerParams):
    precision: Annotated[Dtype | None, LENIENT] = "int32"


class OneHotParams(LayerParams):
    depth: Count
    axis: Int = -1
    on_value: Annotated[Float | None, LENIENT] = 1
    off_value: Annotated[Float | None, LENIENT] = 0
    precision: Annotated[Dtype | None, LENIENT] = None

    slips = {"num_classes": "depth"}


def _listed_sizes(ctx: Context, sizes: Tensor, what: str) -> Shape | None:
    if sizes.shape is not None:
        ctx.dims(sizes, 1, what=what)
    return ctx.sizes(sizes, what)


@rule("Shape", kind="shape", example=example([1, 3, 224, 224]))
def shape(ctx: Context, params: ShapeParams, data: Tensor) -> Tensor:
    """A vector of the input's sizes."""
    return ops.shape_of(ctx, data, params.precision)


@rule("Fill", kind="generate", example=example(vector(2, 3), vector(0.5)))
def fill(ctx: Context, params: LayerParams, dims: Tensor, value: Tensor) -> Tensor:
    """A tensor of the shape in the first input, filled with one value."""
    ctx.one_element(value, "the fill value")
    return ops.fill(ctx, _listed_sizes(ctx, dims, "the shape"), (ops.listed(value) or (None,))[0], value.dtype)


@rule("Range", kind="generate", example=example(vector(0), vector(5), vector(2)))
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


def _broadcast(ctx: Context, params: LayerParams, data: Tensor, target: Tensor) -> Tensor:
    return ops.expand(ctx, data, _listed_sizes(ctx, target, "the target shape"), both_ways=False)


RULES = [
    rule(name, kind="generate", summary=summary, example=example([3, 1], vector(2, 3, 4)))(_broadcast)
    for name, summary in (
        ("Broadcast", "Repeat the input up to the shape in the second input."),
        ("Expand", "Repeat the input up to the shape in the second input; the older name of Broadcast."),
    )
]


@rule("OneHot", kind="generate", example=example([8, 20], depth=26))
def one_hot(ctx: Context, params: OneHotParams, indices: Tensor) -> Tensor:
    """Insert an axis of size `depth`, on which each index marks one place."""
    result = ops.one_hot(ctx, indices, params.depth, params.axis, params.precision)
    sizes = ops.small(result.shape)
    if sizes is None or not (value := ops.listed(indices)) or params.on_value is None or params.off_value is None:
        return result
    marks = Tensor((2,), None, tuple(int(n) if n % 1 == 0 else n for n in (params.off_value, params.on_value)))
    off, on = (ops.cast(ctx, marks, params.precision) if params.precision else marks).value or (None, None)
    row = prod(sizes[normalize_axis(params.axis, len(sizes)) + 1 :])
    elements: list[Element] = [
        (on if index == place else off) if isinstance(index, int) else None
        for start in range(0, len(value), row)
        for place in range(params.depth)
        for index in map(as_dim, value[start : start + row])
    ]
    return Tensor(sizes, result.dtype, tuple(elements))
