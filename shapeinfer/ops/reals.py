"""Float arithmetic on symbolic sizes, such as `floor(H*0.5)`. A formula is given only where it equals the floats'."""

from __future__ import annotations

import operator
from array import array
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import lru_cache
from itertools import repeat
from math import ceil, floor, gcd, isfinite, trunc
from typing import Any, Literal, TypeAlias

from shapeinfer.dims import Dim, Expr, ceil_div, if_else
from shapeinfer.engine.context import Context
from shapeinfer.engine.real import Accuracy, Real, Step
from shapeinfer.engine.state import state_of

Rounding: TypeAlias = Literal["floor", "ceil", "truncate", "round"]

CHECKED_UP_TO = 1 << 16
_EXACT_INTEGERS = {"float32": 1 << 23, "float64": 1 << 52}
_ARRAY_CODES = {"float32": "f", "float64": "d"}
_SHORT_CONSTANT = 128  # times a size up to CHECKED_UP_TO, it still fits a float32
_MAX_STEPS = 6
_OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
}
ROUNDINGS: dict[str, Callable[[float], int]] = {"floor": floor, "ceil": ceil, "truncate": trunc, "round": round}


def opaque(nonnegative: bool) -> Real:
    """A float that follows from the sizes, but by no formula of ours."""
    return Real(0, 1, Accuracy.ROUNDED, nonnegative=nonnegative)


def as_real(ctx: Context, value: float | Dim | Real) -> Real:
    if isinstance(value, Real):
        return value
    if isinstance(value, Expr):
        return Real(value, 1, Accuracy.EXACT, value, nonnegative=bool(ctx.decide(value >= 0)))
    if not isfinite(value):
        return opaque(value > 0)
    exact = Fraction(value)
    if exact.denominator == 1 or max(abs(exact.numerator), exact.denominator // 8) <= _SHORT_CONSTANT:
        return Real(exact.numerator, exact.denominator, Accuracy.EXACT, nonnegative=value >= 0)
    meant = exact.limit_denominator(1000)
    return Real(meant.numerator, meant.denominator, Accuracy.ROUNDED, nonnegative=value >= 0)


def combine(ctx: Context, name: str, left: float | Dim | Real, right: float | Dim | Real, dtype: str) -> Dim | Real:
    """One of the four basic operations, in a float dtype."""
    if right == 1 and name in ("multiply", "divide") and isinstance(left, Expr | Real):
        return left
    a, b = as_real(ctx, left), as_real(ctx, right)
    nonnegative = a.nonnegative and b.nonnegative and name != "subtract"
    if dtype not in _EXACT_INTEGERS or (name == "divide" and not ctx.decide(b.numerator >= 1)):
        return opaque(nonnegative)
    cross, other = a.numerator * b.denominator, b.numerator * a.denominator
    if name == "multiply":
        numerator, denominator = a.numerator * b.numerator, a.denominator * b.denominator
    elif name == "divide":
        numerator, denominator = cross, other
    else:
        numerator, denominator = _OPERATIONS[name](cross, other), a.denominator * b.denominator
    if isinstance(numerator, Expr) and isinstance(denominator, int):
        shared = gcd(denominator, numerator.const, *[k for _, k in numerator.terms])
        numerator, denominator = numerator // shared, denominator // shared
    accuracy = Accuracy.ROUNDED
    if a.accuracy == b.accuracy == Accuracy.EXACT:
        parts = (a.numerator, b.numerator, numerator, denominator)
        if all(_fits(ctx, part, _EXACT_INTEGERS[dtype]) for part in parts):
            dyadic = isinstance(denominator, int) and denominator.bit_count() == 1
            accuracy = Accuracy.EXACT if dyadic or denominator == 1 else Accuracy.ROUNDED_ONCE
            if denominator == 1:
                return numerator
    size, steps = None, tuple[Step, ...]()
    if isinstance(left, int | float) and name in ("add", "multiply"):
        a, right = b, left
    if a.size is not None and isinstance(right, int | float) and len(a.steps) < _MAX_STEPS:
        size, steps = a.size, (*a.steps, Step(name, right, _ARRAY_CODES[dtype]))
    return Real(numerator, denominator, accuracy, size, steps, nonnegative)


def _fits(ctx: Context, number: Dim, limit: int) -> bool:
    """Whether a float holds the number exactly, at the sizes where our formulas claim to be exact."""
    if isinstance(number, int):
        return abs(number) <= limit
    if max(abs(number.const) // CHECKED_UP_TO, *[abs(k) for _, k in number.terms]) > limit // CHECKED_UP_TO * 8:
        return False
    state_of(ctx).exact_only_while(number <= limit)
    state_of(ctx).exact_only_while(number >= -limit)
    return True


def narrowed(real: Real, dtype: str) -> Real:
    """The float in another float dtype."""
    if real.accuracy == Accuracy.EXACT or dtype == "float64":
        return real
    if dtype == "float32" and real.size is not None and all(step.array_code == "f" for step in real.steps):
        return real
    return opaque(real.nonnegative)


def rounded(ctx: Context, real: Real, rounding: Rounding) -> Dim | None:
    """The whole number that a float rounds to. `round` takes halves to the even neighbour."""
    if real.accuracy == Accuracy.EXACT or (real.accuracy == Accuracy.ROUNDED_ONCE and rounding != "round"):
        return _by_formula(ctx, real.numerator, real.denominator, rounding)
    if real.size is not None and ctx.decide(real.size >= 0) and (line := _verified(real.steps, rounding)):
        state_of(ctx).exact_only_while(real.size <= CHECKED_UP_TO)
        slope, offset, denominator = line
        return _by_formula(ctx, slope * real.size + offset, denominator, rounding)
    ctx.incomplete()
    return ctx.fresh("rounding") if real.nonnegative else None


def _by_formula(ctx: Context, numerator: Dim, denominator: Dim, rounding: Rounding) -> Dim:
    if rounding == "round":
        up = (2 * numerator + denominator) // (2 * denominator)
        is_half = (2 * numerator + denominator) % (2 * denominator) <= 0
        return if_else(is_half, up - up % 2, up)
    downward = ctx.reduce(numerator >= 0) if rounding == "truncate" else rounding == "floor"
    return if_else(downward, numerator // denominator, ceil_div(numerator, denominator))


@lru_cache(256)
def _verified(steps: tuple[Step, ...], rounding: Rounding) -> tuple[int, int, int] | None:
    """`(slope*size + offset)/denominator`, if it rounds as the floats do for every size up to CHECKED_UP_TO."""
    slope, offset = Fraction(1), Fraction(0)
    for name, constant, _ in steps:
        if not isfinite(constant) or not (meant := Fraction(constant).limit_denominator(1000)):
            return None
        offset = _OPERATIONS[name](offset, meant)
        slope = _OPERATIONS[name](slope, meant) if name in ("multiply", "divide") else slope
    d = slope.denominator * offset.denominator
    k, m = int(slope * d), int(offset * d)
    if not 0 < abs(k) + abs(m) < 1 << 30 or d > 1 << 30 or not k:
        return None
    # Most wrong formulas fail early, so a short run comes first.
    for count in (512, CHECKED_UP_TO + 1):
        floats: Iterable[float] = range(count)
        for name, constant, code in steps:
            floats = array(code, map(_OPERATIONS[name], floats, repeat(constant)))
        ideal = map(operator.truediv, range(m, m + k * count, k), repeat(d))
        try:
            if any(map(operator.ne, map(ROUNDINGS[rounding], floats), map(ROUNDINGS[rounding], ideal))):
                return None
        except (OverflowError, ValueError):
            return None
    return k, m, d
