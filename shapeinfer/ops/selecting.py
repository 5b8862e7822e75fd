"""Operations that take part of a tensor: slices, splits and gathers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import EllipsisType
from typing import NamedTuple, TypeAlias, cast

from shapeinfer import shapes
from shapeinfer.core.context import Context
from shapeinfer.core.tensor import Tensor, as_dim
from shapeinfer.dims import Dim, Expr, any_of, eq
from shapeinfer.errors import InvalidParamsError
from shapeinfer.ops import values
from shapeinfer.ops.rearranging import view
from shapeinfer.shapes import normalize_axis
from shapeinfer.shapes.checker import Cause

_MAX_ADDED = 64  # different formulas in one sum; thousands would take seconds, for a condition that nobody can read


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
    return _part(x, shape, runs)


def _part(x: Tensor, shape: Sequence[Dim], runs: Mapping[int, tuple[Dim | None, Dim]]) -> Tensor:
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


def split(ctx: Context, x: Tensor, axis: int, sizes: Sequence[Dim]) -> list[Tensor]:
    """Cut an axis into parts of these sizes, which must add up to it."""
    if x.shape is None:
        return [x.with_shape(None)] * len(sizes)
    axis = normalize_axis(axis, len(x.shape))
    for size in sizes:
        ctx.require(size >= 0, "a part's size can't be negative", found=size)
    if len({size for size in sizes if isinstance(size, Expr)}) > _MAX_ADDED:
        ctx._may_hide_conditions = True
        return [x.with_shape((*x.shape[:axis], size, *x.shape[axis + 1 :])) for size in sizes]
    ctx.merge(x.shape[axis], sum(sizes), f"the parts must add up to the {ctx.describe_axis(axis, len(x.shape))}")
    parts = []
    start: Dim = 0
    for size in sizes:
        parts.append(_part(x, (*x.shape[:axis], size, *x.shape[axis + 1 :]), {axis: (start, 1)}))
        start += size
    return parts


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
    elif Expr in map(type, indices.shape or ()) or value:
        ctx._depends_on_place = True
        ctx._may_hide_conditions |= ctx._sources.follows_sizes(indices)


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
