"""Pools over regions of interest."""

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.params import Count, Counts
from shapeinfer.shapes import per_axis
from shapeinfer_onnx.dialects import onnx


class RoiAlignParams(Params):
    ignored = ("coordinate_transformation_mode", "mode", "sampling_ratio", "spatial_scale")

    output_height: Count = 1
    output_width: Count = 1


@onnx.rule(
    "RoiAlign",
    since=10,
    kind="detection",
    example=example([1, 8, 32, 32], [5, 4], typed("int64", 5), output_height=7, output_width=7),
)
def roi_align(ctx: Context, params: RoiAlignParams, x: Tensor, rois: Tensor, batch_indices: Tensor) -> Tensor:
    """Pool each region of interest to a fixed size, by interpolation."""
    output_size = (params.output_height, params.output_width)
    if x.shape:
        ops.require_between(ctx, batch_indices, 0, x.shape[0] - 1, "each region must name an image of the batch")
    return ops.roi_pool(ctx, x, rois, output_size, batch_indices=batch_indices)


class RoiPoolParams(Params):
    ignored = ("spatial_scale",)

    pooled_shape: Counts


@onnx.rule("MaxRoiPool", since=1, kind="detection", example=example([1, 8, 32, 32], [5, 5], pooled_shape=[7, 7]))
def max_roi_pool(ctx: Context, params: RoiPoolParams, x: Tensor, rois: Tensor) -> Tensor:
    """Pool each region of interest to a fixed size, by maxima."""
    return ops.roi_pool(ctx, x, rois, per_axis(params.pooled_shape, 2, "pooled_shape"), columns=5)
