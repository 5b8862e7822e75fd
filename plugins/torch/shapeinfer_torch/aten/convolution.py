"""Convolutions, plain and transposed."""

from __future__ import annotations

from typing import Literal

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.dims import Dim, eq, if_else
from shapeinfer.params import Count, Flag, Size
from shapeinfer.shapes import Shape
from shapeinfer_torch.arguments import SymInt, SymInts
from shapeinfer_torch.aten.windows import (
    SPATIAL_RANKS,
    example_image,
    for_each_axis,
    image_layout,
    require_at_least,
)
from shapeinfer_torch.dialects import aten

PaddingWord = Literal["same", "valid"]


def conv_window(ctx: Context, count: int, stride: Shape, padding: Shape | PaddingWord, dilation: Shape) -> ops.Window:
    """The window over `count` spatial axes."""
    if padding == "same":
        for step in stride:
            ctx.require(eq(step, 1), "padding='same' takes no stride", expected=1, found=step)
    elif padding != "valid":
        padding = for_each_axis(padding, count, "padding")
    return ops.Window(for_each_axis(stride, count, "stride"), padding, for_each_axis(dilation, count, "dilation"))


def convolve(
    ctx: Context,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    window: ops.Window,
    groups: Dim,
    layout: str,
    output_padding: Shape | None = None,
) -> Tensor:
    """A convolution of an input whose rank is known. With `output_padding`, it is transposed."""
    ops.same_dtype(x, weight, bias)
    if output_padding is None:
        output = ops.convolution(ctx, x, weight, bias, window, groups=groups, layout=layout)
    else:
        output = ops.transposed_convolution(
            ctx, x, weight, bias, window, groups=groups, output_padding=output_padding, layout=layout
        )
    for size in x.shape or ():
        if (size >= 1) is not True:
            return _of_empty_input(ctx, x, output, channel_axis=layout.index("C"))
    return output


def _of_empty_input(ctx: Context, x: Tensor, output: Tensor, channel_axis: int) -> Tensor:
    """The output where the input may be empty. Only the batch or the channels may make it so."""
    sizes = ctx.dims(x)
    has_no_channels = ctx.reduce(eq(sizes[channel_axis], 0))
    has_no_images = has_no_channels | eq(sizes[0], 0)
    for axis in range(channel_axis + 1, len(sizes)):
        ctx.require((sizes[axis] >= 1) | has_no_images, f"the {ctx.describe_axis(axis, len(sizes))} can't be 0")
    return output.with_size(channel_axis, if_else(has_no_channels, 0, ctx.dims(output)[channel_axis]))


def checked_output_padding(ctx: Context, count: int, output_padding: Shape, stride: Shape, dilation: Shape) -> Shape:
    """A transposed convolution's `output_padding`, for each axis."""
    extras = for_each_axis(output_padding, count, "output_padding")
    strides = for_each_axis(stride, count, "stride")
    dilations = for_each_axis(dilation, count, "dilation")
    for extra, step, spacing in zip(extras, strides, dilations, strict=True):
        most = ctx.maximum(step, spacing) - 1
        reason = "output_padding must be less than the stride or the dilation"
        ctx.require(extra <= most, reason, expected=f"at most {most}", found=extra)
    return extras


class ConvParams(Params):
    stride: SymInts = (1,)
    padding: PaddingWord | SymInts = (0,)
    dilation: SymInts = (1,)
    groups: SymInt = 1


class ConvTransposeParams(ConvParams):
    padding: SymInts = (0,)
    output_padding: SymInts = (0,)


class ConvolutionParams(ConvTransposeParams):
    transposed: Flag = False


def _convolve(
    ctx: Context,
    params: ConvParams,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    count: int,
    output_padding: Shape | None = None,
) -> Tensor:
    """`convolve` with an operator's arguments, which may be formulas and so are checked here."""
    require_at_least(ctx, params.stride, 1, "stride")
    require_at_least(ctx, params.dilation, 1, "dilation")
    require_at_least(ctx, [params.groups], 1, "groups")
    if not isinstance(params.padding, str):
        require_at_least(ctx, params.padding, 0, "padding")
    window = conv_window(ctx, count, params.stride, params.padding, params.dilation)
    if output_padding is not None:
        require_at_least(ctx, output_padding, 0, "output_padding")
        output_padding = checked_output_padding(ctx, count, output_padding, params.stride, params.dilation)
    layout = image_layout(ctx, x, count)
    if layout is None:
        ctx.count_macs(None)
        return Tensor(None, ops.same_dtype(x, weight, bias))
    if weight.shape:
        ctx.require(weight.shape[0] >= 1, "the first axis of the weights can't be empty")
    return convolve(ctx, x, weight, bias, window, params.groups, layout, output_padding)


@aten.rule("convolution", kind="window", example=example([2, 4, 16, 16], [8, 4, 3, 3], [8], stride=[2, 2]))
def convolution(
    ctx: Context, params: ConvolutionParams, input: Tensor, weight: Tensor, bias: Tensor | None = None
) -> Tensor:
    """A convolution of a batch, or its transpose."""
    ctx.require_rank(weight, 3, 4, 5, what="the weights")
    rank = weight.rank or input.rank
    if rank is None:
        ctx.count_macs(None)
        return Tensor(None, ops.same_dtype(input, weight, bias))
    x = input.with_shape(ctx.dims(input, rank, min_rank=3))
    output_padding = params.output_padding if params.transposed else None
    return _convolve(ctx, params, x, weight, bias, rank - 2, output_padding)


aten.variant(convolution, "_convolution", ignored=["benchmark", "deterministic", "cudnn_enabled", "allow_tf32"])


def _declare(count: int) -> None:
    request = example(example_image(count), [4, 4, *[3] * count], [4], stride=[2])

    @aten.rule(f"conv{count}d", kind="window", example=request)
    def conv(ctx: Context, params: ConvParams, input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        """A convolution. The batch is optional."""
        return _convolve(ctx, params, input, weight, bias, count)

    @aten.rule(f"conv_transpose{count}d", kind="window", example=request)
    def conv_transpose(
        ctx: Context, params: ConvTransposeParams, input: Tensor, weight: Tensor, bias: Tensor | None = None
    ) -> Tensor:
        """A transposed convolution. The batch is optional."""
        return _convolve(ctx, params, input, weight, bias, count, params.output_padding)


for _count in SPATIAL_RANKS:
    _declare(_count)


class ConvTbcParams(Params):
    pad: Size = 0


@aten.rule("conv_tbc", kind="window", example=example([16, 2, 4], [3, 4, 8], [8], pad=1))
def conv_tbc(ctx: Context, params: ConvTbcParams, self: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """A convolution of `[time, batch, channels]`."""
    ops.same_dtype(self, weight, bias)
    window = ops.Window(padding=params.pad)
    return ops.convolution(
        ctx, self, weight, bias, window, too_small="empty_if_close", layout="WNC", kernel_layout="WIO"
    )


class DeformParams(Params):
    stride_h: Count = 1
    stride_w: Count = 1
    pad_h: Size = 0
    pad_w: Size = 0
    dilation_h: Count = 1
    dilation_w: Count = 1
    groups: Count = 1
    offset_groups: Count = 1
    use_mask: Flag = False


@aten.rule(
    "torchvision.deform_conv2d", kind="window", example=example([2, 4, 8, 8], [6, 4, 3, 3], [2, 18, 6, 6], [2, 1], [6])
)
def deform_conv2d(
    ctx: Context, params: DeformParams, input: Tensor, weight: Tensor, offset: Tensor, mask: Tensor, bias: Tensor
) -> Tensor:
    """A convolution whose taps are moved by offsets. The mask counts only with `use_mask`."""
    sizes = ctx.dims(input, 4)
    ctx.exact_div(sizes[1], params.offset_groups, "channels")
    window = ops.Window(
        (params.stride_h, params.stride_w), (params.pad_h, params.pad_w), (params.dilation_h, params.dilation_w)
    )
    return ops.deformable_convolution(
        ctx,
        input.with_shape(sizes),
        weight,
        bias,
        window,
        offset,
        mask if params.use_mask else None,
        groups=params.groups,
        offset_groups=params.offset_groups,
    )
