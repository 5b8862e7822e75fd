"""Convolutions. A filter has its spatial axes first, then the input channels, then the output channels."""

from __future__ import annotations

from typing import Any, Literal

from shapeinfer import Context, Tensor, ops, shapes
from shapeinfer.dialect import example
from shapeinfer.params import Counts
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes, int32, int32_pairs, note_fused
from shapeinfer_tensorflow.tensorflow.rules.padding import MirrorPadParams, mirror_pad
from shapeinfer_tensorflow.tensorflow.rules.resizing import resize_nearest
from shapeinfer_tensorflow.tensorflow.rules.windows import TOO_SMALL, VolumeParams, WindowParams, spatial, window_of

_IMAGE = example([1, 32, 32, 3], [3, 3, 3, 8], strides=[1, 2, 2, 1], padding="SAME")
_VOLUME = example([1, 8, 16, 16, 3], [3, 3, 3, 3, 8], strides=[1, 1, 2, 2, 1], padding="SAME")


def _require_filled(ctx: Context, filter: Tensor) -> None:
    for size in filter.shape or ():
        ctx.require(size >= 1, "the filter can't be empty", found=size)


@tensorflow.rule("Conv2D", kind="window", example=_IMAGE)
def conv(ctx: Context, params: WindowParams, x: Tensor, filter: Tensor) -> Tensor:
    """A convolution. A filter with a fraction of the input's channels makes it a grouped one."""
    _require_filled(ctx, filter)
    layout = params.data_format
    if x.rank == len(layout):
        ctx.require(ctx.dims(x)[layout.index("C")] >= 1, "the input needs a channel")
    window = window_of(params)
    return ops.convolution(
        ctx, x, filter, None, window, groups=None, too_small=TOO_SMALL, layout=layout, kernel_layout="...IO"
    )


tensorflow.variant(conv, "Conv3D", params=VolumeParams, example=_VOLUME)


@tensorflow.rule("DepthwiseConv2dNative", kind="window", example=_IMAGE)
def depthwise_conv(ctx: Context, params: WindowParams, x: Tensor, filter: Tensor) -> Tensor:
    """A convolution of each channel by itself. The filter is `[height, width, channels, multiplier]`."""
    height, width, channels, multiplier = ctx.dims(filter, 4, what="the filter")
    grouped = filter.with_shape((height, width, channels, 1, multiplier))
    window, layout = window_of(params), params.data_format
    return ops.convolution(ctx, x, grouped, None, window, too_small=TOO_SMALL, layout=layout, kernel_layout="...GIO")


@tensorflow.rule(
    "Conv2DBackpropInput",
    kind="window",
    example=example(int32([1, 16, 16, 3]), [3, 3, 3, 8], [1, 8, 8, 8], strides=[1, 2, 2, 1], padding="SAME"),
)
def conv_backprop_input(ctx: Context, params: WindowParams, input_sizes: Tensor, filter: Tensor, x: Tensor) -> Tensor:
    """A transposed convolution: its result has the stated sizes, and a convolution of it has the shape of `x`."""
    layout = params.data_format
    given = ctx.dims(x, len(layout))
    *kernel, group_outputs, inputs = ctx.dims(filter, len(layout), what="the filter")
    _require_filled(ctx, filter)
    ctx.require_rank(input_sizes, 1, what="the output's sizes")
    if input_sizes.shape == (2,) and len(layout) == 4:  # the height and the width alone
        height, width = ctx.sizes(input_sizes, "the output's sizes", 2)
        by_axis = {"N": given[0], "H": height, "W": width, "C": group_outputs}
        shape = tuple(by_axis[axis] for axis in layout)
    else:
        shape = ctx.sizes(input_sizes, "the output's sizes", len(layout))
    groups = ctx.exact_div(shape[layout.index("C")], group_outputs, "output channels")
    ctx.require(groups >= 1, "the output needs a channel")
    ctx.exact_div(inputs, groups, "input channels")
    return _transposed(ctx, params, x.with_shape(given), shape, (*kernel, group_outputs, inputs))


def _transposed(ctx: Context, params: WindowParams, x: Tensor, shape: shapes.Shape, filter: shapes.Shape) -> Tensor:
    """The output of this shape, which windows of the filter must turn into the shape of `x`."""
    layout = params.data_format
    *kernel, group_outputs, inputs = filter
    output = x.with_shape(shape)
    windows = ops.pool(ctx, output, kernel, window_of(params), too_small=TOO_SMALL, layout=layout)
    expected = ctx.dims(windows.with_size(layout.index("C"), inputs))
    given = ctx.merge_shapes(expected, ctx.dims(x), "a convolution of the output must give the input's shape")
    ctx.count_macs(*given, group_outputs, *kernel)
    return output.with_size(0, given[0])


tensorflow.variant(
    conv_backprop_input,
    "Conv3DBackpropInputV2",
    params=VolumeParams,
    example=example(int32([1, 8, 8, 8, 3]), [2, 2, 2, 3, 8], [1, 4, 4, 4, 8], strides=[1, 2, 2, 2, 1], padding="SAME"),
)


@tensorflow.rule(
    "DepthwiseConv2dNativeBackpropInput",
    kind="window",
    example=example(int32([1, 16, 16, 3]), [3, 3, 3, 2], [1, 8, 8, 6], strides=[1, 2, 2, 1], padding="SAME"),
)
def depthwise_backprop_input(
    ctx: Context, params: WindowParams, input_sizes: Tensor, filter: Tensor, x: Tensor
) -> Tensor:
    """A transposed convolution of each channel by itself."""
    height, width, channels, multiplier = ctx.dims(filter, 4, what="the filter")
    shape = ctx.sizes(input_sizes, "the output's sizes", 4)
    ctx.merge(channels, shape[params.data_format.index("C")], "the output channels must match the filter")
    return _transposed(ctx, params, x.with_shape(ctx.dims(x, 4)), shape, (height, width, 1, channels * multiplier))


class DilationParams(Attributes):
    strides: Counts
    rates: Counts
    padding: Literal["SAME", "VALID"]


@tensorflow.rule(
    "Dilation2D",
    kind="window",
    example=example([1, 8, 8, 3], [3, 3, 3], strides=[1, 1, 1, 1], rates=[1, 2, 2, 1], padding="VALID"),
)
def dilation(ctx: Context, params: DilationParams, x: Tensor, filter: Tensor) -> Tensor:
    """Morphological dilation: the greatest sum of an element and the filter's, in each window."""
    size = ctx.match(input=(x, "_ _ _ channels"), filter=(filter, "height width channels"))
    _require_filled(ctx, filter)
    padding: Literal["same", "valid"] = "same" if params.padding == "SAME" else "valid"
    window = ops.Window(spatial("strides", params.strides, "NHWC"), padding, spatial("rates", params.rates, "NHWC"))
    return ops.pool(ctx, x, (size["height"], size["width"]), window, too_small=TOO_SMALL, layout="NHWC")


class FusedParams(WindowParams):
    ignored = ("TArgs", "fused_ops", "filter_format", "leakyrelu_alpha", "num_args", "num_host_args")


@tensorflow.rule("_FusedConv2D", kind="window", example=_IMAGE)
def fused_conv(ctx: Context, params: FusedParams, x: Tensor, filter: Tensor, *operands: Tensor) -> Tensor:
    """Conv2D and the elementwise operations that an optimizer has joined to it."""
    note_fused(ctx, operands)
    return conv(ctx, params, x, filter)


@tensorflow.rule("_FusedDepthwiseConv2dNative", kind="window", example=_IMAGE)
def fused_depthwise_conv(ctx: Context, params: FusedParams, x: Tensor, filter: Tensor, *operands: Tensor) -> Tensor:
    """DepthwiseConv2dNative and the elementwise operations that an optimizer has joined to it."""
    note_fused(ctx, operands)
    return depthwise_conv(ctx, params, x, filter)


class MirroredParams(MirrorPadParams, WindowParams):
    ignored = ("resize_align_corners",)


_PADDINGS = int32_pairs((0, 0), (1, 1), (1, 2), (0, 0))
_MIRRORED: dict[str, Any] = {"mode": "REFLECT", "strides": [1, 2, 2, 1], "padding": "VALID"}


@tensorflow.rule("FusedPadConv2D", kind="window", example=example([1, 8, 8, 3], _PADDINGS, [3, 3, 3, 8], **_MIRRORED))
def padded_conv(ctx: Context, params: MirroredParams, x: Tensor, paddings: Tensor, filter: Tensor) -> Tensor:
    """MirrorPad and Conv2D, as `optimize_for_inference` joins them. It has no groups."""
    padded = mirror_pad(ctx, params, x, paddings)
    ctx.match(input=(padded, "_ _ _ channels"), filter=(filter, "_ _ channels _"))
    return conv(ctx, params, padded, filter)


@tensorflow.rule(
    "FusedResizeAndPadConv2D",
    kind="window",
    example=example([1, 8, 8, 3], int32([16, 12]), _PADDINGS, [3, 3, 3, 8], **_MIRRORED),
)
def resized_conv(
    ctx: Context, params: MirroredParams, x: Tensor, size: Tensor, paddings: Tensor, filter: Tensor
) -> Tensor:
    """FusedPadConv2D of a resized image."""
    return padded_conv(ctx, params, resize_nearest(ctx, params, x, size), paddings, filter)
