"""RNN, GRU and LSTM: one step of each, and whole sequences."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field

from shapeinfer import ops
from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.inputs import wrong_input_count
from shapeinfer.builtin.rules.parameters import LENIENT
from shapeinfer.builtin.rules.weights import WeightedParams, WeightShapes, hold_weights
from shapeinfer.dialect import example
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.params import Count, Flag, Size, lowercase
from shapeinfer.shapes import Shape


def _one_way(direction: Any) -> Any:
    if (word := lowercase(direction)) == "bidirectional":
        raise ValueError("expected Forward or Backward (Bidirectional is unsupported)")
    return word


class CellParams(WeightedParams):
    hidden_size: Count

    ignored = ("activations", "activation_alpha", "activation_beta", "clip", "linear_before_reset")
    slips = {"units": "hidden_size"}
    gates: ClassVar[int] = 1

    def weight_shapes(self, shape: Shape) -> WeightShapes:
        # One matrix multiplies the step's input and the hidden state.
        rows = self.gates * self.hidden_size
        return {"weights": (rows, shape[-1] + self.hidden_size), "biases": (rows,)}


class GRUCellParams(CellParams):
    linear_before_reset: Annotated[Flag | None, LENIENT] = Field(False, description="decides only the biases' size")

    gates = 3

    def weight_shapes(self, shape: Shape) -> WeightShapes:
        shapes = super().weight_shapes(shape)
        if self.linear_before_reset:
            # The last gate has separate biases for the input and the hidden state.
            return {**shapes, "biases": (4 * self.hidden_size,)}
        return shapes


class LSTMCellParams(CellParams):
    gates = 4


class SequenceParams(CellParams):
    axis: Annotated[Size, Field(le=1, description="the time axis")] = 1
    direction: Annotated[Literal["forward", "backward"], BeforeValidator(_one_way)] = "forward"


class GRUSequenceParams(SequenceParams, GRUCellParams):
    gates = GRUCellParams.gates


class LSTMSequenceParams(SequenceParams):
    gates = LSTMCellParams.gates


def _cell(ctx: Context, params: CellParams, data: Tensor, *states: Tensor) -> list[Tensor]:
    _, *last_states = ops.rnn(ctx, data, states, params.hidden_size, params.gates, layout="NC")
    hold_weights(ctx, params, data)
    return last_states


def _sequence(
    state_count: int, ctx: Context, params: SequenceParams, data: Tensor, *rest: Tensor | None
) -> Sequence[Tensor]:
    states = [state for state in rest[:state_count] if state is not None]
    if rest and len(states) < state_count:
        expected = f"1, {1 + state_count} or {2 + state_count} (the data, then every state, then the lengths)"
        raise wrong_input_count(expected, (data, *rest))
    lengths = rest[state_count] if len(rest) > state_count else None
    layout = "TNC" if params.axis == 0 else "NTC"
    outputs = ops.rnn(ctx, data, states, params.hidden_size, params.gates, lengths=lengths, layout=layout)
    hold_weights(ctx, params, data)
    return outputs


def _declare(family: str, cell: type[CellParams], sequence: type[SequenceParams], states: Sequence[str]) -> None:
    state_shapes = [[2, 64] for _ in states]
    ie.rule(
        f"{family}Cell",
        kind="recurrent",
        summary=f"One {family} step over `[N, D]`, with an output for each state.",
        params=cell,
        inputs=("data", *states),
        outputs=len(states),
        example=example([2, 32], *state_shapes, hidden_size=64),
    )(_cell)
    ie.rule(
        f"{family}Sequence",
        kind="recurrent",
        summary=f"{family} steps along `axis`: every step's output, then the last of each state that was given.",
        params=sequence,
        inputs=("data", *[f"{state}?" for state in states], "lengths?"),
        example=example([2, 10, 32], *state_shapes, hidden_size=64),
    )(partial(_sequence, len(states)))


_declare("RNN", CellParams, SequenceParams, states=["hidden_state"])
_declare("GRU", GRUCellParams, GRUSequenceParams, states=["hidden_state"])
_declare("LSTM", LSTMCellParams, LSTMSequenceParams, states=["hidden_state", "cell_state"])
