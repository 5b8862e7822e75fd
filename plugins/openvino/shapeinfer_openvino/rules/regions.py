"""Pooling over regions of interest."""

from __future__ import annotations

from typing import Any

from pydantic import Field

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.params import Count, Size
from shapeinfer_openvino.dialect import openvino


class Pooled(Params):
    pooled_h: Count
    pooled_w: Count


class PositionSensitive(Params):
    output_dim: Count
    group_size: Count = 1
    mode: str = Field("average", examples=["average", "bilinear"])
    spatial_bins_x: Size = 1
    spatial_bins_y: Size = 1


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


@openvino.rule(
    "ROIPooling",
    since=2,
    kind="detection",
    example=example([1, 36, 14, 20], [10, 5], pooled_h=6, pooled_w=7, spatial_scale=0.5),
    ignored=["method", "output_roi", "output_size", "spatial_scale"],
)
def roi_pooling(ctx: Context, params: Pooled, x: Tensor, rois: Tensor) -> Tensor:
    """Pool each region to a fixed size."""
    pooled = ops.roi_pool(ctx, x, rois, (params.pooled_h, params.pooled_w), columns=5)
    return pooled.with_dtype(ops.same_dtype(x, rois))


_ALIGNED: dict[str, Any] = {"pooled_h": 6, "pooled_w": 7, "sampling_ratio": 2, "spatial_scale": 0.5}


@openvino.rule(
    "ROIAlign",
    since=3,
    kind="detection",
    example=example([1, 36, 14, 20], [10, 4], typed("int32", 10), **_ALIGNED),
    ignored=["aligned_mode", "mode", "sampling_ratio", "spatial_scale"],
)
def roi_align(ctx: Context, params: Pooled, x: Tensor, rois: Tensor, batch_indices: Tensor) -> Tensor:
    """Sample each region at a fixed size."""
    pooled = ops.roi_pool(ctx, x, rois, (params.pooled_h, params.pooled_w), batch_indices=batch_indices)
    return pooled.with_dtype(ops.same_dtype(x, rois))


@openvino.rule(
    "ROIAlignRotated",
    since=15,
    kind="detection",
    example=example([1, 36, 14, 20], [10, 5], typed("int32", 10), **_ALIGNED),
    ignored=["clockwise_mode", "sampling_ratio", "spatial_scale"],
)
def roi_align_rotated(ctx: Context, params: Pooled, x: Tensor, rois: Tensor, batch_indices: Tensor) -> Tensor:
    """Sample each rotated region at a fixed size."""
    pooled = ops.roi_pool(ctx, x, rois, (params.pooled_h, params.pooled_w), batch_indices=batch_indices, columns=5)
    return pooled.with_dtype(ops.same_dtype(x, rois))


_SENSITIVE: dict[str, Any] = {
    "output_dim": 4,
    "group_size": 3,
    "spatial_scale": 0.5,
    "spatial_bins_x": 3,
    "spatial_bins_y": 3,
}


@openvino.rule(
    "PSROIPooling",
    since=1,
    kind="detection",
    example=example([1, 36, 14, 20], [10, 5], **_SENSITIVE, mode="average"),
    ignored=["spatial_scale"],
)
def psroi_pooling(ctx: Context, params: PositionSensitive, x: Tensor, rois: Tensor) -> Tensor:
    """Pool each part of each region from channels of its own."""
    pooled = ops.roi_pool(ctx, x, rois, (params.group_size, params.group_size), columns=5, channels=params.output_dim)
    parts = params.spatial_bins_x * params.spatial_bins_y if params.mode == "bilinear" else params.group_size**2
    ctx.merge(parts * params.output_dim, ctx.dims(x, 4)[1], "each part needs output_dim channels")
    return pooled


@openvino.rule(
    "DeformablePSROIPooling",
    since=1,
    kind="detection",
    example=example([1, 36, 14, 20], [10, 5], [10, 2, 3, 3], **_SENSITIVE),
    ignored=["no_trans", "part_size", "spatial_scale", "trans_std"],
)
def deformable_psroi_pooling(
    ctx: Context, params: PositionSensitive, x: Tensor, rois: Tensor, offsets: Tensor | None = None
) -> Tensor:
    """Pool each part of each region, moved by an offset, from channels of its own."""
    ctx.require_rank(offsets, 4, what="the offsets")
    return ops.roi_pool(ctx, x, rois, (params.group_size, params.group_size), columns=None, channels=params.output_dim)


@openvino.rule(
    "ExperimentalDetectronROIFeatureExtractor",
    since=6,
    kind="detection",
    example=example([10, 4], [1, 36, 14, 20], [1, 36, 7, 10], output_size=7, pyramid_scales=[4, 8]),
    outputs=2,
)
def roi_feature_extractor(
    ctx: Context, params: Extracting, rois: Tensor, first: Tensor, *levels: Tensor
) -> list[Tensor]:
    """Sample each region from the level of a pyramid that suits its size."""
    pyramid = {f"level {number}": (level, "1 channels _ _") for number, level in enumerate((first, *levels))}
    size = ctx.match(rois=(rois, "regions 4"), **pyramid)
    rois = rois.with_shape((size["regions"], 4))
    features = ops.roi_pool(ctx, first, rois, (params.output_size, params.output_size), channels=size["channels"])
    return [features.with_dtype(rois.dtype), rois]


@openvino.rule("ExperimentalDetectronTopKROIs", since=6, kind="detection", example=example([50, 4], [50], max_rois=10))
def top_k_rois(ctx: Context, params: Best, rois: Tensor, scores: Tensor) -> Tensor:
    """The regions with the best scores."""
    ctx.match(rois=(rois, "regions 4"), scores=(scores, "regions"))
    return rois.with_shape((params.max_rois, 4))
