"""Operations that take indices: gathers, scatters and one-hot."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import cast

from shapeinfer.dims import Dim, Expr
from shapeinfer.engine.context import Context, site_of
from shapeinfer.engine.tensor import Element, Tensor, Value, as_dim
from shapeinfer.ops import values
from shapeinfer.ops.reshaping import view
from shapeinfer.shapes import is_empty, normalize_axis


def require_indices(ctx: Context, low: Dim, high: Dim, size: Dim, count: Sequence[Dim] = ()) -> None:
    """Require indices from `low` to `high` to lie on an axis, unless their tensor, of shape `count`, is empty."""
    if (fits := (high < size) & (low >= -size)) is not True:
        fits = is_empty(count) | fits
        found = high if ctx.decide(high < size) is not True else low
        ctx.require(fits, f"the indices must lie within an axis of size {size}", found=found)


def check_indices(ctx: Context, indices: Tensor, size: Dim) -> None:
    """Require a tensor's elements to lie on an axis, as far as they are known."""
    if span := values.span_of(indices):
        require_indices(ctx, span.low, span.high, size, indices.shape or ())
    elif (value := values.listed(indices)) and all(isinstance(element, int | Expr) for element in value):
        for position in dict.fromkeys(cast(Sequence[Dim], value)):
            require_indices(ctx, position, position, size)
    elif (value or Expr in map(type, indices.shape or ())) and site_of(ctx).sources.follows_sizes(indices):
        ctx.incomplete()


def gather(
    ctx: Context, x: Tensor, indices: Tensor, axis: int | Tensor, *, batch_dims: int = 0, check: bool = True
) -> Tensor:
    """Take the slices that `indices` name along an axis, which the indices' shape replaces.

    The first `batch_dims` axes are shared by `x` and `indices`. With `check`, known indices must lie within the axis.
    """
    along = ctx.axis(axis, x.rank) if isinstance(axis, Tensor) else axis
    if x.shape is None or indices.shape is None:
        return x.with_shape(None)
    if along is None:
        _check_batch_dims(ctx, batch_dims, min(len(x.shape) - 1, len(indices.shape)))
        rank = len(x.shape) + len(indices.shape) - 1 - batch_dims
        return x.with_shape([ctx.fresh(ctx.cause(cast(Tensor, axis))) for _ in range(rank)])
    along = normalize_axis(along, len(x.shape))
    _check_batch_dims(ctx, batch_dims, min(along, len(indices.shape)))
    batch = ctx.merge_shapes(x.shape[:batch_dims], indices.shape[:batch_dims], "the batch sizes must agree")
    shape = (*batch, *x.shape[batch_dims:along], *indices.shape[batch_dims:], *x.shape[along + 1 :])
    if check:
        check_indices(ctx, indices, x.shape[along])
    if x.content is None or batch_dims or values.small(shape) is None:
        return Tensor(shape, x.dtype, values.uniform(x) if check else None)
    return Tensor(shape, x.dtype, _gathered_value(x, indices, along))


def _check_batch_dims(ctx: Context, batch_dims: int, most: int) -> None:
    if not 0 <= batch_dims <= most:
        ctx.require(False, "batch_dims is out of range", expected=f"0 to {most}", found=batch_dims)


def _gathered_value(x: Tensor, indices: Tensor, axis: int) -> Value | None:
    sizes = values.small(x.shape)
    positions = None if sizes is None else _positions(indices, sizes[axis])
    if sizes is None or positions is None or (value := x.value) is None:
        return None
    return values.take(value, sizes, [positions if other == axis else range(size) for other, size in enumerate(sizes)])


def _positions(indices: Tensor, size: int) -> list[int] | None:
    """The indices counted from the start, if all are known and lie on an axis of this size."""
    positions = []
    for index in map(as_dim, values.listed(indices) or ()):
        if not isinstance(index, int) or not -size <= index < size:
            return None
        positions.append(index % size)
    return positions or None


def gather_elements(ctx: Context, x: Tensor, indices: Tensor, axis: int, *, check: bool = True) -> Tensor:
    """One element for each index, along an axis. `indices` has the rank of `x`, and gives the output its shape.

    With `check`, known indices must lie within the axis, and may cover no more of the other axes than there is.
    """
    if x.shape is None or indices.shape is None:
        return x.with_shape(indices.shape)
    dims = ctx.dims(indices, len(x.shape), what="the indices")
    axis = normalize_axis(axis, len(dims))
    if len(dims) == 1:
        # This keeps the value, since sizes are picked from a shape this way.
        return gather(ctx, x, indices, axis, check=check)
    if check:
        for other, (size, most) in enumerate(zip(dims, x.shape, strict=True)):
            if other != axis:
                reason = f"on axis {other}, the indices can't be longer than the data"
                ctx.require(size <= most, reason, expected=f"at most {most}", found=size)
        check_indices(ctx, indices, x.shape[axis])
    return x.with_shape(dims)


def gather_nd(ctx: Context, x: Tensor, indices: Tensor, batch_dims: int = 0, *, check: bool = False) -> Tensor:
    """The slices that the index tuples along the last axis of `indices` name.

    The first `batch_dims` axes are shared by `x` and `indices`. With `check`, known indices must lie within their axes.
    Unlike in the other gathers and the scatters, that is not the default.
    """
    if x.shape is None or indices.shape is None:
        return x.with_shape(None)
    _check_batch_dims(ctx, batch_dims, min(len(x.shape), len(indices.shape)) - 1)
    batch = ctx.merge_shapes(x.shape[:batch_dims], indices.shape[:batch_dims], "the batch sizes must agree")
    depth = ctx.simplify(indices.shape[-1])
    room = len(x.shape) - batch_dims
    ctx.require(
        depth <= room, "an index tuple is longer than the data has axes", expected=f"at most {room}", found=depth
    )
    depth = ctx.simplify(depth)
    if isinstance(depth, Expr):
        ctx.incomplete()
        return x.with_shape(None)
    if depth == 1 and not batch_dims:
        return gather(ctx, x, view(indices, indices.shape[:-1]), 0, check=check)
    if check:
        for place, index in enumerate(map(as_dim, values.listed(indices) or ())):
            if index is not None:
                require_indices(ctx, index, index, x.shape[batch_dims + place % depth])
    return x.with_shape((*batch, *indices.shape[batch_dims:-1], *x.shape[batch_dims + depth :]))


def scatter_slices(
    ctx: Context,
    x: Tensor,
    indices: Tensor,
    updates: Tensor,
    axis: int | Tensor,
    *,
    accumulate: bool = False,
    check: bool = True,
) -> Tensor:
    """`x` with the slices replaced that `gather` would take. `updates` has the shape of those.

    With `accumulate`, an update is combined with the old element, such as by a sum. `check` is as for `gather`.
    """
    along = _scatter_axis(ctx, axis, x.rank)
    if along is not None:
        _check_updates(ctx, gather(ctx, x.without_value(), indices, along, check=check), updates)
    return x.without_value() if accumulate else overwritten(x, indices, updates)


def scatter_elements(
    ctx: Context,
    x: Tensor,
    indices: Tensor,
    updates: Tensor,
    axis: int | Tensor,
    *,
    accumulate: bool = False,
    check: bool = True,
    larger_updates: bool = False,
) -> Tensor:
    """`x` with the elements replaced that `gather_elements` would take.

    `updates` has the shape of `indices`; with `larger_updates`, it may be longer on any axis.
    With `accumulate`, an update is combined with the old element. `check` is as for `gather_elements`.
    """
    along = _scatter_axis(ctx, axis, x.rank)
    if along is not None:
        gather_elements(ctx, x.without_value(), indices, along, check=check)
    elif x.rank is not None:
        ctx.require_rank(indices, x.rank, what="the indices")
    if not larger_updates:
        _check_updates(ctx, indices, updates)
    elif indices.shape is not None:
        available = ctx.dims(updates, len(indices.shape), what="the updates")
        for count, most in zip(indices.shape, available, strict=True):
            ctx.require(count <= most, "each index needs an update", expected=f"at most {most}", found=count)
    return x.without_value() if accumulate else overwritten(x, indices, updates)


def scatter_nd(
    ctx: Context, x: Tensor, indices: Tensor, updates: Tensor, *, accumulate: bool = False, check: bool = True
) -> Tensor:
    """`x` with the slices replaced that `gather_nd` would take. `updates` has the shape of those.

    With `accumulate`, an update is combined with the old element. `check` is as for `gather_nd`.
    """
    if x.shape is not None and indices.shape and updates.shape is not None:
        # The ranks tell how long the tuples are.
        depth = len(x.shape) + len(indices.shape) - 1 - len(updates.shape)
        ctx.merge(depth, indices.shape[-1], "the updates must hold a slice of the data for each index tuple")
    _check_updates(ctx, gather_nd(ctx, x.without_value(), indices, check=check), updates)
    return x.without_value() if accumulate else overwritten(x, indices, updates)


def _scatter_axis(ctx: Context, axis: int | Tensor, rank: int | None) -> int | None:
    """A scatter's shape doesn't depend on its axis, so an unknown one is no cause for a warning."""
    if not isinstance(axis, Tensor):
        return axis
    if axis.value is None:
        ctx.incomplete()
        return None
    return ctx.axis(axis, rank)


def _check_updates(ctx: Context, places: Tensor, updates: Tensor) -> None:
    if places.shape is not None and updates.shape is not None:
        ctx.merge_shapes(places.shape, updates.shape, "the updates must fit their places")


def overwritten(x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """`x` after a scatter that replaces elements. A short vector keeps its value, since shapes are edited this way."""
    old = values.listed(x) if x.rank == 1 else None
    positions = _positions(indices, len(old)) if old else None
    # Of two updates to one position, either may win.
    if old is None or positions is None or len(set(positions)) < len(positions):
        return x.without_value()
    new = values.listed(updates) or (None,) * len(positions)
    if len(new) != len(positions):
        return x.without_value()
    elements = list(old)
    for position, element in zip(positions, new, strict=True):
        elements[position] = element
    return Tensor(x.shape, x.dtype, tuple(elements))


def one_hot(
    ctx: Context,
    indices: Tensor,
    depth: Dim,
    axis: int,
    dtype: str | None,
    *,
    on_value: Element = None,
    off_value: Element = None,
    ignore_negative: bool = False,
) -> Tensor:
    """Insert an axis of size `depth` at `axis` of the output, on which each index marks one place.

    With `on_value` and `off_value`, a small output has a value. A negative index leaves its part of that unknown,
    unless `ignore_negative` says that it marks no place.
    """
    if indices.shape is None:
        return Tensor(None, dtype)
    axis = normalize_axis(axis, len(indices.shape) + 1)
    ctx.require(depth >= 0, "the depth can't be negative", found=depth)
    shape = (*indices.shape[:axis], depth, *indices.shape[axis:])
    sizes = None if on_value is None or off_value is None else values.small(shape)
    if sizes is None or not (value := values.listed(indices)):
        return Tensor(shape, dtype)

    def mark(index: Dim | None, place: int) -> Element:
        if not isinstance(index, int) or (index < 0 and not ignore_negative):
            return None
        return on_value if index == place else off_value

    # The indices after the new axis are repeated for each place on it.
    inner = prod(sizes[axis + 1 :])
    elements: list[Element] = []
    for start in range(0, len(value), inner):
        for place in range(sizes[axis]):
            elements += [mark(as_dim(index), place) for index in value[start : start + inner]]
    return Tensor(shape, dtype, tuple(elements))
