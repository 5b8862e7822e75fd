"""Convolutions: plain, quantized, transposed, deformable and causal."""

from typing import Self

from pydantic import Field, model_validator

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.dims import Dim
from shapeinfer.params import Count, Counts, CountsPerAxis, SizesPerAxis, invalid_param
from shapeinfer.shapes import per_axis, spatial_names
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.standard.windows import AutoPadParams, WindowParams


class ConvParams(AutoPadParams):
    kernel_shape: CountsPerAxis | None = Field(None, description="by default from the weights")
    group: Count = 1

    @model_validator(mode="after")
    def _one_padding(self) -> Self:
        # onnxruntime refuses even pads of 0 here, while its pools ignore them.
        if self.auto_pad != "NOTSET" and self.pads not in (None, ()):
            raise ValueError(f"expected either pads or auto_pad; found pads and auto_pad={self.auto_pad}")
        return self


def _require_spatial_axes(ctx: Context, x: Tensor, weights: Tensor) -> None:
    ctx.require_rank(weights, min_rank=3, what="the weights")
    ctx.require_rank(x, min_rank=3)


def convolved(
    ctx: Context,
    params: ConvParams,
    x: Tensor,
    weights: Tensor,
    bias: Tensor | None = None,
    *,
    layout: str = "NC...",
    kernel_layout: str = "OI...",
) -> Tensor:
    """What a convolution gives, for every operator that has one inside."""
    _require_spatial_axes(ctx, x, weights)
    return ops.convolution(
        ctx,
        x,
        weights,
        bias,
        params.window,
        groups=params.group,
        kernel_size=params.kernel_shape or None,
        layout=layout,
        kernel_layout=kernel_layout,
    )


@onnx.rule(
    "Conv", since=1, kind="window", example=example([1, 3, 224, 224], [64, 3, 7, 7], strides=[2, 2], pads=[3, 3, 3, 3])
)
def conv(ctx: Context, params: ConvParams, x: Tensor, weights: Tensor, bias: Tensor | None = None) -> Tensor:
    """Convolve with filters of the shape `[outputs, channels/group, *kernel]`."""
    return convolved(ctx, params, x, weights, bias)


_IMAGE, _FILTERS, _ZERO = typed("uint8", 1, 3, 32, 32), typed("uint8", 8, 3, 3, 3), typed("uint8")


@onnx.rule("ConvInteger", since=10, kind="window", example=example(_IMAGE, _FILTERS))
def conv_integer(
    ctx: Context,
    params: ConvParams,
    x: Tensor,
    weights: Tensor,
    x_zero_point: Tensor | None = None,
    w_zero_point: Tensor | None = None,
) -> Tensor:
    """Convolve 8-bit integers, summing in int32."""
    return convolved(ctx, params, x, weights).with_dtype("int32")


@onnx.rule(
    "QLinearConv",
    since=10,
    kind="window",
    example=example(_IMAGE, [], _ZERO, _FILTERS, [], _ZERO, [], _ZERO),
)
def quantized_conv(
    ctx: Context,
    params: ConvParams,
    x: Tensor,
    x_scale: Tensor,
    x_zero_point: Tensor,
    w: Tensor,
    w_scale: Tensor,
    w_zero_point: Tensor,
    y_scale: Tensor,
    y_zero_point: Tensor,
    bias: Tensor | None = None,
) -> Tensor:
    """Convolve quantized tensors, and quantize the result."""
    return convolved(ctx, params, x, w, bias).with_dtype(y_zero_point.dtype)


class ConvTransposeParams(ConvParams):
    output_padding: SizesPerAxis | None = Field(None, description="by default 0")
    output_shape: Counts = ()


def _output_size(params: ConvTransposeParams, rank: int | None) -> tuple[int, ...] | None:
    """The spatial sizes in `output_shape`, which may begin with a batch and channels that count for nothing."""
    stated = params.output_shape
    if not stated or rank is None:
        return None
    if len(stated) not in (rank - 2, rank):
        raise invalid_param("output_shape", f"an entry for each of {rank - 2} spatial axes", list(stated))
    return stated[2:] if len(stated) == rank else stated


def _cropped_to_same(ctx: Context, params: ConvTransposeParams, x: Tensor, unpadded: Tensor) -> Tensor:
    """SAME pads are never negative, so a kernel shorter than its stride gives less than `size*stride`."""
    if unpadded.shape is None:
        return unpadded
    shape = list(unpadded.shape)
    _, _, *sizes = ctx.dims(x, len(shape))
    strides = per_axis(params.strides or None, len(sizes), "strides")
    for index, what in enumerate(spatial_names(len(sizes))):
        ctx.require(sizes[index] >= 1, f"the {what} can't be 0")
        shape[index + 2] = ctx.minimum(shape[index + 2], sizes[index] * strides[index])
    return unpadded.with_shape(shape)


@onnx.rule(
    "ConvTranspose",
    since=1,
    kind="window",
    example=example([1, 16, 14, 14], [16, 8, 4, 4], strides=[2, 2], pads=[1, 1, 1, 1]),
)
def conv_transpose(
    ctx: Context, params: ConvTransposeParams, x: Tensor, weights: Tensor, bias: Tensor | None = None
) -> Tensor:
    """The transpose of a convolution, with filters of the shape `[channels, outputs/group, *kernel]`."""
    _require_spatial_axes(ctx, x, weights)
    rank = x.rank or weights.rank
    if rank is None and isinstance(params.kernel_shape, tuple) and params.kernel_shape:
        rank = len(params.kernel_shape) + 2
    if rank is None and params.output_shape:
        # Without a rank, nothing tells whether `output_shape` begins with a batch and channels.
        ctx.count_macs(None)
        return Tensor(None, ops.first_dtype(x, weights))
    output_size = _output_size(params, rank)
    window = params.window
    if params.same or output_size is not None:
        window = window._replace(padding="valid")
    y = ops.transposed_convolution(
        ctx,
        x,
        weights,
        bias,
        window,
        groups=params.group,
        output_padding=params.output_padding or 0,
        output_size=output_size,
        output_check="at_most",
        kernel_size=params.kernel_shape or None,
    )
    if params.same and output_size is None:
        y = _cropped_to_same(ctx, params, x, y)
        ops.each_sample(ctx, [y], [x])
    return y


class DeformParams(WindowParams):
    kernel_shape: CountsPerAxis | None = Field(None, description="by default from the weights")
    group: Count = 1
    offset_group: Count = 1


@onnx.rule("DeformConv", since=19, kind="window", example=example([1, 4, 10, 10], [8, 4, 3, 3], [1, 18, 8, 8]))
def deform_conv(
    ctx: Context,
    params: DeformParams,
    x: Tensor,
    weights: Tensor,
    offset: Tensor,
    bias: Tensor | None = None,
    mask: Tensor | None = None,
) -> Tensor:
    """Convolve, with each of the kernel's places moved by an offset."""
    _require_spatial_axes(ctx, x, weights)
    if x.shape is not None:
        ctx.exact_div(x.shape[1], params.offset_group, "input channels")
    return ops.deformable_convolution(
        ctx,
        x,
        weights,
        bias,
        params.window,
        offset,
        mask,
        groups=params.group,
        offset_groups=params.offset_group,
        kernel_size=params.kernel_shape or None,
    )


def causal_filters(
    ctx: Context, batch: Dim, channels: Dim, length: Dim, weights: Tensor, bias: Tensor | None
) -> tuple[Dim, Dim]:
    """Check a causal depthwise convolution of an input with these sizes. Give its channels and its kernel's size."""
    kernel = ctx.dims(weights, 3, what="the weights")[2]
    ctx.require(kernel >= 1, "the kernel can't be empty", found=kernel)
    channels = ctx.require_shape(weights, (channels, 1, kernel), "the weights")[0]
    ctx.require_shape(bias, (channels,), "the bias")
    ctx.count_macs(batch, channels, length, kernel)
    return channels, kernel


class CausalParams(Params):
    ignored = ("activation",)

    dilation: Count = 1


@onnx.rule("CausalConvWithState", since=27, kind="window", example=example([2, 8, 20], [8, 1, 4]), outputs=2)
def causal_conv(
    ctx: Context,
    params: CausalParams,
    x: Tensor,
    weights: Tensor,
    bias: Tensor | None = None,
    past_state: Tensor | None = None,
) -> list[Tensor]:
    """A causal depthwise convolution along one axis, and the samples that the next call needs."""
    batch, channels, length = ctx.dims(x, 3)
    channels, kernel = causal_filters(ctx, batch, channels, length, weights, bias)
    state = ctx.require_shape(past_state, (batch, channels, (kernel - 1) * params.dilation), "the past state")
    return [x.with_shape((batch, channels, length)), x.with_shape(state)]
