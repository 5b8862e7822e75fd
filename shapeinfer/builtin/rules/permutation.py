"""Types that put the elements in another order."""

from __future__ import annotations

from shapeinfer import ops
from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.parameters import LayerParams
from shapeinfer.dialect import example
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.params import Count, Int, Ints


class PermuteParams(LayerParams):
    order: Ints


@ie.rule("Permute", kind="rearrange", example=example([1, 3, 24, 32], order=[0, 2, 3, 1]))
def permute(ctx: Context, params: PermuteParams, data: Tensor) -> Tensor:
    """Put the axes in another order."""
    return ops.transpose(ctx, data, params.order)


class BlockParams(LayerParams):
    block_size: Count = 1

    ignored = ("mode",)


class ReorgParams(LayerParams):
    stride: Count


class ShuffleParams(LayerParams):
    axis: Int = 1
    group: Count = 1


class ReverseParams(LayerParams):
    seq_axis: Int = 1
    batch_axis: Int = 0


@ie.rule("DepthToSpace", kind="rearrange", example=example([1, 12, 32, 32], block_size=2))
def depth_to_space(ctx: Context, params: BlockParams, data: Tensor) -> Tensor:
    """Move blocks of channels into the last two axes."""
    return ops.depth_to_space(ctx, data, params.block_size)


@ie.rule("SpaceToDepth", kind="rearrange", example=example([1, 3, 64, 64], block_size=2))
def space_to_depth(ctx: Context, params: BlockParams, data: Tensor) -> Tensor:
    """Move blocks of the last two axes into the channels."""
    return ops.space_to_depth(ctx, data, params.block_size)


@ie.rule("ReorgYolo", kind="rearrange", example=example([1, 64, 26, 26], stride=2))
def reorg_yolo(ctx: Context, params: ReorgParams, data: Tensor) -> Tensor:
    """Move blocks of height and width into the channels, in YOLO v2's order."""
    return ops.space_to_depth(ctx, data, params.stride, layout="NCHW")


@ie.rule("ShuffleChannels", kind="rearrange", example=example([1, 24, 28, 28], group=3))
def shuffle_channels(ctx: Context, params: ShuffleParams, data: Tensor) -> Tensor:
    """Interleave `group` equal parts of an axis; the shape stays."""
    return ops.shuffle_channels(ctx, data, params.group, params.axis)


@ie.rule("ReverseSequence", kind="sequence", example=example([4, 20, 8], [4]))
def reverse_sequence(ctx: Context, params: ReverseParams, data: Tensor, lengths: Tensor) -> Tensor:
    """Reverse each sample along `seq_axis`, up to its own length; the shape stays."""
    ctx.require_rank(lengths, 1, what="the lengths")
    return ops.reverse_sequence(ctx, data, lengths, params.batch_axis, params.seq_axis)
