"""Convolutions that are fused, quantized, channels-last, blocked or causal."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor
from shapeinfer.dialect import example, typed
from shapeinfer.params import Count, Int, Size
from shapeinfer_onnx.dialects import microsoft, nchwc
from shapeinfer_onnx.flags import ZeroOrOne
from shapeinfer_onnx.microsoft.examples import SCALE, ZERO
from shapeinfer_onnx.microsoft.windows import LayoutParams
from shapeinfer_onnx.standard import convolution


class FusedConvParams(convolution.ConvParams):
    ignored = ("activation", "activation_params")


class QuantizedConvParams(convolution.ConvParams, LayoutParams):
    pass


def _plus_residual(ctx: Context, y: Tensor, residual: Tensor | None) -> Tensor:
    if y.shape is None:
        return y
    return y.with_shape(ctx.require_shape(residual, y.shape, "the residual"))


@microsoft.rule(
    "FusedConv", kind="window", example=example([1, 3, 32, 32], [8, 3, 3, 3], activation="Relu"), params=FusedConvParams
)
def fused_conv(
    ctx: Context, params: convolution.ConvParams, X: Tensor, W: Tensor, B: Tensor | None = None, Z: Tensor | None = None
) -> Tensor:
    """Conv, plus a residual Z, then an activation."""
    return _plus_residual(ctx, convolution.convolved(ctx, params, X, W, B), Z)


@microsoft.rule("NhwcFusedConv", kind="window", example=example([1, 32, 32, 3], [8, 3, 3, 3]))
def nhwc_fused_conv(
    ctx: Context, params: FusedConvParams, X: Tensor, W: Tensor, B: Tensor | None = None, Z: Tensor | None = None
) -> Tensor:
    """FusedConv with the channels last. The weights keep Conv's layout."""
    return _plus_residual(ctx, convolution.convolved(ctx, params, X, W, B, layout="N...C"), Z)


@microsoft.rule("NhwcConv", kind="window", example=example([1, 32, 32, 3], [8, 3, 3, 3]))
def nhwc_conv(ctx: Context, params: convolution.ConvParams, X: Tensor, W: Tensor, B: Tensor | None = None) -> Tensor:
    """Conv with the channels last, in the weights too."""
    return convolution.convolved(ctx, params, X, W, B, layout="N...C", kernel_layout="O...I")


@microsoft.rule(
    "QLinearConv",
    kind="window",
    example=example(
        typed("uint8", 1, 32, 32, 3), SCALE, ZERO, typed("uint8", 8, 3, 3, 3), SCALE, ZERO, SCALE, ZERO, channels_last=1
    ),
)
def quantized_conv(
    ctx: Context,
    params: QuantizedConvParams,
    x: Tensor,
    x_scale: Tensor,
    x_zero_point: Tensor,
    w: Tensor,
    w_scale: Tensor,
    w_zero_point: Tensor,
    y_scale: Tensor,
    y_zero_point: Tensor,
    B: Tensor | None = None,
) -> Tensor:
    """The standard's QLinearConv, with the channels first or last."""
    return convolution.convolved(ctx, params, x, w, B, layout=params.layout).with_dtype(y_zero_point.dtype)


nchwc.variant(fused_conv, "Conv", summary="Conv on blocked channels.", example=example([1, 16, 8, 8], [32, 16, 3, 3]))


class CausalParams(Params):
    dilation: Count = 1
    channels_last: ZeroOrOne = False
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
        ctx.count_macs(None)
        state_shape = None if past_state is None else past_state.shape
        return [input.without_value(), input.with_shape(state_shape), input.with_shape(None)]
    if params.channels_last:
        batch, length, *features = ctx.dims(input, min_rank=3)
        if params.input_channels:
            features = [params.input_channels]
        output = input.with_shape((batch, length, *features))
    else:
        batch, *features, length = ctx.dims(input, 3)
        output = input.without_value()
    channels, kernel = convolution.causal_filters(ctx, batch, ctx.product(features), length, weight, bias)

    kept = params.state_length or (kernel - 1) * params.dilation
    # A negative `state_channels_last` means the input's layout.
    channels_last = params.channels_last if params.state_channels_last < 0 else params.state_channels_last
    state = [batch, kept, *features] if channels_last else [batch, channels, kept]
    if params.state_window:
        state.insert(0, params.state_window)
    present_state = input.with_shape(ctx.require_shape(past_state, state, "the past state"))
    return [output, present_state, input.with_shape((batch, params.state_update_capacity, channels))]
