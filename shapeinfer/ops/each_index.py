"""Requiring something of each iteration of a loop, or of each element of a sequence."""

from __future__ import annotations

from shapeinfer.dims import Dim, Expr, Predicate, Truth, is_vague, names_in, negate
from shapeinfer.dims.monotony import depends_on, holds_without_gaps, with_rounding, within
from shapeinfer.dims.rewriting import Rewriter
from shapeinfer.dims.solving import THOROUGH, solve
from shapeinfer.engine.context import Context
from shapeinfer.engine.state import state_of


def require_for_each(ctx: Context, condition: Truth, index: Expr, count: Dim, reason: str) -> None:
    """Require a condition for each index in `range(count)`.

    The first and the last index are checked. Where those don't settle the ones between, the answer is incomplete.
    """
    is_empty = ctx.reduce(count <= 0)
    if is_empty is True:
        return
    if not depends_on(condition, index):
        ctx.require(is_empty | condition, reason)
        return
    facts = state_of(ctx).facts
    if within(facts, index, 0, count).reduce(condition) is True:
        return
    if isinstance(count, int) and names_in(condition) == names_in(index):
        failing = negate(condition) & (index < count)
        indices = solve(failing, THOROUGH) if isinstance(failing, Predicate) else None
        if indices is not None:
            ctx.require(indices.is_empty(), reason)
            return

    for end in (0, count - 1):
        try:
            at_end = Rewriter(dict.fromkeys(names_in(index), end)).truth(condition)
        except ZeroDivisionError:
            at_end = False
        if with_rounding(state_of(ctx).facts, count).reduce(at_end) is not True:
            ctx.require(is_empty | at_end, reason)

    facts = state_of(ctx).facts
    is_settled = (
        holds_without_gaps(condition, index, facts)
        or facts.reduce(count <= 2) is True
        or within(facts, index, 1, count - 1).reduce(condition) is True
    )
    if not is_settled or is_vague(count):
        ctx.incomplete()
