"""The domain com.microsoft.nchwc, in a model that onnxruntime saved after optimizing it for one processor.

Tensors keep Conv's order of axes, with their channels padded to whole blocks.
"""

from __future__ import annotations

from functools import partial

from shapeinfer import Context, Params, Tensor
from shapeinfer.dims import ceil_div, eq
from shapeinfer.params import Count, Counts
from shapeinfer_onnx.declare import example, ignoring, operator
from shapeinfer_onnx.microsoft import windows
from shapeinfer_onnx.standard import pooling
from shapeinfer_onnx.standard.common import expect_count

_blocked = partial(operator, domain="com.microsoft.nchwc")
_WIDEST_BLOCK = 16
_IMAGE = [1, 16, 8, 8]
_POOL = example(_IMAGE, kernel_shape=[2, 2], strides=[2, 2])
_PoolParams = ignoring("count_include_pad", "storage_order", base=pooling.PoolParams)


class ReorderParams(windows.LayoutParams):
    channels: Count


class UpsampleParams(Params):
    scales: Counts
    ignored = ("coordinate_transformation_mode", "mode")


@_blocked("ReorderInput", 1, "rearrange", example(_IMAGE))
def reorder_input(ctx: Context, params: windows.LayoutParams, X: Tensor) -> Tensor:
    """Put the channels into blocks, whose size the processor decides: 16 at most."""
    batch, channels, *sizes = ctx.dims(windows.channels_first(X, params.channels_last), 4)
    if not ctx.decide(eq(channels % _WIDEST_BLOCK, 0)):
        channels = ctx.fresh("missing_value", channels, ceil_div(channels, _WIDEST_BLOCK) * _WIDEST_BLOCK)
    return X.with_shape((batch, channels, *sizes))


@_blocked("ReorderOutput", 1, "rearrange", example(_IMAGE, channels=10))
def reorder_output(ctx: Context, params: ReorderParams, X: Tensor) -> Tensor:
    """Take the channels out of their blocks, and drop the padding."""
    batch, padded, *sizes = ctx.dims(X, 4)
    ctx.require(padded >= params.channels, "the blocks must hold the channels", expected=params.channels, found=padded)
    return windows.channels_last(X.with_shape((batch, params.channels, *sizes)), params.channels_last)


@_blocked("Upsample", 1, "resize", example(_IMAGE, scales=[1, 1, 2, 2]))
def upsample(ctx: Context, params: UpsampleParams, X: Tensor) -> Tensor:
    """Resize by whole factors, on blocked channels."""
    expect_count(params.scales, 4, "scales")
    return X.with_shape(size * scale for size, scale in zip(ctx.dims(X, 4), params.scales, strict=True))


ON_BLOCKS = [
    _blocked(name, 1, "window", case, summary=f"{name} on blocked channels.", params=params)(function)
    for name, function, params, case in (
        ("Conv", windows.fused_conv.function, windows.FusedConvParams, example(_IMAGE, [32, 16, 3, 3])),
        ("MaxPool", pooling.pooled, _PoolParams, _POOL),
        ("AveragePool", pooling.pooled, _PoolParams, _POOL),
        ("GlobalMaxPool", pooling.global_pool.function, Params, example(_IMAGE)),
        ("GlobalAveragePool", pooling.global_pool.function, Params, example(_IMAGE)),
    )
]
