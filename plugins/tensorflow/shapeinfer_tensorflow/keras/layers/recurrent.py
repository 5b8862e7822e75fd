"""Recurrent layers, their cells, and Bidirectional."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, ClassVar, Literal

from pydantic import PlainValidator, ValidationInfo, WithJsonSchema

from shapeinfer import Context, InvalidInputsError, Layer, Tensor, UnknownTypeError, ops, shapes
from shapeinfer.dialect import example
from shapeinfer.dims import Dim
from shapeinfer.params import Count, CountsPerAxis, Flag, invalid_param
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras import windows
from shapeinfer_tensorflow.keras.arguments import (
    KEYWORD,
    NONE_AS_TEXT,
    SPATIAL_RANKS,
    DataFormat,
    Padding,
    channel_axis,
    example_batch,
    for_each_axis,
    window_of,
)
from shapeinfer_tensorflow.keras.layers.base import (
    LayerParams,
    add_weight,
    computed,
    size_for_weights,
    training_options,
)
from shapeinfer_tensorflow.keras.layers.nested import NestedLayer, NestedLayers, nested_layer, nested_layers

_SEQUENCES = [2, 7, 8]
_CELL_OPTIONS = (
    *training_options("kernel", "recurrent", "bias"),
    *("unit_forget_bias", "dropout", "recurrent_dropout", "seed", "implementation", "use_cudnn"),
)


class SimpleCellParams(LayerParams):
    ignored: ClassVar[Iterable[str]] = _CELL_OPTIONS
    gates: ClassVar[int] = 1
    state_count: ClassVar[int] = 1

    units: Count
    activation: Any = "tanh"
    use_bias: Flag = True


class LstmCellParams(LayerParams):
    ignored: ClassVar[Iterable[str]] = _CELL_OPTIONS
    gates: ClassVar[int] = 4
    state_count: ClassVar[int] = 2

    units: Count
    activation: Any = "tanh"
    recurrent_activation: Any = "sigmoid"
    use_bias: Flag = True


class GruCellParams(LstmCellParams):
    gates: ClassVar[int] = 3
    state_count: ClassVar[int] = 1

    reset_after: Annotated[Flag, KEYWORD] = True


class StackedCellsParams(LayerParams):
    cells: NestedLayers


class SequenceParams(LayerParams):
    """What a layer says of running its cell. With `masked`, its last input is the mask."""

    ignored: ClassVar[Iterable[str]] = ("zero_output_for_mask",)

    return_sequences: Annotated[Flag, KEYWORD] = False
    return_state: Annotated[Flag, KEYWORD] = False
    go_backwards: Annotated[Flag, KEYWORD] = False
    stateful: Annotated[Flag, KEYWORD] = False
    unroll: Annotated[Flag, KEYWORD] = False
    masked: Annotated[Flag, KEYWORD] = False


class SimpleRnnParams(SequenceParams, SimpleCellParams):
    pass


class LstmParams(SequenceParams, LstmCellParams):
    pass


class GruParams(SequenceParams, GruCellParams):
    pass


_Cell = SimpleCellParams | LstmCellParams


def _cells_of(layer: Layer) -> list[_Cell]:
    """The plain cells that a cell is made of."""
    if isinstance(layer.params, StackedCellsParams):
        return [cell for inner in layer.params.cells for cell in _cells_of(inner)]
    if isinstance(layer.params, _Cell) and not isinstance(layer.params, SequenceParams):
        return [layer.params]
    if isinstance(layer.params, LayerParams):
        raise invalid_param("cell", "a cell such as LSTMCell", layer.rule.name)
    raise UnknownTypeError(f"the states of the cell {layer.rule.name} aren't known")


def _run_cells(
    ctx: Context, cells: Sequence[_Cell], sequences: Tensor, given: Sequence[Tensor]
) -> tuple[Tensor, list[Tensor]]:
    """The last cell's output at each step, and the last states of all. `given` has the first states, or is empty."""
    _require_state_count(given, sum(cell.state_count for cell in cells))
    remaining = list(given)
    states = []
    for cell in cells:
        own, remaining = remaining[: cell.state_count], remaining[cell.state_count :]
        batch, steps, _ = ctx.dims(sequences, 3)
        features = size_for_weights(ctx, cell, sequences, -1)
        for state in own:
            state_batch, units = ctx.dims(state, 2, what="a state")
            ctx.merge(cell.units, units, "a state must have as many features as the cell has units")
            (batch,) = shapes.broadcast(ctx, (batch,), (state_batch,))
        _add_cell_weights(ctx, cell, features)
        x = Tensor((batch, steps, features), cell.compute_dtype)
        sequences, *last = ops.rnn(ctx, x, [None] * cell.state_count, cell.units, cell.gates, layout="NTC")
        states += last
    return sequences, states


def _require_state_count(given: Sequence[Tensor], count: int) -> None:
    if given and len(given) != count:
        message = f"wrong number of initial states: expected {count}, found {len(given)}"
        raise InvalidInputsError(message, expected=count, found=len(given))


def _add_cell_weights(ctx: Context, cell: _Cell, features: Dim) -> None:
    width = cell.gates * cell.units
    add_weight(ctx, cell, features, width)
    add_weight(ctx, cell, cell.units, width)
    if cell.use_bias:
        add_weight(ctx, cell, 2 if isinstance(cell, GruCellParams) and cell.reset_after else 1, width)


def _initial_states(
    ctx: Context, params: SequenceParams, dims: Sequence[Dim], given: Sequence[Tensor]
) -> Sequence[Tensor]:
    """The states among the further inputs, after checking what every recurrent layer needs of its sequences."""
    batch, steps, *_ = dims
    ctx.require(steps >= 1, "the sequences can't be empty")
    built = params.built_shape()
    if params.stateful and built and built[0] is not None:
        ctx.merge(built[0], batch, "a stateful layer keeps the batch size that it was built for")
    return _without_mask(ctx, dims, given) if params.masked else given


def _without_mask(ctx: Context, dims: Sequence[Dim], given: Sequence[Tensor]) -> Sequence[Tensor]:
    if not given:
        raise InvalidInputsError("with `masked`, the last input is the mask: found none", field="inputs")
    *states, mask = given
    if mask.shape is not None:
        mask_batch, mask_steps, *_ = ctx.dims(mask, min_rank=2, what="the mask")
        shapes.broadcast_to(ctx, (mask_batch,), dims[:1], "the mask's batch")
        ctx.require(mask_steps >= dims[1], "the mask must cover all steps", found=mask_steps)
    return states


def _results(ctx: Context, params: SequenceParams, steps: Tensor, states: Sequence[Tensor]) -> list[Tensor]:
    batch, _, *sample = ctx.dims(steps)
    output = steps if params.return_sequences else steps.with_shape((batch, *sample))
    return [computed(params, x) for x in ((output, *states) if params.return_state else (output,))]


def _run(
    ctx: Context, params: SequenceParams, cells: Sequence[_Cell], sequences: Tensor, given: Sequence[Tensor]
) -> list[Tensor]:
    dims = ctx.dims(sequences, 3)
    states = _initial_states(ctx, params, dims, given)
    return _results(ctx, params, *_run_cells(ctx, cells, sequences.with_shape(dims), states))


@keras.rule("LSTM", kind="recurrent", params=LstmParams, example=example(_SEQUENCES, units=16))
def recurrent(
    ctx: Context, params: SimpleRnnParams | LstmParams | GruParams, sequences: Tensor, *initial_state: Tensor
) -> list[Tensor]:
    """A recurrent layer. It gives its output and, with `return_state`, its last states."""
    return _run(ctx, params, [params], sequences, initial_state)


keras.variant(recurrent, "GRU", params=GruParams)
keras.variant(recurrent, "SimpleRNN", params=SimpleRnnParams)


def _step(ctx: Context, cells: Sequence[_Cell], inputs: Tensor, states: Sequence[Tensor]) -> list[Tensor]:
    batch, features = ctx.dims(inputs, 2)
    output, next_states = _run_cells(ctx, cells, inputs.with_shape((batch, 1, features)), states)
    return [ops.squeeze(ctx, output, [1]), *next_states]


@keras.rule("GRUCell", kind="recurrent", params=GruCellParams, example=example([2, 8], [2, 16], units=16))
def cell(ctx: Context, params: _Cell, inputs: Tensor, states: Tensor, *more: Tensor) -> list[Tensor]:
    """One step of a recurrent layer. It gives the output, and then the next states."""
    return _step(ctx, [params], inputs, (states, *more))


keras.variant(cell, "SimpleRNNCell", params=SimpleCellParams)
keras.variant(cell, "LSTMCell", params=LstmCellParams, example=example([2, 8], [2, 16], [2, 16], units=16))


@keras.rule("StackedRNNCells", kind="recurrent", example=example([2, 8], [2, 4], cells=["GRUCell(4)"]))
def stacked_cells(
    ctx: Context, params: StackedCellsParams, inputs: Tensor, states: Tensor, *more: Tensor
) -> list[Tensor]:
    """One step of several cells, of which each reads the output of the one before."""
    return _step(ctx, [cell for layer in params.cells for cell in _cells_of(layer)], inputs, (states, *more))


def _one_or_more_cells(given: Any, info: ValidationInfo) -> tuple[Layer, ...]:
    return nested_layers(given, info) if isinstance(given, list | tuple) else (nested_layer(given, info),)


class RnnParams(SequenceParams):
    cell: Annotated[
        tuple[Layer, ...], PlainValidator(_one_or_more_cells), WithJsonSchema({"type": ["string", "object", "array"]})
    ]


@keras.rule("RNN", kind="recurrent", example=example(_SEQUENCES, cell="LSTMCell(16)"))
def rnn(ctx: Context, params: RnnParams, sequences: Tensor, *initial_state: Tensor) -> list[Tensor]:
    """Run a cell, or a list of them, over sequences."""
    return _run(ctx, params, [cell for layer in params.cell for cell in _cells_of(layer)], sequences, initial_state)


class ConvLstmParams(SequenceParams):
    ignored = _CELL_OPTIONS

    filters: Count
    kernel_size: CountsPerAxis
    strides: CountsPerAxis = 1
    padding: Padding = "valid"
    data_format: DataFormat = "channels_last"
    dilation_rate: CountsPerAxis = 1
    activation: Any = "tanh"
    recurrent_activation: Any = "sigmoid"
    use_bias: Flag = True


def _declare_conv_lstm(count: int) -> None:
    batch, *sample = example_batch(count)

    @keras.rule(f"ConvLSTM{count}D", kind="recurrent", example=example([batch, 5, *sample], filters=8, kernel_size=3))
    def conv_lstm(ctx: Context, params: ConvLstmParams, sequences: Tensor, *initial_state: Tensor) -> list[Tensor]:
        """An LSTM whose products are convolutions."""
        dims = ctx.dims(sequences, count + 3)
        states = _initial_states(ctx, params, dims, initial_state)
        _require_state_count(states, 2)
        window = window_of(count, params.strides, params.padding, params.dilation_rate)
        windows.refuse_strides_with_dilation(window, count)
        # Unlike a convolution, it takes only the spatial sizes that it was built for.
        frame = [size_for_weights(ctx, params, sequences.with_shape(dims), axis) for axis in range(2, len(dims))]
        batch, steps = dims[:2]
        frames = Tensor((batch * steps, *frame), params.compute_dtype)
        axis = channel_axis(params.data_format)
        kernel_size = for_each_axis(params.kernel_size, count, "kernel_size")
        width = 4 * params.filters
        kernel = add_weight(ctx, params, *kernel_size, ctx.dims(frames)[axis], width)
        recurrent_kernel = add_weight(ctx, params, *kernel_size, params.filters, width)
        if params.use_bias:
            add_weight(ctx, params, width)
        hidden = windows.convolve(ctx, frames, kernel, window, params.data_format, 1).with_size(axis, params.filters)
        windows.convolve(ctx, hidden, recurrent_kernel, ops.Window(padding="same"), params.data_format, 1)
        state = hidden.with_size(0, batch)
        for given in states:
            ctx.require_rank(given, count + 2, what="a state")
            state = ops.elementwise(ctx, None, state, given.with_shape(given.shape or state.shape))
        batch, *sample = ctx.dims(state)
        return _results(ctx, params, state.with_shape((batch, steps, *sample)), [state, state])


for _count in SPATIAL_RANKS:
    _declare_conv_lstm(_count)


class BidirectionalParams(LayerParams):
    ignored = ("weights",)
    nullable = ("merge_mode",)

    layer: NestedLayer
    merge_mode: Annotated[Literal["sum", "mul", "ave", "concat"] | None, NONE_AS_TEXT] = "concat"
    backward_layer: Annotated[NestedLayer | None, KEYWORD] = None
    masked: Annotated[Flag, KEYWORD] = False


def _directions(params: BidirectionalParams) -> tuple[Layer, Layer]:
    forward, backward = params.layer, params.backward_layer or params.layer
    for name, layer in (("layer", forward), ("backward_layer", backward)):
        if isinstance(layer.params, LayerParams) and not isinstance(layer.params, SequenceParams):
            raise invalid_param(name, "a recurrent layer", layer.rule.name)
    ahead, back = forward.params, backward.params
    if isinstance(ahead, SequenceParams) and isinstance(back, SequenceParams):
        if ahead.go_backwards == (back.go_backwards or params.backward_layer is None):
            raise invalid_param("layer", "go_backwards in just one of the two directions", ahead.go_backwards)
        for flag in ("stateful", "return_sequences", "return_state"):
            if getattr(ahead, flag) != getattr(back, flag):
                raise invalid_param("backward_layer", f"the same {flag} as layer has", getattr(back, flag))
    return forward, backward


@keras.rule("Bidirectional", kind="recurrent", quick=False, example=example(_SEQUENCES, layer="LSTM(16)"))
def bidirectional(ctx: Context, params: BidirectionalParams, sequences: Tensor, *initial_state: Tensor) -> list[Tensor]:
    """Run a recurrent layer in both directions. The states are the forward one's, and then the backward one's."""
    forward, backward = _directions(params)
    states: Sequence[Tensor] = initial_state
    if params.masked:
        states = _without_mask(ctx, ctx.dims(sequences, min_rank=3), initial_state)
    half = len(states) // 2
    ahead, *ahead_states = forward.apply(ctx, sequences, *states[:half])
    back, *back_states = backward.apply(ctx, sequences, *states[half:])
    outputs = [computed(params, ahead), computed(params, back)]
    if params.merge_mode == "concat":
        outputs = [ops.concat(ctx, outputs, -1)]
    elif params.merge_mode is not None:
        ctx.merge(ctx.dims(ahead)[-1], ctx.dims(back)[-1], "both directions must have as many units")
        outputs = [ops.elementwise(ctx, None, *outputs)]
    return [*outputs, *ahead_states, *back_states]
