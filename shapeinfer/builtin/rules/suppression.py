"""Non-maximum suppression."""

from __future__ import annotations

from shapeinfer import ops
from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.parameters import LayerParams
from shapeinfer.dialect import example
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor


@ie.rule(
    "NonMaxSuppression",
    kind="detection",
    ignored=("center_point_box", "sort_result_descending"),
    example=example([1, 100, 4], [1, 20, 100]),
)
def non_max_suppression(
    ctx: Context,
    params: LayerParams,
    boxes: Tensor,
    scores: Tensor,
    max_per_class: Tensor | None = None,
    iou_threshold: Tensor | None = None,
    score_threshold: Tensor | None = None,
) -> Tensor:
    """The batch, class and index of each box that is kept; a row for every box and class is an upper bound."""
    kept = ops.non_max_suppression(ctx, boxes, scores, padded=True)
    limits = {"max_per_class": max_per_class, "iou_threshold": iou_threshold, "score_threshold": score_threshold}
    for name, limit in limits.items():
        if limit is not None:
            ctx.one_element(limit, name)
    return kept.with_dtype("int32")
