"""Formulas for a size that each iteration of a loop computes from the one before."""

from __future__ import annotations

from shapeinfer.dims.comparison import eq
from shapeinfer.dims.expr import Dim, Expr
from shapeinfer.dims.facts import Facts
from shapeinfer.dims.monotony import as_extremum, depends_on
from shapeinfer.dims.selection import if_else, maximum, minimum
from shapeinfer.dims.sums import Formula, at_index, running_sum


def solve_recurrence(start: Dim, current: Expr, following: Dim, index: Expr, facts: Facts) -> Formula | None:
    """The size after so many iterations, where iteration `index` turns the name `current` into `following`.

    The facts must hold in each iteration. The formula gives `start` for a count of 0 even where they don't hold.
    """
    if not depends_on(following, current):
        return _after_first(start, lambda count: at_index(following, index, count - 1))
    if not depends_on(step := following - current, current):
        running = running_sum(step, index, facts)
        return None if running is None else lambda count: start + running(count)
    if depends_on(following, index):
        return None
    return _clamped(start, current, following, facts)


def _clamped(start: Dim, current: Expr, following: Dim, facts: Facts) -> Formula | None:
    """For even steps towards an end, which stop there: `min(position + 8, T)`, or `max(rest - 8, 0)`."""
    extremum = as_extremum(following, current)
    if extremum is None:
        return None
    sign, operands = extremum
    if len(operands) != 2:
        return None
    # `max(position, min(position + 8, T))` is its second operand, as long as the position hasn't passed the end.
    never_goes_back = current in operands
    if never_goes_back:
        operands.remove(current)
        inner = as_extremum(operands[0], current)
        if inner is None or inner[0] == sign:
            return None
        sign, operands = inner
    ends = [operand for operand in operands if not depends_on(operand, current)]
    steps = [operand - current for operand in operands if not depends_on(operand - current, current)]
    if len(operands) != 2 or not ends or not steps:
        return None
    end, step = ends[0], steps[0]
    if facts.reduce(sign * step <= 0) is not True:
        return None
    if never_goes_back and facts.reduce(sign * (start - end) >= 0) is not True:
        return None
    clamp = maximum if sign > 0 else minimum
    return _after_first(start, lambda count: clamp(start + step * count, end), is_total=True)


def _after_first(start: Dim, later: Formula, *, is_total: bool = False) -> Formula:
    """`start` for a count of 0, and `later` from 1 on. With `is_total`, `later` can be asked for 0 too."""
    if is_total and eq(later(0), start) is True:
        return later
    return lambda count: start if count == 0 else if_else(eq(count, 0), start, later(count))
