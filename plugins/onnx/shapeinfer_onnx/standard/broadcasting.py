"""Operators that repeat a tensor: Expand and Tile."""

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example
from shapeinfer_onnx.dialects import onnx


@onnx.rule("Expand", since=8, kind="rearrange", example=example([3, 1], constant([2, 1, 6])))
def expand(ctx: Context, params: Params, x: Tensor, shape: Tensor) -> Tensor:
    """Broadcast the input against a shape; a 1 on either side gives way."""
    return ops.expand(ctx, x, ctx.sizes(shape, "the target shape"), both_ways=True)


@onnx.rule("Tile", since=6, kind="rearrange", example=example([2, 3], constant([2, 4])))
def tile(ctx: Context, params: Params, x: Tensor, repeats: Tensor) -> Tensor:
    """Repeat the input along each axis."""
    ctx.require_rank(repeats, 1, what="the repeats")
    return ops.tile(ctx, x, ctx.sizes(repeats, "the repeats"))
