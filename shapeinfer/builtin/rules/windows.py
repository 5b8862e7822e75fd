"""Convolutions and pooling, over `[N, C, spatial...]`."""

from __future__ import annotations

from collections.abc import Callable
from math import prod

from shapeinfer import shapes
from shapeinfer.builtin.rules.common import example, leading
from shapeinfer.builtin.rules.window_params import (
    ConvolutionParams,
    DeformableParams,
    PoolingParams,
    Window,
    WindowParams,
)
from shapeinfer.dims import Dim, ceil_div, eq
from shapeinfer.engine.context import Context
from shapeinfer.engine.rule import rule
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import InvalidParamsError, quote
from shapeinfer.shapes import Shape

_SAME = ("same_upper", "same_lower")
_AUTO_PADS = (*_SAME, "valid", "explicit", "notset")


def _slid(ctx: Context, params: WindowParams, size: Dim, window: Window, what: str) -> Dim:
    if params.auto_pad in _SAME:
        # Unlike ONNX's, this `same_lower` rounds down, and IR files record that.
        upper = params.auto_pad == "same_upper"
        least = 1 if upper else window.stride
        ctx.require(size >= least, f"the {what} must leave an output", expected=f"at least {least}", found=size)
        return ceil_div(size, window.stride) if upper else size // window.stride
    if type(params) is PoolingParams and params.auto_pad != "valid":
        return shapes.window_count(ctx, size, *window, rounding=params.rounding_type, drop_outside=True, what=what)
    kernel, stride, pad_begin, pad_end, dilation = window
    return shapes.window_count(ctx, size, kernel, stride, pad_begin, pad_end, dilation, what=what)


def _spread(ctx: Context, params: WindowParams, size: Dim, window: Window, what: str) -> Dim:
    if params.auto_pad in _SAME:
        ctx.require(size >= 1, f"the {what} must leave an output", expected="at least 1", found=size)
        return size * window.stride
    return shapes.transposed_window_size(ctx, size, *window, what=what)


_AxisRule = Callable[[Context, WindowParams, Dim, Window, str], Dim]


def _windowed(ctx: Context, params: WindowParams, data: Tensor, new_size: _AxisRule) -> Shape | None:
    """The input's shape with new spatial sizes."""
    if params.auto_pad not in _AUTO_PADS:
        message = f"auto_pad {quote(params.auto_pad)} is not valid, same_upper or same_lower, so the pads count"
        ctx.warn("unknown_param", message)
    if data.shape is not None:
        dims = ctx.dims(data, min_rank=3)
    elif count := params.spatial_rank:
        dims = ctx.dims(data, count + 2)
    else:
        return None
    rank = len(dims)
    if params.kernel is None and rank != 4:
        message = f"a window of height and width needs an input of rank 4, found {list(dims)}; use 'kernel'"
        raise InvalidParamsError(message, expected="rank 4", found=rank, field="params")
    windows = params.windows(rank - 2)
    if params.auto_pad == "valid":
        windows = [window._replace(pad_begin=0, pad_end=0) for window in windows]
    sizes = list(dims)
    for axis, what in enumerate(shapes.spatial_names(rank - 2), 2):
        sizes[axis] = new_size(ctx, params, sizes[axis], windows[axis - 2], what)
    return tuple(sizes)


def _convolved(ctx: Context, params: ConvolutionParams, data: Tensor, new_size: _AxisRule = _slid) -> Tensor:
    shape = _windowed(ctx, params, data, new_size)
    if shape is None:
        return data.with_shape(None)
    shapes.check_groups(ctx, shape[1], None, params.output, params.group)
    return data.with_shape((shape[0], params.output, *shape[2:]))


@rule("Convolution", kind="window", example=example([1, 3, 224, 224], kernel=[7, 7], strides=[2, 2], output=64))
def convolution(
    ctx: Context, params: ConvolutionParams, data: Tensor, weights: Tensor | None = None, biases: Tensor | None = None
) -> Tensor:
    """Slide `output` filters over the spatial axes."""
    return _convolved(ctx, params, data)


@rule("BinaryConvolution", kind="window", example=example([1, 64, 56, 56], kernel=[3, 3], output=128))
def binary_convolution(
    ctx: Context, params: ConvolutionParams, data: Tensor, weights: Tensor | None = None, biases: Tensor | None = None
) -> Tensor:
    """A convolution of one-bit data with one-bit weights."""
    # The sums don't fit one bit, and the request doesn't say what holds them.
    return _convolved(ctx, params, data.with_dtype(None) if data.dtype == "uint1" else data)


@rule(
    "Deconvolution",
    kind="window",
    example=example([1, 64, 28, 28], kernel=[4, 4], strides=[2, 2], pads_begin=[1, 1], output=32),
)
def deconvolution(
    ctx: Context, params: ConvolutionParams, data: Tensor, weights: Tensor | None = None, biases: Tensor | None = None
) -> Tensor:
    """A transposed convolution, whose strides enlarge the spatial axes."""
    return _convolved(ctx, params, data, _spread)


@rule("DeformableConvolution", kind="window", example=example([1, 8, 20, 24], [1, 18, 18, 22], kernel=[3, 3], output=8))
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
    ctx.merge(channels, leading(ctx, offsets, 2, "the offsets")[1], "the offsets need a channel for each tap and axis")
    # The engine takes offsets of any other sizes, so files may have them.
    usual = (batch, channels, *sizes)
    if len(usual) != len(offsets.shape) or False in map(ctx.decide, map(eq, usual, offsets.shape)):
        ctx.warn("shape_mismatch", f"the offsets should be {list(usual)}, found {list(offsets.shape)}")
    return result


@rule("Pooling", kind="window", example=example([1, 64, 112, 112], kernel=[3, 3], strides=[2, 2]))
def pooling(ctx: Context, params: PoolingParams, data: Tensor) -> Tensor:
    """The maximum or average of each window; sizes round up unless `rounding_type` is floor."""
    return data.with_shape(_windowed(ctx, params, data, _slid))
