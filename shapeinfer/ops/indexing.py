"""Operations that take indices: gathers, scatters and one-hot."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import cast

from shapeinfer.dims import Dim, Expr, if_else
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Element, Tensor, Value, as_dim
from shapeinfer.ops import positions, summaries, values
from shapeinfer.ops.axis_maps import moving
from shapeinfer.ops.axis_maps.recording import described_by
from shapeinfer.ops.index_checks import check_elements, check_indices, on_axis, report_unchecked
from shapeinfer.ops.ranking import element_at
from shapeinfer.ops.reshaping import view
from shapeinfer.ops.slicing import part_of
from shapeinfer.shapes import normalize_axis


@described_by(moving.gather)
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
    if x.content is None:
        return x.with_shape(shape)
    if not batch_dims and values.small(shape) is not None and (value := _gathered_value(x, indices, along)) is not None:
        return Tensor(shape, x.dtype, value)
    size, own_axes = x.shape[along], len(indices.shape) - batch_dims
    if not check and not _is_within(ctx, indices, size):
        return x.with_shape(shape)  # the engine has its own answer for an index out of range
    if not batch_dims and values.small(shape) is not None and (value := _gathered_by_formulas(ctx, x, indices, along)):
        return Tensor(shape, x.dtype, value)

    def sources() -> list[Dim] | None:
        places = positions.positions(len(shape))
        index = _index_formula(ctx, indices, size, places[:batch_dims] + places[along : along + own_axes], shape)
        return None if index is None else [*places[:along], index, *places[along + own_axes :]]

    return summaries.moved(ctx, x, shape, sources)


def _is_within(ctx: Context, indices: Tensor, size: Dim) -> bool:
    """Whether the indices are known to lie on an axis, counted from its start."""
    bounds = summaries.bounds_of(indices)
    if bounds is None or bounds.low is None or bounds.high is None:
        return False
    return ctx.decide((bounds.low >= 0) & (bounds.high < size)) is True


def _index_formula(ctx: Context, indices: Tensor, size: Dim, places: Sequence[Dim], shape: Sequence[Dim]) -> Dim | None:
    """The index at these places of `indices`, counted from the start, for each position of an output of `shape`."""
    index = summaries.formula_of(ctx, indices)
    if index is None or positions.has_unknowns(index):
        return None
    bounds = summaries.bounds_of(indices)
    if bounds is None or bounds.low is None or not ctx.decide(bounds.low >= 0):
        index = if_else(index >= 0, index, index + size)
    return positions.at(ctx, index, places, shape)


def _check_batch_dims(ctx: Context, batch_dims: int, most: int) -> None:
    if not 0 <= batch_dims <= most:
        ctx.require(False, "batch_dims is out of range", expected=f"0 to {most}", found=batch_dims)


def _gathered_value(x: Tensor, indices: Tensor, axis: int) -> Value | None:
    sizes = values.small(x.shape)
    places = None if sizes is None else _positions(indices, sizes[axis])
    if sizes is None or places is None or (value := x.value) is None:
        return None
    return values.take(value, sizes, [places if other == axis else range(size) for other, size in enumerate(sizes)])


def _gathered_by_formulas(ctx: Context, x: Tensor, indices: Tensor, axis: int) -> Value | None:
    """The value for indices that depend on the sizes, and that are required to lie within the axis."""
    value, sizes, places = values.listed(x), values.small(x.shape), values.listed(indices)
    if not value or not sizes or not places:
        return None
    picked = []
    for lane in values.lanes(value, sizes, [axis]):
        picked.append(tuple([element_at(ctx, lane, as_dim(place)) for place in places]))
    value = values.from_lanes(picked, (*sizes[:axis], len(places), *sizes[axis + 1 :]), axis)
    return None if set(value) == {None} else value


def _positions(indices: Tensor, size: int) -> list[int] | None:
    """The indices counted from the start, if all are known and lie on an axis of this size."""
    places = []
    for index in map(as_dim, values.listed(indices) or ()):
        if not isinstance(index, int) or not -size <= index < size:
            return None
        places.append(index % size)
    return places or None


@described_by(moving.gather_elements)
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
    length = x.shape[axis]

    def sources() -> list[Dim] | None:
        places = positions.positions(len(dims))
        index = _index_formula(ctx, indices, length, places, dims)
        return None if index is None else [*places[:axis], index, *places[axis + 1 :]]

    return summaries.moved(ctx, x, dims, sources) if check else x.with_shape(dims)


@described_by(moving.gather_nd)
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
    leading = indices.shape[:-1]
    shape = (*batch, *leading[batch_dims:], *x.shape[batch_dims + depth :])
    lengths = x.shape[batch_dims : batch_dims + depth]
    is_plain_gather = depth == 1 and not batch_dims
    if not check and not is_plain_gather:
        return x.with_shape(shape)
    columns = [_column(ctx, indices, place) for place in range(depth)]
    if check:
        for column, length in zip(columns, lengths, strict=True):
            if not check_elements(ctx, column, on_axis(length)):
                report_unchecked(ctx, indices)
    if is_plain_gather and values.small(shape) is not None and (value := _gathered_value(x, columns[0], 0)):
        return Tensor(shape, x.dtype, value)

    def sources() -> list[Dim] | None:
        places = positions.positions(len(shape))
        chosen = []
        for column, length in zip(columns, lengths, strict=True):
            index = _index_formula(ctx, column, length, places[: len(leading)], shape)
            if index is None:
                return None
            chosen.append(index)
        return [*places[:batch_dims], *chosen, *places[len(leading) :]]

    return summaries.moved(ctx, x, shape, sources) if check else x.with_shape(shape)


def _column(ctx: Context, indices: Tensor, place: int) -> Tensor:
    """One entry of each index tuple."""
    *leading, depth = ctx.dims(indices)
    if depth == 1:
        return view(indices, leading)
    return view(part_of(ctx, indices, (*leading, 1), {len(leading): (place, 1)}), leading)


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


@described_by(moving.scatter_elements)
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


@described_by(moving.scatter_nd)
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
    places = _positions(indices, len(old)) if old else None
    # Of two updates to one position, either may win.
    if old is None or places is None or len(set(places)) < len(places):
        return x.without_value()
    new = values.listed(updates) or (None,) * len(places)
    if len(new) != len(places):
        return x.without_value()
    elements = list(old)
    for position, element in zip(places, new, strict=True):
        elements[position] = element
    return Tensor(x.shape, x.dtype, tuple(elements))


@described_by(moving.one_hot)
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
