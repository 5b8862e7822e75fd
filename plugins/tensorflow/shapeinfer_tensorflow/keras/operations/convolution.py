"""Convolutions whose kernels are inputs."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import CountsPerAxis, SizesPerAxis
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras import windows
from shapeinfer_tensorflow.keras.arguments import DataFormat, Padding, window_of

_REQUEST = example([2, 12, 12, 4], [3, 3, 4, 4])


class ConvParams(Params):
    strides: CountsPerAxis = 1
    padding: Padding = "valid"
    data_format: DataFormat = "channels_last"
    dilation_rate: CountsPerAxis = 1


class ConvTransposeParams(Params):
    strides: CountsPerAxis = 1
    padding: Padding = "valid"
    output_padding: SizesPerAxis | None = None
    data_format: DataFormat = "channels_last"
    dilation_rate: CountsPerAxis = 1


def _window(ctx: Context, params: ConvParams | ConvTransposeParams, kernel: Tensor, *ranks: int) -> ops.Window:
    ctx.require_rank(kernel, *ranks, what="the kernel")
    return window_of(len(ctx.dims(kernel)) - 2, params.strides, params.padding, params.dilation_rate)


@keras.rule("ops.conv", kind="window", example=_REQUEST)
def conv(ctx: Context, params: ConvParams, inputs: Tensor, kernel: Tensor) -> Tensor:
    """A convolution by a kernel `[spatial..., channels of a group, filters]`."""
    return windows.convolve(ctx, inputs, kernel, _window(ctx, params, kernel, 3, 4, 5), params.data_format, None)


@keras.rule("ops.depthwise_conv", kind="window", example=_REQUEST)
def depthwise_conv(ctx: Context, params: ConvParams, inputs: Tensor, kernel: Tensor) -> Tensor:
    """A convolution of each channel by itself, by a kernel `[spatial..., channels, multiplier]`."""
    return windows.convolve_depthwise(ctx, inputs, kernel, _window(ctx, params, kernel, 3, 4), params.data_format)


@keras.rule("ops.separable_conv", kind="window", example=example([2, 12, 12, 4], [3, 3, 4, 2], [1, 1, 8, 6]))
def separable_conv(
    ctx: Context, params: ConvParams, inputs: Tensor, depthwise_kernel: Tensor, pointwise_kernel: Tensor
) -> Tensor:
    """A depthwise convolution, and then a pointwise one."""
    x = depthwise_conv(ctx, params, inputs, depthwise_kernel)
    *sizes, channels, filters = ctx.dims(pointwise_kernel, len(ctx.dims(x)), what="the pointwise kernel")
    ones = ctx.merge_shapes([1] * len(sizes), sizes, "the pointwise kernel must have a size of 1")
    kernel = pointwise_kernel.with_shape((*ones, channels, filters))
    return windows.convolve(ctx, x, kernel, ops.Window(padding="same"), params.data_format, None)


@keras.rule("ops.conv_transpose", kind="window", example=_REQUEST)
def conv_transpose(ctx: Context, params: ConvTransposeParams, inputs: Tensor, kernel: Tensor) -> Tensor:
    """The transpose of a convolution by a kernel `[spatial..., filters, input channels]`."""
    window = _window(ctx, params, kernel, 3, 4, 5)
    return windows.convolve_transposed(ctx, inputs, kernel, window, params.data_format, params.output_padding)
