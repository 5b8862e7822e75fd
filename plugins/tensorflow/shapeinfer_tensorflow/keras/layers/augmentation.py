"""Layers that change the pixels of an image, or of a batch of them, and keep its size."""

from __future__ import annotations

from typing import Annotated, Any

from shapeinfer import Context, Tensor, dtypes
from shapeinfer.dialect import example
from shapeinfer.dims import any_of, eq
from shapeinfer.params import Flag
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras.arguments import KEYWORD, DataFormat
from shapeinfer_tensorflow.keras.images import image_sizes
from shapeinfer_tensorflow.keras.layers.base import LayerParams, autocast, computed

_ANY_CHANNELS = (
    *("AutoContrast", "CutMix", "Equalization", "MixUp", "Mosaic", "RandomContrast", "RandomElasticTransform"),
    *("RandomErasing", "RandomFlip", "RandomGaussianBlur", "RandomInvert", "RandomPosterization", "RandomRotation"),
    *("RandomSharpness", "RandomShear", "RandomTranslation", "RandomZoom", "Solarization"),
)


class AugmentationParams(LayerParams):
    ignored = (
        *("addition_factor", "all_ops", "alpha", "bins", "bounding_box_format", "brightness_factor", "chain_depth"),
        *("clip_limit", "contrast_factor", "factor", "fill_mode", "fill_value", "height_factor", "interpolation"),
        *("kernel_size", "max_number", "mode", "num_chains", "num_ops", "offset", "scale", "seed", "sigma"),
        *("threshold_factor", "tile_grid_size", "value_range", "width_factor", "x_factor", "y_factor"),
    )

    arguments: tuple[Any, ...] = ()  # those that a call gives by position. None of them decides a shape.
    data_format: Annotated[DataFormat, KEYWORD] = "channels_last"
    training: Annotated[Flag, KEYWORD] = True


class ColorJitterParams(AugmentationParams):
    saturation_factor: Annotated[Any, KEYWORD] = None
    hue_factor: Annotated[Any, KEYWORD] = None


def _augmented(ctx: Context, params: AugmentationParams, data: Tensor, channels: tuple[int, ...] = ()) -> Tensor:
    """The images in the layer's dtype. In training, they must have one of these numbers of channels."""
    ctx.require_rank(data, 3, 4)
    if channels and params.training and data.shape is not None:
        _, _, found = image_sizes(ctx, data, params.data_format)
        expected = " or ".join(map(str, channels))
        fits = any_of(eq(found, count) for count in channels)
        ctx.require(fits, f"the images must have {expected} channels", expected=expected, found=found)
    if params.training or dtypes.is_float(data.dtype):
        return computed(params, data)
    return data.with_dtype(None)  # outside training, some of these layers cast whole numbers, and others don't


def _declare(*names: str, channels: tuple[int, ...] = (), casts: bool = True, checked: bool = True) -> None:
    def augment(ctx: Context, params: AugmentationParams, data: Tensor) -> Tensor:
        """Change the pixels of an image, or of a batch of them."""
        if not checked:
            ctx.incomplete()
        images = _augmented(ctx, params, data, channels)
        return images if casts else autocast(params, data)

    for name in names:
        keras.rule(name, kind="elementwise", positional="arguments", example=example([2, 32, 32, 3]))(augment)


_declare(*_ANY_CHANNELS)
_declare("RandomBrightness", "MaxNumBoundingBoxes", casts=False)
_declare("RandomHue", "RandomSaturation", channels=(3,))
_declare("RandomColorDegeneration", channels=(1, 3))
_declare("RandomGrayscale", channels=(1, 3), casts=False)
# These fail on some tiny images, or on some numbers of channels, by chance or by their other arguments.
_declare("AugMix", "RandAugment", "RandomPerspective", checked=False)
_declare("ContrastLimitedAdaptiveHistogramEqualization", casts=False, checked=False)


@keras.rule("RandomColorJitter", kind="elementwise", positional="arguments", example=example([2, 32, 32, 3]))
def random_color_jitter(ctx: Context, params: ColorJitterParams, data: Tensor) -> Tensor:
    """Change the brightness, contrast, saturation and hue of an image, or of a batch of them."""
    color_factors = (params.saturation_factor, params.hue_factor, *params.arguments[3:5])
    return _augmented(ctx, params, data, (3,) if any(factor is not None for factor in color_factors) else ())
