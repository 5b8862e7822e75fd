"""Functions that repeat a tensor."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import Int, Sizes
from shapeinfer_tensorflow.dialects import keras


class BroadcastParams(Params):
    shape: Sizes


@keras.rule("ops.broadcast_to", kind="rearrange", example=example([1, 3], shape=[2, 4, 3]))
def broadcast_to(ctx: Context, params: BroadcastParams, x: Tensor) -> Tensor:
    """Broadcast to a shape."""
    return ops.expand(ctx, x, params.shape, both_ways=False)


class TileParams(Params):
    repeats: Sizes


@keras.rule("ops.tile", kind="rearrange", example=example([2, 3], repeats=[1, 2]))
def tile(ctx: Context, params: TileParams, x: Tensor) -> Tensor:
    """Repeat the whole tensor along its last axes."""
    return ops.tile(ctx, x, params.repeats, leading_ones=True)


class RepeatParams(Params):
    repeats: Sizes
    axis: Int | None = None


@keras.rule("ops.repeat", kind="rearrange", example=example([2, 3], repeats=2, axis=1))
def repeat(ctx: Context, params: RepeatParams, x: Tensor) -> Tensor:
    """Repeat each slice along an axis. Without one, the input is flattened first."""
    return ops.repeat_elements(ctx, x, Tensor((len(params.repeats),), "int64", params.repeats), params.axis)
