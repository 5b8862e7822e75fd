"""Convolutions and pools that are fused, quantized or channels-last."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor
from shapeinfer.params import Flag
from shapeinfer_onnx.declare import example, ignoring, typed
from shapeinfer_onnx.microsoft.declare import SCALE, ZERO, contrib
from shapeinfer_onnx.standard import convolution, pooling
from shapeinfer_onnx.standard.common import expect_shape, first_dtype

_IMAGE = typed("uint8", 1, 32, 32, 3)
_POOL_INPUTS = ["X", "x_scale", "x_zero_point?", "y_scale", "y_zero_point?"]
FusedConvParams = ignoring("activation", "activation_params", base=convolution.ConvParams)


class LayoutParams(Params):
    channels_last: Flag = False


class QuantizedConvParams(convolution.ConvParams, LayoutParams):
    pass


class QuantizedPoolParams(pooling.PoolParams, LayoutParams):
    ignored = ("count_include_pad",)


def channels_first(x: Tensor, moved: bool = True) -> Tensor:
    """Where `moved`, the tensor with its last axis second."""
    dims = x.shape
    return x.with_shape((dims[0], dims[-1], *dims[1:-1]) if moved and dims and len(dims) > 2 else dims)


def channels_last(x: Tensor, moved: bool = True) -> Tensor:
    """Where `moved`, the tensor with its second axis last."""
    dims = x.shape
    return x.with_shape((dims[0], *dims[2:], dims[1]) if moved and dims and len(dims) > 2 else dims)


@contrib("FusedConv", "window", example([1, 3, 32, 32], [8, 3, 3, 3], activation="Relu"), params=FusedConvParams)
def fused_conv(
    ctx: Context, params: convolution.ConvParams, X: Tensor, W: Tensor, B: Tensor | None = None, Z: Tensor | None = None
) -> Tensor:
    """Conv, plus a residual Z, then an activation."""
    shape = convolution.convolved(ctx, params, X, W, B)
    return Tensor(shape and expect_shape(ctx, Z, shape, "the residual"), first_dtype(X, W))


@contrib("NhwcFusedConv", "window", example([1, 32, 32, 3], [8, 3, 3, 3]), params=FusedConvParams)
def nhwc_fused_conv(
    ctx: Context, params: convolution.ConvParams, X: Tensor, W: Tensor, B: Tensor | None = None, Z: Tensor | None = None
) -> Tensor:
    """FusedConv with the channels last. The weights keep Conv's layout."""
    return channels_last(fused_conv(ctx, params, channels_first(X), W, B, Z and channels_first(Z)))


@contrib("NhwcConv", "window", example([1, 32, 32, 3], [8, 3, 3, 3]))
def nhwc_conv(ctx: Context, params: convolution.ConvParams, X: Tensor, W: Tensor, B: Tensor | None = None) -> Tensor:
    """Conv with the channels last, in the weights too."""
    return channels_last(fused_conv(ctx, params, channels_first(X), channels_first(W), B))


@contrib(
    "QLinearConv",
    "window",
    example(_IMAGE, SCALE, ZERO, typed("uint8", 8, 3, 3, 3), SCALE, ZERO, SCALE, ZERO, channels_last=1),
    inputs=["x", "x_scale", "x_zero_point", "w", "w_scale", "w_zero_point", "y_scale", "y_zero_point", "B?"],
)
def quantized_conv(ctx: Context, params: QuantizedConvParams, x: Tensor, *others: Tensor) -> Tensor:
    """The standard's QLinearConv, with the channels first or last."""
    output = convolution.quantized_conv(ctx, params, channels_first(x, params.channels_last), *others)
    return channels_last(output, params.channels_last)


@contrib(
    "NhwcMaxPool",
    "window",
    example(_IMAGE, kernel_shape=[2, 2], strides=[2, 2]),
    params=ignoring("storage_order", base=pooling.PoolParams),
)
def nhwc_max_pool(ctx: Context, params: pooling.PoolParams, x: Tensor) -> Tensor:
    """MaxPool with the channels last."""
    return channels_last(pooling.pooled(ctx, params, channels_first(x)))


@contrib(
    "MaxpoolWithMask",
    "window",
    example([1, 3, 8, 8], typed("int32", 1, 1, 8, 8), kernel_shape=[2, 2]),
    params=ignoring("storage_order", base=pooling.PoolParams),
)
def masked_max_pool(ctx: Context, params: pooling.PoolParams, X: Tensor, M: Tensor) -> Tensor:
    """MaxPool over the elements that a mask keeps."""
    return pooling.pooled(ctx, params, X)


@contrib(
    "QLinearAveragePool",
    "window",
    example(_IMAGE, SCALE, ZERO, SCALE, ZERO, kernel_shape=[2, 2], strides=[2, 2], channels_last=1),
    inputs=_POOL_INPUTS,
)
def quantized_pool(ctx: Context, params: QuantizedPoolParams, x: Tensor, *scales: Tensor | None) -> Tensor:
    """AveragePool on quantized numbers, with the channels first or last."""
    return channels_last(pooling.pooled(ctx, params, channels_first(x, params.channels_last)), params.channels_last)


@contrib(
    "QLinearGlobalAveragePool",
    "reduction",
    example(_IMAGE, SCALE, ZERO, SCALE, ZERO, channels_last=1),
    inputs=[name.rstrip("?") for name in _POOL_INPUTS],
)
def quantized_global_pool(ctx: Context, params: LayoutParams, x: Tensor, *scales: Tensor) -> Tensor:
    """GlobalAveragePool on quantized numbers, with the channels first or last."""
    output = pooling.global_pool(ctx, params, channels_first(x, params.channels_last))
    return channels_last(output, params.channels_last)
