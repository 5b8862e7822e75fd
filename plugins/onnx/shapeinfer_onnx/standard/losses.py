"""The losses."""

from collections.abc import Sequence

from pydantic import Field

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.errors import quote
from shapeinfer.params import Int
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.standard.outputs import wanted

_REDUCTIONS = ("none", "sum", "mean")


class LossParams(Params):
    ignore_index: Int | None = None
    reduction: str = Field("mean", json_schema_extra={"enum": list(_REDUCTIONS)})


@onnx.rule(
    "NegativeLogLikelihoodLoss",
    since=12,
    kind="reduction",
    example=example([8, 10], typed("int64", 8), reduction="none"),
)
def likelihood_loss(
    ctx: Context, params: LossParams, scores: Tensor, labels: Tensor, weights: Tensor | None = None
) -> Tensor:
    """The negative log-likelihood of each label, or their sum or mean."""
    if params.reduction not in _REDUCTIONS:
        ctx.warn("unknown_param", f"the reduction {quote(params.reduction)} is unknown, and onnxruntime sums then")
    loss = ops.nll_loss(ctx, scores, labels, weights, reduction="none" if params.reduction == "none" else "sum")
    if scores.shape is not None:
        classes = scores.shape[1]
        reason = f"the labels must name one of {classes} classes"
        ops.require_between(ctx, labels, -classes, classes - 1, reason, ignored=params.ignore_index)
    return loss


@onnx.rule("SoftmaxCrossEntropyLoss", since=12, kind="reduction", example=example([8, 10], typed("int64", 8)))
def cross_entropy_loss(
    ctx: Context, params: LossParams, scores: Tensor, labels: Tensor, weights: Tensor | None = None
) -> Sequence[Tensor]:
    """The cross entropy of each label, or their sum or mean. A second output holds the log-probabilities."""
    return wanted(ctx, [likelihood_loss(ctx, params, scores, labels, weights), scores.without_value()])
