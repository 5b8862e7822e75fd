"""Operators that put the same elements in another order."""

from pydantic import Field

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.params import Count, Int, Ints
from shapeinfer_onnx.dialects import onnx


class TransposeParams(Params):
    perm: Ints | None = Field(None, description="by default reversed")


@onnx.rule("Transpose", since=1, kind="rearrange", example=example([2, 3, 4], perm=[0, 2, 1]))
def transpose(ctx: Context, params: TransposeParams, data: Tensor) -> Tensor:
    """Put the axes in the order `perm`; by default, reverse them."""
    return ops.transpose(ctx, data, params.perm or None)


class BlockParams(Params):
    ignored = ("mode",)

    blocksize: Count


@onnx.rule("DepthToSpace", since=1, kind="rearrange", example=example([1, 8, 5, 6], blocksize=2))
def depth_to_space(ctx: Context, params: BlockParams, x: Tensor) -> Tensor:
    """Move blocks of channels into height and width."""
    return ops.depth_to_space(ctx, x, params.blocksize, layout="NCHW")


@onnx.rule("SpaceToDepth", since=1, kind="rearrange", example=example([1, 2, 10, 12], blocksize=2))
def space_to_depth(ctx: Context, params: BlockParams, x: Tensor) -> Tensor:
    """Move blocks of height and width into channels."""
    return ops.space_to_depth(ctx, x, params.blocksize, layout="NCHW")


class ReverseParams(Params):
    batch_axis: Int = 1
    time_axis: Int = 0


@onnx.rule("ReverseSequence", since=10, kind="rearrange", example=example([7, 2, 4], typed("int64", 2)))
def reverse_sequence(ctx: Context, params: ReverseParams, x: Tensor, sequence_lens: Tensor) -> Tensor:
    """Reverse the first steps of each sequence in a batch."""
    axes = (params.batch_axis, params.time_axis)
    ctx.require(sorted(axes) == [0, 1], "the batch and time axes must be 0 and 1, in either order", found=axes)
    ctx.require_rank(x, min_rank=2)
    if x.shape is not None:
        steps = x.shape[params.time_axis]
        ops.require_between(ctx, sequence_lens, 0, steps, f"the lengths must be from 0 to the {steps} steps")
    return ops.reverse_sequence(ctx, x, sequence_lens, params.batch_axis, params.time_axis)
