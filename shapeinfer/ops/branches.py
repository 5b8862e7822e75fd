"""Branches, for any dialect's If."""

from __future__ import annotations

from shapeinfer.dims import Truth, if_else, ne
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor, as_dim
from shapeinfer.ops import values
from shapeinfer.shapes import join_dims


def truth_of(ctx: Context, flag: Tensor, what: str = "the condition") -> Truth | None:
    """Whether a tensor of one element is non-zero. None where data decides."""
    ctx.one_element(flag, what)
    element = (values.listed(flag) or (None,))[0]
    if isinstance(element, float):
        return element != 0
    whole = as_dim(element)
    return None if whole is None else ctx.reduce(ne(whole, 0))


def join(ctx: Context, first: Tensor, second: Tensor, test: Truth | None = None) -> Tensor:
    """A tensor that is `first` where `test` holds and `second` elsewhere. Without a test, it may be either."""
    if first == second or isinstance(test, bool):
        return second if test is False else first
    dtype = first.dtype if first.dtype == second.dtype else None
    if first.shape is None or second.shape is None or len(first.shape) != len(second.shape):
        ctx.incomplete()
        return Tensor(None, dtype)
    shape = tuple(join_dims(ctx, a, b, test) for a, b in zip(first.shape, second.shape, strict=True))
    if first.shape != second.shape or not (left := values.listed(first)) or not (right := values.listed(second)):
        return Tensor(shape, dtype)
    pairs = [(a, b, as_dim(a), as_dim(b)) for a, b in zip(left, right, strict=True)]
    chosen = [
        a if a == b else None if test is None or x is None or y is None else if_else(test, x, y) for a, b, x, y in pairs
    ]
    return Tensor(shape, dtype, tuple(chosen))
