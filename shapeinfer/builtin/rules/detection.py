"""Types that propose regions, and that give a detector's results."""

from __future__ import annotations

from shapeinfer import ops
from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.inputs import leading_sizes, wrong_input_count
from shapeinfer.builtin.rules.parameters import LayerParams
from shapeinfer.dialect import example
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.params import Count, Flag, Int, Ints, Size, missing_param
from shapeinfer.shapes import detections, proposals, yolo_regions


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


_PROPOSAL_INPUTS = ([1, 18, 14, 14], [1, 36, 14, 14], [1, 3])


@ie.rule("DetectionOutput", kind="detection", example=example([1, 7668], [1, 40257], [1, 2, 7668], keep_top_k=200))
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
    (batch,) = leading_sizes(ctx, locations, 1, "the locations")
    return locations.with_shape(detections(batch, params.keep_top_k))


@ie.rule("Proposal", kind="detection", example=example(*_PROPOSAL_INPUTS, post_nms_topn=300))
def proposal(ctx: Context, params: ProposalParams, scores: Tensor, deltas: Tensor, image_info: Tensor) -> list[Tensor]:
    """Regions of interest, and their scores if `num_outputs` is 2; `post_nms_topn` for each image is an upper bound."""
    (batch,) = leading_sizes(ctx, scores, 1, "the scores")
    outputs = [scores.with_shape(shape) for shape in proposals(batch, params.post_nms_topn)]
    return outputs[: ctx.num_outputs or 1]


@ie.rule("SimplerNMS", kind="detection", example=example(*_PROPOSAL_INPUTS, post_nms_topn=150))
def simpler_nms(ctx: Context, params: ProposalParams, scores: Tensor, deltas: Tensor, image_info: Tensor) -> Tensor:
    """Regions of interest in one image; `post_nms_topn` is an upper bound."""
    regions, _ = proposals(1, params.post_nms_topn)
    return scores.with_shape(regions)


class RegionParams(LayerParams):
    do_softmax: Flag = True
    axis: Int = 1
    end_axis: Int = 1
    classes: Size = 1
    coords: Size = 1
    mask: Ints | None = None

    ignored = ("num", "anchors")


@ie.rule("RegionYolo", kind="detection", example=example([1, 125, 13, 13], classes=20, coords=4, axis=1, end_axis=3))
def region_yolo(ctx: Context, params: RegionParams, data: Tensor) -> Tensor:
    """YOLO's output: flattened from `axis` to `end_axis` with `do_softmax`, else channels for each `mask` entry."""
    if params.do_softmax:
        return ops.flatten(ctx, data.without_value(), params.axis, params.end_axis)
    if params.mask is None:
        raise missing_param("mask", "where do_softmax is false")
    shape = yolo_regions(ctx.dims(data, 4), anchors=len(params.mask), classes=params.classes, coords=params.coords)
    return data.with_shape(shape)
