"""Pooling over regions of interest."""

from __future__ import annotations

from shapeinfer import ops
from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.parameters import LayerParams
from shapeinfer.dialect import example
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.params import Count


class ROIPoolingParams(LayerParams):
    pooled_h: Count
    pooled_w: Count
    pooled_d: Count | None = None

    ignored = ("spatial_scale", "method")


class PSROIPoolingParams(LayerParams):
    output_dim: Count
    group_size: Count
    pooled_height: Count | None = None
    pooled_width: Count | None = None

    ignored = ("spatial_scale", "mode", "spatial_bins_x", "spatial_bins_y", "no_trans", "trans_std", "part_size")


@ie.rule("ROIPooling", kind="detection", example=example([1, 256, 14, 14], [300, 5], pooled_h=6, pooled_w=6))
def roi_pooling(ctx: Context, params: ROIPoolingParams, features: Tensor, rois: Tensor) -> Tensor:
    """Pool each region of interest to one size."""
    output_size = [params.pooled_h, params.pooled_w]
    if params.pooled_d:
        output_size.insert(0, params.pooled_d)
    return ops.roi_pool(ctx, features, rois, output_size, check_shapes=False)


@ie.rule("PSROIPooling", kind="detection", example=example([1, 392, 38, 38], [300, 5], output_dim=8, group_size=7))
def psroi_pooling(
    ctx: Context, params: PSROIPoolingParams, features: Tensor, rois: Tensor, offsets: Tensor | None = None
) -> Tensor:
    """Pool each region of interest, with channels of its own for each part of the region."""
    output_size = (params.pooled_height or params.group_size, params.pooled_width or params.group_size)
    return ops.roi_pool(ctx, features, rois, output_size, channels=params.output_dim, check_shapes=False)
