"""Losses of scores against labels."""

from __future__ import annotations

from typing import Literal

from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.shapes.axis_layout import CHANNELS_FIRST, axis_layout
from shapeinfer.shapes.sequence_layout import sequence_pattern


def nll_loss(
    ctx: Context,
    scores: Tensor,
    labels: Tensor,
    weights: Tensor | None = None,
    *,
    reduction: Literal["none", "sum", "mean"] = "mean",
    layout: str = CHANNELS_FIRST,
) -> Tensor:
    """The negative log-likelihood, or the cross entropy, of scores against the indices of classes.

    The classes are the C of `layout`. `labels` has the other axes of the scores, and `weights` is `[classes]`.
    With the reduction "none" the result has the shape of the labels, and otherwise it is a scalar.
    """
    shape = labels.shape
    if scores.shape is not None:
        axes = axis_layout(layout)
        sizes = list(ctx.dims(scores, axes.rank, min_rank=axes.other_axes, what="the scores"))
        classes = sizes.pop(axes.channel_axis)
        shape = ctx.require_shape(labels, tuple(sizes), "the labels")
        ctx.require_shape(weights, (classes,), "the weights")
    return scores.with_shape(shape if reduction == "none" else ())


def ctc_loss(
    ctx: Context,
    logits: Tensor,
    logit_lengths: Tensor | None,
    labels: Tensor | None,
    label_lengths: Tensor | None,
    *,
    layout: str = "TNC",
) -> Tensor:
    """The connectionist temporal classification loss of each sequence, as `[batch]`.

    `layout` orders the logits' time (T), batch (N) and classes (C). The lengths are `[batch]`, and the labels are
    `[batch, longest label]`. None is an input that isn't checked.
    """
    size = ctx.match(
        logits=(logits, sequence_pattern(layout, "N")),
        logit_lengths=(logit_lengths, "batch"),
        labels=(labels, "batch _"),
        label_lengths=(label_lengths, "batch"),
    )
    return logits.with_shape((size["batch"],))
