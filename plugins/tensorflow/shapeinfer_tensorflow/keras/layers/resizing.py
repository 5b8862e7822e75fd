"""Layers that give images another size."""

from __future__ import annotations

from typing import Annotated, Literal, TypeAlias

from pydantic import BeforeValidator

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import Count, CountsPerAxis, Flag, Int, invalid_param, lowercase
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras.arguments import (
    KEYWORD,
    SPATIAL_RANKS,
    DataFormat,
    example_batch,
    for_each_axis,
    spatial_axes,
)
from shapeinfer_tensorflow.keras.images import resized
from shapeinfer_tensorflow.keras.layers.base import LayerParams, autocast, computed

Interpolation: TypeAlias = Annotated[
    Literal["nearest", "bilinear", "bicubic", "lanczos3", "lanczos5", "area"], BeforeValidator(lowercase)
]
_REQUEST = example([2, 32, 32, 3], height=16, width=24)


class UpSamplingParams(LayerParams):
    size: CountsPerAxis = 2
    data_format: DataFormat = "channels_last"
    interpolation: Interpolation = "nearest"


def _declare(count: int) -> None:
    @keras.rule(f"UpSampling{count}D", kind="resize", example=example(example_batch(count)))
    def up_sampling(ctx: Context, params: UpSamplingParams, inputs: Tensor) -> Tensor:
        """Enlarge the spatial axes by whole factors."""
        if count == 1 and params.data_format != "channels_last":
            expected = "none, since UpSampling1D always has its channels last"
            raise invalid_param("data_format", expected, params.data_format)
        x = autocast(params, inputs).with_shape(ctx.dims(inputs, count + 2))
        factors = for_each_axis(params.size, count, "size")
        axes = spatial_axes(params.data_format, count)
        sizes = [ctx.dims(x)[axis] * factor for axis, factor in zip(axes, factors, strict=True)]
        if count == 2 and params.interpolation != "nearest":
            return resized(ctx, x, sizes[0], sizes[1], params.data_format)
        return ops.resize(ctx, x, sizes=sizes, axes=list(axes))


for _count in SPATIAL_RANKS:
    _declare(_count)


class ResizingParams(LayerParams):
    ignored = ("fill_mode", "fill_value", "antialias", "bounding_box_format")

    height: Count
    width: Count
    interpolation: Interpolation = "bilinear"
    crop_to_aspect_ratio: Flag = False
    pad_to_aspect_ratio: Flag = False
    data_format: Annotated[DataFormat, KEYWORD] = "channels_last"


@keras.rule("Resizing", kind="resize", example=_REQUEST)
def resizing(ctx: Context, params: ResizingParams, data: Tensor) -> Tensor:
    """Resize an image, or a batch of them."""
    if params.crop_to_aspect_ratio and params.pad_to_aspect_ratio:
        raise invalid_param("pad_to_aspect_ratio", "False beside crop_to_aspect_ratio", True)
    return resized(ctx, autocast(params, data), params.height, params.width, params.data_format)


class CenterCropParams(LayerParams):
    ignored = ("bounding_box_format",)

    height: Count
    width: Count
    data_format: DataFormat = "channels_last"


@keras.rule("CenterCrop", kind="resize", example=_REQUEST)
def center_crop(ctx: Context, params: CenterCropParams, data: Tensor) -> Tensor:
    """Cut out the middle of an image, or of each in a batch. One that is too small is resized."""
    return resized(ctx, computed(params, data), params.height, params.width, params.data_format)


class RandomCropParams(LayerParams):
    ignored = ("bounding_box_format",)

    height: Count
    width: Count
    seed: Int | None = None
    data_format: DataFormat = "channels_last"
    training: Annotated[Flag, KEYWORD] = True


@keras.rule("RandomCrop", kind="resize", example=_REQUEST)
def random_crop(ctx: Context, params: RandomCropParams, data: Tensor) -> Tensor:
    """Cut a random part out of an image, or out of each in a batch. With `training=False` it does nothing."""
    if not params.training:
        ctx.require_rank(data, 3, 4)
        return autocast(params, data)
    return resized(ctx, computed(params, data), params.height, params.width, params.data_format)
