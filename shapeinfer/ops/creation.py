"""Tensors made from sizes and values alone."""

from __future__ import annotations

import math
from collections.abc import Sequence

from shapeinfer import dtypes, shapes
from shapeinfer.dims import Dim
from shapeinfer.engine.context import Context
from shapeinfer.engine.real import Real
from shapeinfer.engine.tensor import Element, Span, Tensor, Value, as_dim
from shapeinfer.ops import float_bounds, positions, reals, scalars, summaries, summary_arithmetic, values
from shapeinfer.ops.axis_maps import moving
from shapeinfer.ops.axis_maps.recording import described_by


@described_by(moving.size_query)
def shape_of(ctx: Context, x: Tensor, dtype: str | None = "int64") -> Tensor:
    """A vector whose value is the tensor's shape."""
    if x.shape is None:
        return Tensor((ctx.fresh("unknown_rank"),), dtype)
    return Tensor((len(x.shape),), dtype, x.shape)


@described_by(moving.size_query)
def size_of(ctx: Context, x: Tensor, dtype: str | None = "int64") -> Tensor:
    """A scalar whose value is the number of the tensor's elements."""
    count = ctx.fresh("unknown_rank") if x.shape is None else ctx.product(x.shape)
    return Tensor((), dtype, (count,))


@described_by(moving.fill)
def fill(ctx: Context, shape: Sequence[Dim] | Tensor | None, element: Element | Tensor, dtype: str | None) -> Tensor:
    """A tensor that holds one element throughout.

    `shape` may be an input that lists the sizes, and `element` an input of one element.
    With None as the element, the tensor has no value, as one of random numbers hasn't.
    """
    if isinstance(element, Tensor):
        ctx.one_element(element, "the fill value")
        element = values.first_element(element)
    if isinstance(shape, Tensor):
        ctx.require_rank(shape, 1, what="the shape")
        shape = ctx.sizes(shape, "the shape")
    if shape is None:
        return Tensor(None, dtype)
    if element is None:
        return Tensor(tuple(shape), dtype)
    if (sizes := values.small(shape)) is not None:
        return Tensor(sizes, dtype, (element,) * math.prod(sizes))
    whole = as_dim(element)
    return Tensor(tuple(shape), dtype, None if whole is None else Span(whole, whole))


def eye(ctx: Context, rows: Dim, columns: Dim, dtype: str | None, *, batch: Sequence[Dim] | None = ()) -> Tensor:
    """Matrices with ones on a diagonal, as `[*batch, rows, columns]`. None is a batch of unknown rank."""
    return Tensor(None if batch is None else (*batch, rows, columns), dtype)


def multinomial(ctx: Context, scores: Tensor, samples: Dim, dtype: str | None, *, batched: bool = True) -> Tensor:
    """Classes drawn from `[batch, classes]` scores, as `[batch, samples]`. Unless `batched`, neither has a batch."""
    *batch, _ = ctx.dims(scores, 2 if batched else 1, what="the probabilities")
    return Tensor((*batch, samples), dtype)


def arange(
    ctx: Context,
    start: Tensor,
    stop: Tensor,
    step: Tensor,
    dtype: str | None = None,
    *,
    precisions: Sequence[str] = ("float64",),
) -> Tensor:
    """The numbers from `start` up to `stop`, which like `step` hold one element each.

    Fractional bounds are subtracted and divided in a float dtype. Where the engine may use any of several
    `precisions`, and they give different lengths, the length gets a `rounding` name.
    """
    dtype = dtype or start.dtype
    first = _only_element(ctx, start, "the start")
    limit = _only_element(ctx, stop, "the limit")
    delta = _only_element(ctx, step, "the step")
    ctx.require(delta != 0, "the step can't be 0")
    for element, source in ((first, start), (limit, stop), (delta, step)):
        if element is None:
            return Tensor((ctx.fresh(ctx.cause(source)),), dtype)
    whole_first, whole_limit, whole_delta = as_dim(first), as_dim(limit), as_dim(delta)
    if whole_first is None or whole_limit is None or whole_delta is None:
        length = _fractional_length(ctx, first, limit, delta, precisions)
        return Tensor((length,), dtype, _fractional_value(first, length, delta, dtype))
    length = shapes.range_length(ctx, whole_first, whole_limit, whole_delta)
    return counted(ctx, whole_first, length, whole_delta, dtype)


def _only_element(ctx: Context, tensor: Tensor, what: str) -> Element:
    ctx.one_element(tensor, what)
    value = ctx.values(tensor, what)
    return value[0] if value else None


def counted(ctx: Context, first: Dim, length: Dim, delta: Dim, dtype: str | None) -> Tensor:
    """`length` whole numbers, `delta` apart."""
    if sizes := values.small((length,)):
        return Tensor(sizes, dtype, tuple([first + i * delta for i in range(sizes[0])]))
    numbers = summaries.summarized(ctx, (length,), "int64", first + delta * positions.position(0))
    return numbers._replace(dtype=None) if dtype is None else summary_arithmetic.converted(ctx, numbers, dtype)


def _fractional_length(ctx: Context, start: Element, stop: Element, step: Element, precisions: Sequence[str]) -> Dim:
    counts = [_step_count(ctx, start, stop, step, precision) for precision in precisions]
    lengths = {_rounded_up(ctx, count) for count in counts}
    if len(lengths) == 1 and (length := lengths.pop()) is not None:
        return length
    ends: list[float] = []
    for count in counts:
        ends += float_bounds.bounds_of(count) or (0, math.inf)
    if not all(map(math.isfinite, ends)):
        return ctx.fresh("rounding")
    return ctx.fresh("rounding", math.ceil(min(ends)), math.ceil(max(ends)))


def _step_count(ctx: Context, start: Element, stop: Element, step: Element, precision: str) -> Element:
    distance = scalars.compute(ctx, "subtract", (stop, start), precision)
    if isinstance(step, int | float) and step < 0:
        distance = scalars.compute(ctx, "negative", (distance,), precision)
        step = -step
    return scalars.compute(ctx, "divide", (distance, step), precision)


def _rounded_up(ctx: Context, count: Element) -> Dim | None:
    """The length for a number of steps. None where no number or formula gives it."""
    if isinstance(count, float):
        ctx.require(math.isfinite(count), "a range must have an end", found=count)
        return max(math.ceil(count), 0)
    whole = reals.formula_for(ctx, count, "ceil") if isinstance(count, Real) else count
    return None if whole is None else ctx.maximum(whole, 0)


def _fractional_value(start: Element, length: Dim, step: Element, dtype: str | None) -> Value | None:
    """The elements of a short range. Some engines add the step again and again, and others multiply it."""
    if dtype not in ("float32", "float64") or not isinstance(length, int) or values.small((length,)) is None:
        return None
    if not isinstance(start, int | float) or not isinstance(step, int | float):
        return None
    elements = []
    total = float(start)
    for index in range(length):
        offset = dtypes.round_float(index * step, dtype) or 0.0
        elements.append(float_bounds.spanning([total, start + offset, start + index * step], dtype))
        total = dtypes.round_float(total + step, dtype) or 0.0
    return tuple(elements)
