"""Recurrent cells and sequences, and the decoders and the loss of connectionist temporal classification."""

from __future__ import annotations

from typing import Literal

from shapeinfer import Context, Params, Rule, Tensor
from shapeinfer.params import Count, Flag
from shapeinfer_openvino.rules.declaring import IndexType, Plain, Word, const, match, op, same_dtype, typed


class Recurrent(Params):
    hidden_size: Count
    direction: Word[Literal["forward", "reverse", "bidirectional"]] = "forward"
    linear_before_reset: Flag = False

    ignored = ("activations", "activations_alpha", "activations_beta", "clip", "input_forget", "weights_format")


class Decoding(Params):
    classes_index_type: IndexType = "int32"
    sequence_length_type: IndexType = "int32"

    ignored = ("merge_repeated",)


def _recurrent(name: str, since: int, gates: int, summary: str, *, peepholes: bool = False) -> Rule:
    sequence = name.endswith("Sequence")
    states = ["hidden_state", "cell_state"] if gates == 4 else ["hidden_state"]
    names = ["x", *states, *["lengths"] * sequence, "W", "R", "B", *["P"] * peepholes]

    def patterns(hidden: int, directions: int, extra_bias: bool) -> dict[str, str]:
        each = str(directions) if sequence else ""
        return dict.fromkeys(states, f"batch {each} {hidden}") | {
            "x": "batch steps features" if sequence else "batch features",
            "lengths": "batch",
            "W": f"{each} {gates * hidden} features",
            "R": f"{each} {gates * hidden} {hidden}",
            "B": f"{each} {(gates + extra_bias) * hidden}",
            "P": f"{3 * hidden}",
        }

    def recurrent(ctx: Context, params: Recurrent, *inputs: Tensor) -> list[Tensor]:
        hidden, directions = params.hidden_size, 2 if params.direction == "bidirectional" else 1
        wanted = patterns(hidden, directions, gates == 3 and params.linear_before_reset)
        given = dict(zip(names, inputs, strict=False))
        size = match(ctx, **{what: (tensor, wanted[what]) for what, tensor in given.items()})
        dtype = same_dtype(*[tensor for what, tensor in given.items() if what != "lengths"])
        if not sequence:
            return [Tensor((size["batch"], hidden), dtype)] * len(states)
        last = Tensor((size["batch"], directions, hidden), dtype)
        return [Tensor((size["batch"], directions, size["steps"], hidden), dtype), *[last] * len(states)]

    sizes, wanted = {"batch": 2, "steps": 7, "features": 5}, patterns(8, 1, False)
    example = [
        typed("int32" if what == "lengths" else "float32", *[sizes.get(w) or int(w) for w in wanted[what].split()])
        for what in names
    ]
    given = {"hidden_size": 8, "activations": {1: "tanh", 3: "sigmoid,tanh", 4: "sigmoid,tanh,tanh"}[gates]}
    inputs = [f"{what}?" if what == "P" else what for what in names]
    outputs = len(states) + sequence
    return op(name, since, "recurrent", *example, given=given, summary=summary, inputs=inputs, outputs=outputs)(
        recurrent
    )


RECURRENT = [
    _recurrent("RNNCell", 1, 1, "One step of a plain recurrent network."),
    _recurrent("GRUCell", 3, 3, "One step of a gated recurrent unit."),
    _recurrent("LSTMCell", 1, 4, "One step of a long short-term memory, with peepholes.", peepholes=True),
    _recurrent("LSTMCell", 4, 4, "One step of a long short-term memory."),
    _recurrent("RNNSequence", 5, 1, "A plain recurrent network over a sequence."),
    _recurrent("GRUSequence", 5, 3, "A gated recurrent unit over a sequence."),
    _recurrent("LSTMSequence", 5, 4, "A long short-term memory over a sequence."),
]


@op("CTCGreedyDecoder", 1, "sequence", [20, 2, 30], [20, 2], given={"ctc_merge_repeated": True})
def ctc_greedy_decoder(ctx: Context, params: Plain, logits: Tensor, mask: Tensor) -> Tensor:
    """The likeliest class at each step, without blanks; time is the first axis."""
    size = match(ctx, logits=(logits, "steps batch _"), mask=(mask, "steps batch"))
    return logits.with_shape((size["batch"], size["steps"], 1, 1))


@op("CTCGreedyDecoderSeqLen", 6, "sequence", [2, 20, 30], typed("int32", 2), const(29, "int32"), outputs=2)
def ctc_greedy_decoder_seq_len(
    ctx: Context, params: Decoding, logits: Tensor, lengths: Tensor, blank_index: Tensor | None = None
) -> list[Tensor]:
    """The likeliest class at each step, without blanks, and the lengths that remain."""
    size = match(ctx, logits=(logits, "batch steps _"), lengths=(lengths, "batch"))
    if blank_index is not None:
        ctx.one_element(blank_index, "the blank index")
    classes = Tensor((size["batch"], size["steps"]), params.classes_index_type)
    return [classes, Tensor((size["batch"],), params.sequence_length_type)]


@op(
    "CTCLoss", 4, "sequence", [2, 20, 30], typed("int32", 2), typed("int32", 2, 20), typed("int32", 2),
    inputs=["logits", "logit_lengths", "labels", "label_lengths", "blank_index?"],
)  # fmt: skip
def ctc_loss(ctx: Context, params: Plain, logits: Tensor, lengths: Tensor, labels: Tensor, *rest: Tensor) -> Tensor:
    """The loss of each sequence against its labels."""
    size = match(
        ctx,
        logits=(logits, "batch steps _"),
        logit_lengths=(lengths, "batch"),
        labels=(labels, "batch steps"),
        label_lengths=(rest[0], "batch"),
    )
    return logits.with_shape((size["batch"],))


@op("GatherTree", 1, "sequence", [7, 2, 4], [7, 2, 4], [2], [])
def gather_tree(
    ctx: Context, params: Params, steps: Tensor, parents: Tensor, lengths: Tensor, end_token: Tensor
) -> Tensor:
    """Trace the beams of a beam search back from their ends."""
    beams = "steps batch beams"
    size = match(
        ctx, steps=(steps, beams), parents=(parents, beams), lengths=(lengths, "batch"), end_token=(end_token, "")
    )
    return Tensor(tuple(size[name] for name in beams.split()), same_dtype(steps, parents, lengths, end_token))
