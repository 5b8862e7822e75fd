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
    batch, classes, count = ctx.dims(scores, 3, what="the scores")
    batch, count, _ = ctx.require_shape(boxes, (batch, count, 4), "the boxes")
    limit = 0 if max_output_boxes_per_class is None else as_dim(ops.first_element(max_output_boxes_per_class))
    most = count if limit is None else ctx.minimum(count, ctx.maximum(limit, 0))
    # Without a threshold on the scores, each class keeps its best box.
    least = ctx.minimum(most, 1) if score_threshold is None and limit is not None else 0
    rows = batch * classes * most
    return Tensor((rows if least == most else ctx.fresh("data", batch * classes * least, rows), 3), "int64")
