"""Small readers of a layer's inputs, which several families share."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import InvalidInputsError
from shapeinfer.shapes import Shape


def wrong_input_count(expected: str, inputs: Sequence[Tensor | None]) -> InvalidInputsError:
    """The error for optional inputs that must come together."""
    found = sum(tensor is not None for tensor in inputs)
    message = f"wrong number of inputs: expected {expected}, found {found}"
    return InvalidInputsError(message, expected=expected, found=found, field="inputs")


def leading_sizes(ctx: Context, x: Tensor, count: int, what: str = "the input") -> Shape:
    """The first sizes of a tensor whose other axes don't matter, so that its rank need not be known."""
    return ctx.dims(x, count) if x.shape is None else ctx.dims(x, min_rank=count, what=what)[:count]
