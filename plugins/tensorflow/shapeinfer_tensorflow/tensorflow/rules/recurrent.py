"""The fused recurrent cells and layers of TensorFlow 1."""

from __future__ import annotations

from shapeinfer import Context, Tensor
from shapeinfer.dialect import constant, example
from shapeinfer.dims import Dim
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes, require_scalars

_LSTM_OPERANDS = ([2, 5], [2, 5], [8, 20], [5], [5], [5], [20])


def _gates(ctx: Context, x: Tensor, state: Tensor, weights: Tensor, bias: Tensor, count: int, steps: Dim) -> Tensor:
    """Check the weights of `count` gates, which take an input and a state side by side. Give a gate's shape."""
    size = ctx.match(x=(x, "batch features"), state=(state, "batch units"))
    shape = ctx.require_shape(weights, (size["features"] + size["units"], count * size["units"]), "the weights")
    ctx.require_shape(bias, shape[1:], "the bias")
    ctx.count_macs(steps, size["batch"], *shape)
    return x.with_shape((size["batch"], size["units"]))


def _lstm_gate(ctx: Context, x: Tensor, operands: tuple[Tensor, ...], steps: Dim) -> Tensor:
    cell, hidden, weights, *_, bias = operands
    gate = _gates(ctx, x, cell, weights, bias, 4, steps)
    ctx.require_shape(hidden, ctx.dims(gate), "the hidden state")
    return gate


_LSTM_INPUTS = ["x", "cs_prev", "h_prev", "w", "wci", "wcf", "wco", "b"]


@tensorflow.rule(
    "LSTMBlockCell", kind="recurrent", outputs=7, inputs=_LSTM_INPUTS, example=example([2, 3], *_LSTM_OPERANDS)
)
def lstm_cell(ctx: Context, params: Attributes, x: Tensor, *operands: Tensor) -> list[Tensor]:
    """One step of an LSTM: its gates and states, each `[batch, units]`. The last is the output."""
    return [_lstm_gate(ctx, x, operands, 1)] * 7


@tensorflow.rule(
    "BlockLSTM",
    kind="recurrent",
    outputs=7,
    inputs=["seq_len_max", *_LSTM_INPUTS],
    example=example(constant(6), [6, 2, 3], *_LSTM_OPERANDS),
)
def block_lstm(ctx: Context, params: Attributes, seq_len_max: Tensor, x: Tensor, *operands: Tensor) -> list[Tensor]:
    """An LSTM over `[time, batch, features]`: its gates and states at every step."""
    require_scalars(ctx, seq_len_max=seq_len_max)
    steps, *step = ctx.dims(x, 3)
    gate = _lstm_gate(ctx, x.with_shape(step), operands, steps)
    for peephole in operands[3:6]:
        ctx.require_shape(peephole, ctx.dims(gate)[1:], "a peephole's weights")
    return [gate.with_shape((steps, *ctx.dims(gate)))] * 7


tensorflow.variant(block_lstm, "BlockLSTMV2")


@tensorflow.rule(
    "GRUBlockCell", kind="recurrent", outputs=4, example=example([2, 3], [2, 5], [8, 10], [8, 5], [10], [5])
)
def gru_cell(
    ctx: Context, params: Attributes, x: Tensor, h_prev: Tensor, w_ru: Tensor, w_c: Tensor, b_ru: Tensor, b_c: Tensor
) -> list[Tensor]:
    """One step of a GRU: its gates and its new state, each `[batch, units]`."""
    _gates(ctx, x, h_prev, w_ru, b_ru, 2, 1)
    return [_gates(ctx, x, h_prev, w_c, b_c, 1, 1)] * 4
