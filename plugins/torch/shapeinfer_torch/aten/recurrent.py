"""Recurrent layers and their cells."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer import Context, InvalidInputsError, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.dims import Dim
from shapeinfer.params import Count, Flag
from shapeinfer_torch.dialects import aten

GATES = {"rnn_tanh": 1, "rnn_relu": 1, "gru": 3, "lstm": 4}


def run_layers(
    ctx: Context,
    x: Tensor,
    states: Sequence[Tensor | None],
    hidden_size: Dim,
    gates: int,
    *,
    layers: int,
    bidirectional: bool,
    batch_first: bool,
    projection_size: Dim | None,
) -> list[Tensor]:
    """Stacked recurrent layers on a batch, or on one sequence. The states ignore `batch_first`."""
    ctx.require_rank(x, 2, 3)
    ops.same_dtype(x, *states)
    sizes = ctx.dims(x)
    layout = "NTC" if batch_first else "TNC"
    if len(sizes) == 2:
        layout = "TC"
    steps = sizes[layout.index("T")]
    ctx.require(steps >= 1, "the sequence can't be empty", expected="at least 1", found=steps)
    outputs = ops.rnn(
        ctx,
        x,
        states,
        hidden_size,
        gates,
        layout=layout,
        state_layout="DC" if layout == "TC" else "DNC",
        directions=2 if bidirectional else 1,
        layers=layers,
        projection_size=projection_size,
    )
    return list(outputs)


class RecurrentParams(Params):
    ignored = ("dropout", "train")

    has_biases: Flag = True
    num_layers: Count = 1
    bidirectional: Flag = False
    batch_first: Flag = False


def _state_count(gates: int) -> int:
    return 2 if gates == GATES["lstm"] else 1


def _check_weights(
    ctx: Context, params: RecurrentParams, gates: int, features: Dim, weights: Sequence[Tensor]
) -> tuple[Dim, Dim | None]:
    """Check the weights of every layer and direction, and give the hidden size and the projection's."""
    directions = 2 if params.bidirectional else 1
    cells = params.num_layers * directions
    per_cell = 4 if params.has_biases else 2
    projects = gates == GATES["lstm"] and len(weights) == cells * (per_cell + 1)
    if not projects and len(weights) != cells * per_cell:
        message = f"wrong number of weights after the states: expected {cells * per_cell}, found {len(weights)}"
        raise InvalidInputsError(message, expected=cells * per_cell, found=len(weights))

    rows, output_size = ctx.dims(weights[1], 2, what="the recurrence weights")
    hidden_size = ctx.exact_div(rows, gates, "rows of the weights")
    expected: list[tuple[Dim, ...]] = []
    for cell in range(cells):
        inputs = features if cell < directions else directions * output_size
        expected += [(rows, inputs), (rows, output_size)]
        if params.has_biases:
            expected += [(rows,), (rows,)]
        if projects:
            expected.append((output_size, hidden_size))
    for index, (weight, shape) in enumerate(zip(weights, expected, strict=True)):
        ctx.require_shape(weight, shape, f"weight {index}")
    if projects:
        return hidden_size, output_size
    return ctx.merge(hidden_size, output_size, "the recurrence weights must fit the hidden state"), None


def _layers(ctx: Context, params: RecurrentParams, gates: int, x: Tensor, tensors: Sequence[Tensor]) -> list[Tensor]:
    count = _state_count(gates)
    sizes = ctx.dims(x, 3)
    hidden_size, projection_size = _check_weights(ctx, params, gates, sizes[-1], tensors[count:])
    ops.same_dtype(x, *tensors)
    return run_layers(
        ctx,
        x.with_shape(sizes),
        tensors[:count],
        hidden_size,
        gates,
        layers=params.num_layers,
        bidirectional=params.bidirectional,
        batch_first=params.batch_first,
        projection_size=projection_size,
    )


def _declare_layers(name: str, gates: int) -> None:
    count = _state_count(gates)
    states = [[1, 2, 6] for _ in range(count)]
    weights = [[gates * 6, 4], [gates * 6, 6]]

    @aten.rule(
        name, kind="recurrent", outputs=1 + count, example=example([5, 2, 4], *states, *weights, has_biases=False)
    )
    def padded(ctx: Context, params: RecurrentParams, input: Tensor, *hx: Tensor) -> list[Tensor]:
        """Recurrent layers on a batch of sequences. The states come first in `hx`, and then the weights."""
        return _layers(ctx, params, gates, input, hx)

    packed_example = example([9, 4], typed("int64", 5), *states, *weights, has_biases=False)

    @aten.rule(f"{name}.data", kind="recurrent", outputs=1 + count, example=packed_example)
    def packed(ctx: Context, params: RecurrentParams, data: Tensor, batch_sizes: Tensor, *hx: Tensor) -> list[Tensor]:
        """Recurrent layers on packed sequences. The states come first in `hx`, and then the weights."""
        ctx.require_rank(batch_sizes, 1, what="batch_sizes")
        rows, features = ctx.dims(data, 2)
        # Every row is one step of one sequence, so the work is that of a single long sequence.
        last_states = [state.with_shape(ctx.dims(state, 3, what="a state")) for state in hx[:count]]
        tensors = [*[state.with_size(1, 1) for state in last_states], *hx[count:]]
        time_first = params.model_copy(update={"batch_first": False})
        output = _layers(ctx, time_first, gates, data.with_shape((rows, 1, features)), tensors)[0]
        return [ops.squeeze(ctx, output, [1]), *last_states]


def _step(
    ctx: Context, gates: int, x: Tensor, states: Sequence[Tensor], weights: Sequence[Tensor | None]
) -> list[Tensor]:
    w_ih, w_hh, *biases = weights
    ops.same_dtype(x, *states, *weights)
    hidden_size = ctx.dims(states[0], 2, what="the hidden state")[1]
    for bias in biases:
        ctx.require_shape(bias, (gates * hidden_size,), "the bias")
    _, *following = ops.rnn(ctx, x, states, hidden_size, gates, weights=w_ih, recurrence=w_hh, layout="NC")
    return following


def _declare_cell(name: str, gates: int) -> None:
    @aten.rule(f"{name}_cell", kind="recurrent", example=example([2, 4], [2, 6], [gates * 6, 4], [gates * 6, 6]))
    def cell(
        ctx: Context,
        params: Params,
        input: Tensor,
        hx: Tensor,
        w_ih: Tensor,
        w_hh: Tensor,
        b_ih: Tensor | None = None,
        b_hh: Tensor | None = None,
    ) -> list[Tensor]:
        """One step of a recurrent layer."""
        return _step(ctx, gates, input, [hx], [w_ih, w_hh, b_ih, b_hh])


@aten.rule("lstm_cell", kind="recurrent", outputs=2, example=example([2, 4], [2, 6], [2, 6], [24, 4], [24, 6]))
def lstm_cell(ctx: Context, params: Params, input: Tensor, *hx: Tensor) -> list[Tensor]:
    """One step of an LSTM. The two states come first in `hx`, and then w_ih, w_hh and any biases."""
    if not 4 <= len(hx) <= 6:
        message = f"wrong number of states and weights: expected 4 to 6, found {len(hx)}"
        raise InvalidInputsError(message, expected="4 to 6", found=len(hx))
    return _step(ctx, GATES["lstm"], input, hx[:2], hx[2:])


for _name, _gates in GATES.items():
    _declare_layers(_name, _gates)
    if _name != "lstm":
        _declare_cell(_name, _gates)
