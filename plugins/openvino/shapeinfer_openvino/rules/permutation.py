"""Operations that put the elements in another order."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops, shapes
from shapeinfer.dialect import constant, example, typed
from shapeinfer.dims import Dim, eq
from shapeinfer.params import Count, Counts, Int, invalid_param
from shapeinfer_openvino.dialect import openvino


class Blocks(Params):
    block_size: Count = 1

    ignored = ("mode",)


class Shuffling(Params):
    axis: Int = 1
    group: Count = 1


class Reversing(Params):
    batch_axis: Int = 0
    seq_axis: Int = 1


class Reorganizing(Params):
    stride: Counts


@openvino.rule("Transpose", since=1, kind="rearrange", example=example([2, 8, 6, 4], constant([0, 2, 3, 1])))
def transpose(ctx: Context, params: Params, x: Tensor, order: Tensor) -> Tensor:
    """Put the axes in another order; an empty order reverses them."""
    ctx.require_rank(order, 1, what="the order")
    axes = ctx.ints(order, "the order")
    if axes is None and x.shape is not None and order.shape:
        length = order.shape[0]
        ctx.require(eq(length, len(x.shape)) | eq(length, 0), "the order needs an entry for each axis", found=length)
    return ops.unknown_sizes(ctx, x, order) if axes is None else ops.transpose(ctx, x, axes or None)


@openvino.rule(
    "DepthToSpace", since=1, kind="rearrange", example=example([2, 8, 6, 4], block_size=2, mode="blocks_first")
)
def depth_to_space(ctx: Context, params: Blocks, x: Tensor) -> Tensor:
    """Move blocks of channels into the spatial axes."""
    ctx.require_rank(x, min_rank=3)
    return x.with_shape(None) if x.rank is None else ops.depth_to_space(ctx, x, params.block_size, x.rank - 2)


@openvino.rule(
    "SpaceToDepth", since=1, kind="rearrange", example=example([2, 8, 6, 4], block_size=2, mode="blocks_first")
)
def space_to_depth(ctx: Context, params: Blocks, x: Tensor) -> Tensor:
    """Move blocks of the spatial axes into the channels."""
    ctx.require_rank(x, min_rank=3)
    return x.with_shape(None) if x.rank is None else ops.space_to_depth(ctx, x, params.block_size, x.rank - 2)


@openvino.rule("ReorgYolo", since=2, kind="rearrange", example=example([2, 8, 6, 4], stride=[2]))
def reorg_yolo(ctx: Context, params: Reorganizing, x: Tensor) -> Tensor:
    """Move blocks of height and width into the channels, in YOLO's order."""
    if not params.stride:
        raise invalid_param("stride", "a number", [])
    dims, stride = ctx.dims(x, 4), params.stride[0]
    ctx.require(dims[1] >= stride * stride, "there must be a channel for each place of a block", found=dims[1])
    return ops.space_to_depth(ctx, x.with_shape(dims), stride)


def _tiling(ctx: Context, x: Tensor, blocks: Tensor, begin: Tensor, end: Tensor) -> list[tuple[Dim, Dim, Dim]]:
    """For each axis after the batch: its size, its block, and the sum of its two margins."""
    dims = ctx.dims(x, min_rank=2)
    rank = str(len(dims))
    ctx.match(block_shape=(blocks, rank), begin=(begin, rank), end=(end, rank))
    named = {"the block shape": blocks, "the margins at the start": begin, "the margins at the end": end}
    sizes, before, after = (ctx.sizes(tensor, what, count=len(dims)) for what, tensor in named.items())
    for size in sizes:
        ctx.require(size >= 1, "a block can't be empty", found=size)
    for entry, wanted in ((sizes[0], 1), (before[0], 0), (after[0], 0)):
        ctx.merge(wanted, entry, "the batch axis takes a block of 1 and no margins")
    return [(size, block, a + b) for size, block, a, b in zip(dims, sizes, before, after, strict=True)][1:]


@openvino.rule(
    "SpaceToBatch",
    since=2,
    kind="rearrange",
    example=example([2, 8, 6, 4], constant([1, 1, 2, 3]), constant([0, 0, 1, 1]), constant([0, 0, 1, 1])),
)
def space_to_batch(ctx: Context, params: Params, x: Tensor, block_shape: Tensor, begin: Tensor, end: Tensor) -> Tensor:
    """Pad the other axes, and move blocks of them into the batch."""
    if x.shape is None:
        return x.with_shape(None)
    axes = _tiling(ctx, x, block_shape, begin, end)
    sizes = [ctx.exact_div(size + pads, block, "padded size") for size, block, pads in axes]
    return x.with_shape((x.shape[0] * ctx.product(block for _, block, _ in axes), *sizes))


@openvino.rule(
    "BatchToSpace",
    since=2,
    kind="rearrange",
    example=example([12, 8, 4, 2], constant([1, 1, 2, 3]), constant([0, 0, 1, 1]), constant([0, 0, 1, 1])),
)
def batch_to_space(ctx: Context, params: Params, x: Tensor, block_shape: Tensor, begin: Tensor, end: Tensor) -> Tensor:
    """Move blocks of the batch into the other axes, and crop those."""
    if x.shape is None:
        return x.with_shape(None)
    axes = _tiling(ctx, x, block_shape, begin, end)
    sizes = [size * block - crops for size, block, crops in axes]
    for size in sizes:
        ctx.require(size >= 0, "the crops can't exceed their axis", found=size)
    return x.with_shape((ctx.exact_div(x.shape[0], ctx.product(block for _, block, _ in axes), "batch"), *sizes))


@openvino.rule("ShuffleChannels", since=1, kind="rearrange", example=example([2, 8, 6, 4], axis=1, group=2))
def shuffle_channels(ctx: Context, params: Shuffling, x: Tensor) -> Tensor:
    """Interleave groups of an axis."""
    if x.shape is not None:
        ctx.exact_div(x.shape[shapes.normalize_axis(params.axis, len(x.shape))], params.group, "shuffled size")
    return x.without_value()


@openvino.rule(
    "Reverse", since=1, kind="rearrange", example=example([2, 8, 6, 4], constant([1]), mode="index"), ignored=["mode"]
)
def reverse(ctx: Context, params: Params, x: Tensor, axes: Tensor) -> Tensor:
    """Reverse the axes that indices or a mask name."""
    ctx.require_rank(axes, 1, what="the list of axes")
    named = ctx.ints(axes, "the axes") if axes.value is not None else None
    if named is None or x.shape is None:
        return x.without_value()
    if axes.dtype == "bool":
        shapes.check_length(named, len(x.shape), "the mask")
        named = tuple(axis for axis, chosen in enumerate(named) if chosen)
    cuts = dict.fromkeys(shapes.normalize_axes(named, len(x.shape), repeats=True), ops.Cut(step=-1))
    # Without a dtype, 0s and 1s could be either.
    return ops.slice_axes(ctx, x if axes.dtype else x.without_value(), cuts)


@openvino.rule(
    "ReverseSequence",
    since=1,
    kind="rearrange",
    example=example([2, 8, 6, 4], typed("int32", 2), batch_axis=0, seq_axis=1),
)
def reverse_sequence(ctx: Context, params: Reversing, x: Tensor, lengths: Tensor) -> Tensor:
    """Reverse the first elements of each sequence."""
    count = ctx.match(lengths=(lengths, "count"))["count"]
    if x.shape is not None:
        dims = ctx.dims(x, min_rank=2)
        shapes.normalize_axis(params.seq_axis, len(dims), "seq_axis")
        ctx.merge(
            dims[shapes.normalize_axis(params.batch_axis, len(dims), "batch_axis")],
            count,
            "each sequence needs a length",
        )
    return x.without_value()


@openvino.rule("Roll", since=7, kind="rearrange", example=example([2, 8, 6, 4], constant([1, -2]), constant([2, 3])))
def roll(ctx: Context, params: Params, x: Tensor, shift: Tensor, axes: Tensor) -> Tensor:
    """Shift elements along axes, round the ends."""
    ctx.require_rank(shift, 0, 1, what="the shift")
    ctx.require_rank(axes, 0, 1, what="the list of axes")
    if shift.shape and axes.shape:
        shapes.broadcast_to(ctx, shift.shape, axes.shape, "the shift")
    if x.shape is not None and axes.value is not None:
        shapes.normalize_axes(ctx.ints(axes, "the axes") or (), len(x.shape), repeats=True)
    return x.without_value()
