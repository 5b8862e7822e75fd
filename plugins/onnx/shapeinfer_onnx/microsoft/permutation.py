"""Moving channels into blocks, and out of them."""

from __future__ import annotations

from shapeinfer import Context, Tensor
from shapeinfer.dialect import example
from shapeinfer.dims import ceil_div, eq
from shapeinfer.params import Count
from shapeinfer_onnx.dialects import nchwc
from shapeinfer_onnx.microsoft.windows import LayoutParams, channels_first, channels_last

_WIDEST_BLOCK = 16


class ReorderParams(LayoutParams):
    channels: Count


@nchwc.rule("ReorderInput", kind="rearrange", example=example([1, 16, 8, 8]))
def reorder_input(ctx: Context, params: LayoutParams, X: Tensor) -> Tensor:
    """Put the channels into blocks, whose size the processor decides: 16 at most."""
    batch, channels, *sizes = ctx.dims(channels_first(X, params.channels_last), 4)
    if not ctx.decide(eq(channels % _WIDEST_BLOCK, 0)):
        channels = ctx.fresh("missing_value", channels, ceil_div(channels, _WIDEST_BLOCK) * _WIDEST_BLOCK)
    return X.with_shape((batch, channels, *sizes))


@nchwc.rule("ReorderOutput", kind="rearrange", example=example([1, 16, 8, 8], channels=10))
def reorder_output(ctx: Context, params: ReorderParams, X: Tensor) -> Tensor:
    """Take the channels out of their blocks, and drop the padding."""
    batch, padded, *sizes = ctx.dims(X, 4)
    ctx.require(padded >= params.channels, "the blocks must hold the channels", expected=params.channels, found=padded)
    return channels_last(X.with_shape((batch, params.channels, *sizes)), params.channels_last)
