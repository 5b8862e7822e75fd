"""The axes of the operations that move, repeat or pick elements."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from shapeinfer.dims import Dim
from shapeinfer.engine.axis_maps import AxisMap, Extent, Labels, Lookup, Regrouping, SizeQuery, Target
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Element, Tensor
from shapeinfer.ops.axis_maps.labels import aligned, numbered, rank_of
from shapeinfer.ops.unknown_axes import read_axes, read_axis
from shapeinfer.shapes import normalize_axes, normalize_axis

_BEYOND_ANY_AXIS = 2**31 - 1


def _whole_target(entries: Sequence[Dim | None], result: Tensor) -> Target:
    """A target for the result's last axes, which are mostly all."""
    rank = rank_of(result)
    return Target(tuple(entries), tuple(range(rank - len(entries), rank)))


def regrouping(x: Tensor) -> Regrouping:
    return Regrouping(x)


def reshape(x: Tensor, target: Sequence[Dim | None], result: Tensor) -> Regrouping:
    return Regrouping(x, _whole_target(target, result))


def size_query(x: Tensor) -> SizeQuery:
    return SizeQuery(x)


def transpose(ctx: Context, x: Tensor, order: Sequence[int] | Tensor | None) -> AxisMap | None:
    listed = read_axes(ctx, order)
    if listed is None and order is not None:
        return None
    return AxisMap(((x, numbered(x)),), (tuple(listed or numbered(x)[::-1]),))


def expand(x: Tensor, target: Sequence[Dim], result: Tensor) -> AxisMap:
    labels = numbered(result)
    return AxisMap(aligned(labels, x), (labels,), broadcasts=True, target=_whole_target(target, result))


def tile(ctx: Context, x: Tensor, repeats: Sequence[Dim] | None, result: Tensor) -> AxisMap | None:
    if repeats is None or x.rank != len(repeats):
        return None
    cycled = [axis for axis, size in enumerate(ctx.dims(x)) if size != 1 and repeats[axis] != 1]
    labels = numbered(x, cycled)
    return AxisMap(((x, labels),), (labels,), target=_whole_target(repeats, result))


def fill(ctx: Context, shape: Sequence[Dim] | Tensor, element: Element | Tensor, result: Tensor) -> AxisMap | None:
    if element is None:
        return None  # the elements are random
    target = _whole_target(ctx.dims(result), result) if isinstance(shape, Tensor) else None
    return AxisMap((), (numbered(result),), target=target)


def concat(inputs: Sequence[Tensor], axis: int, result: Tensor) -> AxisMap:
    labels = numbered(result, [normalize_axis(axis, rank_of(result))] if len(inputs) > 1 else [])
    return AxisMap(tuple((x, labels) for x in inputs), (labels,))


def split(ctx: Context, x: Tensor, axis: int | Tensor, result: Sequence[Tensor]) -> AxisMap | None:
    along = read_axis(ctx, axis, x.rank)
    if along is None:
        return None
    labels = numbered(x, [along])
    return AxisMap(((x, labels),), (labels,) * len(result))


def slice_axes(x: Tensor, cuts: Mapping[int, tuple[Dim | None, Dim | None, Dim, str | None]]) -> AxisMap:
    extents = []
    for axis, (start, stop, step, unknown) in cuts.items():
        bounds = [bound for bound in (start, stop) if bound is not None and not _is_beyond_any_axis(bound)]
        is_whole = start in (None, 0) and (stop is None or (stop >= _BEYOND_ANY_AXIS) is True) and step == 1
        if unknown or not is_whole:
            extents.append(Extent("cut", axis, tuple(bounds)))
    labels = numbered(x, [extent.axis for extent in extents])
    return AxisMap(((x, labels),), (labels,), extents=tuple(extents))


def _is_beyond_any_axis(bound: Dim) -> bool:
    return isinstance(bound, int) and abs(bound) >= _BEYOND_ANY_AXIS


def pad(
    ctx: Context,
    x: Tensor,
    begin: Sequence[Dim | None] | None,
    end: Sequence[Dim | None] | None,
    axes: Sequence[int] | Tensor | None,
) -> AxisMap | None:
    listed = range(rank_of(x)) if axes is None else read_axes(ctx, axes)
    if begin is None or end is None or listed is None:
        return None
    extents = []
    for axis, before, after in zip(normalize_axes(listed, rank_of(x)), begin, end, strict=True):
        if before is None or after is None:
            return None
        extents.append(Extent("pad", axis, (before, after)))
    labels = numbered(x, [extent.axis for extent in extents if extent.numbers != (0, 0)])
    return AxisMap(((x, labels),), (labels,), extents=tuple(extents))


def gather(ctx: Context, x: Tensor, indices: Tensor, axis: int | Tensor, batch_dims: int) -> AxisMap | None:
    along = read_axis(ctx, axis, x.rank)
    if along is None:
        return None
    labels, own = numbered(x), _index_labels(rank_of(indices) - batch_dims)
    operands = (x, labels), (indices, labels[:batch_dims] + own)
    result = labels[:along] + own + labels[along + 1 :]
    return AxisMap(operands, (result,), mixed=frozenset([along]), lookup=Lookup((along,)))


def gather_elements(ctx: Context, x: Tensor, indices: Tensor, axis: int) -> AxisMap:
    along = normalize_axis(axis, rank_of(x))
    # Where the indices are shorter than the data, they read only its start.
    shorter = [other for other, size in enumerate(ctx.dims(indices)) if size != ctx.dims(x)[other]]
    labels = tuple("index" if other == along else label for other, label in enumerate(numbered(indices, shorter)))
    operands = (x, numbered(x)), (indices, labels)
    return AxisMap(operands, (labels,), mixed=frozenset(numbered(x)) - set(labels), lookup=Lookup((along,)))


def gather_nd(ctx: Context, x: Tensor, indices: Tensor, batch_dims: int) -> AxisMap | None:
    depth = ctx.dims(indices)[-1]
    if not isinstance(depth, int):
        return None
    labels = numbered(x)
    indexed = tuple(range(batch_dims, batch_dims + depth))
    leading = labels[:batch_dims] + _index_labels(rank_of(indices) - 1 - batch_dims)
    operands = (x, labels), (indices, (*leading, None))
    result = leading + labels[batch_dims + depth :]
    return AxisMap(operands, (result,), mixed=frozenset(indexed), lookup=Lookup(indexed, tuples=True))


def scatter_elements(ctx: Context, x: Tensor, indices: Tensor, updates: Tensor, axis: int | Tensor) -> AxisMap | None:
    if isinstance(axis, Tensor) or updates.shape != indices.shape:
        return None
    return _scatter(gather_elements(ctx, x, indices, axis), updates)


def scatter_nd(ctx: Context, x: Tensor, indices: Tensor, updates: Tensor) -> AxisMap | None:
    gathered = gather_nd(ctx, x, indices, 0)
    return gathered and _scatter(gathered, updates)


def _scatter(gathered: AxisMap, updates: Tensor) -> AxisMap:
    """A scatter takes updates like the result of its gather, and gives a tensor like its data."""
    (_, labels), _ = gathered.operands
    return gathered._replace(operands=(*gathered.operands, (updates, gathered.results[0])), results=(labels,))


def _index_labels(count: int) -> Labels:
    return tuple(("index", axis) for axis in range(count))


def one_hot(indices: Tensor, axis: int, result: Tensor) -> AxisMap:
    labels, along = numbered(indices), normalize_axis(axis, rank_of(result))
    return AxisMap(((indices, labels),), ((*labels[:along], None, *labels[along:]),))
