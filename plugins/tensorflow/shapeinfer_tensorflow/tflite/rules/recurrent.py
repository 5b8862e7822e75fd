"""Fused recurrent layers. Their states are variables of the model, and so fix the batch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from shapeinfer import Context, InvalidInputsError, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.dims import Dim
from shapeinfer.params import Count, Flag
from shapeinfer_tensorflow.dialects import tflite
from shapeinfer_tensorflow.tflite.rules.options import Options


def _require_state(ctx: Context, state: Tensor | None, batch: Dim, size: Dim) -> None:
    if state is not None and state.shape is not None:
        reason = "the stored state must fit the batch: convert the model again for another one"
        ctx.merge(ctx.product(state.shape), batch * size, reason)


def _needed(inputs: Sequence[Tensor | None], position: int, what: str) -> Tensor:
    tensor = inputs[position] if position < len(inputs) else None
    if tensor is None:
        raise InvalidInputsError(f"{what} can't be omitted")
    return tensor


def _lstm(
    ctx: Context, x: Tensor, weights: Sequence[Tensor | None], states: Sequence[Tensor | None], layout: str
) -> Tensor:
    """One direction of an LSTM.

    Its 17 `weights` are four for the input and four for the hidden state, three peepholes, four biases, and the
    projection with its bias. The first of each group is the input gate's, which may be left out.
    """
    cells, features = ctx.dims(_needed(weights, 3, "the output gate's weights"), 2, what="the weights")
    _, outputs = ctx.dims(_needed(weights, 7, "the output gate's recurrent weights"), 2, what="the recurrent weights")
    shape = ctx.dims(x, len(layout))
    ctx.merge(features, shape[-1], "the weights must fit the input's features")
    for matrix in weights[:3]:
        ctx.require_shape(matrix, (cells, features), "a gate's weights")
    for matrix in weights[4:8]:
        ctx.require_shape(matrix, (cells, outputs), "a gate's recurrent weights")
    for vector in weights[8:15]:
        ctx.require_shape(vector, (cells,), "a gate's bias or peephole")
    projection = weights[15] if len(weights) > 15 else None
    ctx.require_shape(projection, (outputs, cells), "the projection")
    if projection is None:
        cells = ctx.merge(cells, outputs, "without a projection, there must be an output for each cell")
    for state, size in zip(states, (outputs, cells), strict=False):
        _require_state(ctx, state, shape[layout.index("N")], size)
    gates = 3 if weights[0] is None else 4
    projected = None if projection is None else outputs
    return ops.rnn(ctx, x.with_shape(shape), [], cells, gates, layout=layout, projection_size=projected)[0]


def _rnn(ctx: Context, x: Tensor, inputs: Sequence[Tensor | None], layout: str) -> Tensor:
    """One direction of a plain RNN, from its weights, recurrent weights, bias and state."""
    weights, recurrence, bias, state = (
        _needed(inputs, position, what)
        for position, what in enumerate(("the weights", "the recurrent weights", "the bias", "the state"))
    )
    (units,) = ctx.dims(bias, 1, what="the bias")
    return ops.rnn(ctx, x, [state], units, 1, weights=weights, recurrence=recurrence, layout=layout)[0]


def _lstm_weights(features: int, cells: int) -> list[list[int] | None]:
    """An example's inputs."""
    return [*[[cells, features]] * 4, *[[cells, cells]] * 4, None, None, None, *[[cells]] * 4, None, None]


_LSTM = (*_lstm_weights(6, 8), [2, 8], [2, 8])
_LSTM_INPUTS = ("x", "input_gate_weights?", "*others")
_RNN = ([8, 6], [8, 8], [8], [2, 8])


class SequenceOptions(Options):
    time_major: Flag = False

    ignored = ("cell_clip", "proj_clip")

    def layout(self) -> str:
        return "TNC" if self.time_major else "NTC"


class SequenceLstmOptions(SequenceOptions):
    diagonal_recurrent_tensors: Flag = False


@tflite.rule("UNIDIRECTIONAL_SEQUENCE_LSTM", kind="recurrent", inputs=_LSTM_INPUTS, example=example([2, 5, 6], *_LSTM))
def sequence_lstm(ctx: Context, params: SequenceLstmOptions, x: Tensor, *others: Tensor | None) -> Tensor:
    """An LSTM's output at every step. After the input come 17 weights and the two states."""
    weights = list(others[:17])
    if params.diagonal_recurrent_tensors:  # each recurrent weight is a vector, which stands for a square matrix
        weights[4:8] = [vector and vector.with_shape(ctx.dims(vector, 1) * 2) for vector in weights[4:8]]
    return _lstm(ctx, x, weights, others[17:19], params.layout())


class LstmOptions(Options):
    kernel_type: Literal["FULL", "BASIC"] = "FULL"

    ignored = ("cell_clip", "proj_clip")


@tflite.rule("LSTM", kind="recurrent", inputs=_LSTM_INPUTS, example=example([2, 6], *_LSTM))
def lstm(ctx: Context, params: LstmOptions, x: Tensor, *others: Tensor | None) -> list[Tensor]:
    """One step of an LSTM, with the inputs of UNIDIRECTIONAL_SEQUENCE_LSTM.

    The BASIC kernel takes the last output, one matrix, a bias and the cell state. It gives both states, and then
    the matrix's input and its product.
    """
    if params.kernel_type == "FULL":
        return [_lstm(ctx, x, others[:17], others[17:19], "NC")]
    hidden, weights, bias, cell = (
        _needed(others, position, what)
        for position, what in enumerate(("the last output", "the weights", "the bias", "the cell state"))
    )
    size = ctx.match(x=(x, "batch features"), hidden=(hidden, "batch units"), cell=(cell, "batch units"))
    joined = x.with_shape((size["batch"], size["features"] + size["units"]))
    gates = ops.linear(ctx, joined, weights, bias)
    ctx.require_shape(gates, (size["batch"], 4 * size["units"]), "the gates")
    shape = (size["batch"], size["units"])
    return [hidden.with_shape(shape), cell.with_shape(shape), joined, gates.with_dtype(cell.dtype)]


@tflite.rule("RNN", kind="recurrent", example=example([2, 6], *_RNN))
def rnn(
    ctx: Context, params: Options, x: Tensor, weights: Tensor, recurrence: Tensor, bias: Tensor, state: Tensor
) -> Tensor:
    """One step of a plain RNN."""
    return _rnn(ctx, x, (weights, recurrence, bias, state), "NC")


@tflite.rule("UNIDIRECTIONAL_SEQUENCE_RNN", kind="recurrent", example=example([2, 5, 6], *_RNN))
def sequence_rnn(
    ctx: Context, params: SequenceOptions, x: Tensor, weights: Tensor, recurrence: Tensor, bias: Tensor, state: Tensor
) -> Tensor:
    """A plain RNN's output at every step."""
    return _rnn(ctx, x, (weights, recurrence, bias, state), params.layout())


class BidirectionalOptions(SequenceOptions):
    merge_outputs: Flag = False


class BidirectionalLstmOptions(BidirectionalOptions):
    time_major: Flag = True


def _backward_input(ctx: Context, x: Tensor, auxiliary: Sequence[Tensor | None]) -> Tensor:
    """An auxiliary input without weights of its own is what the backward direction reads."""
    if not auxiliary or auxiliary[0] is None:
        return x
    if any(weights is not None for weights in auxiliary[1:]):
        ctx.count_macs(None)
        ctx.merge_shapes(ctx.dims(x, 3)[:2], ctx.dims(auxiliary[0], 3)[:2], "the auxiliary input must fit the input")
        return x
    return auxiliary[0]


def _both(ctx: Context, params: BidirectionalOptions, forward: Tensor, backward: Tensor) -> list[Tensor]:
    return [ops.concat(ctx, (forward, backward), 2)] if params.merge_outputs else [forward, backward]


@tflite.rule(
    "BIDIRECTIONAL_SEQUENCE_LSTM",
    kind="recurrent",
    inputs=_LSTM_INPUTS,
    example=example([5, 2, 6], *_lstm_weights(6, 8) * 2, *[[2, 8]] * 4),
)
def bidirectional_lstm(
    ctx: Context, params: BidirectionalLstmOptions, x: Tensor, *others: Tensor | None
) -> list[Tensor]:
    """An LSTM in each direction. After the input come the 17 weights of each, their states, and an auxiliary input."""
    forward = _lstm(ctx, x, others[:17], others[34:36], params.layout())
    backward = _lstm(ctx, _backward_input(ctx, x, others[38:]), others[17:34], others[36:38], params.layout())
    return _both(ctx, params, forward, backward)


@tflite.rule(
    "BIDIRECTIONAL_SEQUENCE_RNN",
    kind="recurrent",
    inputs=("x", "weights?", "*others"),
    example=example([2, 5, 6], *_RNN, *_RNN),
)
def bidirectional_rnn(ctx: Context, params: BidirectionalOptions, x: Tensor, *others: Tensor | None) -> list[Tensor]:
    """A plain RNN in each direction. After the input come the four inputs of each, and an auxiliary input."""
    forward = _rnn(ctx, x, others[:4], params.layout())
    backward = _rnn(ctx, _backward_input(ctx, x, others[8:]), others[4:8], params.layout())
    return _both(ctx, params, forward, backward)


class SvdfOptions(Options):
    rank: Count


@tflite.rule("SVDF", kind="recurrent", example=example([2, 6], [8, 6], [8, 10], [4], [2, 80], rank=2))
def svdf(
    ctx: Context, params: SvdfOptions, x: Tensor, features: Tensor, time: Tensor, bias: Tensor | None, state: Tensor
) -> Tensor:
    """One step of a layer of low rank, which filters its input and then its memory of past steps."""
    size = ctx.match(x=(x, "batch width"), features=(features, "filters width"), time=(time, "filters memory"))
    units = ctx.exact_div(size["filters"], params.rank, "filters")
    ctx.require_shape(bias, (units,), "the bias")
    ctx.require_shape(state, (size["batch"], size["memory"] * size["filters"]), "the state")
    ctx.count_macs(size["batch"], size["filters"], size["width"] + size["memory"])
    return x.with_shape((size["batch"], units))
