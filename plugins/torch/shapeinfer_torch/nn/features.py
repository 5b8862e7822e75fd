"""The weights that a layer's arguments describe: checks of an input against them, and their count."""

from __future__ import annotations

from math import prod

from shapeinfer import Context, ShapeMismatchError, Tensor, ops
from shapeinfer.dims import Dim, eq
from shapeinfer.shapes import Shape


def require_features(ctx: Context, x: Tensor, name: str, size: Dim, axis: int = -1, what: str = "the input") -> Tensor:
    """Require an axis to have the size that the argument `name` states. An unknown rank passes."""
    if x.shape is None:
        return x.without_value()
    found = ctx.dims(x, min_rank=1, what=what)[axis]
    if not ctx.try_require(eq(found, size), f"{what} must fit {name}"):
        raise ShapeMismatchError(f"{name} is {size}, but {what} has {found}", expected=size, found=found)
    return x.with_size(axis, size)


def in_dtype(x: Tensor, dtype: str | None) -> Tensor:
    """The input of a layer whose weights have this dtype. A layer that states none may have been cast to any."""
    return x.with_dtype(ops.same_dtype(Tensor((), dtype), x))


def count_weights(ctx: Context, dtype: str | None, weight: Shape, bias: Shape | None = None) -> None:
    """Count a weight and its bias among the layer's parameters. Without a dtype, they have PyTorch's default."""
    count = prod(weight) if bias is None else prod(weight) + prod(bias)
    ctx.count_parameters(count, dtype=dtype or "float32")
