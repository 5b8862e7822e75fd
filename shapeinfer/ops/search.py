"""Operations that find elements: the largest, the distinct, those that aren't 0, or those that a mask chooses."""

from __future__ import annotations

from math import isnan

from shapeinfer.dims import Dim, Expr
from shapeinfer.engine.context import Context, site_of
from shapeinfer.engine.tensor import Tensor
from shapeinfer.ops import summary_arithmetic, values
from shapeinfer.ops.axis_maps import combining
from shapeinfer.ops.axis_maps.recording import described_by
from shapeinfer.ops.creation import counted
from shapeinfer.ops.indexing import gather
from shapeinfer.ops.ranking import ranked
from shapeinfer.ops.reshaping import view
from shapeinfer.ops.slicing import Cut, slice_axes
from shapeinfer.ops.unknown_axes import read_axis
from shapeinfer.shapes import normalize_axis
from shapeinfer.shapes.constraints import Cause


def top_k(
    ctx: Context, x: Tensor, k: Dim | Tensor | None, axis: int, *, clamp: bool = False, cause: Cause = "missing_value"
) -> Tensor:
    """`k` elements along an axis. Their indices have the same shape.

    `k` is a size, a tensor of one element, or None where it isn't known for this `cause`.
    With `clamp`, a larger `k` takes all there are.
    """
    if isinstance(k, Tensor):
        cause = ctx.cause(k)
        k = ctx.scalar(k, "k")
    if x.shape is None:
        return x.with_shape(None)
    size = x.shape[normalize_axis(axis, len(x.shape))]
    if k is None:
        return x.with_size(axis, ctx.fresh(cause, 0, size))
    ctx.require(k >= 0, "k can't be negative", found=k)
    if clamp:
        k = ctx.minimum(k, size)
    ctx.require(k <= size, "k can't exceed the number of candidates", expected=f"at most {size}", found=k)
    return x.with_size(axis, k)


@described_by(combining.top_k_with_indices)
def top_k_with_indices(
    ctx: Context,
    x: Tensor,
    k: Dim | Tensor | None,
    axis: int,
    index_dtype: str | None = "int64",
    *,
    largest: bool = True,
    by_value: bool = True,
    stable: bool = True,
    cause: Cause = "missing_value",
) -> tuple[Tensor, Tensor]:
    """`top_k`, and the indices. Both follow a small tensor's value, where its order is certain.

    The `largest` elements are taken, or else the least. With `by_value`, the best comes first; without it, their order
    is the engine's choice. With `stable`, the earlier of two equal elements is the better one.
    """
    best = top_k(ctx, x, k, axis, cause=cause)
    indices = best.with_dtype(index_dtype)
    value, sizes, taken = values.listed(x), values.small(x.shape), values.small(best.shape)
    if not value or not sizes or not taken or 0 in taken:
        return best, indices
    axis = normalize_axis(axis, len(sizes))
    if taken[axis] > 1 and not by_value:
        return best, indices
    element_lanes, index_lanes = [], []
    for lane in values.lanes(value, sizes, [axis]):
        order = ranked(ctx, lane, taken[axis], descending=largest)
        is_certain = stable or (Expr not in map(type, lane) and len(set(lane)) == len(lane))
        element_lanes.append(tuple([each.element for each in order]))
        index_lanes.append(tuple([each.position if is_certain else None for each in order]))
    return (
        Tensor(taken, x.dtype, values.from_lanes(element_lanes, taken, axis)),
        Tensor(taken, index_dtype, values.from_lanes(index_lanes, taken, axis)),
    )


def count_non_zero(ctx: Context, x: Tensor) -> Dim:
    """How many elements are not 0."""
    if x.shape is None:
        return ctx.fresh("data")
    value = values.listed(x)
    if value is not None and all(isinstance(element, int | float) for element in value):
        return sum(element != 0 for element in value)
    span = values.span_of(x)
    if span and ctx.decide((span.low > 0) | (span.high < 0)):
        return ctx.product(x.shape)
    count = summary_arithmetic.count_of_non_zero(ctx, x)
    if count is not None:
        return count
    _note_lacking_value(ctx, x)
    return ctx.fresh("data", 0, ctx.product(x.shape))


def _note_lacking_value(ctx: Context, x: Tensor) -> None:
    """A count in a small tensor of sizes is a number once the sizes are, and later layers may then refuse it."""
    if values.small(x.shape) is not None and site_of(ctx).sources.follows_sizes(x):
        ctx.incomplete()


def non_zero(ctx: Context, x: Tensor, dtype: str | None = "int64", *, scalar_rank: int = 1) -> Tensor:
    """The indices of the elements that are not 0: a row for each axis, and `scalar_rank` rows for a scalar."""
    rows = ctx.fresh("unknown_rank") if x.shape is None else len(x.shape) or scalar_rank
    count = count_non_zero(ctx, x)
    # Old exporters write `arange(n)` as the non-zero places of n ones.
    if x.shape is not None and len(x.shape) == 1 and count == x.shape[0]:
        return view(counted(ctx, 0, count, 1, dtype), (1, count))
    return Tensor((rows, count), dtype)


def compress(ctx: Context, x: Tensor, mask: Tensor, axis: int | None = None) -> Tensor:
    """The slices along an axis for which the vector `mask` isn't 0. Without an axis, `x` is flattened first.

    A short mask drops the slices past its end, and a long one is cut short.
    """
    if axis is None:
        x, axis = _flattened(ctx, x), 0
    if x.shape is None:
        return x.with_shape(None)
    length = x.shape[normalize_axis(axis, len(x.shape))]
    mask = slice_axes(ctx, view(mask, ctx.dims(mask, 1, what="the condition")), {0: Cut(0, length)})
    flags = values.listed(mask)
    if flags is None or not all(isinstance(flag, int) for flag in flags):
        return x.with_size(axis, count_non_zero(ctx, mask))
    kept = tuple(index for index, flag in enumerate(flags) if flag)
    return gather(ctx, x, Tensor((len(kept),), "int64", kept), axis)


def unique(
    ctx: Context, x: Tensor, axis: int | Tensor | None = None, *, padded: bool = False
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The distinct slices along an axis. Without an axis, `x` is flattened first.

    Three int64 vectors follow them: where each first occurs, which of them each slice of `x` is, and their counts.
    With `padded`, there is room for as many as `x` has.
    """
    if axis is None:
        x, axis = _flattened(ctx, x), 0
    along = read_axis(ctx, axis, x.rank)
    if x.shape is not None and along is not None:
        length = x.shape[along]
        count = length if padded else _count_distinct(ctx, x, along, length)
        distinct = x.with_size(along, count)
    else:
        if x.shape is not None and isinstance(axis, Tensor):
            length = ctx.fresh(ctx.cause(axis), 0, ctx.maximum(0, *x.shape))
            distinct = x.without_value() if padded else values.unknown_sizes(ctx, x, axis, at_most=True)
        else:
            length = ctx.fresh("unknown_rank")
            distinct = x.with_shape(None)
        count = length if padded else ctx.fresh("data", 0, length)
    for_each = Tensor((count,), "int64")
    return distinct, for_each, Tensor((length,), "int64"), for_each


def _flattened(ctx: Context, x: Tensor) -> Tensor:
    return view(x, ctx.dims(x, 1) if x.shape is None else (ctx.product(x.shape),))


def _count_distinct(ctx: Context, x: Tensor, axis: int, length: Dim) -> Dim:
    """How many of the `length` slices along an axis differ."""
    value, sizes = values.listed(x), values.small(x.shape)
    # Engines disagree on whether one NaN equals another.
    if value and sizes and all(isinstance(element, int | float) and not isnan(element) for element in value):
        slices = set()
        for position in range(sizes[axis]):
            ranges = [[position] if other == axis else range(size) for other, size in enumerate(sizes)]
            slices.add(values.take(value, sizes, ranges))
        return len(slices)
    _note_lacking_value(ctx, x)
    return ctx.fresh("data", ctx.minimum(length, 1), length)


def search_sorted(ctx: Context, sequence: Tensor, x: Tensor) -> Tensor:
    """Where each element of `x` would go in a sorted sequence, as int64. This is also the number of its bucket.

    The sequence is one vector, or has a row for each row of `x`.
    """
    ctx.require_rank(sequence, min_rank=1, what="the sequence")
    if sequence.shape is not None and x.shape is not None and len(sequence.shape) > 1:
        ctx.merge_shapes(sequence.shape[:-1], x.shape[:-1], "each row of values needs its own sequence")
    return x.with_dtype("int64")
