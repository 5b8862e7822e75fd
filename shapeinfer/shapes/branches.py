"""A size that is one of two alternatives."""

from __future__ import annotations

from functools import reduce

from shapeinfer.dims import Dim, Truth, eq, if_else
from shapeinfer.dims.conditions import divides_by_symbol
from shapeinfer.dims.facts import Facts
from shapeinfer.shapes.checker import Checker, plainer
from shapeinfer.shapes.constraints import Cause


def join_dims(ctx: Checker, first: Dim, second: Dim, test: Truth | None = None, cause: Cause = "data") -> Dim:
    """A size that is `first` where `test` holds and `second` elsewhere. Without a test, it may be either."""
    if ctx.decide(eq(first, second)):
        return plainer(first, second)
    if test is not None:
        return if_else(test, first, second)
    return ctx.fresh(cause, ctx.minimum(first, second), ctx.maximum(first, second))


def shared_dim(first: Dim, first_facts: Facts, second: Dim, second_facts: Facts) -> Dim | None:
    """The one of two alternatives that is right for both, given what is known where each applies, or else None."""
    if first == second:
        return first
    equal = eq(first, second)
    right = []
    for size, other_facts in ((first, second_facts), (second, first_facts)):
        # A divisor is known not to be 0 only on its own side.
        if not divides_by_symbol(size) and other_facts.reduce(equal) is True:
            right.append(size)
    return reduce(plainer, right) if right else None
