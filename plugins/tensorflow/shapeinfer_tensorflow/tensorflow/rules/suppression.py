"""Non-maximum suppression."""

from __future__ import annotations

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import constant, example
from shapeinfer.dims import eq
from shapeinfer.params import Flag
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes, int32, require_scalars

_BOXES = ([20, 4], [20], int32(5))
_HALF = constant(0.5)


@tensorflow.rule("NonMaxSuppressionV3", kind="detection", example=example(*_BOXES, _HALF, _HALF))
def non_max_suppression(
    ctx: Context, params: Attributes, boxes: Tensor, scores: Tensor, max_output_size: Tensor, *thresholds: Tensor
) -> Tensor:
    """The indices of the boxes that no better box overlaps."""
    require_scalars(ctx, max_output_size=max_output_size)
    most = ctx.size(max_output_size, "max_output_size")
    return ops.non_max_suppression(ctx, boxes, scores, max_per_class=most, batched=False).with_dtype("int32")


tensorflow.variant(non_max_suppression, "NonMaxSuppression", example=example(*_BOXES))
tensorflow.variant(non_max_suppression, "NonMaxSuppressionV2", example=example(*_BOXES, _HALF))


@tensorflow.rule("NonMaxSuppressionWithOverlaps", kind="detection", example=example([9, 9], [9], int32(5), [], []))
def suppression_with_overlaps(
    ctx: Context, params: Attributes, overlaps: Tensor, scores: Tensor, max_output_size: Tensor, *thresholds: Tensor
) -> Tensor:
    """NonMaxSuppressionV3, from the overlap of each pair of boxes."""
    count = ctx.match(overlaps=(overlaps, "boxes boxes"))["boxes"]
    return non_max_suppression(ctx, params, overlaps.with_shape((count, 4)), scores, max_output_size)


class PaddedParams(Attributes):
    pad_to_max_output_size: Flag = False


@tensorflow.rule("NonMaxSuppressionV4", kind="detection", outputs=2, example=example(*_BOXES, _HALF, _HALF))
def non_max_suppression_v4(
    ctx: Context, params: PaddedParams, boxes: Tensor, scores: Tensor, max_output_size: Tensor, *thresholds: Tensor
) -> list[Tensor]:
    """The indices of the kept boxes, which may be padded, and their number."""
    indices = non_max_suppression(ctx, params, boxes, scores, max_output_size)
    kept = Tensor((), "int32", indices.shape)
    if params.pad_to_max_output_size:
        indices = indices.with_shape([ctx.size(max_output_size, "max_output_size")])
    return [indices, kept]


@tensorflow.rule("NonMaxSuppressionV5", kind="detection", outputs=3, example=example(*_BOXES, _HALF, _HALF, _HALF))
def non_max_suppression_v5(
    ctx: Context, params: PaddedParams, boxes: Tensor, scores: Tensor, max_output_size: Tensor, *thresholds: Tensor
) -> list[Tensor]:
    """Soft suppression: the indices of the kept boxes, their new scores, and their number."""
    indices, kept = non_max_suppression_v4(ctx, params, boxes, scores, max_output_size)
    return [indices, indices.with_dtype(scores.dtype), kept]


class CombinedParams(Attributes):
    pad_per_class: Flag = False


@tensorflow.rule(
    "CombinedNonMaxSuppression",
    kind="detection",
    outputs=4,
    example=example([2, 20, 1, 4], [2, 20, 3], int32(5), int32(10), _HALF, _HALF),
)
def combined_suppression(
    ctx: Context,
    params: CombinedParams,
    boxes: Tensor,
    scores: Tensor,
    max_per_class: Tensor,
    max_total_size: Tensor,
    *thresholds: Tensor,
) -> list[Tensor]:
    """Suppression for each image and class, padded: the boxes, their scores, their classes and their numbers."""
    size = ctx.match(boxes=(boxes, "batch box_count sets 4"), scores=(scores, "batch box_count classes"))
    reason = "the boxes must serve all classes, or each class by itself"
    ctx.require(eq(size["sets"], 1) | eq(size["sets"], size["classes"]), reason)
    require_scalars(ctx, max_per_class=max_per_class, max_total_size=max_total_size)
    per_class = ctx.size(max_per_class, "the most boxes of a class", min=1)
    rows = ctx.size(max_total_size, "max_total_size", min=1)
    if params.pad_per_class:
        rows = ctx.minimum(rows, per_class * size["classes"])
    batch = size["batch"]
    for_each = Tensor((batch, rows), "float32")
    return [Tensor((batch, rows, 4), "float32"), for_each, for_each, Tensor((batch,), "int32")]
