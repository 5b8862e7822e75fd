"""Non-maximum suppression."""

from shapeinfer import Context, Params, Tensor, as_dim, ops
from shapeinfer.dialect import constant, example
from shapeinfer_onnx.dialects import onnx


@onnx.rule(
    "NonMaxSuppression",
    since=10,
    kind="detection",
    example=example([1, 100, 4], [1, 3, 100], constant([10])),
    ignored=["center_point_box"],
)
def non_max_suppression(
    ctx: Context,
    params: Params,
    boxes: Tensor,
    scores: Tensor,
    max_output_boxes_per_class: Tensor | None = None,
    iou_threshold: Tensor | None = None,
    score_threshold: Tensor | None = None,
) -> Tensor:
    """The batch, class and index of each box that no better box overlaps."""
    limit = 0 if max_output_boxes_per_class is None else as_dim(ops.first_element(max_output_boxes_per_class))
    if limit is None:
        return ops.non_max_suppression(ctx, boxes, scores)
    return ops.non_max_suppression(
        ctx, boxes, scores, max_per_class=ctx.maximum(limit, 0), keeps_best=score_threshold is None
    )
