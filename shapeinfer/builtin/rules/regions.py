"""Pooling over regions of interest."""

from __future__ import annotations

from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.inputs import leading_sizes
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
    count, channels = leading_sizes(ctx, rois, 1, "the rois")[0], leading_sizes(ctx, features, 2, "the features")[1]
    depth = (params.pooled_d,) if params.pooled_d else ()
    return features.with_shape((count, channels, *depth, params.pooled_h, params.pooled_w))


@ie.rule("PSROIPooling", kind="detection", example=example([1, 392, 38, 38], [300, 5], output_dim=8, group_size=7))
def psroi_pooling(
    ctx: Context, params: PSROIPoolingParams, features: Tensor, rois: Tensor, offsets: Tensor | None = None
) -> Tensor:
    """Pool each region of interest, with channels of its own for each part of the region."""
    height, width = params.pooled_height or params.group_size, params.pooled_width or params.group_size
    return features.with_shape((leading_sizes(ctx, rois, 1, "the rois")[0], params.output_dim, height, width))
