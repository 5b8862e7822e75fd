"""Moving channels into blocks, and out of them."""

from __future__ import annotations

from shapeinfer import Context, Tensor
from shapeinfer.dialect import example
from shapeinfer.dims import ceil_div, eq
from shapeinfer.params import Count
from shapeinfer_onnx.dialects import nchwc
from shapeinfer_onnx.microsoft.windows import LayoutParams

_WIDEST_BLOCK = 16


class ReorderParams(LayoutParams):
    channels: Count


@nchwc.rule("ReorderInput", kind="rearrange", example=example([1, 16, 8, 8]))
def reorder_input(ctx: Context, params: LayoutParams, X: Tensor) -> Tensor:
    """Put the channels into blocks, whose size the processor decides: 16 at most."""
    if params.channels_last:
        batch, *sizes, channels = ctx.dims(X, 4)
    else:
        batch, channels, *sizes = ctx.dims(X, 4)
    if not ctx.decide(eq(channels % _WIDEST_BLOCK, 0)):
        channels = ctx.fresh("missing_value", channels, ceil_div(channels, _WIDEST_BLOCK) * _WIDEST_BLOCK)
    return X.with_shape((batch, channels, *sizes))


@nchwc.rule("ReorderOutput", kind="rearrange", example=example([1, 16, 8, 8], channels=10))
def reorder_output(ctx: Context, params: ReorderParams, X: Tensor) -> Tensor:
    """Take the channels out of their blocks, and drop the padding."""
    batch, padded, *sizes = ctx.dims(X, 4)
    ctx.require(padded >= params.channels, "the blocks must hold the channels", expected=params.channels, found=padded)
    if params.channels_last:
        return X.with_shape((batch, *sizes, params.channels))
    return X.with_shape((batch, params.channels, *sizes))
