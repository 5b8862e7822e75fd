"""Losses."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor
from shapeinfer.dialect import example, typed
from shapeinfer_openvino.dialect import openvino


@openvino.rule(
    "CTCLoss",
    since=4,
    kind="sequence",
    example=example([2, 20, 30], typed("int32", 2), typed("int32", 2, 20), typed("int32", 2)),
    inputs=["logits", "logit_lengths", "labels", "label_lengths", "blank_index?"],
    ignored=["ctc_merge_repeated", "preprocess_collapse_repeated", "unique"],
)
def ctc_loss(ctx: Context, params: Params, logits: Tensor, lengths: Tensor, labels: Tensor, *rest: Tensor) -> Tensor:
    """The loss of each sequence against its labels."""
    size = ctx.match(
        logits=(logits, "batch steps _"),
        logit_lengths=(lengths, "batch"),
        labels=(labels, "batch steps"),
        label_lengths=(rest[0], "batch"),
    )
    return logits.with_shape((size["batch"],))
