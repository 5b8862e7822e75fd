"""Non-maximum suppression."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor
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


def _suppression(name: str, since: int, summary: str, coordinates: int = 4) -> None:
    def suppress(ctx: Context, params: Indexed, boxes: Tensor, scores: Tensor, *limits: Tensor | None) -> list[Tensor]:
        size = ctx.match(boxes=(boxes, f"batch boxes {coordinates}"), scores=(scores, "batch classes boxes"))
        for limit in filter(None, limits):
            ctx.one_element(limit, "a limit or a threshold")
        each = ctx.size(limits[0], "max_boxes_per_class") if limits and limits[0] is not None else 0
        if since < 4:
            return [Tensor((ctx.minimum(size["boxes"], each * size["classes"]), 3), params.output_type)]
        most = ctx.minimum(size["boxes"], each) * size["batch"] * size["classes"]
        if since < 5:
            return [Tensor((most, 3), params.output_type)]
        kept = Tensor((ctx.fresh("data", 0, most), 3), params.output_type)
        return [kept, kept.with_dtype("float32"), kept.with_shape((1,))]

    inputs = ["boxes", "scores", "max_boxes_per_class?", "iou_threshold?", "score_threshold?"]
    inputs += ["soft_nms_sigma?"] * (since >= 5 and coordinates == 4)
    ignored = ["box_encoding" if coordinates == 4 else "clockwise", "sort_result_descending"]
    example_inputs = [2, 50, coordinates], _SCORES, constant(10), constant(0.5), constant(0.1)
    openvino.rule(
        name,
        since=since,
        kind="detection",
        example=example(*example_inputs),
        summary=summary,
        inputs=inputs,
        outputs=3 if since >= 5 else 1,
        ignored=ignored,
    )(suppress)


_PADDED = "The indices of the boxes that no better one overlaps, padded to the most there can be."
_suppression("NonMaxSuppression", 1, _PADDED)
_suppression("NonMaxSuppression", 4, _PADDED)
_suppression("NonMaxSuppression", 5, "The indices, scores and number of the boxes that no better one overlaps.")
_suppression("NMSRotated", 13, "Non-maximum suppression of rotated boxes.", coordinates=5)


def _kept(ctx: Context, params: Classwise, boxes: Tensor, size: dict[str, Dim]) -> list[Tensor]:
    for name, limit in (("nms_top_k", params.nms_top_k), ("keep_top_k", params.keep_top_k)):
        if limit < -1:
            raise invalid_param(name, "-1 or more", limit)
    most = size["classes"] * (size["boxes"] if params.nms_top_k < 0 else ctx.minimum(size["boxes"], params.nms_top_k))
    most = most if params.keep_top_k < 0 else ctx.minimum(most, params.keep_top_k)
    count = ctx.fresh("data", 0, size["batch"] * most)
    return [
        boxes.with_shape((count, 6)),
        Tensor((count, 1), params.output_type),
        Tensor((size["batch"],), params.output_type),
    ]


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
    return _kept(ctx, params, boxes, ctx.match(boxes=(boxes, "batch boxes 4"), scores=(scores, "batch classes boxes")))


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
    if counts is None:
        return matrix_nms(ctx, params, boxes, scores)
    size = ctx.match(boxes=(boxes, "classes boxes 4"), scores=(scores, "classes boxes"), counts=(counts, "batch"))
    return _kept(ctx, params, boxes, size)
