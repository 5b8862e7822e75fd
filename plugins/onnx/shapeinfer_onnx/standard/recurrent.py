"""The recurrent layers: RNN, GRU and LSTM."""

from typing import Literal

from shapeinfer import Context, Params, Rule, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import Count, Flag
from shapeinfer_onnx.dialects import onnx


class RecurrentParams(Params):
    ignored = ("activation_alpha", "activation_beta", "activations", "clip")

    hidden_size: Count | None = None
    direction: Literal["forward", "reverse", "bidirectional"] = "forward"
    layout: Flag = False


def _recurrent(name: str, summary: str, gates: int, states: int, *ignored: str) -> Rule[..., list[Tensor]]:
    def infer(
        ctx: Context,
        params: RecurrentParams,
        x: Tensor,
        weights: Tensor,
        recurrence: Tensor,
        bias: Tensor | None = None,
        lengths: Tensor | None = None,
        initial_h: Tensor | None = None,
        initial_c: Tensor | None = None,
        peepholes: Tensor | None = None,
    ) -> list[Tensor]:
        steps, batch, features = ctx.dims(x, 3)
        if params.layout:
            steps, batch = batch, steps
        directions = 2 if params.direction == "bidirectional" else 1
        hidden = params.hidden_size or ctx.dims(recurrence, 3, what="R")[2]
        ctx.require_shape(weights, (directions, gates * hidden, features), "W")
        ctx.require_shape(recurrence, (directions, gates * hidden, hidden), "R")
        ctx.require_shape(bias, (directions, 2 * gates * hidden), "B")
        ctx.require_shape(peepholes, (directions, 3 * hidden), "P")
        (batch,) = ctx.require_shape(lengths, (batch,), "the sequence lengths")
        state = (batch, directions, hidden) if params.layout else (directions, batch, hidden)
        ctx.require_shape(initial_h, state, "the initial hidden state")
        ctx.require_shape(initial_c, state, "the initial cell state")
        every_step = (batch, steps, directions, hidden) if params.layout else (steps, *state)
        dtype = ops.first_dtype(x, weights, recurrence)
        return [Tensor(every_step, dtype), *[Tensor(state, dtype)] * states]

    inputs = ["X", "W", "R", "B?", "sequence_lens?", "initial_h?", *(["initial_c?", "P?"] if states == 2 else [])]
    case = example([7, 2, 10], [1, gates * 16, 10], [1, gates * 16, 16], hidden_size=16)
    declare = onnx.rule(
        name,
        since=7,
        kind="recurrent",
        example=case,
        summary=summary,
        inputs=inputs,
        ignored=ignored,
        outputs=1 + states,
    )
    return declare(infer)


rnn = _recurrent("RNN", "A plain recurrent layer: the hidden state at every step, and the last.", 1, 1)
gru = _recurrent("GRU", "Gated recurrent units: the state at every step, and the last.", 3, 1, "linear_before_reset")
lstm = _recurrent("LSTM", "An LSTM: the hidden state at every step, the last, and the last cell.", 4, 2, "input_forget")
