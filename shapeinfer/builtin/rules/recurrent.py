"""RNN, GRU and LSTM: one step of each, and whole sequences."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.inputs import wrong_input_count
from shapeinfer.builtin.rules.parameters import LayerParams
from shapeinfer.dialect import example
from shapeinfer.dims import Dim
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.params import Count, Size, lowercase


def _one_way(direction: Any) -> Any:
    if (word := lowercase(direction)) == "bidirectional":
        raise ValueError("expected Forward or Backward (Bidirectional is unsupported)")
    return word


class CellParams(LayerParams):
    hidden_size: Count

    ignored = ("activations", "activation_alpha", "activation_beta", "clip", "linear_before_reset")
    slips = {"units": "hidden_size"}


class SequenceParams(CellParams):
    axis: Annotated[Size, Field(le=1, description="the time axis")] = 1
    direction: Annotated[Literal["forward", "backward"], BeforeValidator(_one_way)] = "forward"


def _checked_batch(ctx: Context, params: CellParams, batch: Dim, states: Sequence[Tensor]) -> Dim:
    for state in states:
        batch, _ = ctx.require_shape(state, (batch, params.hidden_size), "a state")
    return batch


def _cell(ctx: Context, params: CellParams, data: Tensor, *states: Tensor) -> list[Tensor]:
    batch = _checked_batch(ctx, params, ctx.dims(data, 2, what="the data")[0], states)
    return [data.with_shape((batch, params.hidden_size))] * len(states)


def _sequence(
    state_count: int, ctx: Context, params: SequenceParams, data: Tensor, *rest: Tensor | None
) -> list[Tensor]:
    states = [state for state in rest[:state_count] if state is not None]
    if rest and len(states) < state_count:
        expected = f"1, {1 + state_count} or {2 + state_count} (the data, then every state, then the lengths)"
        raise wrong_input_count(expected, (data, *rest))
    sizes = list(ctx.dims(data, 3, what="the data")[:2])
    batch = sizes[1 - params.axis] = _checked_batch(ctx, params, sizes[1 - params.axis], states)
    for lengths in rest[state_count:]:
        ctx.require_shape(lengths, (batch,), "the lengths")
    return [
        data.with_shape((*sizes, params.hidden_size)),
        *[data.with_shape((batch, params.hidden_size))] * len(states),
    ]


def _declare(family: str, states: Sequence[str]) -> None:
    state_shapes = [[2, 64] for _ in states]
    ie.rule(
        f"{family}Cell",
        kind="recurrent",
        summary=f"One {family} step over `[N, D]`, with an output for each state.",
        inputs=("data", *states),
        outputs=len(states),
        example=example([2, 32], *state_shapes, hidden_size=64),
    )(_cell)
    ie.rule(
        f"{family}Sequence",
        kind="recurrent",
        summary=f"{family} steps along `axis`: every step's output, then the last of each state that was given.",
        inputs=("data", *[f"{state}?" for state in states], "lengths?"),
        example=example([2, 10, 32], *state_shapes, hidden_size=64),
    )(partial(_sequence, len(states)))


_declare("RNN", ["hidden_state"])
_declare("GRU", ["hidden_state"])
_declare("LSTM", ["hidden_state", "cell_state"])
