"""What the attributes of all operations share, and short ways to write their examples."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from shapeinfer import Context, Params, Tensor
from shapeinfer.dialect import constant
from shapeinfer.dims import Dim
from shapeinfer.params import Ints

# A shape as an attribute states it: -1 is any size, and None any rank.
PartialShape: TypeAlias = Ints | None

_TYPES_OF_INPUTS = "T"
_ABOUT_VALUES = "seed seed2"


class Attributes(Params):
    """Attributes that only repeat the inputs' dtypes and number, or that bear on values alone, are ignored."""

    ignored = (*_TYPES_OF_INPUTS.split(), *_ABOUT_VALUES.split())


def int32(value: int | Sequence[int]) -> dict[str, Any]:
    """An example's scalar or vector."""
    return constant(value, "int32")


def int32_pairs(*pairs: tuple[int, int]) -> dict[str, Any]:
    """An example's matrix of two columns, such as paddings."""
    return {"shape": [len(pairs), 2], "dtype": "int32", "value": [entry for pair in pairs for entry in pair]}


def require_scalars(ctx: Context, **inputs: Tensor | None) -> None:
    for name, tensor in inputs.items():
        ctx.require_rank(tensor, 0, what=f"input '{name}'")


def open_sizes(shape: Sequence[Dim | None] | None) -> tuple[Dim | None, ...] | None:
    """A partial shape, with None for each -1."""
    return None if shape is None else tuple(None if size == -1 else size for size in shape)


def of_partial_shape(ctx: Context, shape: Sequence[Dim | None] | None, dtype: str | None) -> Tensor:
    """A tensor of which nothing is known but a partial shape."""
    sizes = open_sizes(shape)
    if sizes is None:
        return Tensor(None, dtype)
    for size in sizes:
        if size is not None:
            ctx.require(size >= 0, "a size can't be below -1", found=size)
    return Tensor(tuple(ctx.fresh("data") if size is None else size for size in sizes), dtype)
