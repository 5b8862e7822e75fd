"""Operations that keep the elements in their order, under another shape."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Literal

from shapeinfer import shapes
from shapeinfer.dims import Dim, Predicate, Truth, eq
from shapeinfer.engine.cases import MAX_CASES
from shapeinfer.engine.context import Context, site_of
from shapeinfer.engine.records import ReshapeTarget
from shapeinfer.engine.state import state_of
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import ShapeMismatchError, suspecting
from shapeinfer.limits import get_limits
from shapeinfer.ops.axis_maps import moving
from shapeinfer.ops.axis_maps.recording import described_by
from shapeinfer.ops.branches import join
from shapeinfer.ops.unknown_axes import EmptyAxes, count_axes, one_of, read_axes, without_one_of
from shapeinfer.shapes import Shape, normalize_axes, normalize_axis


def view(x: Tensor, shape: Sequence[Dim] | None) -> Tensor:
    """The same elements in the same order under another shape, which the caller has checked."""
    if shape is None or (type(x.content) is tuple and prod(shape) != len(x.content)):
        return x.with_shape(shape)
    return Tensor(tuple(shape), x.dtype, x.content)


@described_by(moving.reshape)
def reshape(
    ctx: Context, x: Tensor, target: Sequence[Dim | None] | None, *, zero_copies: bool, skip_zeros: bool = False
) -> Tensor:
    """Give a tensor the shape that a model states; see `shapes.reshape`. An unknown target gives an unknown rank.

    The target is recorded, so that `explain` can tell where it fixes a size. For a shape of the rule's own, use `view`.
    """
    if target is None:
        return view(x, None)
    state = state_of(ctx)
    record = ReshapeTarget(x.shape, tuple(target), zero_copies)
    state.records.append(record)
    if state.retarget:
        target = state.retarget(site_of(ctx).layer, record)
    try:
        return view(x, shapes.reshape(ctx, x.shape, target, zero_copies=zero_copies, skip_zeros=skip_zeros))
    except ShapeMismatchError as error:
        raise suspecting(error, target) from None


@described_by(moving.regrouping)
def flatten(ctx: Context, x: Tensor, axis: int = 0, end_axis: int = -1) -> Tensor:
    """Merge the axes from `axis` to `end_axis`, both included, into one."""
    if x.shape is None:
        return x.with_shape(None)
    return view(x, shapes.merge_axes(ctx, x.shape, axis, end_axis))


@described_by(moving.regrouping)
def flatten_to_matrix(ctx: Context, x: Tensor, axis: int = 1) -> Tensor:
    """A matrix whose rows are the axes before `axis`, and whose columns are the rest.

    `axis` may be 0 or the rank, which gives one row or one column.
    """
    if x.shape is None:
        rows, columns = ctx.dims(x, 2)
        return x.with_shape((rows if axis else 1, columns))
    if axis != len(x.shape):
        axis = normalize_axis(axis, len(x.shape))
    return view(x, (ctx.product(x.shape[:axis]), ctx.product(x.shape[axis:])))


@described_by(moving.regrouping)
def squeeze(
    ctx: Context,
    x: Tensor,
    axes: Sequence[int] | Tensor | None,
    *,
    empty_axes: EmptyAxes = "none",
    other_sizes: Literal["error", "keep"] = "error",
) -> Tensor:
    """Remove axes of size 1.

    `axes` may repeat, and may be an input whose value isn't known. None removes every axis of size 1, and so does an
    empty list with `empty_axes="all"`. A listed axis of another size is an error, or stays with `other_sizes="keep"`.
    Where the sizes decide whether an axis goes, the rank is unknown, and later layers see each case, as after `join`.
    """
    listed = read_axes(ctx, axes)
    if x.shape is None:
        return x.with_shape(None)
    if isinstance(axes, Tensor) and listed is None:
        return view(x, _squeezed_somewhere(ctx, x.shape, axes, other_sizes == "keep"))
    if listed is None or (not listed and empty_axes == "all"):
        return _without_ones(ctx, x, x.shape, range(len(x.shape)), warn=other_sizes == "keep")
    listed = normalize_axes(listed, len(x.shape), repeats=True)
    if other_sizes == "keep":
        return _without_ones(ctx, x, x.shape, listed, warn=True)
    for axis in listed:
        ctx.merge(1, x.shape[axis], f"axis {axis} must have size 1 to be removed")
    return view(x, [size for axis, size in enumerate(x.shape) if axis not in listed])


def _without_ones(ctx: Context, x: Tensor, shape: Shape, axes: Sequence[int], *, warn: bool) -> Tensor:
    """The tensor without those of the axes that have size 1, with a case for each way in which the sizes may be 1."""
    is_one = {axis: ctx.reduce(eq(shape[axis], 1)) for axis in axes}
    open_axes = [axis for axis, test in is_one.items() if isinstance(test, Predicate)]
    if open_axes and warn:
        axis = open_axes[0]
        ctx.warn("needs_concrete", f"axis {axis} is removed only where {shape[axis]} is 1, so the rank depends on it")
    tests = list(dict.fromkeys(is_one[axis] for axis in open_axes))
    if 2 ** len(tests) > MAX_CASES:
        ctx.incomplete()
        return x.with_shape(None)

    def squeezed(holding: Sequence[Truth], undecided: Sequence[Truth]) -> Tensor:
        if not undecided:
            return view(x, [size for axis, size in enumerate(shape) if is_one.get(axis) not in holding])
        test, *others = undecided
        return join(ctx, squeezed([*holding, test], others), squeezed(holding, others), test)

    return squeezed([True], tests)


def _squeezed_somewhere(ctx: Context, shape: Shape, axes: Tensor, keeps_others: bool) -> Shape | None:
    """The shape after a squeeze along axes that aren't known."""
    candidates = [axis for axis, size in enumerate(shape) if ctx.decide(eq(size, 1)) is not False]
    if keeps_others:
        return None if candidates else shape
    # Several entries may name the same axis, so only a single entry tells the rank.
    if count_axes(ctx, axes) != 1:
        return None
    ctx.require(bool(candidates), "an axis must have size 1 to be removed", found=shape)
    return without_one_of(ctx, shape, candidates, axes)


@described_by(moving.regrouping)
def unsqueeze(ctx: Context, x: Tensor, axes: Sequence[int] | Tensor | None) -> Tensor:
    """Insert axes of size 1 at these positions of the output, which must differ.

    `axes` may be an input whose value isn't known: its length then tells the rank. None gives an unknown rank.
    """
    listed = read_axes(ctx, axes)
    if x.shape is None or axes is None:
        return x.with_shape(None)
    if listed is None:
        assert isinstance(axes, Tensor)
        return x.with_shape(_unsqueezed_somewhere(ctx, x.shape, axes))
    shape = list(x.shape)
    for axis in sorted(normalize_axes(listed, len(shape) + len(listed))):
        shape.insert(axis, 1)
    return view(x, shape)


def _unsqueezed_somewhere(ctx: Context, shape: Shape, axes: Tensor) -> Shape | None:
    """The shape after an unsqueeze at positions that aren't known."""
    count = count_axes(ctx, axes)
    if count is None:
        return None
    rank = len(shape) + count
    get_limits().check("max_rank", rank, "an output's rank")
    sizes = []
    for axis in range(rank):
        # An axis is new, or an old one that has moved `count` places at most.
        old_sizes = shape[max(axis - count, 0) : axis + 1]
        sizes.append(one_of(ctx, (1, *old_sizes), axes))
    return tuple(sizes)


@described_by(moving.regrouping)
def unflatten(ctx: Context, x: Tensor, axis: int, sizes: Sequence[Dim]) -> Tensor:
    """Make several axes of one. One of their `sizes` may be -1, and takes what is left."""
    if x.shape is None:
        return x.with_shape(None)
    axis = normalize_axis(axis, len(x.shape))
    parts = shapes.reshape(ctx, (x.shape[axis],), sizes, zero_copies=False)
    return view(x, (*x.shape[:axis], *parts, *x.shape[axis + 1 :]))
