"""Conv1d to Conv3d, their transposes, and the Lazy form of each."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

from shapeinfer import Context, Params, ShapeMismatchError, Tensor
from shapeinfer.dialect import example
from shapeinfer.dims import Dim, eq
from shapeinfer.params import Count, Counts, Dtype, Flag, Size, Sizes, invalid_param
from shapeinfer.shapes import Shape
from shapeinfer_torch.aten.convolution import PaddingWord, checked_output_padding, conv_window, convolve
from shapeinfer_torch.aten.padding import padded
from shapeinfer_torch.aten.windows import SPATIAL_RANKS, example_image, for_each_axis, image_layout
from shapeinfer_torch.dialects import nn
from shapeinfer_torch.nn.features import count_weights

PaddingMode: TypeAlias = Literal["zeros", "reflect", "replicate", "circular"]


class _InChannelsParams(Params):
    in_channels: Size


class LazyConvParams(Params):
    out_channels: Count
    kernel_size: Counts
    stride: Counts = (1,)
    padding: PaddingWord | Sizes = (0,)
    dilation: Counts = (1,)
    groups: Count = 1
    bias: Flag = True
    padding_mode: PaddingMode = "zeros"
    device: Any = None
    dtype: Dtype | None = None


class LazyConvTransposeParams(Params):
    out_channels: Count
    kernel_size: Counts
    stride: Counts = (1,)
    padding: Sizes = (0,)
    output_padding: Sizes = (0,)
    groups: Count = 1
    bias: Flag = True
    dilation: Counts = (1,)
    padding_mode: Literal["zeros"] = "zeros"
    device: Any = None
    dtype: Dtype | None = None


# The fields of the last base come first, which puts in_channels at the start.
class ConvParams(LazyConvParams, _InChannelsParams):
    pass


class ConvTransposeParams(LazyConvTransposeParams, _InChannelsParams):
    pass


def _in_channels(ctx: Context, params: LazyConvParams | LazyConvTransposeParams, x: Tensor, count: int) -> Dim:
    """The channels that the layer takes, which a Lazy one learns from its input."""
    groups = params.groups
    if params.out_channels % groups:
        raise invalid_param("out_channels", f"a multiple of groups, which is {groups}", params.out_channels)
    found = ctx.dims(x)[-count - 1]
    if not isinstance(params, _InChannelsParams):
        ctx.exact_div(found, groups, "input channels")
        return found
    stated = params.in_channels
    if stated % groups:
        raise invalid_param("in_channels", f"a multiple of groups, which is {groups}", stated)
    if found != stated and not ctx.try_require(eq(found, stated), f"in_channels is {stated}"):
        message = f"in_channels is {stated}, but the input has {found}"
        raise ShapeMismatchError(message, expected=stated, found=found)
    return stated


def _explicit_pads(params: LazyConvParams, kernel: Shape) -> Shape:
    """The layer's padding, as `torch.nn.functional.pad` takes it."""
    count = len(kernel)
    if params.padding == "valid":
        totals: list[Dim] = [0] * count
    elif params.padding == "same":
        dilations = for_each_axis(params.dilation, count, "dilation")
        totals = [dilation * (size - 1) for size, dilation in zip(kernel, dilations, strict=True)]
    else:
        totals = [2 * pad for pad in for_each_axis(params.padding, count, "padding")]
    pads = []
    for total in reversed(totals):
        pads += [total // 2, total - total // 2]
    return tuple(pads)


def _at_unknown_rank(ctx: Context, x: Tensor) -> Tensor:
    ctx.count_macs(None)
    ctx.count_parameters(None)
    return x.with_shape(None)


def _declare(count: int) -> None:
    image = example_image(count)
    lazy_request = example(image, out_channels=8, kernel_size=3, stride=2)
    request = example(image, in_channels=4, out_channels=8, kernel_size=3, stride=2)

    @nn.rule(f"LazyConv{count}d", kind="window", example=lazy_request)
    def conv(ctx: Context, params: LazyConvParams, input: Tensor) -> Tensor:
        """A convolution. The batch is optional."""
        kernel = for_each_axis(params.kernel_size, count, "kernel_size")
        window = conv_window(ctx, count, params.stride, params.padding, params.dilation)
        layout = image_layout(ctx, input, count)
        if layout is None:
            return _at_unknown_rank(ctx, input)
        channels = _in_channels(ctx, params, input, count)
        if params.padding_mode != "zeros":
            input = padded(ctx, input, _explicit_pads(params, kernel), params.padding_mode, name="padding")
            window = window._replace(padding=0)
        weight = (params.out_channels, channels // params.groups, *kernel)
        output = convolve(ctx, input, Tensor(weight, params.dtype), None, window, params.groups, layout)
        count_weights(ctx, output.dtype, weight, (params.out_channels,) if params.bias else None)
        return output

    @nn.rule(f"LazyConvTranspose{count}d", kind="window", example=lazy_request)
    def conv_transpose(ctx: Context, params: LazyConvTransposeParams, input: Tensor) -> Tensor:
        """A transposed convolution. The batch is optional."""
        kernel = for_each_axis(params.kernel_size, count, "kernel_size")
        window = conv_window(ctx, count, params.stride, params.padding, params.dilation)
        output_padding = checked_output_padding(ctx, count, params.output_padding, params.stride, params.dilation)
        layout = image_layout(ctx, input, count)
        if layout is None:
            return _at_unknown_rank(ctx, input)
        channels = _in_channels(ctx, params, input, count)
        weight = (channels, params.out_channels // params.groups, *kernel)
        output = convolve(ctx, input, Tensor(weight, params.dtype), None, window, params.groups, layout, output_padding)
        count_weights(ctx, output.dtype, weight, (params.out_channels,) if params.bias else None)
        return output

    nn.variant(conv, f"Conv{count}d", params=ConvParams, example=request)
    nn.variant(conv_transpose, f"ConvTranspose{count}d", params=ConvTransposeParams, example=request)


for _count in SPATIAL_RANKS:
    _declare(_count)
