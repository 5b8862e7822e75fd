"""Operations that repeat a tensor."""

from __future__ import annotations

from shapeinfer import Context, Tensor, ops, shapes
from shapeinfer.dialect import example
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes, int32


@tensorflow.rule("BroadcastTo", kind="rearrange", example=example([3, 1], int32([2, 3, 4])))
def broadcast_to(ctx: Context, params: Attributes, x: Tensor, shape: Tensor) -> Tensor:
    """Broadcast to a shape."""
    ctx.require_rank(shape, 1, what="the shape")
    return ops.expand(ctx, x, ctx.sizes(shape, "the shape"), both_ways=False)


@tensorflow.rule("BroadcastArgs", kind="shape", example=example(int32([3, 1]), int32([2, 1, 4])))
def broadcast_args(ctx: Context, params: Attributes, s0: Tensor, s1: Tensor) -> Tensor:
    """The shape that two shapes broadcast to."""
    lengths = ctx.match(s0=(s0, "first"), s1=(s1, "second"))
    first, second = ctx.sizes(s0, "the first shape"), ctx.sizes(s1, "the second shape")
    if first is None or second is None:
        return s0.with_shape([ctx.maximum(*lengths.values())])
    shape = shapes.broadcast(ctx, first, second)
    return Tensor((len(shape),), s0.dtype, shape)


@tensorflow.rule("Tile", kind="rearrange", example=example([2, 3], int32([2, 1])))
def tile(ctx: Context, params: Attributes, x: Tensor, multiples: Tensor) -> Tensor:
    """Repeat the tensor along each axis."""
    ctx.require_rank(multiples, 1, what="the multiples")
    return ops.tile(ctx, x, ctx.sizes(multiples, "the multiples"))
