"""Operations that put the elements in another order."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field

from shapeinfer import Context, Tensor, ops, shapes
from shapeinfer.dialect import example, typed
from shapeinfer.params import Int, Size, invalid_param
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes, int32, int32_pairs

_NO_PADS = int32_pairs((0, 0), (0, 0))


@tensorflow.rule("Transpose", kind="rearrange", example=example([2, 3, 4], int32([0, 2, 1])))
def transpose(ctx: Context, params: Attributes, x: Tensor, perm: Tensor) -> Tensor:
    """Put the axes in another order."""
    (count,) = ctx.dims(perm, 1, what="the order")
    if x.rank is not None:
        ctx.merge(x.rank, count, "the order needs an entry for each axis")
    order = ctx.ints(perm, "the order") if perm.value is not None else None
    if order is None:
        return ops.transpose(ctx, x, perm)
    return ops.transpose(ctx, x, [shapes.normalize_axis(axis, len(order)) for axis in order])


tensorflow.variant(transpose, "ConjugateTranspose")


@tensorflow.rule("InvertPermutation", kind="rearrange", example=example(int32([2, 0, 1])))
def invert_permutation(ctx: Context, params: Attributes, x: Tensor) -> Tensor:
    """The order that undoes another."""
    shape = ctx.dims(x, 1)
    order = None if ops.listed(x) is None else ctx.ints(x, "the order")
    if order is None:
        return x.with_shape(shape)
    shapes.check_permutation(order, len(order))
    return Tensor(shape, x.dtype, tuple(order.index(axis) for axis in range(len(order))))


@tensorflow.rule("ReverseV2", kind="rearrange", example=example([2, 3], int32([1])))
def reverse(ctx: Context, params: Attributes, tensor: Tensor, axis: Tensor) -> Tensor:
    """Reverse the elements along axes, which must differ."""
    if tensor.rank == 0:
        return tensor
    ctx.require_rank(axis, 1, what="the axes")
    if tensor.rank is not None and axis.value is not None:
        shapes.normalize_axes(ctx.ints(axis, "the axes") or (), tensor.rank)
    return ops.flip(ctx, tensor, axis)


class ReverseSequenceParams(Attributes):
    seq_dim: Size
    batch_dim: Size = 0


@tensorflow.rule("ReverseSequence", kind="rearrange", example=example([2, 5, 3], typed("int64", 2), seq_dim=1))
def reverse_sequence(ctx: Context, params: ReverseSequenceParams, x: Tensor, seq_lengths: Tensor) -> Tensor:
    """Reverse each sample up to its own length."""
    if params.seq_dim == params.batch_dim:
        raise invalid_param("seq_dim", "another axis than batch_dim", params.seq_dim)
    reversed_ = ops.reverse_sequence(ctx, x, seq_lengths, params.batch_dim, params.seq_dim)
    if x.shape is not None:
        ops.require_between(ctx, seq_lengths, 0, x.shape[params.seq_dim], "the lengths must fit the sequences")
    return reversed_


@tensorflow.rule("Roll", kind="rearrange", example=example([2, 8], int32([3]), int32([1])))
def roll(ctx: Context, params: Attributes, x: Tensor, shift: Tensor, axis: Tensor) -> Tensor:
    """Shift the elements along axes, round the ends."""
    ctx.require_rank(x, min_rank=1)
    ctx.require_rank(shift, 0, 1, what="the shifts")
    ops.same_shape(ctx, shift, axis, what="the shifts and the axes")
    return ops.roll(ctx, x, axis)


class BlockParams(Attributes):
    block_size: Annotated[Int, Field(ge=2)]


class DepthParams(BlockParams):
    data_format: Literal["NHWC", "NCHW"] = "NHWC"


@tensorflow.rule("DepthToSpace", kind="rearrange", example=example([1, 4, 4, 12], block_size=2))
def depth_to_space(ctx: Context, params: DepthParams, x: Tensor) -> Tensor:
    """Move blocks of channels into the height and the width."""
    return ops.depth_to_space(ctx, x, params.block_size, layout=params.data_format)


@tensorflow.rule("SpaceToDepth", kind="rearrange", example=example([1, 4, 4, 3], block_size=2))
def space_to_depth(ctx: Context, params: DepthParams, x: Tensor) -> Tensor:
    """Move blocks of the height and the width into the channels."""
    return ops.space_to_depth(ctx, x, params.block_size, layout=params.data_format)


def _blocks_and_ends(
    ctx: Context, block_shape: Tensor, ends: Tensor, what: str
) -> tuple[shapes.Shape, shapes.Shape, shapes.Shape] | None:
    """The blocks, and the pads or crops before and after each of their axes."""
    ctx.require_rank(block_shape, 1, what="the block shape")
    blocks = ctx.sizes(block_shape, "the block shape")
    if blocks is None:
        return None
    for block in blocks:
        ctx.require(block >= 1, "a block's size must be at least 1", found=block)
    ctx.require_shape(ends, (len(blocks), 2), what)
    widths = ctx.sizes(ends, what, 2 * len(blocks))
    return blocks, widths[::2], widths[1::2]


@tensorflow.rule("SpaceToBatchND", kind="rearrange", example=example([1, 8, 8, 3], int32([2, 2]), _NO_PADS))
def space_to_batch_nd(ctx: Context, params: Attributes, x: Tensor, block_shape: Tensor, paddings: Tensor) -> Tensor:
    """Pad the axes after the batch, and move blocks of them into the batch."""
    lists = _blocks_and_ends(ctx, block_shape, paddings, "the paddings")
    return x.with_shape(None) if lists is None else ops.space_to_batch(ctx, x, *lists)


@tensorflow.rule("BatchToSpaceND", kind="rearrange", example=example([4, 4, 4, 3], int32([2, 2]), _NO_PADS))
def batch_to_space_nd(ctx: Context, params: Attributes, x: Tensor, block_shape: Tensor, crops: Tensor) -> Tensor:
    """Move blocks of the batch into the axes after it, and crop those."""
    lists = _blocks_and_ends(ctx, block_shape, crops, "the crops")
    return x.with_shape(None) if lists is None else ops.batch_to_space(ctx, x, *lists)


def _square(params: BlockParams) -> Tensor:
    return Tensor((2,), "int32", (params.block_size,) * 2)


@tensorflow.rule("SpaceToBatch", kind="rearrange", example=example([1, 8, 8, 3], _NO_PADS, block_size=2))
def space_to_batch(ctx: Context, params: BlockParams, x: Tensor, paddings: Tensor) -> Tensor:
    """SpaceToBatchND for an image and square blocks."""
    return space_to_batch_nd(ctx, params, x.with_shape(ctx.dims(x, 4)), _square(params), paddings)


@tensorflow.rule("BatchToSpace", kind="rearrange", example=example([4, 4, 4, 3], _NO_PADS, block_size=2))
def batch_to_space(ctx: Context, params: BlockParams, x: Tensor, crops: Tensor) -> Tensor:
    """BatchToSpaceND for an image and square blocks."""
    return batch_to_space_nd(ctx, params, x.with_shape(ctx.dims(x, 4)), _square(params), crops)
