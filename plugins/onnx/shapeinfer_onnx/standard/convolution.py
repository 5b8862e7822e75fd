"""Convolutions: plain, quantized, transposed, deformable and causal."""

from collections.abc import Sequence

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.dims import Dim, ceil_div
from shapeinfer.params import Count, Counts, CountsPerAxis, SizesPerAxis, invalid_param
from shapeinfer.shapes import Shape, check_groups, per_axis, transposed_window_size, window_count
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.standard.windows import AutoPadParams, Axis, WindowParams


class ConvParams(AutoPadParams):
    kernel_shape: CountsPerAxis | None = None
    group: Count = 1


def _operands(ctx: Context, params: ConvParams, x: Tensor, weights: Tensor) -> tuple[Shape, Shape] | None:
    """The dims of the input and of the weights, where anything tells their rank."""
    stated = len(params.kernel_shape) + 2 if isinstance(params.kernel_shape, tuple) and params.kernel_shape else None
    rank = next((rank for rank in (weights.rank, x.rank, stated) if rank is not None), None)
    if rank is None:
        return None
    filters = ctx.dims(weights, max(rank, 3), what="the weights")
    kernel = filters[2:]
    if params.kernel_shape:
        kernel_shape = per_axis(params.kernel_shape, len(kernel), "kernel_shape")
        kernel = ctx.merge_shapes(kernel_shape, kernel, "kernel_shape must match the weights")
    for size in kernel:
        ctx.require(size >= 1, "the kernel can't be empty", found=size)
    return ctx.dims(x, len(filters)), (*filters[:2], *kernel)


def _windows(ctx: Context, axis: Axis, same: bool = False) -> Dim:
    if not same:
        return window_count(ctx, *axis[:6], what=axis.name)
    ctx.require(axis.size >= 1, f"the {axis.name} can't be 0")
    return ceil_div(axis.size, axis.stride)


def convolved(ctx: Context, params: ConvParams, x: Tensor, weights: Tensor, bias: Tensor | None = None) -> Shape | None:
    """The shape that a convolution gives, for every operator that has one inside."""
    if (operands := _operands(ctx, params, x, weights)) is None:
        return None
    (batch, channels, *sizes), (outputs, per_group, *kernel) = operands
    check_groups(ctx, channels, per_group, outputs, params.group)
    (outputs,) = ctx.require_shape(bias, (outputs,), "the bias")
    return (batch, outputs, *[_windows(ctx, axis, params.same) for axis in params.axes(sizes, kernel)])


@onnx.rule(
    "Conv", since=1, kind="window", example=example([1, 3, 224, 224], [64, 3, 7, 7], strides=[2, 2], pads=[3, 3, 3, 3])
)
def conv(ctx: Context, params: ConvParams, x: Tensor, weights: Tensor, bias: Tensor | None = None) -> Tensor:
    """Convolve with filters of the shape `[outputs, channels/group, *kernel]`."""
    return Tensor(convolved(ctx, params, x, weights, bias), ops.first_dtype(x, weights))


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
    return Tensor(convolved(ctx, params, x, weights), "int32")


@onnx.rule(
    "QLinearConv",
    since=10,
    kind="window",
    example=example(_IMAGE, [], _ZERO, _FILTERS, [], _ZERO, [], _ZERO),
    inputs=["x", "x_scale", "x_zero_point", "w", "w_scale", "w_zero_point", "y_scale", "y_zero_point", "bias?"],
)
def quantized_conv(ctx: Context, params: ConvParams, *inputs: Tensor) -> Tensor:
    """Convolve quantized tensors, and quantize the result."""
    return Tensor(convolved(ctx, params, inputs[0], inputs[3], *inputs[8:]), inputs[7].dtype)


class ConvTransposeParams(ConvParams):
    output_padding: SizesPerAxis | None = None
    output_shape: Counts = ()


def _transposed(ctx: Context, axis: Axis, extra: int, same: bool, stated: int | None) -> Dim:
    if stated is not None or same:
        axis = axis._replace(pad_begin=0, pad_end=0)
        ctx.require(axis.size >= 1, f"the {axis.name} can't be 0")
    full = transposed_window_size(ctx, *axis[:6], extra, what=axis.name)
    if stated is not None:
        most = full - extra + axis.stride - 1
        reason = f"output_shape is more than the input's {axis.name} can give"
        ctx.require(stated <= most, reason, expected=f"at most {most}", found=stated)
        return stated
    # SAME pads are never negative, so a kernel shorter than its stride gives less than `size*stride`.
    return ctx.minimum(full, axis.size * axis.stride) if same else full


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
    dtype = ops.first_dtype(x, weights)
    if (operands := _operands(ctx, params, x, weights)) is None:
        return Tensor(None, dtype)
    (batch, channels, *sizes), (inputs, per_group, *kernel) = operands
    ctx.exact_div(ctx.merge(inputs, channels, "the input channels must match the weights"), params.group, "channels")
    (outputs,) = ctx.require_shape(bias, (per_group * params.group,), "the bias")
    count = len(sizes)
    stated: Sequence[int | None] = params.output_shape or [None] * count
    stated = stated[2:] if len(stated) == count + 2 else stated
    if len(stated) != count:
        raise invalid_param("output_shape", f"an entry for each of {count} spatial axes", list(params.output_shape))
    extras = per_axis(params.output_padding or None, count, "output_padding", 0)
    rows = zip(params.axes(sizes, kernel), extras, stated, strict=True)
    return Tensor((batch, outputs, *[_transposed(ctx, axis, extra, params.same, n) for axis, extra, n in rows]), dtype)


class DeformParams(WindowParams):
    kernel_shape: CountsPerAxis | None = None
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
    shape = convolved(ctx, ConvParams.model_construct(**vars(params)), x, weights, bias)
    if shape is not None and x.shape is not None and weights.shape is not None:
        batch, _, *sizes = shape
        ctx.exact_div(x.shape[1], params.offset_group, "input channels")
        places = params.offset_group * ctx.product(weights.shape[2:])
        ctx.require_shape(offset, (batch, places * len(sizes), *sizes), "the offsets")
        ctx.require_shape(mask, (batch, places, *sizes), "the mask")
    return Tensor(shape, ops.first_dtype(x, weights))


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
    kernel = ctx.dims(weights, 3, what="the weights")[2]
    ctx.require(kernel >= 1, "the kernel can't be empty", found=kernel)
    channels = ctx.require_shape(weights, (channels, 1, kernel), "the weights")[0]
    ctx.require_shape(bias, (channels,), "the bias")
    state = ctx.require_shape(past_state, (batch, channels, (kernel - 1) * params.dilation), "the past state")
    return [x.with_shape((batch, channels, length)), x.with_shape(state)]
