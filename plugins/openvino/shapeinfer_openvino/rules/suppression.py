"""Non-maximum suppression."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example
from shapeinfer.dims import Dim
from shapeinfer.params import Int, invalid_param
from shapeinfer_openvino.dialect import openvino
from shapeinfer_openvino.rules.attributes import Indexed, IndexType

_BOXES, _SCORES = [2, 50, 4], [2, 3, 50]


class Classwise(Params):
    nms_top_k: Int = -1
    keep_top_k: Int = -1
    output_type: IndexType = "int64"


def _limit_per_class(ctx: Context, max_boxes_per_class: Tensor | None = None, *thresholds: Tensor | None) -> Dim:
    """Check the inputs that follow the scores, and give the most boxes that a class keeps."""
    for threshold in thresholds:
        if threshold is not None:
            ctx.one_element(threshold, "a threshold")
    return 0 if max_boxes_per_class is None else ctx.size(max_boxes_per_class, "max_boxes_per_class")


def _with_scores_and_count(params: Indexed, kept: Tensor) -> list[Tensor]:
    return [kept.with_dtype(params.output_type), kept.with_dtype("float32"), Tensor((1,), params.output_type)]


_INPUTS = ["boxes", "scores", "max_boxes_per_class?", "iou_threshold?", "score_threshold?"]
_LIMITS = constant(10), constant(0.5), constant(0.1)
_EXAMPLE = example(_BOXES, _SCORES, *_LIMITS)
_IGNORED = ["box_encoding", "sort_result_descending"]


@openvino.rule("NonMaxSuppression", since=1, kind="detection", example=_EXAMPLE, inputs=_INPUTS, ignored=_IGNORED)
def suppression_1(ctx: Context, params: Indexed, boxes: Tensor, scores: Tensor, *limits: Tensor | None) -> Tensor:
    """The indices of the boxes that no better one overlaps, padded to the most there can be."""
    # This version has at most one row for each box of one image, whatever the batch.
    size = ctx.match(boxes=(boxes, "batch boxes 4"), scores=(scores, "batch classes boxes"))
    rows = ctx.minimum(size["boxes"], _limit_per_class(ctx, *limits) * size["classes"])
    return Tensor((rows, 3), params.output_type)


@openvino.rule("NonMaxSuppression", since=4, kind="detection", example=_EXAMPLE, inputs=_INPUTS, ignored=_IGNORED)
def suppression_4(ctx: Context, params: Indexed, boxes: Tensor, scores: Tensor, *limits: Tensor | None) -> Tensor:
    """The indices of the boxes that no better one overlaps, padded to the most there can be."""
    kept = ops.non_max_suppression(ctx, boxes, scores, max_per_class=_limit_per_class(ctx, *limits), padded=True)
    return kept.with_dtype(params.output_type)


@openvino.rule(
    "NonMaxSuppression",
    since=5,
    kind="detection",
    example=_EXAMPLE,
    inputs=[*_INPUTS, "soft_nms_sigma?"],
    outputs=3,
    ignored=_IGNORED,
)
def suppression(ctx: Context, params: Indexed, boxes: Tensor, scores: Tensor, *limits: Tensor | None) -> list[Tensor]:
    """The indices, scores and number of the boxes that no better one overlaps."""
    kept = ops.non_max_suppression(ctx, boxes, scores, max_per_class=_limit_per_class(ctx, *limits))
    return _with_scores_and_count(params, kept)


@openvino.rule(
    "NMSRotated",
    since=13,
    kind="detection",
    example=example([2, 50, 5], _SCORES, *_LIMITS),
    inputs=_INPUTS,
    outputs=3,
    ignored=["clockwise", "sort_result_descending"],
)
def rotated(ctx: Context, params: Indexed, boxes: Tensor, scores: Tensor, *limits: Tensor | None) -> list[Tensor]:
    """Non-maximum suppression of rotated boxes."""
    kept = ops.non_max_suppression(ctx, boxes, scores, max_per_class=_limit_per_class(ctx, *limits), coordinates=5)
    return _with_scores_and_count(params, kept)


def _top_k(name: str, limit: int) -> int | None:
    """The limit in a parameter, where -1 means that there is none."""
    if limit < -1:
        raise invalid_param(name, "-1 or more", limit)
    return None if limit == -1 else limit


@openvino.rule(
    "MatrixNms",
    since=8,
    kind="detection",
    example=example(_BOXES, _SCORES, nms_top_k=20, keep_top_k=40),
    outputs=3,
    ignored=[
        "background_class",
        "decay_function",
        "gaussian_sigma",
        "normalized",
        "post_threshold",
        "score_threshold",
        "sort_result_across_batch",
        "sort_result_type",
    ],
)
def matrix_nms(ctx: Context, params: Classwise, boxes: Tensor, scores: Tensor) -> list[Tensor]:
    """The boxes whose scores survive decay by overlap, their indices, and how many each image has."""
    batch = ctx.match(boxes=(boxes, "batch _ _"), scores=(scores, "batch _ _"))["batch"]
    kept = ops.non_max_suppression(
        ctx,
        boxes,
        scores,
        max_per_class=_top_k("nms_top_k", params.nms_top_k),
        max_per_image=_top_k("keep_top_k", params.keep_top_k),
    )
    count, _ = ctx.dims(kept)
    return [boxes.with_shape((count, 6)), Tensor((count, 1), params.output_type), Tensor((batch,), params.output_type)]


@openvino.rule(
    "MulticlassNms",
    since=8,
    kind="detection",
    example=example(_BOXES, _SCORES, nms_top_k=20, keep_top_k=40),
    outputs=3,
    ignored=[
        "background_class",
        "iou_threshold",
        "nms_eta",
        "normalized",
        "score_threshold",
        "sort_result_across_batch",
        "sort_result_type",
    ],
)
def multiclass_nms(
    ctx: Context, params: Classwise, boxes: Tensor, scores: Tensor, counts: Tensor | None = None
) -> list[Tensor]:
    """The best boxes of each class, their indices, and how many each image has."""
    if counts is not None:
        # The boxes of all images are in one list for each class, so any image may have them all.
        size = ctx.match(boxes=(boxes, "classes boxes 4"), scores=(scores, "classes boxes"), counts=(counts, "batch"))
        boxes = boxes.with_shape((size["batch"], size["boxes"], 4))
        scores = scores.with_shape((size["batch"], size["classes"], size["boxes"]))
    return matrix_nms(ctx, params, boxes, scores)
