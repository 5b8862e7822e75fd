"""Operations that turn scores and beams into sequences."""

from __future__ import annotations

from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.shapes.sequence_layout import sequence_pattern


def ctc_greedy_decoder(
    ctx: Context, logits: Tensor, *, mask: Tensor | None = None, lengths: Tensor | None = None, layout: str = "TNC"
) -> Tensor:
    """The likeliest class at each step, without blanks, padded to `[batch, steps]`.

    `layout` orders the logits' time (T), batch (N) and classes (C). Where each sequence ends may be given by a `mask`,
    which is the logits without their classes, or by `lengths` of `[batch]`.
    """
    size = ctx.match(
        logits=(logits, sequence_pattern(layout, "TN")),
        mask=(mask, sequence_pattern(layout.replace("C", ""))),
        lengths=(lengths, "batch"),
    )
    return logits.with_shape((size["batch"], size["steps"]))


def gather_tree(ctx: Context, step_ids: Tensor, parent_ids: Tensor, max_lengths: Tensor, end_token: Tensor) -> Tensor:
    """Trace the beams of a search back from their last step.

    Both ids and the result are `[steps, batch, beams]`. `max_lengths` is `[batch]`, and `end_token` has one element.
    """
    size = ctx.match(
        step_ids=(step_ids, "steps batch beams"),
        parent_ids=(parent_ids, "steps batch beams"),
        max_lengths=(max_lengths, "batch"),
    )
    ctx.one_element(end_token, "the end token")
    return step_ids.with_shape((size["steps"], size["batch"], size["beams"]))
