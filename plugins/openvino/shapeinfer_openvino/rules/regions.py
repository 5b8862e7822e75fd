"""Pooling over regions of interest."""

from __future__ import annotations

from shapeinfer import Context, Params, Rule, Tensor
from shapeinfer.params import Count, Size
from shapeinfer_openvino.rules.declaring import match, op, same_dtype, typed

_X = [1, 36, 14, 20]


class Pooled(Params):
    pooled_h: Count
    pooled_w: Count

    ignored = (
        "aligned_mode", "clockwise_mode", "method", "mode", "output_roi", "output_size", "sampling_ratio",
        "spatial_scale",
    )  # fmt: skip


class PositionSensitive(Params):
    output_dim: Count
    group_size: Count = 1
    mode: str = "average"
    spatial_bins_x: Size = 1
    spatial_bins_y: Size = 1

    ignored = ("no_trans", "part_size", "spatial_scale", "trans_std")


class Extracting(Params):
    output_size: Size

    ignored = (
        "aligned",
        "distribute_rois_between_levels",
        "image_id",
        "preserve_rois_order",
        "pyramid_scales",
        "sampling_ratio",
    )


class Best(Params):
    max_rois: Size


@op("ROIPooling", 2, "detection", _X, [10, 5], given={"pooled_h": 6, "pooled_w": 7, "spatial_scale": 0.5})
def roi_pooling(ctx: Context, params: Pooled, x: Tensor, rois: Tensor) -> Tensor:
    """Pool each region to a fixed size."""
    size = match(ctx, x=(x, "_ channels _ _"), rois=(rois, "regions 5"))
    return Tensor((size["regions"], size["channels"], params.pooled_h, params.pooled_w), same_dtype(x, rois))


def _aligning(name: str, since: int, coordinates: int, summary: str) -> Rule:
    def align(ctx: Context, params: Pooled, x: Tensor, rois: Tensor, batch_indices: Tensor) -> Tensor:
        size = match(
            ctx,
            x=(x, "_ channels _ _"),
            rois=(rois, f"regions {coordinates}"),
            batch_indices=(batch_indices, "regions"),
        )
        return Tensor((size["regions"], size["channels"], params.pooled_h, params.pooled_w), same_dtype(x, rois))

    given = {"pooled_h": 6, "pooled_w": 7, "sampling_ratio": 2, "spatial_scale": 0.5}
    return op(name, since, "detection", _X, [10, coordinates], typed("int32", 10), given=given, summary=summary)(align)


ALIGNING = [
    _aligning("ROIAlign", 3, 4, "Sample each region at a fixed size."),
    _aligning("ROIAlignRotated", 15, 5, "Sample each rotated region at a fixed size."),
]
_SENSITIVE = {"output_dim": 4, "group_size": 3, "spatial_scale": 0.5, "spatial_bins_x": 3, "spatial_bins_y": 3}


@op("PSROIPooling", 1, "detection", _X, [10, 5], given=_SENSITIVE | {"mode": "average"})
def psroi_pooling(ctx: Context, params: PositionSensitive, x: Tensor, rois: Tensor) -> Tensor:
    """Pool each part of each region from channels of its own."""
    size = match(ctx, x=(x, "_ channels _ _"), rois=(rois, "regions 5"))
    parts = params.spatial_bins_x * params.spatial_bins_y if params.mode == "bilinear" else params.group_size**2
    ctx.merge(parts * params.output_dim, size["channels"], "each part needs output_dim channels")
    return x.with_shape((size["regions"], params.output_dim, params.group_size, params.group_size))


@op("DeformablePSROIPooling", 1, "detection", _X, [10, 5], [10, 2, 3, 3], given=_SENSITIVE)
def deformable_psroi_pooling(
    ctx: Context, params: PositionSensitive, x: Tensor, rois: Tensor, offsets: Tensor | None = None
) -> Tensor:
    """Pool each part of each region, moved by an offset, from channels of its own."""
    size = match(ctx, x=(x, "_ _ _ _"), rois=(rois, "regions _"), offsets=(offsets, "_ _ _ _"))
    return x.with_shape((size["regions"], params.output_dim, params.group_size, params.group_size))


@op(
    "ExperimentalDetectronROIFeatureExtractor", 6, "detection", [10, 4], _X, [1, 36, 7, 10],
    given={"output_size": 7, "pyramid_scales": [4, 8]}, outputs=2,
)  # fmt: skip
def roi_feature_extractor(
    ctx: Context, params: Extracting, rois: Tensor, first: Tensor, *levels: Tensor
) -> list[Tensor]:
    """Sample each region from the level of a pyramid that suits its size."""
    pyramid = {f"level {number}": (level, "1 channels _ _") for number, level in enumerate((first, *levels))}
    size = match(ctx, rois=(rois, "regions 4"), **pyramid)
    features = size["regions"], size["channels"], params.output_size, params.output_size
    return [rois.with_shape(features), rois.with_shape((size["regions"], 4))]


@op("ExperimentalDetectronTopKROIs", 6, "detection", [50, 4], [50], given={"max_rois": 10})
def top_k_rois(ctx: Context, params: Best, rois: Tensor, scores: Tensor) -> Tensor:
    """The regions with the best scores."""
    match(ctx, rois=(rois, "regions 4"), scores=(scores, "regions"))
    return rois.with_shape((params.max_rois, 4))
