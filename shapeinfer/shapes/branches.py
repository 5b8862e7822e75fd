"""A size that is one of two alternatives."""

from __future__ import annotations

from shapeinfer.dims import Dim, Truth, eq, if_else
from shapeinfer.shapes.checker import Checker, plainer
from shapeinfer.shapes.constraints import Cause


def join_dims(ctx: Checker, first: Dim, second: Dim, test: Truth | None = None, cause: Cause = "data") -> Dim:
    """A size that is `first` where `test` holds and `second` elsewhere. Without a test, it may be either."""
    if ctx.decide(eq(first, second)):
        return plainer(first, second)
    if test is not None:
        return if_else(test, first, second)
    return ctx.fresh(cause, ctx.minimum(first, second), ctx.maximum(first, second))
