"""Convolutions: plain, grouped, binary, transposed and deformable."""

from __future__ import annotations

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.params import Count, CountsPerAxis, SizesPerAxis
from shapeinfer_openvino.dialect import openvino
from shapeinfer_openvino.rules.windows import WINDOW_EXAMPLE, AutoPad, WindowParams, too_small, window_of

_IMAGE = [1, 6, 20, 24]


class ConvolutionParams(WindowParams):
    dilations: CountsPerAxis = 1
    auto_pad: AutoPad = "explicit"

    ignored = ("output_padding",)  # older converters wrote it on every convolution

    @property
    def window(self) -> ops.Window:
        return window_of(self, self.dilations, self.auto_pad)


class TransposedParams(ConvolutionParams):
    output_padding: SizesPerAxis = 0


class DeformableParams(ConvolutionParams):
    group: Count = 1
    deformable_group: Count = 1


def _require_spatial_axes(ctx: Context, x: Tensor, weights: Tensor, kernel_layout: str) -> None:
    """A convolution has 1 to 3 spatial axes."""
    if x.rank is not None:
        ctx.require(3 <= x.rank <= 5, "a convolution has 1 to 3 spatial axes", expected="rank 3 to 5", found=x.rank)
    ranks = (4, 5, 6) if "G" in kernel_layout else (3, 4, 5)
    ctx.require_rank(weights, *ranks, what="the weights")


def _convolved(ctx: Context, params: ConvolutionParams, x: Tensor, weights: Tensor, kernel_layout: str) -> Tensor:
    _require_spatial_axes(ctx, x, weights, kernel_layout)
    window = params.window
    return ops.convolution(ctx, x, weights, None, window, too_small=too_small(window), kernel_layout=kernel_layout)


@openvino.rule("Convolution", since=1, kind="window", example=example(_IMAGE, [8, 6, 3, 3], **WINDOW_EXAMPLE))
def convolution(ctx: Context, params: ConvolutionParams, x: Tensor, weights: Tensor) -> Tensor:
    """Slide filters over 1 to 3 spatial axes."""
    ops.same_dtype(x, weights)
    return _convolved(ctx, params, x, weights, "OI...")


@openvino.rule("GroupConvolution", since=1, kind="window", example=example(_IMAGE, [2, 4, 3, 3, 3], **WINDOW_EXAMPLE))
def group_convolution(ctx: Context, params: ConvolutionParams, x: Tensor, weights: Tensor) -> Tensor:
    """A convolution for each group of channels."""
    ops.same_dtype(x, weights)
    return _convolved(ctx, params, x, weights, "GOI...")


@openvino.rule(
    "BinaryConvolution",
    since=1,
    kind="window",
    example=example(_IMAGE, typed("uint1", 8, 6, 3, 3), **WINDOW_EXAMPLE),
    ignored=["mode", "pad_value"],
)
def binary_convolution(ctx: Context, params: ConvolutionParams, x: Tensor, weights: Tensor) -> Tensor:
    """A convolution with weights of one bit."""
    ctx.require_rank(x, 4)
    return _convolved(ctx, params, x, weights, "OI...").with_dtype(x.dtype)


def _transposed(
    ctx: Context, params: TransposedParams, x: Tensor, weights: Tensor, output_shape: Tensor | None, kernel_layout: str
) -> Tensor:
    ops.same_dtype(x, weights)
    _require_spatial_axes(ctx, x, weights, kernel_layout)
    ctx.require_rank(output_shape, 1, what="the output shape")
    window = params.window
    if window.padding == "same":
        window = window._replace(padding="valid")  # OpenVINO's SAME only pads towards a stated output shape
    return ops.transposed_convolution(
        ctx,
        x,
        weights,
        None,
        window,
        output_padding=params.output_padding,
        output_size=output_shape,
        output_check="none",
        kernel_layout=kernel_layout,
    )


@openvino.rule(
    "ConvolutionBackpropData",
    since=1,
    kind="window",
    example=example(_IMAGE, [6, 8, 3, 3], **WINDOW_EXAMPLE, output_padding=[1, 1]),
)
def transposed_convolution(
    ctx: Context, params: TransposedParams, x: Tensor, weights: Tensor, output_shape: Tensor | None = None
) -> Tensor:
    """A transposed convolution."""
    return _transposed(ctx, params, x, weights, output_shape, "IO...")


@openvino.rule(
    "GroupConvolutionBackpropData",
    since=1,
    kind="window",
    example=example(_IMAGE, [2, 3, 4, 3, 3], **WINDOW_EXAMPLE, output_padding=[1, 1]),
)
def transposed_group_convolution(
    ctx: Context, params: TransposedParams, x: Tensor, weights: Tensor, output_shape: Tensor | None = None
) -> Tensor:
    """A transposed convolution for each group."""
    return _transposed(ctx, params, x, weights, output_shape, "GIO...")


@openvino.rule(
    "DeformableConvolution",
    since=1,
    kind="window",
    example=example(_IMAGE, [1, 18, 10, 12], [8, 3, 3, 3], **WINDOW_EXAMPLE, group=2, deformable_group=1),
    ignored=["bilinear_interpolation_pad"],
)
def deformable_convolution(
    ctx: Context, params: DeformableParams, x: Tensor, offsets: Tensor, weights: Tensor, mask: Tensor | None = None
) -> Tensor:
    """A convolution whose taps are moved by offsets."""
    ctx.match(offsets=(offsets, "_ _ _ _"), mask=(mask, "_ _ _ _"))
    window = params.window
    y = ops.deformable_convolution(
        ctx,
        x,
        weights,
        None,
        window,
        offsets,
        mask,
        groups=params.group,
        offset_groups=params.deformable_group,
        too_small=too_small(window),
        layout="NCHW",
        kernel_layout="OIHW",
    )
    return y.with_dtype(ops.same_dtype(x, offsets, weights, mask))
