"""Pools that are quantized, channels-last, masked or blocked."""

from __future__ import annotations

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer_onnx.dialects import microsoft, nchwc
from shapeinfer_onnx.microsoft.examples import SCALE, ZERO
from shapeinfer_onnx.microsoft.windows import LayoutParams
from shapeinfer_onnx.standard import pooling

_POOL_INPUTS = ["X", "x_scale", "x_zero_point?", "y_scale", "y_zero_point?"]


class QuantizedPoolParams(pooling.PoolParams, LayoutParams):
    ignored = ("count_include_pad",)


@microsoft.rule(
    "NhwcMaxPool",
    kind="window",
    example=example(typed("uint8", 1, 32, 32, 3), kernel_shape=[2, 2], strides=[2, 2]),
    ignored=["storage_order"],
)
def nhwc_max_pool(ctx: Context, params: pooling.PoolParams, x: Tensor) -> Tensor:
    """MaxPool with the channels last."""
    return pooling.pooled(ctx, params, x, "N...C")


@microsoft.rule(
    "MaxpoolWithMask",
    kind="window",
    example=example([1, 3, 8, 8], typed("int32", 1, 1, 8, 8), kernel_shape=[2, 2]),
    ignored=["storage_order"],
)
def masked_max_pool(ctx: Context, params: pooling.PoolParams, X: Tensor, M: Tensor) -> Tensor:
    """MaxPool over the elements that a mask keeps."""
    return pooling.pooled(ctx, params, X)


@microsoft.rule(
    "QLinearAveragePool",
    kind="window",
    example=example(
        typed("uint8", 1, 32, 32, 3), SCALE, ZERO, SCALE, ZERO, kernel_shape=[2, 2], strides=[2, 2], channels_last=1
    ),
    inputs=_POOL_INPUTS,
)
def quantized_pool(ctx: Context, params: QuantizedPoolParams, x: Tensor, *scales: Tensor | None) -> Tensor:
    """AveragePool on quantized numbers, with the channels first or last."""
    return pooling.pooled(ctx, params, x, params.layout)


@microsoft.rule(
    "QLinearGlobalAveragePool",
    kind="reduction",
    example=example(typed("uint8", 1, 32, 32, 3), SCALE, ZERO, SCALE, ZERO, channels_last=1),
    inputs=[name.rstrip("?") for name in _POOL_INPUTS],
)
def quantized_global_pool(ctx: Context, params: LayoutParams, x: Tensor, *scales: Tensor) -> Tensor:
    """GlobalAveragePool on quantized numbers, with the channels first or last."""
    pooling.check_pool_input(ctx, x)
    return ops.global_pool(ctx, x, layout=params.layout)


@nchwc.rule(
    "MaxPool",
    kind="window",
    example=example([1, 16, 8, 8], kernel_shape=[2, 2], strides=[2, 2]),
    ignored=["count_include_pad", "storage_order"],
)
def blocked_pool(ctx: Context, params: pooling.PoolParams, x: Tensor) -> Tensor:
    """MaxPool on blocked channels."""
    return pooling.pooled(ctx, params, x)


nchwc.variant(blocked_pool, "AveragePool", summary="AveragePool on blocked channels.")
nchwc.variant(
    pooling.global_pool,
    "GlobalMaxPool",
    kind="window",
    summary="GlobalMaxPool on blocked channels.",
    example=example([1, 16, 8, 8]),
)
nchwc.variant(
    pooling.global_pool,
    "GlobalAveragePool",
    kind="window",
    summary="GlobalAveragePool on blocked channels.",
    example=example([1, 16, 8, 8]),
)
