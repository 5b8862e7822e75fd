"""Tensors made from sizes and values alone."""

from __future__ import annotations

import math
from collections.abc import Sequence

from shapeinfer import dtypes, shapes
from shapeinfer.dims import Dim
from shapeinfer.engine.context import Context
from shapeinfer.engine.real import Real
from shapeinfer.engine.tensor import Element, Span, Tensor, as_dim
from shapeinfer.ops import reals, scalars, values


def shape_of(ctx: Context, x: Tensor, dtype: str | None = "int64") -> Tensor:
    """A vector whose value is the tensor's shape."""
    if x.shape is None:
        return Tensor((ctx.fresh("unknown_rank"),), dtype)
    return Tensor((len(x.shape),), dtype, x.shape)


def fill(ctx: Context, shape: Sequence[Dim] | None, element: Element, dtype: str | None) -> Tensor:
    """A tensor that holds one element throughout."""
    if shape is None or element is None:
        return Tensor(None if shape is None else tuple(shape), dtype)
    if (sizes := values.small(shape)) is not None:
        return Tensor(sizes, dtype, (element,) * math.prod(sizes))
    whole = as_dim(element)
    return Tensor(tuple(shape), dtype, None if whole is None else Span(whole, whole))


def arange(ctx: Context, start: Tensor, stop: Tensor, step: Tensor, dtype: str | None = None) -> Tensor:
    """The numbers from `start` up to `stop`, which like `step` hold one element each.

    Fractional bounds are subtracted and divided as float64.
    """
    dtype = dtype or start.dtype
    elements = []
    for tensor, what in ((start, "the start"), (stop, "the limit"), (step, "the step")):
        ctx.one_element(tensor, what)
        elements.append((ctx.values(tensor, what) or (None,))[0])
    ctx.require(elements[2] != 0, "the step can't be 0")
    if None in elements:
        return Tensor((ctx.fresh(ctx.cause((start, stop, step)[elements.index(None)])),), dtype)
    first, limit, delta = map(as_dim, elements)
    if first is None or limit is None or delta is None:
        return Tensor((_fractional_length(ctx, *elements),), dtype)
    return counted(first, shapes.range_length(ctx, first, limit, delta), delta, dtype)


def counted(first: Dim, length: Dim, delta: Dim, dtype: str | None) -> Tensor:
    """`length` whole numbers, `delta` apart."""
    if sizes := values.small((length,)):
        return Tensor(sizes, dtype, tuple([first + i * delta for i in range(sizes[0])]))
    ends = (first, first + (length - 1) * delta)
    known = isinstance(delta, int) and not dtypes.is_float(dtype)
    return Tensor((length,), dtype, Span(*(ends if delta > 0 else ends[::-1])) if known else None)


def _fractional_length(ctx: Context, start: Element, stop: Element, step: Element) -> Dim:
    distance = scalars.compute(ctx, "subtract", (stop, start), "float64")
    if isinstance(step, int | float) and step < 0:
        distance, step = scalars.compute(ctx, "negative", (distance,), "float64"), -step
    count = scalars.compute(ctx, "divide", (distance, step), "float64")
    if isinstance(count, float):
        ctx.require(math.isfinite(count), "a range must have an end", found=count)
        return max(math.ceil(count), 0)
    whole = reals.rounded(ctx, count, "ceil") if isinstance(count, Real) else count
    return ctx.fresh("rounding") if whole is None else ctx.maximum(whole, 0)
