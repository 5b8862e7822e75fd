"""Cutting regions out of images."""

from __future__ import annotations

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes, int32
from shapeinfer_tensorflow.tensorflow.rules.resizing import stated_size


@tensorflow.rule(
    "CropAndResize", kind="detection", example=example([1, 32, 32, 3], [5, 4], typed("int32", 5), int32([7, 7]))
)
def crop_and_resize(
    ctx: Context, params: Attributes, image: Tensor, boxes: Tensor, box_ind: Tensor, crop_size: Tensor
) -> Tensor:
    """Bring each box of an image to one size, as float32."""
    batch, height, width, _ = ctx.dims(image, 4)
    ctx.require((height >= 1) & (width >= 1), "the image can't be empty")
    ops.require_between(ctx, box_ind, 0, batch - 1, "a box must name an image of the batch")
    crops = ops.roi_pool(ctx, image, boxes, stated_size(ctx, crop_size), batch_indices=box_ind, layout="NHWC")
    return crops.with_dtype("float32")


@tensorflow.rule("ExtractGlimpseV2", kind="detection", example=example([2, 32, 32, 3], int32([7, 7]), [2, 2]))
def extract_glimpse(ctx: Context, params: Attributes, x: Tensor, size: Tensor, offsets: Tensor) -> Tensor:
    """A window of one size from each image."""
    sizes = ctx.match(input=(x, "batch _ _ channels"), size=(size, "2"), offsets=(offsets, "batch 2"))
    return x.with_shape((sizes["batch"], *ctx.sizes(size, "the size", 2), sizes["channels"]))


tensorflow.variant(extract_glimpse, "ExtractGlimpse")
