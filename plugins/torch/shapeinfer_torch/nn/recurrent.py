"""RNN, GRU and LSTM, and their cells."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from shapeinfer import Context, InvalidInputsError, Params, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import Count, Dtype, Flag, Float, Size, invalid_param
from shapeinfer_torch.aten.promotion import COMPLEX, FLOAT, require_category
from shapeinfer_torch.aten.recurrent import GATES, run_layers
from shapeinfer_torch.dialects import nn
from shapeinfer_torch.nn.features import count_weights, in_dtype, require_features

_Probability = Annotated[Float, Field(ge=0, le=1)]
_SEQUENCES = example([5, 2, 4], input_size=4, hidden_size=6)
_STEP = example([2, 4], input_size=4, hidden_size=6)


class _UnprojectedParams(Params):
    def check_request(self, given: Mapping[str, Any]) -> Iterable[str]:
        if "proj_size" in given:
            raise invalid_param("proj_size", "none, as only an LSTM has a projection", given["proj_size"])
        return ()


class RnnParams(_UnprojectedParams):
    input_size: Count
    hidden_size: Count
    num_layers: Count = 1
    nonlinearity: Literal["tanh", "relu"] = "tanh"
    bias: Flag = True
    batch_first: Flag = False
    dropout: _Probability = 0.0
    bidirectional: Flag = False
    device: Any = None
    dtype: Dtype | None = None


class GruParams(_UnprojectedParams):
    input_size: Count
    hidden_size: Count
    num_layers: Count = 1
    bias: Flag = True
    batch_first: Flag = False
    dropout: _Probability = 0.0
    bidirectional: Flag = False
    device: Any = None
    dtype: Dtype | None = None


class LstmParams(Params):
    input_size: Count
    hidden_size: Count
    num_layers: Count = 1
    bias: Flag = True
    batch_first: Flag = False
    dropout: _Probability = 0.0
    bidirectional: Flag = False
    proj_size: Size = 0
    device: Any = None
    dtype: Dtype | None = None

    @model_validator(mode="after")
    def _check_projection(self) -> Self:
        if self.proj_size >= self.hidden_size:
            raise invalid_param("proj_size", f"less than hidden_size, {self.hidden_size}", self.proj_size)
        return self


def _checked_input(ctx: Context, x: Tensor, input_size: int, dtype: str | None) -> Tensor:
    require_category(x.dtype, FLOAT + COMPLEX)
    return in_dtype(require_features(ctx, x, "input_size", input_size), dtype)


def _both_states(hidden: Tensor | None, cell: Tensor | None) -> list[Tensor | None]:
    if (hidden is None) != (cell is None):
        raise InvalidInputsError("h_0 and c_0 go together: expected both or neither, found one", expected=2, found=1)
    return [hidden, cell]


def _layers(
    ctx: Context,
    params: RnnParams | GruParams | LstmParams,
    gates: int,
    x: Tensor,
    states: Sequence[Tensor | None],
    projection_size: int | None = None,
) -> list[Tensor]:
    directions = 2 if params.bidirectional else 1
    output_size = projection_size or params.hidden_size
    dtype = params.dtype or x.dtype
    # The first layer reads the input, and each later one all directions of the layer before it.
    for count, features in ((1, params.input_size), (params.num_layers - 1, directions * output_size)):
        rows = count * directions * gates * params.hidden_size
        count_weights(ctx, dtype, (rows, features + output_size), (2, rows) if params.bias else None)
    if projection_size:
        count_weights(ctx, dtype, (params.num_layers, directions, projection_size, params.hidden_size))
    return run_layers(
        ctx,
        _checked_input(ctx, x, params.input_size, params.dtype),
        states,
        params.hidden_size,
        gates,
        layers=params.num_layers,
        bidirectional=params.bidirectional,
        batch_first=params.batch_first,
        projection_size=projection_size,
    )


@nn.rule("RNN", kind="recurrent", outputs=2, example=_SEQUENCES)
def rnn(ctx: Context, params: RnnParams, input: Tensor, hx: Tensor | None = None) -> list[Tensor]:
    """Plain recurrent layers. They give the output of every step, and h_n."""
    return _layers(ctx, params, GATES["rnn_tanh"], input, [hx])


@nn.rule("GRU", kind="recurrent", outputs=2, example=_SEQUENCES)
def gru(ctx: Context, params: GruParams, input: Tensor, hx: Tensor | None = None) -> list[Tensor]:
    """Layers of gated recurrent units. They give the output of every step, and h_n."""
    return _layers(ctx, params, GATES["gru"], input, [hx])


@nn.rule("LSTM", kind="recurrent", outputs=3, example=_SEQUENCES)
def lstm(
    ctx: Context, params: LstmParams, input: Tensor, h_0: Tensor | None = None, c_0: Tensor | None = None
) -> list[Tensor]:
    """Layers of long short-term memory. They give the output of every step, h_n and c_n."""
    return _layers(ctx, params, GATES["lstm"], input, _both_states(h_0, c_0), params.proj_size or None)


class CellParams(Params):
    input_size: Size
    hidden_size: Size
    bias: Flag = True
    device: Any = None
    dtype: Dtype | None = None


class RnnCellParams(Params):
    input_size: Size
    hidden_size: Size
    bias: Flag = True
    nonlinearity: Literal["tanh", "relu"] = "tanh"
    device: Any = None
    dtype: Dtype | None = None


def _step(
    ctx: Context, params: CellParams | RnnCellParams, gates: int, x: Tensor, states: Sequence[Tensor | None]
) -> list[Tensor]:
    ctx.require_rank(x, 1, 2)
    x = _checked_input(ctx, x, params.input_size, params.dtype)
    ops.same_dtype(x, *states)
    layout = "NC" if len(ctx.dims(x)) == 2 else "C"
    _, *following = ops.rnn(ctx, x, states, params.hidden_size, gates, layout=layout, state_layout=layout)
    rows = gates * params.hidden_size
    count_weights(ctx, x.dtype, (rows, params.input_size + params.hidden_size), (2, rows) if params.bias else None)
    return following


@nn.rule("RNNCell", kind="recurrent", example=_STEP)
def rnn_cell(ctx: Context, params: RnnCellParams, input: Tensor, hx: Tensor | None = None) -> list[Tensor]:
    """One step of a plain recurrent layer. The batch is optional."""
    return _step(ctx, params, GATES["rnn_tanh"], input, [hx])


@nn.rule("GRUCell", kind="recurrent", example=_STEP)
def gru_cell(ctx: Context, params: CellParams, input: Tensor, hx: Tensor | None = None) -> list[Tensor]:
    """One step of a GRU. The batch is optional."""
    return _step(ctx, params, GATES["gru"], input, [hx])


@nn.rule("LSTMCell", kind="recurrent", outputs=2, example=_STEP)
def lstm_cell(
    ctx: Context, params: CellParams, input: Tensor, h_0: Tensor | None = None, c_0: Tensor | None = None
) -> list[Tensor]:
    """One step of an LSTM, which gives h_1 and c_1. The batch is optional."""
    return _step(ctx, params, GATES["lstm"], input, _both_states(h_0, c_0))
