"""Checks of an input against the weights that a layer's arguments describe."""

from __future__ import annotations

from shapeinfer import Context, Tensor, ops
from shapeinfer.dims import Dim, eq


def require_features(ctx: Context, x: Tensor, name: str, size: Dim, axis: int = -1, what: str = "the input") -> Tensor:
    """Require an axis to have the size that the argument `name` states. An unknown rank passes."""
    if x.shape is None:
        return x.without_value()
    found = ctx.dims(x, min_rank=1, what=what)[axis]
    if not ctx.try_require(eq(found, size), f"{what} must fit {name}"):
        ctx.require(False, f"{name} is {size}, but {what} has {found}")
    return x.with_size(axis, size)


def in_dtype(x: Tensor, dtype: str | None) -> Tensor:
    """The input of a layer whose weights have this dtype. A layer that states none may have been cast to any."""
    return x.with_dtype(ops.same_dtype(Tensor((), dtype), x))
