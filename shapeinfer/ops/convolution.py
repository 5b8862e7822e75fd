"""Convolutions: plain, transposed and deformable."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from shapeinfer import shapes
from shapeinfer.dims import Dim, eq
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.ops.axis_maps import images
from shapeinfer.ops.axis_maps.recording import described_by
from shapeinfer.ops.promotion import first_dtype
from shapeinfer.ops.windows import image_sizes, stated_sizes
from shapeinfer.shapes import Shape
from shapeinfer.shapes.axis_layout import CHANNELS_FIRST, AxisLayout, ImageSizes, axis_layout
from shapeinfer.shapes.convolution import PerAxis, Window, slide, spell_out, spread
from shapeinfer.shapes.windows import TooSmall

_CHANNELS_MUST_MATCH = "the input channels must match the weights"


@dataclass(slots=True)
class _Filters:
    """The sizes of the axes O, I and G of the weights, and of the kernel. None is an axis that isn't there."""

    outputs: Dim
    inputs: Dim | None
    groups: Dim | None
    kernel: Shape


@described_by(images.convolution)
def convolution(
    ctx: Context,
    x: Tensor,
    weights: Tensor | None,
    bias: Tensor | None,
    window: Window,
    *,
    groups: Dim | None = 1,
    batch_groups: int = 1,
    kernel_size: PerAxis | None = None,
    out_channels: Dim | None = None,
    too_small: TooSmall = "error",
    layout: str = CHANNELS_FIRST,
    kernel_layout: str = "OI...",
) -> Tensor:
    """Slide filters over the spatial axes of `x`. The output has the layout of `x`, and `bias` is `[out_channels]`.

    In `kernel_layout`, O is all output channels and I the input channels of one group. Where it has an axis G, as
    "GOI..." does, that gives the groups, and O counts one group too.
    A layer without `weights` states `kernel_size` and `out_channels`. Beside weights, `kernel_size` must match them.

    `groups=None` takes as many groups as the input channels need: with the `kernel_layout` "IHWO", a depthwise
    convolution. `batch_groups` splits the batch instead, and gives each part its share of the output channels.
    `too_small` is as in `shapes.window_count`. Only with "empty" may the kernel be empty too.
    """
    axes = axis_layout(layout)
    dtype = first_dtype(x, weights)
    operands = _operands(ctx, x, weights, window, kernel_size, out_channels, axes, kernel_layout)
    if operands is None:
        ctx.count_macs(None)
        return Tensor(None, dtype)
    image, filters = operands
    if too_small != "empty":
        _require_filled(ctx, filters.kernel)
    batch, outputs, sizes = _convolved(ctx, image, filters, bias, window, groups, batch_groups, too_small)
    return Tensor(axes.join(batch, outputs, sizes), dtype)


@described_by(images.deformable_convolution)
def deformable_convolution(
    ctx: Context,
    x: Tensor,
    weights: Tensor | None,
    bias: Tensor | None,
    window: Window,
    offsets: Tensor,
    mask: Tensor | None = None,
    *,
    groups: Dim = 1,
    offset_groups: int = 1,
    kernel_size: PerAxis | None = None,
    out_channels: Dim | None = None,
    offsets_check: Literal["shape", "channels"] = "shape",
    too_small: TooSmall = "error",
    layout: str = CHANNELS_FIRST,
    kernel_layout: str = "OI...",
) -> Tensor:
    """A `convolution` in which each tap of the kernel is moved by an offset, and scaled by a mask.

    `offsets` and `mask` have the output's shape, but for their channels. The mask has one for each tap in each of the
    `offset_groups`, and the offsets have as many for each spatial axis. With `offsets_check="channels"`, other sizes
    of the offsets that differ give only a warning.
    """
    axes = axis_layout(layout)
    dtype = first_dtype(x, weights)
    operands = _operands(ctx, x, weights, window, kernel_size, out_channels, axes, kernel_layout)
    if operands is None:
        ctx.count_macs(None)
        return Tensor(None, dtype)
    image, filters = operands
    _require_filled(ctx, filters.kernel)
    batch, outputs, sizes = _convolved(ctx, image, filters, bias, window, groups, 1, too_small)

    taps = offset_groups * ctx.product(filters.kernel)
    offsets_shape = axes.join(batch, taps * len(sizes), sizes)
    if offsets_check == "shape":
        batch, _, sizes = axes.split(ctx.require_shape(offsets, offsets_shape, "the offsets"))
    elif offsets.shape is not None:
        channels = ctx.dims(offsets, min_rank=axes.other_axes, what="the offsets")[axes.channel_axis]
        ctx.merge(taps * len(sizes), channels, "the offsets need a channel for each tap and axis")
        if _surely_differ(ctx, offsets_shape, offsets.shape):
            ctx.warn("shape_mismatch", f"the offsets should be {list(offsets_shape)}, found {list(offsets.shape)}")
    batch, _, sizes = axes.split(ctx.require_shape(mask, axes.join(batch, taps, sizes), "the mask"))
    return Tensor(axes.join(batch, outputs, sizes), dtype)


@described_by(images.transposed_convolution)
def transposed_convolution(
    ctx: Context,
    x: Tensor,
    weights: Tensor | None,
    bias: Tensor | None,
    window: Window,
    *,
    groups: Dim = 1,
    output_padding: PerAxis = 0,
    output_size: Tensor | Sequence[Dim] | None = None,
    output_check: Literal["exact", "at_most", "none"] = "exact",
    kernel_size: PerAxis | None = None,
    out_channels: Dim | None = None,
    layout: str = CHANNELS_FIRST,
    kernel_layout: str = "IO...",
) -> Tensor:
    """The transpose of a `convolution`: strides enlarge the spatial axes, and pads crop them.

    In `kernel_layout`, I is all input channels and O the output channels of one group. With an axis G, both count one
    group. `output_padding` lengthens each axis, but "same" padding always gives `size*stride`.

    `output_size` states the output's spatial sizes. `output_check` says what a convolution of that output by `window`
    must give: exactly the sizes of `x`, at most those sizes, or anything.
    """
    axes = axis_layout(layout)
    dtype = first_dtype(x, weights)
    operands = _operands(ctx, x, weights, window, kernel_size, out_channels, axes, kernel_layout, output_size)
    if operands is None:
        ctx.count_macs(None)
        return Tensor(None, dtype)
    image, filters = operands
    _require_filled(ctx, filters.kernel)

    if filters.inputs is None:
        shapes.check_groups(ctx, image.channels, None, filters.outputs, groups)
        outputs, group_outputs = filters.outputs, filters.outputs // groups
    elif filters.groups is None:
        ctx.exact_div(ctx.merge(filters.inputs, image.channels, _CHANNELS_MUST_MATCH), groups, "input channels")
        outputs, group_outputs = filters.outputs * groups, filters.outputs
    else:
        ctx.merge(filters.groups * filters.inputs, image.channels, _CHANNELS_MUST_MATCH)
        outputs, group_outputs = filters.outputs * filters.groups, filters.outputs
    (outputs,) = ctx.require_shape(bias, (outputs,), "the bias")

    if output_size is None:
        sizes = spread(ctx, image.spatial, filters.kernel, window, output_padding)
    else:
        count = len(image.spatial)
        # These don't decide the sizes now, but must still be well formed.
        spell_out(window, "strides", window.strides, count)
        spell_out(window, "dilations", window.dilations, count)
        spell_out(window, "output_padding", output_padding, count)
        sizes = stated_sizes(ctx, output_size, count, "the output shape")
        if output_check != "none":
            _check_output(ctx, sizes, image.spatial, filters.kernel, window, exact=output_check == "exact")
    ctx.count_macs(image.batch, image.channels, *image.spatial, group_outputs, *filters.kernel)
    return Tensor(axes.join(image.batch, outputs, sizes), dtype)


def _check_output(ctx: Context, stated: Shape, sizes: Shape, kernel: Shape, window: Window, *, exact: bool) -> None:
    """Require a transposed convolution's stated output to suit its input's `sizes`."""
    count = len(sizes)
    names = shapes.spatial_names(count)
    if exact:
        for places, size, what in zip(slide(ctx, stated, kernel, window), sizes, names, strict=True):
            ctx.merge(places, size, f"a convolution of the output must give the input's {what}")
        return
    for size, what in zip(sizes, names, strict=True):
        ctx.require(size >= 1, f"the {what} can't be 0")
    # One more element would make room for another window.
    slack = [stride - 1 for stride in spell_out(window, "strides", window.strides, count)]
    for size, most, what in zip(stated, spread(ctx, sizes, kernel, window, slack), names, strict=True):
        reason = f"the output shape is more than the input's {what} can give"
        ctx.require(size <= most, reason, expected=f"at most {most}", found=size)


def _convolved(
    ctx: Context,
    image: ImageSizes,
    filters: _Filters,
    bias: Tensor | None,
    window: Window,
    groups: Dim | None,
    batch_groups: int,
    too_small: TooSmall,
) -> tuple[Dim, Dim, Shape]:
    """The output's batch, channels and spatial sizes."""
    batch, outputs, group_inputs = image.batch, filters.outputs, filters.inputs
    if filters.groups is not None and group_inputs is not None:
        ctx.merge(filters.groups * group_inputs, image.channels, _CHANNELS_MUST_MATCH)
        outputs *= filters.groups
    else:
        if groups is None:
            groups = ctx.exact_div(image.channels, 1 if group_inputs is None else group_inputs, "input channels")
        shapes.check_groups(ctx, image.channels, group_inputs, outputs, groups)
        if group_inputs is None:
            group_inputs = image.channels // groups
    if batch_groups != 1:
        ctx.exact_div(outputs, batch_groups, "output channels")
        batch = ctx.exact_div(batch, batch_groups, "batch")
    if bias is not None:
        (outputs,) = ctx.require_shape(bias, (outputs,), "the bias")
    sizes = slide(ctx, image.spatial, filters.kernel, window, too_small=too_small)
    ctx.count_macs(batch, outputs, *sizes, group_inputs, *filters.kernel)
    return batch, outputs, sizes


def _operands(
    ctx: Context,
    x: Tensor,
    weights: Tensor | None,
    window: Window,
    kernel_size: PerAxis | None,
    out_channels: Dim | None,
    axes: AxisLayout,
    kernel_layout: str,
    output_size: object = None,
) -> tuple[ImageSizes, _Filters] | None:
    """The sizes of the input and of the filters. None where nothing tells their rank."""
    if weights is None:
        if kernel_size is None or out_channels is None:
            raise TypeError("a convolution without weights needs kernel_size and out_channels")
        image = image_sizes(ctx, x, axes, window, kernel_size, output_size)
        if image is None:
            return None
        kernel = spell_out(window, "kernel_size", kernel_size, len(image.spatial))
        return image, _Filters(out_channels, None, None, kernel)

    # Without its axis G, the layout is that of any other kernel.
    before_groups, grouped, after_groups = kernel_layout.partition("G")
    kernel_axes = axis_layout(before_groups + after_groups)
    other_axes = 3 if grouped else 2
    if x.shape is None and axes.rank is None and weights.shape is not None:
        count = len(ctx.dims(weights, min_rank=other_axes, what="the weights")) - other_axes
        x = x.with_shape(ctx.dims(x, axes.other_axes + count))
    image = image_sizes(ctx, x, axes, window, kernel_size, output_size)
    if image is None:
        return None
    count = len(image.spatial)
    dims = list(ctx.dims(weights, count + other_axes, what="the weights"))
    groups = None
    if grouped:
        groups = dims.pop(-1 - len(after_groups) if "..." in before_groups else len(before_groups))
    outputs, inputs, kernel = kernel_axes.split(dims)
    if kernel_size is not None:
        stated = spell_out(window, "kernel_size", kernel_size, count)
        if stated != kernel:
            kernel = ctx.merge_shapes(stated, kernel, "the kernel's stated size must match the weights")
    return image, _Filters(outputs, inputs, groups, kernel)


def _require_filled(ctx: Context, kernel: Shape) -> None:
    for size in kernel:
        if (filled := size >= 1) is not True:
            ctx.require(filled, "the kernel can't be empty", found=size)


def _surely_differ(ctx: Context, first: Shape, second: Shape) -> bool:
    if len(first) != len(second):
        return True
    return any(ctx.decide(eq(a, b)) is False for a, b in zip(first, second, strict=True))
