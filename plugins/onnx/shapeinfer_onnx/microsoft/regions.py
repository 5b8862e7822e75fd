"""CropAndResize."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example, typed
from shapeinfer_onnx.dialects import microsoft


@microsoft.rule(
    "CropAndResize",
    kind="resize",
    example=example([1, 3, 8, 8], [5, 4], typed("int32", 5), constant([2, 2], "int32")),
    ignored=["extrapolation_value", "mode"],
)
def crop_and_resize(
    ctx: Context, params: Params, X: Tensor, rois: Tensor, batch_indices: Tensor, crop_size: Tensor
) -> Tensor:
    """Cut boxes out of images, and resize them to one size."""
    ctx.require_shape(crop_size, (2,), "crop_size")
    sizes = ctx.sizes(crop_size, "crop_size", count=2)
    if X.shape:
        ops.require_between(ctx, batch_indices, 0, X.shape[0] - 1, "each region must name an image of the batch")
    return ops.roi_pool(ctx, X, rois, sizes, batch_indices=batch_indices)
