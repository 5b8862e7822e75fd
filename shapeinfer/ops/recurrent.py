"""Recurrent layers: RNN, GRU and LSTM."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer.dims import Dim
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.ops.axis_maps import combining
from shapeinfer.ops.axis_maps.recording import described_by
from shapeinfer.ops.promotion import first_dtype
from shapeinfer.shapes import Shape
from shapeinfer.shapes.sequence_layout import sequence_pattern

_STATE_NAMES = ("hidden_state", "cell_state")


@described_by(combining.rnn)
def rnn(
    ctx: Context,
    x: Tensor,
    states: Sequence[Tensor | None],
    hidden_size: Dim,
    gates: int,
    *,
    weights: Tensor | None = None,
    recurrence: Tensor | None = None,
    lengths: Tensor | None = None,
    layout: str = "TNC",
    output_layout: str | None = None,
    state_layout: str = "NC",
    directions: int = 1,
    layers: int = 1,
    projection_size: Dim | None = None,
) -> tuple[Tensor, ...]:
    """A recurrent layer or cell: the output of every step, and then the last value of each state.

    `gates` is 1 for a plain RNN, 3 for a GRU and 4 for an LSTM. `states` has the initial hidden state and, for an
    LSTM, the cell state; None is one that is left out.

    A layout has the letters T (time), N (batch), D (direction) and C (features). `layout` is the input's: "TNC" or
    "NTC", without N where it is unbatched, and without T for one step of a cell. The output has the same, unless
    `output_layout` is given. Where that has no D, the directions are joined along C.

    `layers` are stacked, and a state's D counts the directions of them all. With a `projection_size`, the output and
    the hidden state have that many features, and the cell state keeps `hidden_size`.

    The optional inputs are only checked. `weights` are `[gates*hidden_size, input features]`, and `recurrence` is
    `[gates*hidden_size, hidden state's features]`, both of the first layer. They begin with an axis for the directions
    if `state_layout` has D. `lengths` is `[batch]`; the multiply-accumulates count every step all the same.
    """
    per_direction = "D" in state_layout
    named_states = dict(zip(_STATE_NAMES, states, strict=False))
    features_source = weights if x.shape is None else None  # they tell the features where the input doesn't
    size = ctx.match(
        x=(x, sequence_pattern(layout)),
        **{name: (state, sequence_pattern(state_layout, "N")) for name, state in named_states.items()},
        lengths=(lengths, "batch"),
        weights=(features_source, "_ _ features" if per_direction else "_ features"),
    )
    steps, batch, features = size.get("steps", 1), size.get("batch", 1), size["features"]
    output_size = hidden_size if projection_size is None else projection_size

    rows = (directions, gates * hidden_size) if per_direction else (gates * hidden_size,)
    ctx.require_shape(weights, (*rows, features), "the weights")
    ctx.require_shape(recurrence, (*rows, output_size), "the recurrence weights")

    dtype = first_dtype(x, weights, recurrence)
    output_layout = output_layout or layout
    joined_size = output_size if "D" in output_layout else directions * output_size
    outputs = [Tensor(_arranged(output_layout, T=steps, N=batch, D=directions, C=joined_size), dtype)]
    for (name, state), state_size in zip(named_states.items(), (output_size, hidden_size), strict=False):
        shape = _arranged(state_layout, N=batch, D=layers * directions, C=state_size)
        outputs.append(Tensor(ctx.require_shape(state, shape, f"input '{name}'"), dtype))

    if x.shape is None:
        ctx.count_macs(None)
        return tuple(outputs)
    # Each gate multiplies the step's input and the hidden state. Later layers read all directions of the one before.
    ctx.count_macs(steps, batch, directions, gates, hidden_size, features + output_size)
    if layers > 1:
        ctx.count_macs(layers - 1, steps, batch, directions, gates, hidden_size, directions + 1, output_size)
    if projection_size is not None:
        ctx.count_macs(layers, steps, batch, directions, hidden_size, projection_size)
    return tuple(outputs)


def _arranged(layout: str, **sizes: Dim) -> Shape:
    return tuple([sizes[letter] for letter in layout])
