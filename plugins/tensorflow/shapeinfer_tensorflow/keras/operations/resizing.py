"""The functions of keras.ops.image, for an image or a batch of them."""

from __future__ import annotations

from typing import Annotated

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.dims import Dim, eq
from shapeinfer.params import Count, CountsPerAxis, Size, missing_param
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras.arguments import (
    KEYWORD,
    LIST_AS_TEXT,
    DataFormat,
    Padding,
    for_each_axis,
    layout_of,
    window_of,
)
from shapeinfer_tensorflow.keras.images import image_axes, image_sizes, resized, with_image_size
from shapeinfer_tensorflow.keras.promotion import only_float

_IMAGES = [2, 12, 16, 3]


class ImageParams(Params):
    ignored = (
        *("antialias", "crop_to_aspect_ratio", "fill_mode", "fill_value", "interpolation", "kernel_size"),
        *("pad_to_aspect_ratio", "sigma"),
    )

    data_format: Annotated[DataFormat, KEYWORD] = "channels_last"


class ResizeParams(ImageParams):
    size: Annotated[tuple[Count, Count], LIST_AS_TEXT]


@keras.rule("ops.image.resize", kind="resize", example=example(_IMAGES, size=[6, 8]))
def resize(ctx: Context, params: ResizeParams, images: Tensor) -> Tensor:
    """Resize to a height and a width."""
    return resized(ctx, images, *params.size, params.data_format)


@keras.rule("ops.image.rgb_to_grayscale", kind="reduction", example=example(_IMAGES))
def rgb_to_grayscale(ctx: Context, params: ImageParams, images: Tensor) -> Tensor:
    """One channel from three."""
    _, _, channels = image_sizes(ctx, images, params.data_format)
    ctx.require(eq(channels, 1) | eq(channels, 3), "the images must have 1 or 3 channels", found=channels)
    return images.with_size(image_axes(params.data_format)[2], 1)


@keras.rule("ops.image.rgb_to_hsv", kind="elementwise", example=example(_IMAGES))
def convert_colors(ctx: Context, params: ImageParams, images: Tensor) -> Tensor:
    """Three channels in another color space."""
    _, _, channels = image_sizes(ctx, images, params.data_format)
    ctx.merge(3, channels, "the images must have 3 channels")
    return images.with_dtype(only_float(images.dtype))


keras.variant(convert_colors, "ops.image.hsv_to_rgb")


@keras.rule("ops.image.gaussian_blur", kind="elementwise", example=example(_IMAGES))
def gaussian_blur(ctx: Context, params: ImageParams, images: Tensor) -> Tensor:
    """Blur each channel."""
    ctx.require_rank(images, 3, 4)
    return images.without_value()


class PatchesParams(ImageParams):
    size: CountsPerAxis
    strides: CountsPerAxis | None = None
    dilation_rate: CountsPerAxis = 1
    padding: Padding = "valid"


@keras.rule("ops.image.extract_patches", kind="window", example=example(_IMAGES, size=4))
def extract_patches(ctx: Context, params: PatchesParams, images: Tensor) -> Tensor:
    """The elements of each window, along the channels. A `size` of three entries is for volumes."""
    count = 3 if isinstance(params.size, tuple) and len(params.size) == 3 else 2
    size = for_each_axis(params.size, count, "size")
    window = window_of(count, params.strides or size, params.padding, params.dilation_rate)
    ctx.require_rank(images, count + 1, count + 2)
    is_one_image = len(ctx.dims(images)) == count + 1
    batch = ops.unsqueeze(ctx, images, [0]) if is_one_image else images
    patches = ops.extract_patches(ctx, batch, size, window, layout=layout_of(params.data_format, count))
    return ops.squeeze(ctx, patches, [0]) if is_one_image else patches


class PadImagesParams(ImageParams):
    top_padding: Size | None = None
    left_padding: Size | None = None
    bottom_padding: Size | None = None
    right_padding: Size | None = None
    target_height: Size | None = None
    target_width: Size | None = None


class CropImagesParams(ImageParams):
    top_cropping: Size | None = None
    left_cropping: Size | None = None
    bottom_cropping: Size | None = None
    right_cropping: Size | None = None
    target_height: Size | None = None
    target_width: Size | None = None


def _with_margins(
    ctx: Context, size: Dim, margins: tuple[int | None, ...], target: int | None, sign: int, what: str
) -> Dim:
    """A size that two margins are added to or taken from. Of those and the target, just two are given."""
    given = [margin for margin in margins if margin is not None]
    if len(given) + (target is not None) != 2:
        raise missing_param(f"target_{what}", "beside just one margin of that axis, and only then")
    if target is None:
        ctx.require(size + sign * sum(given) >= 0, f"the margins must fit the {what}", found=size)
        return size + sign * sum(given)
    ctx.require(sign * (target - size) >= given[0], f"the {what} must fit target_{what}", found=size)
    return target


@keras.rule(
    "ops.image.pad_images",
    kind="rearrange",
    example=example(_IMAGES, top_padding=1, left_padding=1, bottom_padding=1, right_padding=1),
)
def pad_images(ctx: Context, params: PadImagesParams, images: Tensor) -> Tensor:
    """Add zeros around images."""
    height, width, _ = image_sizes(ctx, images, params.data_format)
    height = _with_margins(ctx, height, (params.top_padding, params.bottom_padding), params.target_height, 1, "height")
    width = _with_margins(ctx, width, (params.left_padding, params.right_padding), params.target_width, 1, "width")
    return with_image_size(images, height, width, params.data_format)


@keras.rule(
    "ops.image.crop_images",
    kind="rearrange",
    example=example(_IMAGES, top_cropping=1, left_cropping=1, target_height=8, target_width=8),
)
def crop_images(ctx: Context, params: CropImagesParams, images: Tensor) -> Tensor:
    """Cut the margins off images."""
    height, width, _ = image_sizes(ctx, images, params.data_format)
    rows, columns = (params.top_cropping, params.bottom_cropping), (params.left_cropping, params.right_cropping)
    height = _with_margins(ctx, height, rows, params.target_height, -1, "height")
    width = _with_margins(ctx, width, columns, params.target_width, -1, "width")
    return with_image_size(images, height, width, params.data_format)
