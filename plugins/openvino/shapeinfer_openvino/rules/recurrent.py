"""Recurrent cells and sequences."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.params import Count, Flag
from shapeinfer_openvino.dialect import openvino
from shapeinfer_openvino.rules.attributes import Word


class Recurrent(Params):
    hidden_size: Count
    direction: Word[Literal["forward", "reverse", "bidirectional"]] = "forward"
    linear_before_reset: Flag = False

    ignored = ("activations", "activations_alpha", "activations_beta", "clip")


def _recurrent(
    name: str, since: int, gates: int, summary: str, *, peepholes: bool = False, ignored: Sequence[str] = ()
) -> None:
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
        size = ctx.match(**{what: (tensor, wanted[what]) for what, tensor in given.items()})
        dtype = ops.same_dtype(*[tensor for what, tensor in given.items() if what != "lengths"])
        if not sequence:
            return [Tensor((size["batch"], hidden), dtype)] * len(states)
        last = Tensor((size["batch"], directions, hidden), dtype)
        return [Tensor((size["batch"], directions, size["steps"], hidden), dtype), *[last] * len(states)]

    sizes, wanted = {"batch": 2, "steps": 7, "features": 5}, patterns(8, 1, False)
    example_inputs = [
        typed("int32" if what == "lengths" else "float32", *[sizes.get(w) or int(w) for w in wanted[what].split()])
        for what in names
    ]
    given: dict[str, Any] = {
        "hidden_size": 8,
        "activations": {1: "tanh", 3: "sigmoid,tanh", 4: "sigmoid,tanh,tanh"}[gates],
    }
    inputs = [f"{what}?" if what == "P" else what for what in names]
    outputs = len(states) + sequence
    openvino.rule(
        name,
        since=since,
        kind="recurrent",
        example=example(*example_inputs, **given),
        summary=summary,
        inputs=inputs,
        outputs=outputs,
        ignored=ignored,
    )(recurrent)


_LSTM_CELL = ["input_forget", "weights_format"]
_recurrent("RNNCell", 1, 1, "One step of a plain recurrent network.")
_recurrent("GRUCell", 3, 3, "One step of a gated recurrent unit.")
_recurrent(
    "LSTMCell", 1, 4, "One step of a long short-term memory, with peepholes.", peepholes=True, ignored=_LSTM_CELL
)
_recurrent("LSTMCell", 4, 4, "One step of a long short-term memory.", ignored=_LSTM_CELL)
_recurrent("RNNSequence", 5, 1, "A plain recurrent network over a sequence.")
_recurrent("GRUSequence", 5, 3, "A gated recurrent unit over a sequence.")
_recurrent("LSTMSequence", 5, 4, "A long short-term memory over a sequence.")
