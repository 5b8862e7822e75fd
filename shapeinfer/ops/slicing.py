"""Slices, and NumPy's indexing."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from functools import cache
from types import EllipsisType
from typing import NamedTuple, TypeAlias

from shapeinfer import shapes
from shapeinfer.dims import Dim, ne
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import InvalidParamsError
from shapeinfer.limits import get_limits
from shapeinfer.ops import values
from shapeinfer.ops.indexing import require_indices
from shapeinfer.ops.reshaping import view
from shapeinfer.shapes.constraints import Cause


class Cut(NamedTuple):
    """`start:stop:step` on one axis; None runs from or to the edge.

    Where a bound isn't known, `unknown` gives the cause for the length's new name.
    """

    start: Dim | None = None
    stop: Dim | None = None
    step: Dim = 1
    unknown: Cause | None = None


class Pick(NamedTuple):
    """One element of an axis, which drops the axis. None is an index that isn't known."""

    position: Dim | None


# An item of a NumPy index expression. None inserts an axis.
IndexItem: TypeAlias = Cut | Pick | EllipsisType | None


def slice_axes(ctx: Context, x: Tensor, cuts: Mapping[int, Cut], *, keep_first: bool = False) -> Tensor:
    """Cut some axes, counted from the start, as Python does. For `keep_first`, see `shapes.slice_range`."""
    if x.shape is None:
        return x.with_shape(None)
    shape = list(x.shape)
    runs: dict[int, tuple[Dim | None, Dim]] = {}
    for axis, cut in cuts.items():
        first = None
        if cut.unknown:
            shape[axis] = ctx.fresh(cut.unknown, 0, shape[axis])
        else:
            first, shape[axis] = shapes.slice_range(ctx, shape[axis], *cut[:3], keep_first=keep_first)
        runs[axis] = first, cut.step
    return part_of(x, shape, runs)


def part_of(x: Tensor, shape: Sequence[Dim], runs: Mapping[int, tuple[Dim | None, Dim]]) -> Tensor:
    """The part of this shape whose axes start and step as `runs` say."""
    sizes = None if x.content is None else values.small(shape)
    indices = []
    for axis, size in enumerate(sizes or ()):
        first, step = runs.get(axis, (0, 1))
        if isinstance(first, int) and isinstance(step, int):
            indices.append(range(first, first + size * step, step))
    if sizes is None or len(indices) < len(sizes) or (value := values.listed(x)) is None:
        return Tensor(tuple(shape), x.dtype, values.uniform(x))
    return Tensor(tuple(shape), x.dtype, values.take(value, x.shape, indices))


def index(ctx: Context, x: Tensor, items: Sequence[IndexItem], *, keep_first: bool = False) -> Tensor:
    """`x[items]`, as NumPy's basic indexing gives it."""
    if (ellipses := items.count(...)) > 1:
        raise InvalidParamsError(f"expected one ellipsis at most, found {ellipses}", expected=1, found=ellipses)
    if x.shape is None:
        return x.with_shape(None)
    used = sum(isinstance(item, Cut | Pick) for item in items)
    ctx.require(used <= len(x.shape), "too many axes are indexed", expected=f"at most {len(x.shape)}", found=used)
    at = items.index(...) if ellipses else len(items)
    cuts: dict[int, Cut] = {}
    kept: list[int | None] = []
    known = True
    for item in (*items[:at], *[Cut()] * (len(x.shape) - used), *items[at + 1 :]):
        axis = len(cuts)
        if isinstance(item, Pick):
            cuts[axis] = Cut()
            if item.position is None:
                known = False
            else:
                require_indices(ctx, item.position, item.position, x.shape[axis])
                cuts[axis] = Cut(item.position, None if item.position == -1 else item.position + 1)
        elif isinstance(item, Cut):
            cuts[axis] = item
            kept.append(axis)
        else:
            kept.append(None)
    part = slice_axes(ctx, x, cuts, keep_first=keep_first)
    dims = ctx.dims(part)
    return view(part if known else part.without_value(), [1 if axis is None else dims[axis] for axis in kept])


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
) -> Tensor:
    """`x[items]`, with an item for each position of the vectors. Each mask holds the positions where it applies.

    `ellipsis` wins over `new_axis`, and that over `shrink`. `from_edge` and `to_edge` leave a slice's bound open.
    """
    vectors = {"begin": begin, "end": end} | ({} if strides is None else {"strides": strides})
    lengths = [ctx.dims(vector, 1, what=name)[0] for name, vector in vectors.items()]
    count = lengths[0]
    for length in lengths[1:]:
        count = ctx.merge(count, length, "begin, end and strides must have one length")
    if not isinstance(count, int):
        ctx.missing(begin, "begin")
        return x.with_shape(None)
    # An item uses an axis of the input, makes one of the output, or is the one ellipsis.
    get_limits().check("max_rank", count // 2, "half the number of a slice's items")

    @cache  # a vector that the masks make needless isn't read, and so isn't missed
    def entries(name: str) -> tuple[Dim | None, ...]:
        return (ctx.entries(vectors[name], name) or (None,) * count) if name in vectors else (1,) * count

    def item(position: int) -> IndexItem:
        if position in ellipsis:
            return ...
        if position in new_axis:
            return None
        if position in shrink:
            return Pick(entries("begin")[position])
        used = {"begin": position not in from_edge, "end": position not in to_edge, "strides": True}
        bounds = {name: entries(name)[position] for name, is_used in used.items() if is_used}
        if (step := bounds["strides"]) is not None:
            ctx.require(ne(step, 0), "a stride can't be 0")
        unknown = [vectors[name] for name, bound in bounds.items() if bound is None]
        if unknown or step is None:
            return Cut(unknown=ctx.cause(unknown[0]))
        return Cut(bounds.get("begin"), bounds.get("end"), step)

    return index(ctx, x, [item(position) for position in range(count)], keep_first=keep_first)
