"""Operations on the colors of images, whose channels come last."""

from __future__ import annotations

from shapeinfer import Context, Tensor
from shapeinfer.dialect import example
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes, require_scalars


@tensorflow.rule("RGBToHSV", kind="elementwise", example=example([8, 8, 3]))
def convert_colors(ctx: Context, params: Attributes, images: Tensor) -> Tensor:
    """Convert between two color spaces of three channels."""
    return images.with_size(-1, ctx.merge(3, ctx.dims(images, min_rank=1)[-1], "the images must have 3 channels"))


tensorflow.variant(convert_colors, "HSVToRGB")


@tensorflow.rule("AdjustContrastv2", kind="elementwise", example=example([8, 8, 3], []))
def adjust_contrast(ctx: Context, params: Attributes, images: Tensor, factor: Tensor) -> Tensor:
    """Change the contrast of each channel."""
    ctx.require_rank(images, min_rank=3)
    require_scalars(ctx, factor=factor)
    return images.without_value()


@tensorflow.rule("AdjustHue", kind="elementwise", example=example([8, 8, 3], []))
def adjust_hue(ctx: Context, params: Attributes, images: Tensor, amount: Tensor) -> Tensor:
    """Change the hue or the saturation of RGB images."""
    return convert_colors(ctx, params, adjust_contrast(ctx, params, images, amount))


tensorflow.variant(adjust_hue, "AdjustSaturation")
