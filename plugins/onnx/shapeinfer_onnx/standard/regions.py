"""Pools over regions of interest."""

from shapeinfer import Context, Params, Tensor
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
    count, corners = ctx.dims(rois, 2, what="the regions")
    ctx.merge(4, corners, "a region has 4 coordinates")
    (count,) = ctx.require_shape(batch_indices, (count,), "the batch indices")
    return x.with_shape((count, ctx.dims(x, 4)[1], params.output_height, params.output_width))


class RoiPoolParams(Params):
    ignored = ("spatial_scale",)

    pooled_shape: Counts


@onnx.rule("MaxRoiPool", since=1, kind="detection", example=example([1, 8, 32, 32], [5, 5], pooled_shape=[7, 7]))
def max_roi_pool(ctx: Context, params: RoiPoolParams, x: Tensor, rois: Tensor) -> Tensor:
    """Pool each region of interest to a fixed size, by maxima."""
    pooled_shape = per_axis(params.pooled_shape, 2, "pooled_shape")
    count, entries = ctx.dims(rois, 2, what="the regions")
    ctx.merge(5, entries, "a region has a batch index and 4 coordinates")
    return x.with_shape((count, ctx.dims(x, 4)[1], *pooled_shape))
