"""Operations that repeat a tensor."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from shapeinfer import shapes
from shapeinfer.dims import Dim, eq, if_else
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Span, Tensor, as_dim
from shapeinfer.ops import positions, summaries, values
from shapeinfer.ops.axis_maps import moving
from shapeinfer.ops.axis_maps.recording import described_by
from shapeinfer.ops.reshaping import view
from shapeinfer.shapes import Shape


@described_by(moving.expand)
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


@described_by(moving.tile)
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


def meshgrid(ctx: Context, vectors: Sequence[Tensor], *, indexing: Literal["ij", "xy"] = "ij") -> list[Tensor]:
    """Each vector, repeated over a grid that has an axis for each. "xy" swaps the first two axes.

    A scalar counts as a vector of one element.
    """
    axes = list(range(len(vectors)))
    if indexing == "xy" and len(axes) > 1:
        axes[0], axes[1] = 1, 0
    lengths = [1 if x.rank == 0 else ctx.dims(x, 1)[0] for x in vectors]
    grid = [lengths[axis] for axis in axes]
    outputs = []
    for x, axis, length in zip(vectors, axes, lengths, strict=True):
        shape = [length if other == axis else 1 for other in range(len(axes))]
        outputs.append(expand(ctx, view(x, shape), grid, both_ways=False))
    return outputs


def repeat_elements(ctx: Context, x: Tensor, repeats: Tensor, axis: int | None, *, total: Dim | None = None) -> Tensor:
    """Repeat each slice along an axis, as NumPy's `repeat` does. Without an axis, `x` is flattened first.

    `repeats` holds one count for all slices, or one for each. `total` states the axis's new size.
    """
    if axis is None:
        x = x.with_shape([ctx.fresh("unknown_rank") if x.shape is None else ctx.product(x.shape)])
        axis = 0
    ctx.require_rank(repeats, 0, 1, what="the repeats")
    if x.shape is None:
        return x.with_shape(None)
    size = x.shape[shapes.normalize_axis(axis, len(x.shape))]
    if repeats.shape:
        (count,) = repeats.shape
        reason = "the repeats must hold one count, or one for each slice"
        ctx.require(eq(count, 1) | eq(count, size), reason, expected=size, found=count)
    length = _repeated_length(ctx, size, repeats)
    if total is None:
        return x.with_size(axis, ctx.fresh(ctx.cause(repeats)) if length is None else length)
    ctx.require(total >= 0, "the output's size can't be negative", found=total)
    if length is not None:
        total = ctx.merge(total, length, "the repeats must add up to the output's size")
    return x.with_size(axis, total)


def _repeated_length(ctx: Context, size: Dim, repeats: Tensor) -> Dim | None:
    """What an axis grows to. None where a count isn't known."""
    if size == 0:
        return 0
    span = repeats.content
    elements = (span.low,) if isinstance(span, Span) and span.low == span.high else values.listed(repeats)
    counts = [count for count in map(as_dim, elements or ()) if count is not None]
    if not elements or len(counts) < len(elements):
        ctx.missing(repeats, "the repeats")
        return None
    for count in counts:
        ctx.require(count >= 0, "a count can't be negative", found=count)
    return size * counts[0] if len(counts) == 1 else sum(counts)
