"""torchvision's operators on boxes."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer_torch.arguments import SymInt
from shapeinfer_torch.aten.windows import require_at_least
from shapeinfer_torch.dialects import aten

_REGIONS = example([2, 4, 16, 16], [10, 5], pooled_height=7, pooled_width=7)


class RegionParams(Params):
    ignored = ("spatial_scale", "sampling_ratio", "aligned")

    pooled_height: SymInt
    pooled_width: SymInt


@aten.rule("torchvision.roi_align", kind="detection", example=_REGIONS)
def roi_align(ctx: Context, params: RegionParams, input: Tensor, rois: Tensor) -> Tensor:
    """Resample each region to one size."""
    ops.same_dtype(input, rois)
    output_size = (params.pooled_height, params.pooled_width)
    require_at_least(ctx, output_size, 0, "each pooled size")
    return ops.roi_pool(ctx, input, rois, output_size, columns=5)


@aten.rule("torchvision.roi_pool", kind="detection", outputs=2, example=_REGIONS)
def roi_pool(ctx: Context, params: RegionParams, input: Tensor, rois: Tensor) -> list[Tensor]:
    """Pool each region to one size, and give the indices of the maxima."""
    output = roi_align(ctx, params, input, rois)
    return [output, output.with_dtype("int32")]


@aten.rule(
    "torchvision.ps_roi_align",
    kind="detection",
    outputs=2,
    example=example([2, 8, 16, 16], [10, 5], pooled_height=2, pooled_width=2),
)
def ps_roi_align(ctx: Context, params: RegionParams, input: Tensor, rois: Tensor) -> list[Tensor]:
    """Bring each region to one size, with channels of its own for each position, and give which those were."""
    require_at_least(ctx, (params.pooled_height, params.pooled_width), 1, "each pooled size")
    pooled = roi_align(ctx, params, input, rois)
    channels = ctx.exact_div(ctx.dims(pooled)[1], params.pooled_height * params.pooled_width, "channels")
    output = pooled.with_size(1, channels)
    return [output, output.with_dtype("int32")]


aten.variant(ps_roi_align, "torchvision.ps_roi_pool")


@aten.rule("torchvision.nms", kind="detection", ignored=["iou_threshold"], example=example([10, 4], [10]))
def nms(ctx: Context, params: Params, dets: Tensor, scores: Tensor) -> Tensor:
    """The indices of the boxes that no better box overlaps."""
    return ops.non_max_suppression(ctx, dets, scores, keeps_best=True, batched=False)
