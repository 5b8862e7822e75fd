"""Pools over windows and over whole images, and their reverse."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer import shapes
from shapeinfer.dims import Dim
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.ops.axis_maps import images
from shapeinfer.ops.axis_maps.recording import described_by
from shapeinfer.ops.windows import image_sizes, listed_rank, stated_sizes
from shapeinfer.shapes.axis_layout import CHANNELS_FIRST, axis_layout
from shapeinfer.shapes.convolution import PerAxis, Window, slide, spell_out, spread
from shapeinfer.shapes.windows import Rounding, TooSmall


@described_by(images.pool)
def pool(
    ctx: Context,
    x: Tensor,
    kernel_size: PerAxis,
    window: Window,
    *,
    rounding: Rounding = "floor",
    drop_outside: bool = False,
    too_small: TooSmall = "error",
    layout: str = CHANNELS_FIRST,
) -> Tensor:
    """Reduce each window of the spatial axes to one element, such as its maximum or its mean.

    `rounding="ceil"` counts a last window that overhangs the padded input. `drop_outside` drops it again where it
    would start past the data. `too_small` is as in `shapes.window_count`.
    """
    axes = axis_layout(layout)
    image = image_sizes(ctx, x, axes, window, kernel_size)
    if image is None:
        return x.with_shape(None)
    kernel = spell_out(window, "kernel_size", kernel_size, len(image.spatial))
    sizes = slide(ctx, image.spatial, kernel, window, rounding=rounding, drop_outside=drop_outside, too_small=too_small)
    return x.with_shape(axes.join(image.batch, image.channels, sizes))


def reduce_window(
    ctx: Context, x: Tensor, kernel_size: PerAxis, window: Window, *, too_small: TooSmall = "error"
) -> Tensor:
    """A `pool` whose kernel and window cover every axis, the batch and the channels too."""
    rank = listed_rank(window, kernel_size) if x.rank is None else x.rank
    if rank is None:
        return x.with_shape(None)
    kernel = spell_out(window, "kernel_size", kernel_size, rank)
    return x.with_shape(slide(ctx, ctx.dims(x, rank), kernel, window, too_small=too_small))


@described_by(images.adaptive_pool)
def adaptive_pool(
    ctx: Context, x: Tensor, output_size: int | Sequence[Dim | None] | Tensor, *, layout: str = CHANNELS_FIRST
) -> Tensor:
    """Pool with whatever windows give these spatial sizes.

    `output_size` is one number for all spatial axes, or has an entry for each. An entry of None keeps the input's size.
    """
    axes = axis_layout(layout)
    image = image_sizes(ctx, x, axes, Window(), output_size)
    if image is None:
        return x.with_shape(None)
    count = len(image.spatial)
    wanted: Tensor | list[Dim]
    if isinstance(output_size, Tensor):
        wanted = output_size
    elif isinstance(output_size, int):
        wanted = [output_size] * count
    else:
        shapes.check_length(output_size, count, "the output shape", "spatial axis")
        wanted = [old if new is None else new for old, new in zip(image.spatial, output_size, strict=True)]
    return x.with_shape(axes.join(image.batch, image.channels, stated_sizes(ctx, wanted, count, "the output shape")))


def global_pool(ctx: Context, x: Tensor, *, keep_dims: bool = True, layout: str = CHANNELS_FIRST) -> Tensor:
    """Reduce all spatial axes. They keep a size of 1, or are dropped without `keep_dims`."""
    axes = axis_layout(layout)
    if keep_dims:
        return adaptive_pool(ctx, x, 1, layout=layout)
    if x.shape is None:
        return x.with_shape(ctx.dims(x, axes.other_axes))
    dims = ctx.dims(x, axes.rank, min_rank=axes.other_axes)
    spatial_axes = axes.spatial_axes(len(dims))
    return x.with_shape([size for axis, size in enumerate(dims) if axis not in spatial_axes])


def unpool(
    ctx: Context,
    x: Tensor,
    indices: Tensor,
    kernel_size: PerAxis,
    window: Window,
    *,
    output_shape: Tensor | Sequence[Dim] | None = None,
    layout: str = CHANNELS_FIRST,
) -> Tensor:
    """Put the maxima of a `pool` back at their `indices`, which have the shape of `x`.

    The output has the least sizes that the pool could have had, unless `output_shape` states its whole shape.
    """
    axes = axis_layout(layout)
    if x.shape is None:
        x = x.with_shape(indices.shape)
    image = image_sizes(ctx, x, axes, window, kernel_size)
    if image is None:
        return x.with_shape(None)
    kernel = spell_out(window, "kernel_size", kernel_size, len(image.spatial))
    dims = ctx.require_shape(indices, axes.join(image.batch, image.channels, image.spatial), "the indices")
    if output_shape is not None:
        return x.with_shape(stated_sizes(ctx, output_shape, len(dims), "the output shape"))
    return x.with_shape(axes.join(image.batch, image.channels, spread(ctx, image.spatial, kernel, window)))
