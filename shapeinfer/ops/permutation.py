"""Operations that put the elements in another order."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer import shapes
from shapeinfer.dims import Dim, eq
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.ops import positions, summaries, values
from shapeinfer.ops.axis_maps import images, moving
from shapeinfer.ops.axis_maps.recording import described_by
from shapeinfer.ops.slicing import Cut, slice_axes
from shapeinfer.ops.unknown_axes import check_axes, one_of, peek_axes
from shapeinfer.shapes import Shape, check_length, normalize_axes, normalize_axis
from shapeinfer.shapes.axis_layout import axis_layout


@described_by(moving.transpose)
def transpose(ctx: Context, x: Tensor, order: Sequence[int] | Tensor | None = None) -> Tensor:
    """Put the axes in another order: axis `i` of the output is axis `order[i]` of the input.

    `order` may be an input vector whose value isn't known. None reverses the axes, and so does an empty input.
    """
    if isinstance(order, Tensor):
        ctx.require_rank(order, 1, what="the order")
        listed = ctx.ints(order, "the order")
        if listed is None:
            return _transposed_somehow(ctx, x, order)
        order = listed or None
    if order is None:
        if x.shape is None:
            return x.with_shape(None)
        order = range(len(x.shape))[::-1]
    dims = ctx.dims(x, len(order)) if x.shape is None else x.shape
    shapes.check_permutation(order, len(dims))
    shape = tuple([dims[axis] for axis in order])
    if (value := values.listed(x)) is None or (sizes := values.small(dims)) is None:
        new_axes = [order.index(axis) for axis in range(len(dims))]
        return summaries.moved(ctx, x, shape, lambda: list(map(positions.position, new_axes)), keeps_all=True)
    strides = values.strides_of(sizes)
    offsets = [[index * strides[axis] for index in range(sizes[axis])] for axis in order]
    return Tensor(shape, x.dtype, values.pick(value, offsets))


def _transposed_somehow(ctx: Context, x: Tensor, order: Tensor) -> Tensor:
    if x.shape is None:
        return x.with_shape(None)
    if order.shape:
        (length,) = order.shape
        ctx.require(eq(length, len(x.shape)) | eq(length, 0), "the order needs an entry for each axis", found=length)
    return x.with_shape([one_of(ctx, x.shape, order) for _ in x.shape])


def flip(ctx: Context, x: Tensor, axes: Sequence[int] | Tensor) -> Tensor:
    """Reverse the elements along axes. These may repeat, and may be an input whose value isn't known."""
    listed = peek_axes(ctx, axes)
    if listed is None or x.shape is None:
        return x.without_value()
    backwards = dict.fromkeys(normalize_axes(listed, len(x.shape), repeats=True), Cut(step=-1))
    return slice_axes(ctx, x, backwards)


def roll(ctx: Context, x: Tensor, axes: Sequence[int] | Tensor) -> Tensor:
    """Shift the elements along axes, round the ends. The axes may repeat, and may be an input."""
    check_axes(ctx, axes, x.rank)
    return x.without_value() if x.shape is None else summaries.moved(ctx, x, x.shape, keeps_all=True)


def reverse_sequence(ctx: Context, x: Tensor, lengths: Tensor, batch_axis: int, seq_axis: int) -> Tensor:
    """Reverse each sample along `seq_axis`, up to its own length. `lengths` is `[batch]`."""
    if x.shape is None:
        ctx.require_rank(lengths, 1, what="the lengths")
    else:
        normalize_axis(seq_axis, len(x.shape), "seq_axis")
        batch = x.shape[normalize_axis(batch_axis, len(x.shape), "batch_axis")]
        ctx.require_shape(lengths, (batch,), "the lengths")
    return x.without_value()


def shuffle_channels(ctx: Context, x: Tensor, groups: Dim, axis: int = 1) -> Tensor:
    """Interleave `groups` equal parts of an axis. The shape stays."""
    if x.shape is not None:
        axis = normalize_axis(axis, len(x.shape))
        ctx.exact_div(x.shape[axis], groups, ctx.describe_axis(axis, len(x.shape)))
    return x.without_value()


@described_by(images.moved_blocks)
def depth_to_space(ctx: Context, x: Tensor, block: Dim, spatial: int = 2, *, layout: str | None = None) -> Tensor:
    """Move blocks of channels into the spatial axes, each of which grows `block` times.

    These are the axes of `layout`, such as "NHWC" or "NC...". Without one, they are the last `spatial` axes, and the
    channels come just before them.
    """
    dims = _image_dims(ctx, x, spatial, layout)
    if dims is None:
        return x.with_shape(None)
    channel_axis, spatial_axes = _image_axes(len(dims), spatial, layout)
    shape = list(dims)
    shape[channel_axis] = ctx.exact_div(dims[channel_axis], ctx.product([block] * len(spatial_axes)), "channels")
    for axis in spatial_axes:
        shape[axis] = dims[axis] * block
    return x.with_shape(shape)


@described_by(images.moved_blocks)
def space_to_depth(ctx: Context, x: Tensor, block: Dim, spatial: int = 2, *, layout: str | None = None) -> Tensor:
    """Move blocks of the spatial axes into the channels. It undoes `depth_to_space`, and takes the same arguments."""
    dims = _image_dims(ctx, x, spatial, layout)
    if dims is None:
        return x.with_shape(None)
    channel_axis, spatial_axes = _image_axes(len(dims), spatial, layout)
    shape = list(dims)
    for axis in spatial_axes:
        shape[axis] = ctx.exact_div(dims[axis], block, ctx.describe_axis(axis, len(dims)))
    shape[channel_axis] = dims[channel_axis] * ctx.product([block] * len(spatial_axes))
    return x.with_shape(shape)


def _image_dims(ctx: Context, x: Tensor, spatial: int, layout: str | None) -> Shape | None:
    """The dims, of a rank that fits. None where neither the tensor nor the layout tells the rank."""
    if layout is None:
        ctx.require_rank(x, min_rank=spatial + 1)
        return x.shape
    axes = axis_layout(layout)
    if axes.rank is not None:
        return ctx.dims(x, axes.rank)
    ctx.require_rank(x, min_rank=axes.other_axes + 1)
    return x.shape


def _image_axes(rank: int, spatial: int, layout: str | None) -> tuple[int, Sequence[int]]:
    """The axis of the channels, and the spatial axes."""
    if layout is None:
        return rank - spatial - 1, range(rank - spatial, rank)
    axes = axis_layout(layout)
    return axes.channel_axis, axes.spatial_axes(rank)


def space_to_batch(ctx: Context, x: Tensor, blocks: Sequence[Dim], begin: Sequence[Dim], end: Sequence[Dim]) -> Tensor:
    """Pad the axes after the batch by `begin` and `end`, and move `blocks` of them into the batch.

    The three lists have an entry for each axis from axis 1 on, and later axes stay as they are. So channels that come
    last need no entry, and channels that come first take a block of 1.
    """
    _check_blocks(ctx, x, blocks, begin, end)
    if x.shape is None:
        return x.with_shape(None)
    shape = list(x.shape)
    for axis, (block, before, after) in enumerate(zip(blocks, begin, end, strict=True), 1):
        shape[axis] = ctx.exact_div(shape[axis] + before + after, block, "padded size")
    shape[0] *= ctx.product(blocks)
    return x.with_shape(shape)


def batch_to_space(ctx: Context, x: Tensor, blocks: Sequence[Dim], begin: Sequence[Dim], end: Sequence[Dim]) -> Tensor:
    """Move `blocks` of the batch into the axes after it, and crop those by `begin` and `end`.

    It undoes `space_to_batch`, and takes the same lists.
    """
    _check_blocks(ctx, x, blocks, begin, end)
    if x.shape is None:
        return x.with_shape(None)
    shape = list(x.shape)
    for axis, (block, before, after) in enumerate(zip(blocks, begin, end, strict=True), 1):
        shape[axis] = shape[axis] * block - before - after
        ctx.require(shape[axis] >= 0, "the crops can't exceed their axis", found=shape[axis])
    shape[0] = ctx.exact_div(shape[0], ctx.product(blocks), "batch")
    return x.with_shape(shape)


def _check_blocks(ctx: Context, x: Tensor, blocks: Sequence[Dim], begin: Sequence[Dim], end: Sequence[Dim]) -> None:
    ctx.require_rank(x, min_rank=len(blocks) + 1)
    check_length(begin, len(blocks), "the margins at the start", "block")
    check_length(end, len(blocks), "the margins at the end", "block")
    for block in blocks:
        ctx.require(block >= 1, "a block can't be empty", found=block)
    for margin in (*begin, *end):
        ctx.require(margin >= 0, "a margin can't be negative", found=margin)


def move_axes(ctx: Context, x: Tensor, sources: Sequence[int], destinations: Sequence[int]) -> Tensor:
    """Move each of the `sources` to its position in `destinations`. The other axes keep their order."""
    check_length(destinations, len(sources), "the destinations", "source")
    if x.shape is None:
        return x.with_shape(None)
    rank = len(x.shape)
    sources = normalize_axes(sources, rank)
    order = [axis for axis in range(rank) if axis not in sources]
    for destination, source in sorted(zip(normalize_axes(destinations, rank), sources, strict=True)):
        order.insert(destination, source)
    return transpose(ctx, x, order)
