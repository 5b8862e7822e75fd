"""Decoders of sequences."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example, typed
from shapeinfer_openvino.dialect import openvino
from shapeinfer_openvino.rules.attributes import IndexType


class Decoding(Params):
    classes_index_type: IndexType = "int32"
    sequence_length_type: IndexType = "int32"

    ignored = ("merge_repeated",)


@openvino.rule(
    "CTCGreedyDecoder",
    since=1,
    kind="sequence",
    example=example([20, 2, 30], [20, 2], ctc_merge_repeated=True),
    ignored=["ctc_merge_repeated"],
)
def ctc_greedy_decoder(ctx: Context, params: Params, logits: Tensor, mask: Tensor) -> Tensor:
    """The likeliest class at each step, without blanks; time is the first axis."""
    return ops.unsqueeze(ctx, ops.ctc_greedy_decoder(ctx, logits, mask=mask), (2, 3))


@openvino.rule(
    "CTCGreedyDecoderSeqLen",
    since=6,
    kind="sequence",
    example=example([2, 20, 30], typed("int32", 2), constant(29, "int32")),
    outputs=2,
)
def ctc_greedy_decoder_seq_len(
    ctx: Context, params: Decoding, logits: Tensor, lengths: Tensor, blank_index: Tensor | None = None
) -> list[Tensor]:
    """The likeliest class at each step, without blanks, and the lengths that remain."""
    classes = ops.ctc_greedy_decoder(ctx, logits, lengths=lengths, layout="NTC")
    if blank_index is not None:
        ctx.one_element(blank_index, "the blank index")
    batch, _ = ctx.dims(classes, 2)
    return [classes.with_dtype(params.classes_index_type), Tensor((batch,), params.sequence_length_type)]


@openvino.rule("GatherTree", since=1, kind="sequence", example=example([7, 2, 4], [7, 2, 4], [2], []))
def gather_tree(
    ctx: Context, params: Params, steps: Tensor, parents: Tensor, lengths: Tensor, end_token: Tensor
) -> Tensor:
    """Trace the beams of a beam search back from their ends."""
    ctx.require_rank(end_token, 0, what="the end token")
    beams = ops.gather_tree(ctx, steps, parents, lengths, end_token)
    return beams.with_dtype(ops.same_dtype(steps, parents, lengths, end_token))
