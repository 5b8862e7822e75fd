"""Operations that take indices: gathers, scatters and one-hot."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

from shapeinfer.dims import Dim, Expr, any_of, eq
from shapeinfer.engine.context import Context, site_of
from shapeinfer.engine.tensor import Element, Tensor, as_dim
from shapeinfer.ops import values
from shapeinfer.shapes import normalize_axis


def one_hot(ctx: Context, indices: Tensor, depth: Dim, axis: int, dtype: str | None) -> Tensor:
    """Insert an axis of size `depth` at `axis` of the output."""
    if indices.shape is None:
        return Tensor(None, dtype)
    axis = normalize_axis(axis, len(indices.shape) + 1)
    ctx.require(depth >= 0, "the depth can't be negative", found=depth)
    return Tensor((*indices.shape[:axis], depth, *indices.shape[axis:]), dtype)


def gather_elements(ctx: Context, x: Tensor, indices: Tensor, axis: int) -> Tensor:
    """One element for each index, which may cover no more of the other axes than there is."""
    if x.shape is None or indices.shape is None:
        return x.with_shape(indices.shape)
    dims = ctx.dims(indices, len(x.shape), what="the indices")
    axis = normalize_axis(axis, len(dims))
    for other, (size, most) in enumerate(zip(dims, x.shape, strict=True)):
        if other != axis:
            reason = f"on axis {other}, the indices can't be longer than the data"
            ctx.require(size <= most, reason, expected=f"at most {most}", found=size)
    check_indices(ctx, indices, x.shape[axis])
    return x.with_shape(dims)


def gather_nd(ctx: Context, x: Tensor, indices: Tensor, batch_dims: int = 0) -> Tensor:
    """The slices that the index tuples along the last axis of `indices` name. Batch axes are kept."""
    if x.shape is None or indices.shape is None:
        return x.with_shape(None)
    most = min(len(x.shape), len(indices.shape)) - 1
    ctx.require(0 <= batch_dims <= most, "batch_dims is out of range", expected=f"0 to {most}", found=batch_dims)
    batch = ctx.merge_shapes(x.shape[:batch_dims], indices.shape[:batch_dims], "the batch sizes must agree")
    depth = ctx.simplify(indices.shape[-1])
    room = len(x.shape) - batch_dims
    ctx.require(
        depth <= room, "an index tuple is longer than the data has axes", expected=f"at most {room}", found=depth
    )
    if isinstance(depth := ctx.simplify(depth), Expr):
        ctx.incomplete()
        return x.with_shape(None)
    return x.with_shape((*batch, *indices.shape[batch_dims:-1], *x.shape[batch_dims + depth :]))


def overwritten(x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """`x` after a scatter that replaces elements. A short vector keeps its value, since shapes are edited this way."""
    old = values.listed(x) if x.rank == 1 else None
    places = [as_dim(place) for place in values.listed(indices) or (None,)] if old else []
    new = values.listed(updates) or (None,) * len(places)
    if not old or len(places) != len(new):
        return x.without_value()
    written: dict[int, Element] = {}
    for place, element in zip(places, new, strict=True):
        if not isinstance(place, int) or not -len(old) <= place < len(old) or place % len(old) in written:
            return x.without_value()
        written[place % len(old)] = element
    return Tensor(x.shape, x.dtype, tuple(written.get(index, element) for index, element in enumerate(old)))


def require_indices(ctx: Context, low: Dim, high: Dim, size: Dim, count: Sequence[Dim] = ()) -> None:
    """Require indices from `low` to `high` to lie on an axis, unless their tensor, of shape `count`, is empty."""
    if (fits := (high < size) & (low >= -size)) is not True:
        fits = any_of([*[eq(n, 0) for n in count], fits])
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


def gather(ctx: Context, x: Tensor, indices: Tensor, axis: int, *, batch_dims: int = 0, check: bool = True) -> Tensor:
    """Take the slices that `indices` name along an axis. With `check`, known indices must lie within it."""
    if x.shape is None or indices.shape is None:
        return x.with_shape(None)
    axis = normalize_axis(axis, len(x.shape))
    most = min(axis, len(indices.shape))
    ctx.require(0 <= batch_dims <= most, "batch_dims is out of range", expected=f"0 to {most}", found=batch_dims)
    batch = ctx.merge_shapes(x.shape[:batch_dims], indices.shape[:batch_dims], "the batch sizes must agree")
    shape = (*batch, *x.shape[batch_dims:axis], *indices.shape[batch_dims:], *x.shape[axis + 1 :])
    if check:
        check_indices(ctx, indices, x.shape[axis])
    if x.content is None or batch_dims or values.small(shape) is None:
        return Tensor(shape, x.dtype, values.uniform(x) if check else None)
    positions, sizes = [as_dim(position) for position in values.listed(indices) or (None,)], values.small(x.shape)
    inside = [p % sizes[axis] for p in positions if isinstance(p, int) and sizes and -sizes[axis] <= p < sizes[axis]]
    if sizes is None or len(inside) < len(positions) or (value := x.value) is None:
        return Tensor(shape, x.dtype)
    return Tensor(
        shape, x.dtype, values.take(value, sizes, [inside if a == axis else range(n) for a, n in enumerate(sizes)])
    )
