"""Convolutions: plain, transposed, depthwise and separable."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import BeforeValidator

from shapeinfer import Context, Tensor, ops, shapes
from shapeinfer.dialect import example
from shapeinfer.params import Count, CountsPerAxis, Flag, SizesPerAxis, invalid_param, lowercase
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras import windows
from shapeinfer_tensorflow.keras.arguments import (
    KEYWORD,
    SPATIAL_RANKS,
    DataFormat,
    Padding,
    channel_axis,
    example_batch,
    for_each_axis,
    spatial_axes,
    window_of,
)
from shapeinfer_tensorflow.keras.layers.base import (
    KernelParams,
    LayerParams,
    add_kernel,
    add_weight,
    computed,
    size_for_weights,
    training_options,
)
from shapeinfer_tensorflow.keras.layers.nested import Activation, activated
from shapeinfer_tensorflow.keras.promotion import only_float


class ConvParams(KernelParams):
    filters: Count
    kernel_size: CountsPerAxis
    strides: CountsPerAxis = 1
    padding: Annotated[Literal["valid", "same", "causal"], BeforeValidator(lowercase)] = "valid"
    data_format: DataFormat = "channels_last"
    dilation_rate: CountsPerAxis = 1
    groups: Count = 1
    activation: Activation = "linear"
    use_bias: Flag = True


class ConvTransposeParams(LayerParams):
    ignored = training_options("kernel", "bias")

    filters: Count
    kernel_size: CountsPerAxis
    strides: CountsPerAxis = 1
    padding: Padding = "valid"
    output_padding: SizesPerAxis | None = None
    data_format: DataFormat = "channels_last"
    dilation_rate: CountsPerAxis = 1
    activation: Activation = "linear"
    use_bias: Flag = True


class Conv3DTransposeParams(ConvTransposeParams):
    """Keras has `data_format` before `output_padding` in this class alone, so positions end there."""

    output_padding: Annotated[SizesPerAxis | None, KEYWORD] = None
    dilation_rate: Annotated[CountsPerAxis, KEYWORD] = 1
    activation: Annotated[Activation, KEYWORD] = "linear"
    use_bias: Annotated[Flag, KEYWORD] = True


class DepthwiseParams(LayerParams):
    ignored = training_options("depthwise", "bias")

    kernel_size: CountsPerAxis
    strides: CountsPerAxis = 1
    padding: Padding = "valid"
    depth_multiplier: Count = 1
    data_format: DataFormat = "channels_last"
    dilation_rate: CountsPerAxis = 1
    activation: Activation = "linear"
    use_bias: Flag = True


class SeparableParams(LayerParams):
    ignored = training_options("depthwise", "pointwise", "bias")

    filters: Count
    kernel_size: CountsPerAxis
    strides: CountsPerAxis = 1
    padding: Padding = "valid"
    data_format: DataFormat = "channels_last"
    dilation_rate: CountsPerAxis = 1
    depth_multiplier: Count = 1
    activation: Activation = "linear"
    use_bias: Flag = True


_AnyParams = ConvParams | ConvTransposeParams | DepthwiseParams | SeparableParams


def _input(ctx: Context, params: _AnyParams, inputs: Tensor, count: int) -> Tensor:
    """The input, with the channels that the weights are made for."""
    only_float(inputs.dtype)
    x = computed(params, inputs).with_shape(ctx.dims(inputs, count + 2))
    axis = channel_axis(params.data_format)
    return x.with_size(axis, size_for_weights(ctx, params, x, axis))


def _with_bias_and_activation(ctx: Context, params: _AnyParams, x: Tensor) -> Tensor:
    if params.use_bias:
        add_weight(ctx, params, ctx.dims(x)[channel_axis(params.data_format)])
    return activated(ctx, params.activation, x)


def _require_fit_to_build(ctx: Context, params: ConvParams | DepthwiseParams | SeparableParams, x: Tensor) -> None:
    """Building refuses a kernel that doesn't fit. A layer that is built already may give an empty result."""
    if params.padding != "valid" or params.build_config is not None:
        return
    dims = ctx.dims(x)
    count = len(dims) - 2
    kernel_size = for_each_axis(params.kernel_size, count, "kernel_size")
    dilations = for_each_axis(params.dilation_rate, count, "dilation_rate")
    sizes = [dims[axis] for axis in spatial_axes(params.data_format, count)]
    shapes.window_counts(ctx, sizes, kernel_size, dilations=dilations)


def _depthwise(ctx: Context, params: DepthwiseParams | SeparableParams, inputs: Tensor, count: int) -> Tensor:
    x = _input(ctx, params, inputs, count)
    _require_fit_to_build(ctx, params, x)
    channels = ctx.dims(x)[channel_axis(params.data_format)]
    kernel_size = for_each_axis(params.kernel_size, count, "kernel_size")
    kernel = add_weight(ctx, params, *kernel_size, channels, params.depth_multiplier)
    window = window_of(count, params.strides, params.padding, params.dilation_rate)
    return windows.convolve_depthwise(ctx, x, kernel, window, params.data_format)


def _declare(count: int) -> None:
    request = example(example_batch(count), filters=8, kernel_size=3, strides=2)

    @keras.rule(f"Conv{count}D", kind="window", aliases=[f"Convolution{count}D"], example=request)
    def conv(ctx: Context, params: ConvParams, inputs: Tensor) -> Tensor:
        """A convolution."""
        if params.padding == "causal" and count > 1:
            raise invalid_param("padding", "'valid' or 'same'", params.padding)
        if params.filters % params.groups:
            raise invalid_param("filters", f"a multiple of groups, which is {params.groups}", params.filters)
        # Causal padding goes all before the data, and gives as many windows as "same" does.
        window = window_of(
            count, params.strides, "valid" if params.padding == "valid" else "same", params.dilation_rate
        )
        windows.refuse_strides_with_dilation(window, count)
        x = _input(ctx, params, inputs, count)
        _require_fit_to_build(ctx, params, x)
        group_channels = ctx.exact_div(ctx.dims(x)[channel_axis(params.data_format)], params.groups, "input channels")
        kernel_size = for_each_axis(params.kernel_size, count, "kernel_size")
        kernel = add_kernel(ctx, params, *kernel_size, group_channels, params.filters)
        output = windows.convolve(ctx, x, kernel, window, params.data_format, params.groups)
        return _with_bias_and_activation(ctx, params, output)

    @keras.rule(
        f"Conv{count}DTranspose",
        kind="window",
        aliases=[f"Convolution{count}DTranspose"],
        params=Conv3DTransposeParams if count == 3 else ConvTransposeParams,
        example=request,
    )
    def conv_transpose(ctx: Context, params: ConvTransposeParams, inputs: Tensor) -> Tensor:
        """A transposed convolution."""
        x = _input(ctx, params, inputs, count)
        channels = ctx.dims(x)[channel_axis(params.data_format)]
        kernel_size = for_each_axis(params.kernel_size, count, "kernel_size")
        kernel = add_weight(ctx, params, *kernel_size, params.filters, channels)
        window = window_of(count, params.strides, params.padding, params.dilation_rate)
        output = windows.convolve_transposed(ctx, x, kernel, window, params.data_format, params.output_padding)
        return _with_bias_and_activation(ctx, params, output)

    if count == 3:
        return

    @keras.rule(f"DepthwiseConv{count}D", kind="window", example=example(example_batch(count), kernel_size=3))
    def depthwise_conv(ctx: Context, params: DepthwiseParams, inputs: Tensor) -> Tensor:
        """A convolution of each channel by itself, which gives `depth_multiplier` channels for each."""
        return _with_bias_and_activation(ctx, params, _depthwise(ctx, params, inputs, count))

    @keras.rule(f"SeparableConv{count}D", kind="window", aliases=[f"SeparableConvolution{count}D"], example=request)
    def separable_conv(ctx: Context, params: SeparableParams, inputs: Tensor) -> Tensor:
        """A depthwise convolution, and then a pointwise one."""
        x = _depthwise(ctx, params, inputs, count)
        channels = ctx.dims(x)[channel_axis(params.data_format)]
        kernel = add_weight(ctx, params, *[1] * count, channels, params.filters)
        output = windows.convolve(ctx, x, kernel, ops.Window(padding="same"), params.data_format, 1)
        return _with_bias_and_activation(ctx, params, output)


for _count in SPATIAL_RANKS:
    _declare(_count)
