"""Types that propose regions, pool over them, and keep the best boxes."""

from __future__ import annotations

from shapeinfer.builtin.rules.common import LayerParams, example, leading, wrong_input_count
from shapeinfer.engine.context import Context
from shapeinfer.engine.rule import rule
from shapeinfer.engine.tensor import Tensor
from shapeinfer.params import Count, Size


class DetectionOutputParams(LayerParams):
    keep_top_k: Count

    ignored = (
        "num_classes", "background_label_id", "top_k", "code_type", "share_location", "nms_threshold", "eta",
        "confidence_threshold", "variance_encoded_in_target", "normalized", "input_height", "input_width", "clip",
        "clip_before_nms", "clip_after_nms", "decrease_label_id", "objectness_score",
        # Caffe's settings for resizing, showing and saving detections, which the converter passes on.
        "height", "width", "height_scale", "width_scale", "interp_mode", "resize_mode", "pad_mode", "pad_value", "prob",
        "visualize", "visualize_threshold", "save_file", "output_directory", "output_name_prefix", "output_format",
        "label_map_file", "name_size_file", "num_test_image",
    )  # fmt: skip


class ProposalParams(LayerParams):
    post_nms_topn: Size

    ignored = (
        "pre_nms_topn", "base_size", "feat_stride", "min_size", "ratio", "scale", "nms_thresh", "framework",
        "box_coordinate_scale", "box_size_scale", "clip_before_nms", "clip_after_nms", "normalize", "for_deformable",
        "iou_threshold", "min_bbox_size", "cls_threshold", "max_num_proposals",
    )  # fmt: skip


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


class SuppressionParams(LayerParams):
    """No parameter decides the shape."""

    ignored = ("center_point_box", "sort_result_descending")


_PROPOSAL_INPUTS = ([1, 18, 14, 14], [1, 36, 14, 14], [1, 3])


@rule("DetectionOutput", kind="detection", example=example([1, 7668], [1, 40257], [1, 2, 7668], keep_top_k=200))
def detection_output(
    ctx: Context,
    params: DetectionOutputParams,
    locations: Tensor,
    confidences: Tensor,
    priors: Tensor,
    refined_confidences: Tensor | None = None,
    refined_locations: Tensor | None = None,
) -> Tensor:
    """Seven numbers for each detection; `keep_top_k` for each image is an upper bound."""
    if (refined_confidences is None) != (refined_locations is None):
        raise wrong_input_count("3 or 5", (locations, confidences, priors, refined_confidences, refined_locations))
    return locations.with_shape((1, 1, leading(ctx, locations, 1, "the locations")[0] * params.keep_top_k, 7))


@rule("Proposal", kind="detection", example=example(*_PROPOSAL_INPUTS, post_nms_topn=300))
def proposal(ctx: Context, params: ProposalParams, scores: Tensor, deltas: Tensor, image_info: Tensor) -> list[Tensor]:
    """Regions of interest, and their scores if `num_outputs` is 2; `post_nms_topn` for each image is an upper bound."""
    count = leading(ctx, scores, 1, "the scores")[0] * params.post_nms_topn
    regions = scores.with_shape((count, 5))
    return [regions, scores.with_shape((count,))] if (ctx.num_outputs or 1) > 1 else [regions]


@rule("SimplerNMS", kind="detection", example=example(*_PROPOSAL_INPUTS, post_nms_topn=150))
def simpler_nms(ctx: Context, params: ProposalParams, scores: Tensor, deltas: Tensor, image_info: Tensor) -> Tensor:
    """Regions of interest in one image; `post_nms_topn` is an upper bound."""
    return scores.with_shape((params.post_nms_topn, 5))


@rule("ROIPooling", kind="detection", example=example([1, 256, 14, 14], [300, 5], pooled_h=6, pooled_w=6))
def roi_pooling(ctx: Context, params: ROIPoolingParams, features: Tensor, rois: Tensor) -> Tensor:
    """Pool each region of interest to one size."""
    count, channels = leading(ctx, rois, 1, "the rois")[0], leading(ctx, features, 2, "the features")[1]
    depth = (params.pooled_d,) if params.pooled_d else ()
    return features.with_shape((count, channels, *depth, params.pooled_h, params.pooled_w))


@rule("PSROIPooling", kind="detection", example=example([1, 392, 38, 38], [300, 5], output_dim=8, group_size=7))
def psroi_pooling(
    ctx: Context, params: PSROIPoolingParams, features: Tensor, rois: Tensor, offsets: Tensor | None = None
) -> Tensor:
    """Pool each region of interest, with channels of its own for each part of the region."""
    height, width = params.pooled_height or params.group_size, params.pooled_width or params.group_size
    return features.with_shape((leading(ctx, rois, 1, "the rois")[0], params.output_dim, height, width))


@rule("NonMaxSuppression", kind="detection", example=example([1, 100, 4], [1, 20, 100]))
def non_max_suppression(
    ctx: Context,
    params: SuppressionParams,
    boxes: Tensor,
    scores: Tensor,
    max_per_class: Tensor | None = None,
    iou_threshold: Tensor | None = None,
    score_threshold: Tensor | None = None,
) -> Tensor:
    """The batch, class and index of each box that is kept; a row for every box and class is an upper bound."""
    batch, count, corners = ctx.dims(boxes, 3, what="the boxes")
    images, classes, scored = ctx.dims(scores, 3, what="the scores")
    ctx.merge(4, corners, "a box must have four coordinates")
    batch = ctx.merge(batch, images, "the boxes and the scores must have one batch size")
    count = ctx.merge(count, scored, "each box must have a score")
    limits = {"max_per_class": max_per_class, "iou_threshold": iou_threshold, "score_threshold": score_threshold}
    for name, limit in limits.items():
        if limit is not None:
            ctx.one_element(limit, name)
    return Tensor((ctx.product((batch, classes, count)), 3), "int32")
