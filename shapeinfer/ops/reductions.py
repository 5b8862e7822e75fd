"""Operations that combine the elements along axes."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Literal, TypeAlias

from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Element, Enclosure, Tensor, Value
from shapeinfer.ops import scalars, summary_arithmetic, values
from shapeinfer.ops.axis_maps import combining
from shapeinfer.ops.axis_maps.recording import described_by
from shapeinfer.ops.creation import fill
from shapeinfer.ops.ranking import ranked
from shapeinfer.ops.reshaping import view
from shapeinfer.ops.scalars import Operation
from shapeinfer.ops.unknown_axes import EmptyAxes, count_axes, peek_axes, read_axes, read_axis, without_one_of
from shapeinfer.shapes import Shape, is_empty, normalize_axes, normalize_axis

# The operation that joins two elements, or a reduction that is built on a sum.
Reduction: TypeAlias = Literal[Operation, "mean", "l1_norm", "l2_norm", "sum_of_squares"]

_NORMS = ("l1_norm", "l2_norm", "sum_of_squares")
# The result for no elements.
_NEUTRAL = {"add": 0, "multiply": 1}


@described_by(combining.reduce)
def reduce(
    ctx: Context,
    x: Tensor,
    axes: Sequence[int] | Tensor | None,
    keep_dims: bool,
    operation: Reduction | None = None,
    *,
    empty_axes: EmptyAxes = "none",
) -> Tensor:
    """The tensor reduced along axes, which go, or with `keep_dims` become 1.

    `axes` may repeat, and may be an input whose value isn't known; None is axes of which nothing is known.
    An empty list reduces nothing, or everything with `empty_axes="all"`.
    With the `operation` that joins two elements, such as "multiply" for a product, known elements are followed.
    "mean", "l1_norm", "l2_norm" and "sum_of_squares" follow those of a small tensor. An integer mean goes towards 0.
    """
    listed = read_axes(ctx, axes)
    if listed is None:
        return x.with_shape(_reduced_somewhere(ctx, x.shape, axes, keep_dims))
    reduces_all = not listed and empty_axes == "all"
    if x.shape is None:
        return x.with_shape(() if reduces_all and not keep_dims else None)
    reduced = range(len(x.shape)) if reduces_all else normalize_axes(listed, len(x.shape), repeats=True)
    if keep_dims:
        shape = tuple([1 if axis in reduced else size for axis, size in enumerate(x.shape)])
    else:
        shape = tuple([size for axis, size in enumerate(x.shape) if axis not in reduced])
    if operation is None:
        return x.with_shape(shape)
    if not reduced and operation not in _NORMS:
        return x
    if 0 in shape:
        return Tensor(shape, x.dtype, ())
    if operation in _NEUTRAL and 0 in x.shape:  # such as the product of a scalar's sizes
        return fill(ctx, shape, _NEUTRAL[operation], x.dtype)
    if not values.listed(x):
        return view(summary_arithmetic.reduced(ctx, x, reduced, operation), shape)
    return Tensor(shape, x.dtype, _reduced_value(ctx, x, reduced, operation))


def _reduced_somewhere(
    ctx: Context, shape: Shape | None, axes: Sequence[int] | Tensor | None, keep_dims: bool
) -> Shape | None:
    """The shape after a reduction along axes that aren't known."""
    if shape is None:
        return None
    if keep_dims:
        return tuple(ctx.fresh("missing_value", ctx.minimum(size, 1), ctx.maximum(size, 1)) for size in shape)
    # Several entries may name the same axis, so only a single entry tells the rank.
    if isinstance(axes, Tensor) and count_axes(ctx, axes) == 1:
        return without_one_of(ctx, shape, range(len(shape)), axes)
    return None


def _reduced_value(ctx: Context, x: Tensor, axes: Sequence[int], operation: Reduction) -> Value | None:
    value = values.listed(x)
    if not value or (sizes := values.small(x.shape)) is None:
        return None
    return tuple([_reduced_elements(ctx, lane, operation, x.dtype) for lane in values.lanes(value, sizes, axes)])


def _reduced_elements(ctx: Context, elements: Sequence[Element], operation: Reduction, dtype: str | None) -> Element:
    match operation:
        case "mean":
            total = _reduced_elements(ctx, elements, "add", dtype)
            return scalars.compute(ctx, "divide", (total, len(elements)), dtype or "float32")
        case "l1_norm":
            terms = [scalars.compute(ctx, "abs", (element,), dtype) for element in elements]
            return _reduced_elements(ctx, terms, "add", dtype)
        case "sum_of_squares":
            terms = [scalars.compute(ctx, "multiply", (element, element), dtype) for element in elements]
            return _reduced_elements(ctx, terms, "add", dtype)
        case "l2_norm":
            # Of integers, only an exact root is given, since engines round the others differently.
            total = _reduced_elements(ctx, elements, "sum_of_squares", dtype)
            return scalars.compute(ctx, "sqrt", (total,), dtype or "float32")
    join: Operation = operation
    return functools.reduce(lambda a, b: scalars.compute(ctx, join, (a, b), dtype), elements)


@described_by(combining.arg_reduce)
def arg_reduce(
    ctx: Context,
    x: Tensor,
    axis: int | Tensor | None,
    keep_dims: bool,
    dtype: str | None = "int64",
    *,
    allow_empty: bool = False,
    operation: Literal["maximum", "minimum"] | None = None,
    last: bool = False,
) -> Tensor:
    """The position of the greatest or the least element along an axis, which goes, or with `keep_dims` becomes 1.

    `axis` may be an input whose value isn't known. None searches the whole tensor.
    What is searched must have an element, except with `allow_empty` where the result is empty too.
    With the `operation`, a small tensor's value is followed. Of equal elements the first is taken, or the `last`.
    """
    searched: Sequence[int] | None
    if axis is None:
        result = reduce(ctx, x, (), keep_dims, empty_axes="all")
        searched = range(x.rank or 0)
    else:
        along = read_axis(ctx, axis, x.rank)
        searched = None if along is None else [along]
        result = reduce(ctx, x, axis if isinstance(axis, Tensor) else searched, keep_dims)
    if searched is not None and x.shape is not None and result.shape is not None:
        is_excused = allow_empty and is_empty(result.shape)
        for along in searched:
            size = x.shape[along]
            ctx.require((size >= 1) | is_excused, "the axis to search can't be empty", found=size)
        if values.small(result.shape) is None:
            return Tensor(result.shape, dtype, Enclosure(0, ctx.product(x.shape[along] for along in searched) - 1))
        if operation and (value := values.listed(x)) and (sizes := values.small(x.shape)) is not None:
            indices = [_best_index(ctx, lane, operation, last) for lane in values.lanes(value, sizes, searched)]
            return Tensor(result.shape, dtype, tuple(indices))
    return result.with_dtype(dtype)


def _best_index(ctx: Context, elements: Value, operation: str, last: bool) -> Element:
    (best,) = ranked(ctx, elements[::-1] if last else elements, 1, descending=operation == "maximum")
    if best.position is None or not last:
        return best.position
    return len(elements) - 1 - best.position


@described_by(combining.accumulate)
def accumulate(
    ctx: Context,
    x: Tensor,
    axis: int | Tensor,
    operation: Literal["add", "multiply"] | None = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
) -> Tensor:
    """Running totals along an axis, which may be an input whose value isn't known. The shape stays.

    With the `operation`, known elements are followed. `exclusive` leaves each element out of its own
    total, and `reverse` starts at the end.
    """
    if isinstance(axis, Tensor):
        ctx.one_element(axis, "the axis")
    listed = peek_axes(ctx, axis if isinstance(axis, Tensor) else [axis])
    if not listed or x.shape is None:
        return x.without_value()
    along = normalize_axis(listed[0], len(x.shape))
    if operation is None:
        return x.without_value()
    if 0 in x.shape:
        return Tensor(x.shape, x.dtype, ())
    if not (value := values.listed(x)) or len(value) != x.shape[along]:
        return summary_arithmetic.accumulated(ctx, x, along, operation, exclusive=exclusive, reverse=reverse)
    direction = -1 if reverse else 1
    totals: list[Element] = [_NEUTRAL[operation]]
    for element in value[::direction]:
        totals.append(scalars.compute(ctx, operation, (totals[-1], element), x.dtype))
    totals = totals[:-1] if exclusive else totals[1:]
    return Tensor(x.shape, x.dtype, tuple(totals[::direction]))
