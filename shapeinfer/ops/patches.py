"""From a tensor to the elements of its windows, and back."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer import shapes
from shapeinfer.dims import Dim
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.ops.windows import image_sizes, listed_rank, stated_sizes
from shapeinfer.shapes.axis_layout import CHANNELS_FIRST, axis_layout
from shapeinfer.shapes.convolution import PerAxis, Window, slide, spell_out
from shapeinfer.shapes.windows import TooSmall


def extract_patches(
    ctx: Context,
    x: Tensor,
    kernel_size: PerAxis,
    window: Window,
    *,
    too_small: TooSmall = "error",
    layout: str = CHANNELS_FIRST,
) -> Tensor:
    """Stack the elements of each window along the channels. The spatial axes count the windows.

    With those axes flattened, this is im2col. `too_small` is as in `shapes.window_count`.
    """
    axes = axis_layout(layout)
    image = image_sizes(ctx, x, axes, window, kernel_size)
    if image is None:
        return x.with_shape(None)
    kernel = spell_out(window, "kernel_size", kernel_size, len(image.spatial))
    sizes = slide(ctx, image.spatial, kernel, window, too_small=too_small)
    return x.with_shape(axes.join(image.batch, ctx.product([image.channels, *kernel]), sizes))


def col2im(
    ctx: Context,
    columns: Tensor,
    output_size: Tensor | Sequence[Dim],
    kernel_size: Tensor | Sequence[Dim],
    window: Window,
    *,
    layout: str = CHANNELS_FIRST,
) -> Tensor:
    """Add up columns that each hold one window into images, of the spatial sizes `output_size`.

    `columns` is `[batch, channels * the kernel's elements, windows]`. Without that batch, the output has none either.
    `layout` is the output's.
    """
    axes = axis_layout(layout)
    ctx.require_rank(columns, 2, 3, what="the columns")
    count = axes.rank - axes.other_axes if axes.rank else listed_rank(window, output_size, kernel_size)
    if count is None:
        return columns.with_shape(None)
    sizes = stated_sizes(ctx, output_size, count, "the image shape")
    kernel = stated_sizes(ctx, kernel_size, count, "the kernel's shape")
    if columns.shape is None:
        return columns.with_shape(None)
    *batch, column_length, column_count = columns.shape
    channels = ctx.exact_div(column_length, ctx.product(kernel), "length of a column")
    ctx.merge(ctx.product(slide(ctx, sizes, kernel, window)), column_count, "each window needs one column")
    shape = list(axes.join(batch[0] if batch else 1, channels, sizes))
    if not batch and axes.batch_axis is not None:
        del shape[axes.batch_axis]
    return columns.with_shape(shape)


def unfold(ctx: Context, x: Tensor, axis: int, size: Dim, step: Dim = 1) -> Tensor:
    """The windows of `size` elements along one axis, `step` apart. Their elements go on a new last axis."""
    if x.shape is None:
        return x.with_shape(None)
    sizes = list(x.shape)
    axis = shapes.normalize_axis(axis, len(sizes))
    sizes[axis] = shapes.window_count(ctx, sizes[axis], size, step)
    return x.with_shape([*sizes, size])
