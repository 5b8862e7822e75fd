"""Recurrent cells and sequences."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.params import Count, Flag
from shapeinfer_openvino.dialect import openvino
from shapeinfer_openvino.rules.attributes import Word

_RNN_GATES = 1
_GRU_GATES = 3
_LSTM_GATES = 4


class Cell(Params):
    hidden_size: Count

    ignored = ("activations", "activations_alpha", "activations_beta", "clip")


class Directed(Cell):
    direction: Word[Literal["forward", "reverse", "bidirectional"]] = "forward"


class GRUCell(Cell):
    linear_before_reset: Flag = False


class DirectedGRU(GRUCell, Directed):
    pass


def _bias_size(params: Cell, gates: int) -> int:
    """A GRU that multiplies before it resets keeps the two biases of its last gate apart."""
    if isinstance(params, GRUCell) and params.linear_before_reset:
        return (gates + 1) * params.hidden_size
    return gates * params.hidden_size


def _cell(
    ctx: Context, params: Cell, gates: int, x: Tensor, states: Sequence[Tensor], W: Tensor, R: Tensor, B: Tensor
) -> list[Tensor]:
    ctx.match(W=(W, "_ _"), R=(R, "_ _"), B=(B, "_"))
    _, *outputs = ops.rnn(ctx, x, states, params.hidden_size, gates, weights=W, recurrence=R, layout="NC")
    ctx.require_shape(B, (_bias_size(params, gates),), "B")
    dtype = ops.same_dtype(x, *states, W, R, B)
    return [output.with_dtype(dtype) for output in outputs]


def _sequence(
    ctx: Context,
    params: Directed,
    gates: int,
    x: Tensor,
    states: Sequence[Tensor],
    lengths: Tensor,
    W: Tensor,
    R: Tensor,
    B: Tensor,
) -> list[Tensor]:
    ctx.match(W=(W, "_ _ _"), R=(R, "_ _ _"), B=(B, "_ _"))
    directions = 2 if params.direction == "bidirectional" else 1
    outputs = ops.rnn(
        ctx,
        x,
        states,
        params.hidden_size,
        gates,
        weights=W,
        recurrence=R,
        lengths=lengths,
        layout="NTC",
        output_layout="NDTC",
        state_layout="NDC",
        directions=directions,
    )
    ctx.require_shape(B, (directions, _bias_size(params, gates)), "B")
    dtype = ops.same_dtype(x, *states, W, R, B)
    return [output.with_dtype(dtype) for output in outputs]


def _example(activations: str, *inputs: list[int] | dict[str, Any]) -> dict[str, Any]:
    tensors = [typed("float32", *given) if isinstance(given, list) else given for given in inputs]
    return example(*tensors, hidden_size=8, activations=activations)


_LENGTHS = typed("int32", 2)
_LSTM_CELL_INPUTS = [2, 5], [2, 8], [2, 8], [32, 5], [32, 8], [32]
_LSTM_CELL_IGNORED = ["input_forget", "weights_format"]


@openvino.rule("RNNCell", since=1, kind="recurrent", example=_example("tanh", [2, 5], [2, 8], [8, 5], [8, 8], [8]))
def rnn_cell(
    ctx: Context, params: Cell, x: Tensor, hidden_state: Tensor, W: Tensor, R: Tensor, B: Tensor
) -> list[Tensor]:
    """One step of a plain recurrent network."""
    return _cell(ctx, params, _RNN_GATES, x, [hidden_state], W, R, B)


@openvino.rule(
    "GRUCell", since=3, kind="recurrent", example=_example("sigmoid,tanh", [2, 5], [2, 8], [24, 5], [24, 8], [24])
)
def gru_cell(
    ctx: Context, params: GRUCell, x: Tensor, hidden_state: Tensor, W: Tensor, R: Tensor, B: Tensor
) -> list[Tensor]:
    """One step of a gated recurrent unit."""
    return _cell(ctx, params, _GRU_GATES, x, [hidden_state], W, R, B)


@openvino.rule(
    "LSTMCell",
    since=1,
    kind="recurrent",
    example=_example("sigmoid,tanh,tanh", *_LSTM_CELL_INPUTS, [24]),
    outputs=2,
    ignored=_LSTM_CELL_IGNORED,
)
def lstm_cell(
    ctx: Context,
    params: Cell,
    x: Tensor,
    hidden_state: Tensor,
    cell_state: Tensor,
    W: Tensor,
    R: Tensor,
    B: Tensor,
    P: Tensor | None = None,
) -> list[Tensor]:
    """One step of a long short-term memory, with peepholes."""
    outputs = _cell(ctx, params, _LSTM_GATES, x, [hidden_state, cell_state], W, R, B)
    ctx.require_rank(P, 1, what="P")
    ctx.require_shape(P, (3 * params.hidden_size,), "P")
    dtype = ops.same_dtype(*outputs, P)
    return [output.with_dtype(dtype) for output in outputs]


openvino.variant(
    lstm_cell,
    since=4,
    summary="One step of a long short-term memory.",
    example=_example("sigmoid,tanh,tanh", *_LSTM_CELL_INPUTS),
    inputs=["x", "hidden_state", "cell_state", "W", "R", "B"],
)


@openvino.rule(
    "RNNSequence",
    since=5,
    kind="recurrent",
    example=_example("tanh", [2, 7, 5], [2, 1, 8], _LENGTHS, [1, 8, 5], [1, 8, 8], [1, 8]),
    outputs=2,
)
def rnn_sequence(
    ctx: Context, params: Directed, x: Tensor, hidden_state: Tensor, lengths: Tensor, W: Tensor, R: Tensor, B: Tensor
) -> list[Tensor]:
    """A plain recurrent network over a sequence."""
    return _sequence(ctx, params, _RNN_GATES, x, [hidden_state], lengths, W, R, B)


@openvino.rule(
    "GRUSequence",
    since=5,
    kind="recurrent",
    example=_example("sigmoid,tanh", [2, 7, 5], [2, 1, 8], _LENGTHS, [1, 24, 5], [1, 24, 8], [1, 24]),
    outputs=2,
)
def gru_sequence(
    ctx: Context, params: DirectedGRU, x: Tensor, hidden_state: Tensor, lengths: Tensor, W: Tensor, R: Tensor, B: Tensor
) -> list[Tensor]:
    """A gated recurrent unit over a sequence."""
    return _sequence(ctx, params, _GRU_GATES, x, [hidden_state], lengths, W, R, B)


@openvino.rule(
    "LSTMSequence",
    since=5,
    kind="recurrent",
    example=_example("sigmoid,tanh,tanh", [2, 7, 5], [2, 1, 8], [2, 1, 8], _LENGTHS, [1, 32, 5], [1, 32, 8], [1, 32]),
    outputs=3,
)
def lstm_sequence(
    ctx: Context,
    params: Directed,
    x: Tensor,
    hidden_state: Tensor,
    cell_state: Tensor,
    lengths: Tensor,
    W: Tensor,
    R: Tensor,
    B: Tensor,
) -> list[Tensor]:
    """A long short-term memory over a sequence."""
    return _sequence(ctx, params, _LSTM_GATES, x, [hidden_state, cell_state], lengths, W, R, B)
