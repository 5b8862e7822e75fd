"""Losses."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer_openvino.dialect import openvino


@openvino.rule(
    "CTCLoss",
    since=4,
    kind="sequence",
    example=example([2, 20, 30], typed("int32", 2), typed("int32", 2, 20), typed("int32", 2)),
    ignored=["ctc_merge_repeated", "preprocess_collapse_repeated", "unique"],
)
def ctc_loss(
    ctx: Context,
    params: Params,
    logits: Tensor,
    logit_lengths: Tensor,
    labels: Tensor,
    label_lengths: Tensor,
    blank_index: Tensor | None = None,
) -> Tensor:
    """The loss of each sequence against its labels."""
    loss = ops.ctc_loss(ctx, logits, logit_lengths, labels, label_lengths, layout="NTC")
    if logits.shape is not None and labels.shape is not None:
        ctx.merge(logits.shape[1], labels.shape[1], "the labels must be padded to the number of steps")
    return loss
