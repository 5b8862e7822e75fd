"""Convolutions, over `[N, C, spatial...]`."""

from __future__ import annotations

from math import prod

from pydantic import Field

from shapeinfer import shapes
from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.inputs import leading_sizes
from shapeinfer.builtin.rules.windows import SAME, AxisRule, Window, WindowParams, window_positions, windowed_shape
from shapeinfer.dialect import example
from shapeinfer.dims import Dim, eq
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.params import Count, Size, SizesPerAxis
from shapeinfer.shapes import per_axis


class ConvolutionParams(WindowParams):
    output: Count = Field(description="the number of output channels")
    group: Count = 1
    dilations: SizesPerAxis = 1
    dilation_x: Size = Field(1, alias="dilation-x")
    dilation_y: Size = Field(1, alias="dilation-y")

    ignored = ("input", "mode", "pad_value")

    def _dilations(self, count: int) -> tuple[int, ...]:
        lists = self.kernel is not None
        dilations = per_axis(self.dilations, count, "dilations") if lists else (self.dilation_y, self.dilation_x)
        return tuple([dilation or 1 for dilation in dilations]) if 0 in dilations else dilations


class DeformableParams(ConvolutionParams):
    deformable_group: Count = 1


def _transposed_size(ctx: Context, params: WindowParams, size: Dim, window: Window, what: str) -> Dim:
    if params.auto_pad in SAME:
        ctx.require(size >= 1, f"the {what} must leave an output", expected="at least 1", found=size)
        return size * window.stride
    return shapes.transposed_window_size(ctx, size, *window, what=what)


def _convolved(ctx: Context, params: ConvolutionParams, data: Tensor, new_size: AxisRule = window_positions) -> Tensor:
    shape = windowed_shape(ctx, params, data, new_size)
    if shape is None:
        return data.with_shape(None)
    shapes.check_groups(ctx, shape[1], None, params.output, params.group)
    return data.with_shape((shape[0], params.output, *shape[2:]))


@ie.rule("Convolution", kind="window", example=example([1, 3, 224, 224], kernel=[7, 7], strides=[2, 2], output=64))
def convolution(
    ctx: Context, params: ConvolutionParams, data: Tensor, weights: Tensor | None = None, biases: Tensor | None = None
) -> Tensor:
    """Slide `output` filters over the spatial axes."""
    return _convolved(ctx, params, data)


@ie.rule("BinaryConvolution", kind="window", example=example([1, 64, 56, 56], kernel=[3, 3], output=128))
def binary_convolution(
    ctx: Context, params: ConvolutionParams, data: Tensor, weights: Tensor | None = None, biases: Tensor | None = None
) -> Tensor:
    """A convolution of one-bit data with one-bit weights."""
    # The sums don't fit one bit, and the request doesn't say what holds them.
    return _convolved(ctx, params, data.with_dtype(None) if data.dtype == "uint1" else data)


@ie.rule(
    "Deconvolution",
    kind="window",
    example=example([1, 64, 28, 28], kernel=[4, 4], strides=[2, 2], pads_begin=[1, 1], output=32),
)
def deconvolution(
    ctx: Context, params: ConvolutionParams, data: Tensor, weights: Tensor | None = None, biases: Tensor | None = None
) -> Tensor:
    """A transposed convolution, whose strides enlarge the spatial axes."""
    return _convolved(ctx, params, data, _transposed_size)


@ie.rule(
    "DeformableConvolution", kind="window", example=example([1, 8, 20, 24], [1, 18, 18, 22], kernel=[3, 3], output=8)
)
def deformable_convolution(
    ctx: Context,
    params: DeformableParams,
    data: Tensor,
    offsets: Tensor,
    weights: Tensor | None = None,
    biases: Tensor | None = None,
) -> Tensor:
    """A convolution that samples each tap at a learned offset."""
    result = _convolved(ctx, params, data)
    if result.shape is None or offsets.shape is None:
        return result
    batch, _, *sizes = result.shape
    channels = len(sizes) * params.deformable_group * prod(window.kernel for window in params.windows(len(sizes)))
    ctx.merge(
        channels, leading_sizes(ctx, offsets, 2, "the offsets")[1], "the offsets need a channel for each tap and axis"
    )
    # The engine takes offsets of any other sizes, so files may have them.
    usual = (batch, channels, *sizes)
    if len(usual) != len(offsets.shape) or False in map(ctx.decide, map(eq, usual, offsets.shape)):
        ctx.warn("shape_mismatch", f"the offsets should be {list(usual)}, found {list(offsets.shape)}")
    return result
