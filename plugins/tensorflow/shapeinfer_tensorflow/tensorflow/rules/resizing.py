"""Operations that resample images."""

from __future__ import annotations

from shapeinfer import Context, Tensor, ops, shapes
from shapeinfer.dialect import constant, example
from shapeinfer.dims import eq
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes, int32

_IMAGES = [1, 8, 8, 3]
_SIZE = int32([16, 12])


def stated_size(ctx: Context, size: Tensor) -> shapes.Shape:
    """The height and the width that an input holds, which can't be 0."""
    ctx.require_shape(size, (2,), "the size")
    sizes = ctx.sizes(size, "the size", 2)
    for length in sizes:
        ctx.require(length >= 1, "the output's height and width must be at least 1", found=length)
    return sizes


@tensorflow.rule("ResizeNearestNeighbor", kind="resize", example=example(_IMAGES, _SIZE))
def resize_nearest(ctx: Context, params: Attributes, images: Tensor, size: Tensor) -> Tensor:
    """Resample images to a height and a width, in their own dtype."""
    dims = ctx.dims(images, 4)
    for length in dims[1:]:
        ctx.require(length >= 1, "an empty image can't be resized", found=length)
    return ops.resize(ctx, images.with_shape(dims), sizes=stated_size(ctx, size), layout="NHWC")


@tensorflow.rule("ResizeBilinear", kind="resize", example=example(_IMAGES, _SIZE))
def resize_bilinear(ctx: Context, params: Attributes, images: Tensor, size: Tensor) -> Tensor:
    """Resample images to a height and a width, as float32."""
    return resize_nearest(ctx, params, images, size).with_dtype("float32")


tensorflow.variant(resize_bilinear, "ResizeArea")
tensorflow.variant(resize_bilinear, "ResizeBicubic")


@tensorflow.rule("ScaleAndTranslate", kind="resize", example=example(_IMAGES, _SIZE, constant([2.0, 1.5]), [2]))
def scale_and_translate(
    ctx: Context, params: Attributes, images: Tensor, size: Tensor, scale: Tensor, translation: Tensor
) -> Tensor:
    """Resample images with a choice of kernels, as float32."""
    ctx.match(scale=(scale, "2"), translation=(translation, "2"))
    return resize_bilinear(ctx, params, images, size)


@tensorflow.rule(
    "ImageProjectiveTransformV3",
    kind="resize",
    example=example(_IMAGES, [1, 8], _SIZE, [], interpolation="NEAREST"),
    ignored=["dtype"],
)
def projective_transform(
    ctx: Context, params: Attributes, images: Tensor, transforms: Tensor, size: Tensor, fill_value: Tensor | None = None
) -> Tensor:
    """Warp images, by one transform or by one each."""
    sizes = ctx.match(images=(images, "batch _ _ channels"), transforms=(transforms, "count 8"))
    ctx.require(eq(sizes["count"], 1) | eq(sizes["count"], sizes["batch"]), "give one transform, or one for each image")
    return images.with_shape((sizes["batch"], *stated_size(ctx, size), sizes["channels"]))


tensorflow.variant(
    projective_transform, "ImageProjectiveTransformV2", example=example(_IMAGES, [1, 8], _SIZE, interpolation="NEAREST")
)
