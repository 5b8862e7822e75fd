"""Operations that repeat a tensor."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer import shapes
from shapeinfer.dims import Dim, eq, if_else
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.ops import positions, summaries, values
from shapeinfer.ops.reshaping import view
from shapeinfer.shapes import Shape


def expand(
    ctx: Context, x: Tensor, target: Sequence[Dim] | None, *, both_ways: bool, minus_one_copies: bool = False
) -> Tensor:
    """Broadcast to a target shape, such as `ctx.sizes` reads from an input. None is a target that isn't known.

    With `both_ways`, the target's 1s give way to the input's sizes too.
    With `minus_one_copies`, a -1 in the target keeps the input's size on that axis.
    """
    if target is None or (x.shape is None and both_ways):
        return x.with_shape(None)
    if minus_one_copies:
        target = _with_copied_sizes(ctx, x.shape, target)
    if x.shape is not None:
        if both_ways:
            target = shapes.broadcast(ctx, x.shape, target)
        else:
            shapes.broadcast_to(ctx, x.shape, target)
    if listed := _repeated(x, target):
        return listed
    shape = target
    return summaries.moved(ctx, x, shape, lambda: positions.broadcast_indices(ctx, ctx.dims(x), shape), keeps_all=True)


def _with_copied_sizes(ctx: Context, shape: Shape | None, target: Sequence[Dim]) -> list[Dim]:
    sizes = []
    for axis, size in enumerate(target, -len(target)):  # counted from the end, where the shapes align
        ctx.require(size >= -1, "a target's size can't be below -1", found=size)
        copies = ctx.reduce(eq(size, -1))
        if copies is False:
            sizes.append(size)
        elif shape is None:
            sizes.append(ctx.fresh("unknown_rank"))
        elif axis < -len(shape):
            ctx.require(size >= 0, "a new axis has no size for -1 to copy", found=size)
            sizes.append(size)
        else:
            sizes.append(if_else(copies, shape[axis], size))
    return sizes


def tile(ctx: Context, x: Tensor, repeats: Sequence[Dim] | None, *, leading_ones: bool = False) -> Tensor:
    """Repeat the tensor along each axis. None is a list of repeats of which not even the length is known.

    There must be a count for each axis. With `leading_ones`, the shorter of the shape and the repeats is filled up
    with 1s at the front instead, as in NumPy.
    """
    if leading_ones:
        if repeats is None or x.shape is None:
            return x.with_shape(None)
        rank = max(len(x.shape), len(repeats))
        x = view(x, values.with_leading_ones(x.shape, rank))
        repeats = values.with_leading_ones(repeats, rank)
    if repeats is None:
        if x.shape is None:
            return x.with_shape(None)
        return x.with_shape([ctx.fresh("missing_value") for _ in x.shape])
    dims = ctx.dims(x, len(repeats)) if x.shape is None else x.shape
    shapes.check_length(repeats, len(dims), "the repeats")
    shape = [size * count for size, count in zip(dims, repeats, strict=True)]

    def sources() -> list[Dim]:
        indices = positions.positions(len(dims))
        for axis, size in enumerate(dims):
            if size != shape[axis]:
                indices[axis] %= ctx.maximum(size, 1)
        return indices

    return _repeated(x, shape) or summaries.moved(ctx, x, shape, sources, keeps_all=True)


def _repeated(x: Tensor, shape: Sequence[Dim]) -> Tensor | None:
    """The tensor with its elements repeated cyclically along each axis, up to a shape. None unless they are listed."""
    value = values.listed(x)
    sizes = None if value is None else values.small(shape)
    if value is None or sizes is None:
        return None
    return Tensor(sizes, x.dtype, values.repeated(value, x.shape, sizes))
