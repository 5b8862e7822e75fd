"""Non-maximum suppression, and the last layer of SSD. Their outputs are padded, so no size depends on data."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor
from shapeinfer.dialect import constant, example
from shapeinfer.params import Count, Size
from shapeinfer_tensorflow.dialects import tflite
from shapeinfer_tensorflow.tensorflow.rules import suppression
from shapeinfer_tensorflow.tensorflow.rules.attributes import int32

_BOXES = ([20, 4], [20], int32(5), constant(0.5), constant(0.5))


@tflite.rule("NON_MAX_SUPPRESSION_V4", kind="detection", outputs=2, example=example(*_BOXES))
def suppression_v4(
    ctx: Context, params: Params, boxes: Tensor, scores: Tensor, max_output_size: Tensor, *thresholds: Tensor
) -> list[Tensor]:
    """The indices of the kept boxes, padded to `max_output_size`, and their number."""
    padded = suppression.PaddedParams(pad_to_max_output_size=True)
    return suppression.non_max_suppression_v4(ctx, padded, boxes, scores, max_output_size)


@tflite.rule("NON_MAX_SUPPRESSION_V5", kind="detection", outputs=3, example=example(*_BOXES, constant(0.0)))
def suppression_v5(
    ctx: Context, params: Params, boxes: Tensor, scores: Tensor, max_output_size: Tensor, *thresholds: Tensor
) -> list[Tensor]:
    """The indices and the scores of the kept boxes, padded to `max_output_size`, and their number."""
    indices, kept = suppression_v4(ctx, params, boxes, scores, max_output_size)
    return [indices, indices.with_dtype("float32"), kept]


class DetectionOptions(Params):
    max_detections: Size
    max_classes_per_detection: Count = 1
    num_classes: Count

    ignored = (
        *("detections_per_class", "use_regular_nms", "nms_score_threshold", "nms_iou_threshold"),
        *("x_scale", "y_scale", "w_scale", "h_scale"),
    )


@tflite.rule(
    "TFLite_Detection_PostProcess",
    kind="detection",
    outputs=4,
    example=example([1, 20, 4], [1, 20, 3], [20, 4], max_detections=10, num_classes=2),
)
def detection(ctx: Context, params: DetectionOptions, boxes: Tensor, scores: Tensor, anchors: Tensor) -> list[Tensor]:
    """Decode and suppress the boxes of one image: the boxes, their classes, their scores and their number."""
    size = ctx.match(boxes=(boxes, "1 count code"), scores=(scores, "1 count classes"), anchors=(anchors, "anchors 4"))
    ctx.require(size["code"] >= 4, "a box needs 4 coordinates", expected="at least 4", found=size["code"])
    ctx.require(
        size["count"] <= size["anchors"], "each box needs an anchor", expected=size["anchors"], found=size["count"]
    )
    classes = size["classes"]
    fits = (classes >= params.num_classes) & (classes <= params.num_classes + 1)
    ctx.require(fits, "the scores must be those of num_classes, and perhaps of the background", found=classes)
    rows = params.max_detections * params.max_classes_per_detection
    for_each = Tensor((1, rows), "float32")
    return [Tensor((1, rows, 4), "float32"), for_each, for_each, Tensor((1,), "float32")]
