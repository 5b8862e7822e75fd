"""`x[items]` as NumPy has it, and the strided slice, which spells the same with vectors and masks."""

from __future__ import annotations

from collections.abc import Container, Sequence
from types import EllipsisType
from typing import NamedTuple, TypeAlias

from shapeinfer.dims import Dim, Expr, if_else, ne
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import InvalidParamsError
from shapeinfer.limits import get_limits
from shapeinfer.ops.advanced_indexing import axes_indexed, index_by_tensors
from shapeinfer.ops.index_checks import require_indices
from shapeinfer.ops.reshaping import view
from shapeinfer.ops.slicing import Bounds, Cut, Extremes, common_length, cut_at, slice_axes


class Pick(NamedTuple):
    """One element of an axis, which drops the axis. None is a position that isn't known."""

    position: Dim | None


IndexItem: TypeAlias = Cut | Pick | Tensor | EllipsisType | None


def index(ctx: Context, x: Tensor, items: Sequence[IndexItem], *, keep_first: bool = False) -> Tensor:
    """`x[items]`, with NumPy's basic and advanced indexing.

    An item is a `Cut` for a slice, a `Pick` for an integer, None for a new axis, `...`, or a Tensor.
    A Tensor of dtype bool is a mask over as many axes as it has, and counts as a vector of its true elements.
    Any other Tensor holds positions on one axis.

    The tensors are broadcast together. Their shape takes the place of the axes that they index, if they and the
    `Pick`s are all next to each other, and comes first otherwise. For `keep_first`, see `shapes.slice_range`.
    """
    if (ellipses := items.count(...)) > 1:
        raise InvalidParamsError(f"expected one ellipsis at most, found {ellipses}", expected=1, found=ellipses)
    if x.shape is None or any(isinstance(item, Tensor) and item.shape is None for item in items):
        return x.with_shape(None)

    # The basic items are applied first, and leave whole the axes that tensors index.
    cuts: dict[int, Cut] = {}
    sources: list[int | None] = []  # for each axis of that result, the input's axis, or None for a new one
    tensors: dict[int, Tensor] = {}  # by the first axis of that result which each one indexes
    has_unknown_pick = False
    axis = 0
    for item in _without_ellipsis(ctx, items, len(x.shape)):
        if item is None:
            sources.append(None)
        elif isinstance(item, Cut):
            cuts[axis] = item
            sources.append(axis)
        elif isinstance(item, Pick):
            if item.position is None:
                has_unknown_pick = True
            else:
                cuts[axis] = _single_element(ctx, item.position, x.shape[axis])
        elif axes_indexed(item) == 0:
            # A scalar mask adds an axis of size 1, and masks that.
            tensors[len(sources)] = view(item, (1,))
            sources.append(None)
        else:
            tensors[len(sources)] = item
            sources += range(axis, axis + axes_indexed(item))
        axis += _axes_used(item)

    part = slice_axes(ctx, x, cuts, keep_first=keep_first)
    if has_unknown_pick:
        part = part.without_value()
    dims = ctx.dims(part)
    part = view(part, [1 if source is None else dims[source] for source in sources])
    if not tensors:
        return part
    return index_by_tensors(ctx, part, tensors, place=min(tensors) if _are_adjacent(items) else 0)


def _axes_used(item: IndexItem) -> int:
    if isinstance(item, Tensor):
        return axes_indexed(item)
    return 1 if isinstance(item, Cut | Pick) else 0


def _without_ellipsis(ctx: Context, items: Sequence[IndexItem], rank: int) -> list[Cut | Pick | Tensor | None]:
    """The items, with a whole slice for each axis that they leave out: at the ellipsis, or else at the end."""
    used = sum(map(_axes_used, items))
    ctx.require(used <= rank, "too many axes are indexed", expected=f"at most {rank}", found=used)
    place = items.index(...) if ... in items else len(items)
    explicit = [item for item in items if not isinstance(item, EllipsisType)]
    explicit[place:place] = [Cut()] * (rank - used)
    return explicit


def _single_element(ctx: Context, position: Dim, size: Dim) -> Cut:
    require_indices(ctx, position, position, size)
    if isinstance(position, Expr):
        # It may be -1 at some sizes, and a stop of 0 would then leave nothing.
        position = if_else(ctx.reduce(position < 0), position + size, position)
    return Cut(position, None if position == -1 else position + 1)


def _are_adjacent(items: Sequence[IndexItem]) -> bool:
    """Whether nothing comes between the tensors and integers. Even an ellipsis for no axes parts them."""
    places = [place for place, item in enumerate(items) if isinstance(item, Tensor | Pick)]
    return places[-1] - places[0] + 1 == len(places)


def strided_slice(
    ctx: Context,
    x: Tensor,
    begin: Tensor,
    end: Tensor,
    strides: Tensor | None = None,
    *,
    from_edge: Container[int] = (),
    to_edge: Container[int] = (),
    ellipsis: Container[int] = (),
    new_axis: Container[int] = (),
    shrink: Container[int] = (),
    keep_first: bool = False,
    extremes: Extremes = "number",
) -> Tensor:
    """`x[items]`, with an item for each position of the vectors. Each mask holds the positions where it applies.

    `ellipsis` wins over `new_axis`, and that over `shrink`. `from_edge` and `to_edge` leave a slice's bound open.
    For `keep_first` and `extremes`, see `slice_ranges`.
    """
    vectors = {"begin": begin, "end": end, "strides": strides}
    count = common_length(ctx, vectors, "begin, end and strides must have one length")
    if not isinstance(count, int):
        ctx.missing(begin, "begin")
        return x.with_shape(None)
    # An item uses an axis of the input, makes one of the output, or is the one ellipsis.
    get_limits().check("max_rank", count // 2, "half the number of a slice's items")

    starts = Bounds(ctx, begin, "begin", extremes)
    stops = Bounds(ctx, end, "end", extremes)
    steps = None if strides is None else Bounds(ctx, strides, "strides")
    items: list[IndexItem] = []
    for position in range(count):
        if position in ellipsis:
            items.append(...)
        elif position in new_axis:
            items.append(None)
        elif position in shrink:
            items.append(Pick(starts.at(position)))
        else:
            if steps is not None and (step := steps.at(position)) is not None:
                ctx.require(ne(step, 0), "a stride can't be 0")
            own_starts = None if position in from_edge else starts
            own_stops = None if position in to_edge else stops
            items.append(cut_at(ctx, position, own_starts, own_stops, steps))
    return index(ctx, x, items, keep_first=keep_first)
