"""Operations that put the elements in another order."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops, shapes
from shapeinfer.dialect import constant, example, typed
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
    return ops.transpose(ctx, x, order)


@openvino.rule(
    "DepthToSpace", since=1, kind="rearrange", example=example([2, 8, 6, 4], block_size=2, mode="blocks_first")
)
def depth_to_space(ctx: Context, params: Blocks, x: Tensor) -> Tensor:
    """Move blocks of channels into the spatial axes."""
    return ops.depth_to_space(ctx, x, params.block_size, layout="NC...")


@openvino.rule(
    "SpaceToDepth", since=1, kind="rearrange", example=example([2, 8, 6, 4], block_size=2, mode="blocks_first")
)
def space_to_depth(ctx: Context, params: Blocks, x: Tensor) -> Tensor:
    """Move blocks of the spatial axes into the channels."""
    return ops.space_to_depth(ctx, x, params.block_size, layout="NC...")


@openvino.rule("ReorgYolo", since=2, kind="rearrange", example=example([2, 8, 6, 4], stride=[2]))
def reorg_yolo(ctx: Context, params: Reorganizing, x: Tensor) -> Tensor:
    """Move blocks of height and width into the channels, in YOLO's order."""
    if not params.stride:
        raise invalid_param("stride", "a number", [])
    dims, stride = ctx.dims(x, 4), params.stride[0]
    ctx.require(dims[1] >= stride * stride, "there must be a channel for each place of a block", found=dims[1])
    return ops.space_to_depth(ctx, x.with_shape(dims), stride)


def _blocks_and_margins(ctx: Context, x: Tensor, blocks: Tensor, begin: Tensor, end: Tensor) -> list[shapes.Shape]:
    """The three lists, without their entries for the batch axis, which must leave it alone."""
    rank = len(ctx.dims(x, min_rank=2))
    ctx.match(block_shape=(blocks, str(rank)), begin=(begin, str(rank)), end=(end, str(rank)))
    lists = []
    for tensor, what, for_batch in (
        (blocks, "the block shape", 1),
        (begin, "the margins at the start", 0),
        (end, "the margins at the end", 0),
    ):
        sizes = ctx.sizes(tensor, what, count=rank)
        ctx.merge(for_batch, sizes[0], "the batch axis takes a block of 1 and no margins")
        lists.append(sizes[1:])
    return lists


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
    return ops.space_to_batch(ctx, x, *_blocks_and_margins(ctx, x, block_shape, begin, end))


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
    return ops.batch_to_space(ctx, x, *_blocks_and_margins(ctx, x, block_shape, begin, end))


@openvino.rule("ShuffleChannels", since=1, kind="rearrange", example=example([2, 8, 6, 4], axis=1, group=2))
def shuffle_channels(ctx: Context, params: Shuffling, x: Tensor) -> Tensor:
    """Interleave groups of an axis."""
    return ops.shuffle_channels(ctx, x, params.group, params.axis)


@openvino.rule(
    "Reverse", since=1, kind="rearrange", example=example([2, 8, 6, 4], constant([1]), mode="index"), ignored=["mode"]
)
def reverse(ctx: Context, params: Params, x: Tensor, axes: Tensor) -> Tensor:
    """Reverse the axes that indices or a mask name."""
    ctx.require_rank(axes, 1, what="the list of axes")
    if axes.dtype is None:
        return ops.flip(ctx, x.without_value(), axes)  # 0s and 1s could be indices or a mask
    if axes.dtype != "bool":
        return ops.flip(ctx, x, axes)
    mask = None if axes.value is None else ctx.ints(axes, "the axes")
    if mask is None or x.rank is None:
        return x.without_value()
    shapes.check_length(mask, x.rank, "the mask")
    return ops.flip(ctx, x, [axis for axis, chosen in enumerate(mask) if chosen])


@openvino.rule(
    "ReverseSequence",
    since=1,
    kind="rearrange",
    example=example([2, 8, 6, 4], typed("int32", 2), batch_axis=0, seq_axis=1),
)
def reverse_sequence(ctx: Context, params: Reversing, x: Tensor, lengths: Tensor) -> Tensor:
    """Reverse the first elements of each sequence."""
    ctx.require_rank(x, min_rank=2)
    ctx.require_rank(lengths, 1, what="the lengths")
    output = ops.reverse_sequence(ctx, x, lengths, params.batch_axis, params.seq_axis)
    if x.shape is not None:
        steps = x.shape[params.seq_axis]
        ops.require_between(ctx, lengths, 0, steps, f"the lengths must be from 0 to the {steps} steps")
    return output


@openvino.rule("Roll", since=7, kind="rearrange", example=example([2, 8, 6, 4], constant([1, -2]), constant([2, 3])))
def roll(ctx: Context, params: Params, x: Tensor, shift: Tensor, axes: Tensor) -> Tensor:
    """Shift elements along axes, round the ends."""
    ctx.require_rank(shift, 0, 1, what="the shift")
    ctx.require_rank(axes, 0, 1, what="the list of axes")
    if shift.shape and axes.shape:
        shapes.broadcast_to(ctx, shift.shape, axes.shape, "the shift")
    return ops.roll(ctx, x, axes)
