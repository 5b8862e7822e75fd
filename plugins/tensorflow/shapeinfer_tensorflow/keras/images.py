"""Images, which Keras takes one by one or in a batch."""

from __future__ import annotations

from shapeinfer import Context, Tensor
from shapeinfer.dims import Dim


def image_axes(data_format: str) -> tuple[int, int, int]:
    """The axes of the height, the width and the channels, from the end."""
    return (-3, -2, -1) if data_format == "channels_last" else (-2, -1, -3)


def image_sizes(ctx: Context, images: Tensor, data_format: str) -> tuple[Dim, Dim, Dim]:
    """The height, the width and the channels."""
    ctx.require_rank(images, 3, 4)
    dims = ctx.dims(images)
    height, width, channels = image_axes(data_format)
    return dims[height], dims[width], dims[channels]


def with_image_size(images: Tensor, height: Dim, width: Dim, data_format: str) -> Tensor:
    height_axis, width_axis, _ = image_axes(data_format)
    return images.with_size(height_axis, height).with_size(width_axis, width)


def resized(ctx: Context, images: Tensor, height: Dim, width: Dim, data_format: str) -> Tensor:
    old_height, old_width, _ = image_sizes(ctx, images, data_format)
    ctx.require(old_height >= 1, "an image that is resized can't have a height of 0")
    ctx.require(old_width >= 1, "an image that is resized can't have a width of 0")
    return with_image_size(images, height, width, data_format)
