"""Convolutions that are fused, quantized, channels-last, blocked or causal."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.params import Count, Flag, Int, Size
from shapeinfer_onnx.dialects import microsoft, nchwc
from shapeinfer_onnx.microsoft.examples import SCALE, ZERO
from shapeinfer_onnx.microsoft.windows import LayoutParams, channels_first, channels_last
from shapeinfer_onnx.standard import convolution


class FusedConvParams(convolution.ConvParams):
    ignored = ("activation", "activation_params")


class QuantizedConvParams(convolution.ConvParams, LayoutParams):
    pass


@microsoft.rule(
    "FusedConv", kind="window", example=example([1, 3, 32, 32], [8, 3, 3, 3], activation="Relu"), params=FusedConvParams
)
def fused_conv(
    ctx: Context, params: convolution.ConvParams, X: Tensor, W: Tensor, B: Tensor | None = None, Z: Tensor | None = None
) -> Tensor:
    """Conv, plus a residual Z, then an activation."""
    shape = convolution.convolved(ctx, params, X, W, B)
    return Tensor(shape and ctx.require_shape(Z, shape, "the residual"), ops.first_dtype(X, W))


@microsoft.rule("NhwcFusedConv", kind="window", example=example([1, 32, 32, 3], [8, 3, 3, 3]))
def nhwc_fused_conv(
    ctx: Context, params: FusedConvParams, X: Tensor, W: Tensor, B: Tensor | None = None, Z: Tensor | None = None
) -> Tensor:
    """FusedConv with the channels last. The weights keep Conv's layout."""
    return channels_last(fused_conv(ctx, params, channels_first(X), W, B, Z and channels_first(Z)))


@microsoft.rule("NhwcConv", kind="window", example=example([1, 32, 32, 3], [8, 3, 3, 3]))
def nhwc_conv(ctx: Context, params: convolution.ConvParams, X: Tensor, W: Tensor, B: Tensor | None = None) -> Tensor:
    """Conv with the channels last, in the weights too."""
    return channels_last(fused_conv(ctx, params, channels_first(X), channels_first(W), B))


@microsoft.rule(
    "QLinearConv",
    kind="window",
    example=example(
        typed("uint8", 1, 32, 32, 3), SCALE, ZERO, typed("uint8", 8, 3, 3, 3), SCALE, ZERO, SCALE, ZERO, channels_last=1
    ),
    inputs=["x", "x_scale", "x_zero_point", "w", "w_scale", "w_zero_point", "y_scale", "y_zero_point", "B?"],
)
def quantized_conv(ctx: Context, params: QuantizedConvParams, x: Tensor, *others: Tensor) -> Tensor:
    """The standard's QLinearConv, with the channels first or last."""
    output = convolution.quantized_conv(ctx, params, channels_first(x, params.channels_last), *others)
    return channels_last(output, params.channels_last)


nchwc.variant(fused_conv, "Conv", summary="Conv on blocked channels.", example=example([1, 16, 8, 8], [32, 16, 3, 3]))


class CausalParams(Params):
    dilation: Count = 1
    channels_last: Flag = False
    ndim: Count = 1
    state_window: Size = 0
    state_length: Size = 0
    state_channels_last: Int = -1
    state_update_capacity: Size = 0
    input_channels: Size = 0
    ignored = ("activation", "input_channel_offset")


@microsoft.rule("CausalConvWithState", kind="window", example=example([2, 8, 20], [8, 1, 4]), outputs=3)
def causal_conv(
    ctx: Context,
    params: CausalParams,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    past_state: Tensor | None = None,
) -> list[Tensor]:
    """A causal depthwise convolution, the samples that the next call needs, and the first rows of the input."""
    if input.shape is None or params.ndim > 1:
        return [input.without_value(), input.with_shape(past_state and past_state.shape), input.with_shape(None)]
    channels, _, kernel = ctx.dims(weight, 3, what="the weights")
    ctx.require(kernel >= 1, "the kernel can't be empty", found=kernel)
    ctx.require_shape(weight, (channels, 1, kernel), "the weights")
    if params.channels_last:
        batch, length, *features = ctx.dims(input, min_rank=3)
        features = [params.input_channels] if params.input_channels else features
        output = input.with_shape((batch, length, *features))
    else:
        batch, *features, _ = ctx.dims(input, 3)
        output = input.without_value()
    channels = ctx.merge(channels, ctx.product(features), "the input channels must match the weights")
    ctx.require_shape(bias, (channels,), "the bias")
    kept = params.state_length or (kernel - 1) * params.dilation
    last = params.channels_last if params.state_channels_last < 0 else params.state_channels_last
    steps = (params.state_window,) if params.state_window else ()
    state = (*steps, batch, *((kept, *features) if last else (channels, kept)))
    state = ctx.require_shape(past_state, state, "the past state")
    return [output, input.with_shape(state), input.with_shape((batch, params.state_update_capacity, channels))]
