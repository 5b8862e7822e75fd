"""Where tensors enter and leave a network. No plugin can replace these types."""

from __future__ import annotations

from typing import Annotated

from pydantic import Field

from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.parameters import LayerParams
from shapeinfer.dialect import constant, example
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.params import Size


class MemoryParams(LayerParams):
    index: Annotated[Size, Field(le=1, description="1 reads the state, 0 writes it")] = 1

    ignored = ("id", "size")


@ie.rule("Input", kind="input", example=example([1, 3, 224, 224]))
def network_input(ctx: Context, params: LayerParams, tensor: Tensor) -> Tensor:
    """An input of the network; the request's one input describes it."""
    return tensor


@ie.rule("Const", kind="constant", example=example(constant([0, -1])))
def network_constant(ctx: Context, params: LayerParams, tensor: Tensor) -> Tensor:
    """A constant; the request's one input describes it."""
    return tensor


@ie.rule("Output", kind="output", outputs=0, example=example([1, 1000]))
def network_output(ctx: Context, params: LayerParams, data: Tensor) -> list[Tensor]:
    """Mark a tensor as a result of the network; it has no outputs."""
    return []


@ie.rule("Memory", kind="state", example=example([1, 256], id="state", index=1))
def memory(ctx: Context, params: MemoryParams, state: Tensor) -> list[Tensor]:
    """Read a state kept between runs (index 1), or write it (index 0, no outputs)."""
    return [state.without_value()] if params.index else []
