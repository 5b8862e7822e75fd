"""Convolutions: plain, depthwise and transposed."""

from __future__ import annotations

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer_tensorflow.dialects import tflite
from shapeinfer_tensorflow.tensorflow.rules import convolution
from shapeinfer_tensorflow.tensorflow.rules.attributes import int32
from shapeinfer_tensorflow.tensorflow.rules.windows import TOO_SMALL, VolumeParams
from shapeinfer_tensorflow.tflite.rules.options import flat_bias, in_output_type
from shapeinfer_tensorflow.tflite.rules.windows import ConvOptions, VolumeOptions, WindowOptions, require_filled


def _convolved(
    ctx: Context, params: ConvOptions, x: Tensor, filter: Tensor, bias: Tensor | None, layout: str, kernel_layout: str
) -> Tensor:
    require_filled(ctx, (x.shape or ())[1:])
    result = ops.convolution(
        ctx,
        x,
        filter,
        flat_bias(ctx, bias),
        params.window(),
        groups=None if layout == "NHWC" else 1,
        too_small=TOO_SMALL,
        layout=layout,
        kernel_layout=kernel_layout,
    )
    return in_output_type(params, result)


@tflite.rule("CONV_2D", kind="window", example=example([1, 32, 32, 3], [8, 3, 3, 3], [8], stride_h=2, stride_w=2))
def conv(ctx: Context, params: ConvOptions, x: Tensor, filter: Tensor, bias: Tensor | None = None) -> Tensor:
    """A convolution by `[outputs, height, width, inputs]`. With a fraction of the channels, it is a grouped one."""
    return _convolved(ctx, params, x, filter, bias, "NHWC", "OHWI")


@tflite.rule(
    "DEPTHWISE_CONV_2D", kind="window", example=example([1, 32, 32, 3], [1, 3, 3, 6], [6]), ignored=["depth_multiplier"]
)
def depthwise_conv(ctx: Context, params: ConvOptions, x: Tensor, filter: Tensor, bias: Tensor | None = None) -> Tensor:
    """A convolution of each channel by itself. The filter is `[1, height, width, channels*multiplier]`."""
    ctx.match(filter=(filter, "1 _ _ _"))
    return _convolved(ctx, params, x, filter, bias, "NHWC", "IHWO")


@tflite.rule("CONV_3D", kind="window", example=example([1, 8, 16, 16, 3], [3, 3, 3, 3, 8], [8]))
def conv_3d(ctx: Context, params: VolumeOptions, x: Tensor, filter: Tensor, bias: Tensor | None = None) -> Tensor:
    """A convolution of volumes. The filter is `[depth, height, width, inputs, outputs]`."""
    return _convolved(ctx, params, x, filter, bias, "NDHWC", "DHWIO")


@tflite.rule(
    "TRANSPOSE_CONV",
    kind="window",
    example=example(int32([1, 16, 16, 3]), [3, 3, 3, 8], [1, 8, 8, 8], stride_h=2, stride_w=2),
)
def transpose_conv(
    ctx: Context, params: WindowOptions, output_shape: Tensor, filter: Tensor, x: Tensor, bias: Tensor | None = None
) -> Tensor:
    """A transposed convolution to a stated shape. The filter is `[outputs, height, width, inputs]`."""
    ctx.require_rank(output_shape, 1, what="the output's shape")
    batch, *sizes, channels = ctx.sizes(output_shape, "the output's shape", 4)
    result = ops.transposed_convolution(
        ctx,
        x,
        filter,
        flat_bias(ctx, bias),
        params.window(),
        output_size=sizes,
        layout="NHWC",
        kernel_layout="OHWI",
    )
    shape = ctx.require_shape(result, (batch, *sizes, channels), "the output")
    return in_output_type(params, result.with_shape(shape))


@tflite.rule(
    "CONV_3D_TRANSPOSE", kind="window", example=example(int32([1, 4, 4, 4, 3]), [2, 2, 2, 3, 8], [1, 4, 4, 4, 8])
)
def conv_3d_transpose(
    ctx: Context, params: VolumeOptions, output_shape: Tensor, filter: Tensor, x: Tensor, bias: Tensor | None = None
) -> Tensor:
    """A transposed convolution of volumes. The filter is `[depth, height, width, outputs, inputs]`."""
    attributes = VolumeParams(
        strides=(1, *params.strides(), 1), padding=params.padding, dilations=(1, *params.dilations(), 1)
    )
    result = convolution.conv_backprop_input(ctx, attributes, output_shape, filter, x)
    ctx.require_shape(flat_bias(ctx, bias), ctx.dims(result)[-1:], "the bias")
    return result
