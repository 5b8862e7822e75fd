"""Sums that are one term, which the normal form alone doesn't see.

`H - H//2` is `(H + 1)//2`, and `L - max(L - 4, 0)` is `min(L, 4)`.
"""

from __future__ import annotations

from functools import lru_cache
from math import gcd, lcm, prod

from shapeinfer.dims.atoms import Extremum, Quotient, Symbol
from shapeinfer.dims.expr import CACHE_SIZE, Dim, Expr, evaluate, from_atom, size_of
from shapeinfer.dims.polynomial import factorize
from shapeinfer.dims.selection import maximum, minimum

_MAX_PERIOD = 512


@lru_cache(CACHE_SIZE)
def collapse(expr: Expr) -> Dim:
    """An equal dim in which each factor that can be is written as one term."""
    if len(expr.terms) == 1 or expr.depth == 1:
        return expr
    scale, factors = factorize(expr)
    collapsed = tuple(_as_one_quotient(_as_one_extremum(factor)) for factor in factors)
    return expr if collapsed == factors else scale * prod(collapsed)


def _as_one_extremum(expr: Expr) -> Dim:
    if len(expr.terms) != 2:
        return expr
    for (atom, *others), k in expr.terms:
        if isinstance(atom, Extremum) and not others:
            # Move the other term into the operands only where it cancels there, so that nothing is written twice.
            operands = [expr + k * (operand - from_atom(atom)) for operand in atom.operands]
            if sum(map(size_of, operands)) <= sum(map(size_of, atom.operands)):
                return (maximum if k * atom.sign > 0 else minimum)(*operands)
    return expr


def _as_one_quotient(expr: Dim) -> Dim:
    if isinstance(expr, int):
        return expr
    period = _period(expr) if len(expr.terms) > 1 and len(expr.symbols) == 1 else None
    if period is None or period > _MAX_PERIOD:
        return expr
    (symbol,) = expr.symbols
    values = [evaluate(expr, {symbol.name: size}) for size in range(period + 1)]
    shared = gcd(values[-1] - values[0], period)
    a, c = (values[-1] - values[0]) // shared, period // shared
    # The expression and `(a*size + b)//c` rise by the same in each period. So they are equal everywhere if one `b`
    # makes them equal throughout the first.
    offsets = [c * value - a * size for size, value in enumerate(values)]
    if max(offsets) - min(offsets) >= c:
        return expr
    quotient = (a * from_atom(symbol) + max(offsets)) // c
    return quotient if isinstance(quotient, int) or quotient.size < expr.size else expr


def _period(dim: Dim) -> int | None:
    """A step over which the dim always rises by the same, if it is made of sums and constant quotients alone."""
    if isinstance(dim, int):
        return 1
    period = 1
    for (atom, *others), _ in dim.terms:
        if others or not isinstance(atom, Symbol | Quotient):
            return None
        if isinstance(atom, Quotient):
            inner = _period(atom.numerator)
            if inner is None or not isinstance(atom.denominator, int):
                return None
            period = lcm(period, inner * atom.denominator)
    return period
