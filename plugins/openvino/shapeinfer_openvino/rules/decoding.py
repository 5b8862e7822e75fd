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
    size = ctx.match(logits=(logits, "steps batch _"), mask=(mask, "steps batch"))
    return logits.with_shape((size["batch"], size["steps"], 1, 1))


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
    size = ctx.match(logits=(logits, "batch steps _"), lengths=(lengths, "batch"))
    if blank_index is not None:
        ctx.one_element(blank_index, "the blank index")
    classes = Tensor((size["batch"], size["steps"]), params.classes_index_type)
    return [classes, Tensor((size["batch"],), params.sequence_length_type)]


@openvino.rule("GatherTree", since=1, kind="sequence", example=example([7, 2, 4], [7, 2, 4], [2], []))
def gather_tree(
    ctx: Context, params: Params, steps: Tensor, parents: Tensor, lengths: Tensor, end_token: Tensor
) -> Tensor:
    """Trace the beams of a beam search back from their ends."""
    beams = "steps batch beams"
    size = ctx.match(
        steps=(steps, beams), parents=(parents, beams), lengths=(lengths, "batch"), end_token=(end_token, "")
    )
    return Tensor(tuple(size[name] for name in beams.split()), ops.same_dtype(steps, parents, lengths, end_token))
