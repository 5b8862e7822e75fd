"""Non-maximum suppression."""

from __future__ import annotations

from shapeinfer.dims import Dim
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor


def non_max_suppression(
    ctx: Context,
    boxes: Tensor,
    scores: Tensor,
    *,
    max_per_class: Dim | None = None,
    max_per_image: Dim | None = None,
    keeps_best: bool = False,
    padded: bool = False,
    coordinates: int = 4,
    batched: bool = True,
) -> Tensor:
    """The int64 indices of the boxes that no better box overlaps.

    `boxes` is `[batch, count, coordinates]` and `scores` is `[batch, classes, count]`. The output is `[kept, 3]`: the
    image, the class and the box. Where not `batched`, they are `[count, coordinates]`, `[count]` and `[kept]`.

    `kept` depends on the data, within the two limits, which must not be negative. `keeps_best` says that each class
    keeps its best box, as it does without a threshold on the scores. With `padded`, `kept` is the most it can be.
    """
    if batched:
        size = ctx.match(boxes=(boxes, f"batch box_count {coordinates}"), scores=(scores, "batch classes box_count"))
    else:
        size = ctx.match(boxes=(boxes, f"box_count {coordinates}"), scores=(scores, "box_count"))

    def total(per_class: Dim) -> Dim:
        per_image = size.get("classes", 1) * per_class
        if max_per_image is not None:
            per_image = ctx.minimum(per_image, max_per_image)
        return size.get("batch", 1) * per_image

    candidates = size["box_count"]
    if max_per_class is not None:
        candidates = ctx.minimum(candidates, max_per_class)
    kept = total(candidates)
    if not padded:
        least = total(ctx.minimum(candidates, 1)) if keeps_best else 0
        if least != kept:
            kept = ctx.fresh("data", least, kept)
    return Tensor((kept, 3) if batched else (kept,), "int64")
