"""The recurrent layers: RNN, GRU and LSTM."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from shapeinfer import Context, Params, Rule, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import Count, Flag
from shapeinfer_onnx.dialects import onnx


class RecurrentParams(Params):
    ignored = ("activation_alpha", "activation_beta", "activations", "clip")

    hidden_size: Count | None = Field(None, description="by default from the weights")
    direction: Literal["forward", "reverse", "bidirectional"] = "forward"
    layout: Flag = False


def _recurrent(
    name: str, summary: str, gates: int, *, has_cell_state: bool = False, ignored: Sequence[str] = ()
) -> Rule[..., Sequence[Tensor]]:
    inputs = ["X", "W", "R", "B?", "sequence_lens?", "initial_h?"]
    if has_cell_state:
        inputs += ["initial_c?", "P?"]

    @onnx.rule(
        name,
        since=7,
        kind="recurrent",
        example=example([7, 2, 10], [1, gates * 16, 10], [1, gates * 16, 16], hidden_size=16),
        summary=summary,
        inputs=inputs,
        ignored=ignored,
        outputs=3 if has_cell_state else 2,
    )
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
    ) -> Sequence[Tensor]:
        directions = 2 if params.direction == "bidirectional" else 1
        hidden_size = params.hidden_size or ctx.dims(recurrence, 3, what="R")[2]
        outputs = ops.rnn(
            ctx,
            x,
            [initial_h, initial_c] if has_cell_state else [initial_h],
            hidden_size,
            gates,
            weights=weights,
            recurrence=recurrence,
            lengths=lengths,
            layout="NTC" if params.layout else "TNC",
            output_layout="NTDC" if params.layout else "TDNC",
            state_layout="NDC" if params.layout else "DNC",
            directions=directions,
        )
        ctx.require_shape(bias, (directions, 2 * gates * hidden_size), "B")
        ctx.require_shape(peepholes, (directions, 3 * hidden_size), "P")
        steps = ctx.dims(outputs[0])[1 if params.layout else 0]
        ops.require_between(ctx, lengths, 0, steps, f"the lengths must be from 0 to the {steps} steps")
        return outputs

    return infer


_recurrent("RNN", "A plain recurrent layer: the hidden state at every step, and the last.", gates=1)
_recurrent(
    "GRU", "Gated recurrent units: the state at every step, and the last.", gates=3, ignored=["linear_before_reset"]
)
lstm = _recurrent(
    "LSTM",
    "An LSTM: the hidden state at every step, the last, and the last cell.",
    gates=4,
    has_cell_state=True,
    ignored=["input_forget"],
)
