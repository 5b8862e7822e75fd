"""Convolutions and pools as Keras runs them on TensorFlow, for its layers and its operations alike."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer import Context, Tensor, ops, shapes
from shapeinfer.dims import Dim, any_of, eq
from shapeinfer.params import invalid_param
from shapeinfer_tensorflow.keras.arguments import channel_axis, for_each_axis, layout_of, spatial_axes
from shapeinfer_tensorflow.keras.promotion import only_float


def _entries(setting: object, count: int) -> tuple[int, ...]:
    assert isinstance(setting, int | tuple)
    return for_each_axis(setting, count, "the window")


def _has_strides_and_dilation(window: ops.Window, count: int) -> bool:
    return max(_entries(window.strides, count)) > 1 and max(_entries(window.dilations, count)) > 1


def refuse_strides_with_dilation(window: ops.Window, count: int) -> None:
    if _has_strides_and_dilation(window, count):
        raise invalid_param("strides", "1 beside a dilation_rate above 1", list(_entries(window.strides, count)))


def _nearly_fitting(
    ctx: Context, x: Tensor, kernel: Tensor, window: ops.Window, data_format: str, groups: Dim | None
) -> Tensor:
    """A convolution that gives an empty result where the kernel nearly fits, as a pool does."""
    kernel_size = ctx.dims(kernel)[:-2]
    count = len(kernel_size)
    if window.padding == "valid" and _has_strides_and_dilation(window, count):
        # Keras convolves without the strides first, and that must work too.
        sizes = [ctx.dims(x)[axis] for axis in spatial_axes(data_format, count)]
        dilations = _entries(window.dilations, count)
        shapes.window_counts(ctx, sizes, kernel_size, dilations=dilations, too_small="empty_if_close")
    layout = layout_of(data_format, count)
    return ops.convolution(
        ctx, x, kernel, None, window, groups=groups, too_small="empty_if_close", layout=layout, kernel_layout="...IO"
    )


def convolve(
    ctx: Context, x: Tensor, kernel: Tensor, window: ops.Window, data_format: str, groups: Dim | None
) -> Tensor:
    """A convolution by a kernel `[spatial..., channels of a group, filters]`.

    The kernel must fit, unless the input is empty already, as a pool may leave it.
    """
    count = len(ctx.dims(kernel)) - 2
    dims = ctx.dims(x, count + 2)
    only_float(x.dtype)
    if window.padding != "valid" or _has_strides_and_dilation(window, count):
        return _nearly_fitting(ctx, x.with_shape(dims), kernel, window, data_format, groups)
    was_empty = _may_stay_empty(ctx, dims, ctx.dims(kernel)[:-2], window, data_format)
    if ctx.decide(any_of(eq(size, 0) for size in was_empty)) is False:
        layout = layout_of(data_format, count)
        return ops.convolution(ctx, x, kernel, None, window, groups=groups, layout=layout, kernel_layout="...IO")
    output = _nearly_fitting(ctx, x, kernel, window, data_format, groups)
    for axis, name in zip(spatial_axes(data_format, count), shapes.spatial_names(count), strict=True):
        fits = any_of([ctx.dims(output)[axis] >= 1, *[eq(size, 0) for size in was_empty]])
        ctx.require(fits, f"the kernel must fit the {name}", found=dims[axis])
    return output


def _may_stay_empty(
    ctx: Context, dims: Sequence[Dim], kernel_size: Sequence[Dim], window: ops.Window, data_format: str
) -> list[Dim]:
    """The sizes at which TensorFlow takes a 0: the batch, and each axis whose kernel spans less than two strides."""
    count = len(kernel_size)
    sizes = [dims[0]]
    settings = zip(kernel_size, _entries(window.strides, count), _entries(window.dilations, count), strict=True)
    for axis, (size, stride, dilation) in zip(spatial_axes(data_format, count), settings, strict=True):
        if ctx.decide(shapes.dilated(ctx, size, dilation) < 2 * stride) is not False:
            sizes.append(dims[axis])
    return sizes


def convolve_depthwise(ctx: Context, x: Tensor, kernel: Tensor, window: ops.Window, data_format: str) -> Tensor:
    """A convolution of each channel by itself, by a kernel `[spatial..., channels, depth_multiplier]`.

    Like a pool, it gives an empty result where the kernel nearly fits.
    """
    *kernel_size, channels, multiplier = ctx.dims(kernel)
    count = len(kernel_size)
    only_float(x.dtype)
    dims = ctx.dims(x, count + 2)
    ctx.merge(channels, dims[channel_axis(data_format)], "the input channels must match the weights")
    strides = _entries(window.strides, count)
    if len(set(strides)) > 1 and max(_entries(window.dilations, count)) == 1:
        raise invalid_param("strides", "the same for the height and the width", list(strides))
    grouped = kernel.with_shape((*kernel_size, 1, channels * multiplier))
    return _nearly_fitting(ctx, x.with_shape(dims), grouped, window, data_format, channels)


def convolve_transposed(
    ctx: Context,
    x: Tensor,
    kernel: Tensor,
    window: ops.Window,
    data_format: str,
    output_padding: int | tuple[int, ...] | None,
) -> Tensor:
    """The transpose of a convolution by a kernel `[spatial..., filters, input channels]`."""
    kernel_size = ctx.dims(kernel)[:-2]
    count = len(kernel_size)
    dims = ctx.dims(x, count + 2)
    only_float(x.dtype)
    refuse_strides_with_dilation(window, count)
    strides, dilations = _entries(window.strides, count), _entries(window.dilations, count)
    extras = None if output_padding is None else for_each_axis(output_padding, count, "output_padding")
    if extras and any(extra >= stride for extra, stride in zip(extras, strides, strict=True)):
        raise invalid_param("output_padding", f"less than the strides, which are {list(strides)}", list(extras))
    sizes = []
    for index, axis in enumerate(spatial_axes(data_format, count)):
        stride, span = strides[index], shapes.dilated(ctx, kernel_size[index], dilations[index])
        if extras is None:
            last_window = ctx.maximum(span, stride) if window.padding == "valid" else stride
        else:
            last_window = (span if window.padding == "valid" else span % 2) + extras[index]
        if window.padding == "same":
            ctx.require(last_window >= 1, "with 'same' padding and an even kernel, output_padding can't be 0")
        sizes.append((dims[axis] - 1) * stride + last_window)
    layout = layout_of(data_format, count)
    return ops.transposed_convolution(
        ctx, x, kernel, None, window, output_size=sizes, output_check="none", layout=layout, kernel_layout="...OI"
    )


def pool(ctx: Context, x: Tensor, pool_size: tuple[int, ...], window: ops.Window, data_format: str) -> Tensor:
    layout = layout_of(data_format, len(pool_size))
    return ops.pool(ctx, x, pool_size, window, too_small="empty_if_close", layout=layout)


def adaptive_pool(ctx: Context, x: Tensor, output_size: tuple[int, ...], data_format: str) -> Tensor:
    count = len(output_size)
    dims = ctx.dims(x, count + 2)
    for axis, name in zip(spatial_axes(data_format, count), shapes.spatial_names(count), strict=True):
        ctx.require(dims[axis] >= 1, f"the {name} can't be 0")
    return ops.adaptive_pool(ctx, x, output_size, layout=layout_of(data_format, count))
