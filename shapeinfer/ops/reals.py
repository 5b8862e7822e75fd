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

from shapeinfer import dtypes
from shapeinfer.dims import Dim, Expr, ceil_div, if_else
from shapeinfer.dims.polynomial import divide_exactly, factorize, root_of
from shapeinfer.engine.context import Context
from shapeinfer.engine.real import Accuracy, Real, Step
from shapeinfer.engine.state import state_of
from shapeinfer.engine.tensor import Element

Rounding: TypeAlias = Literal["floor", "ceil", "truncate", "round"]

CHECKED_UP_TO = 1 << 16  # a formula for inexact floats is compared with them at every size up to this
WHOLE_IN_FLOAT32 = 1 << 24  # a float32 holds every whole number up to this
_EXACT_INTEGERS = {"float32": 1 << 23, "float64": 1 << 52}  # up to these, whole numbers and halves are exact
_ARRAY_CODES = {"float32": "f", "float64": "d"}
_SHORT_NUMERATOR = 128  # times a size up to CHECKED_UP_TO, it still fits a float32
_SHORT_DENOMINATOR = 1024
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
    """Any number as a fraction. An inexact constant, such as 0.1, becomes the short fraction that it is close to."""
    if isinstance(value, Real):
        return value
    if isinstance(value, Expr):
        return Real(value, 1, Accuracy.EXACT, value, nonnegative=bool(ctx.decide(value >= 0)))
    if not isfinite(value):
        return opaque(value > 0)
    exact = Fraction(value)
    is_short = abs(exact.numerator) <= _SHORT_NUMERATOR and exact.denominator <= _SHORT_DENOMINATOR
    if exact.denominator == 1 or is_short:
        return Real(exact.numerator, exact.denominator, Accuracy.EXACT, nonnegative=value >= 0)
    meant = exact.limit_denominator(1000)
    return Real(meant.numerator, meant.denominator, Accuracy.ROUNDED, nonnegative=value >= 0)


def combine(ctx: Context, name: str, left: float | Dim | Real, right: float | Dim | Real, dtype: str) -> Element:
    """One of the four basic operations, in a float dtype."""
    if right == 1 and name in ("multiply", "divide") and isinstance(left, Expr | Real):
        return left
    a, b = as_real(ctx, left), as_real(ctx, right)
    nonnegative = a.nonnegative and b.nonnegative and name != "subtract"
    if dtype not in _EXACT_INTEGERS or (name == "divide" and not ctx.decide(b.numerator >= 1)):
        return opaque(nonnegative)
    numerator, denominator = _fraction(name, a, b)
    accuracy = Accuracy.ROUNDED
    if a.accuracy == b.accuracy == Accuracy.EXACT:
        parts = (a.numerator, b.numerator, numerator, denominator)
        if all(_fits(ctx, part, _EXACT_INTEGERS[dtype]) for part in parts):
            if isinstance(denominator, Expr):
                numerator, denominator = _cancelled(ctx, numerator, denominator)
            if denominator == 1:
                return numerator
            if isinstance(numerator, int) and isinstance(denominator, int):
                return dtypes.round_float(numerator / denominator, dtype)  # the same float at every size
            is_power_of_two = isinstance(denominator, int) and denominator.bit_count() == 1
            accuracy = Accuracy.EXACT if is_power_of_two else Accuracy.ROUNDED_ONCE
    # Steps from one size by constants are kept, so that `rounded` can try them on real floats.
    varying, constant = a, right
    if isinstance(left, int | float) and name in ("add", "multiply"):
        varying, constant = b, left
    if varying.size is not None and isinstance(constant, int | float) and len(varying.steps) < _MAX_STEPS:
        steps = (*varying.steps, Step(name, constant, _ARRAY_CODES[dtype]))
        return Real(numerator, denominator, accuracy, varying.size, steps, nonnegative)
    return Real(numerator, denominator, accuracy, nonnegative=nonnegative)


def _fraction(name: str, a: Real, b: Real) -> tuple[Dim, Dim]:
    """The numerator and the denominator of the result, as exact arithmetic gives them."""
    if name == "multiply":
        numerator = a.numerator * b.numerator
        denominator = a.denominator * b.denominator
    elif name == "divide":
        numerator = a.numerator * b.denominator
        denominator = b.numerator * a.denominator
    else:
        numerator = _OPERATIONS[name](a.numerator * b.denominator, b.numerator * a.denominator)
        denominator = a.denominator * b.denominator
    if isinstance(numerator, Expr) and isinstance(denominator, int):
        shared = gcd(denominator, numerator.const, *[coefficient for _, coefficient in numerator.terms])
        return numerator // shared, denominator // shared
    return numerator, denominator


def _cancelled(ctx: Context, numerator: Dim, denominator: Expr) -> tuple[Dim, Dim]:
    """A fraction without the positive factors that both sides have, so that `2*H/H` is 2."""
    top, bottom = ctx.simplify(numerator), ctx.simplify(denominator)
    for factor in factorize(bottom)[1]:
        quotient = divide_exactly(top, factor)
        if quotient is not None and ctx.decide(factor >= 1):
            top, bottom = quotient, bottom // factor
    shared = gcd(factorize(top)[0], factorize(bottom)[0])
    return top // shared, bottom // shared


def exact_root(ctx: Context, square: Dim) -> Dim | None:
    """The square root of a whole number that is a square at every size, such as `H*H`."""
    root = root_of(ctx.simplify(square))
    return None if root is None else ctx.maximum(root, -root)


def square_root(ctx: Context, operand: Dim | Real, dtype: str) -> Element:
    """A float's square root. Floats give the root of an exact square exactly."""
    real = as_real(ctx, operand)
    if dtype in _EXACT_INTEGERS and real.accuracy == Accuracy.EXACT:
        top, bottom = exact_root(ctx, real.numerator), exact_root(ctx, real.denominator)
        if top is not None and bottom is not None and _fits(ctx, real.numerator, _EXACT_INTEGERS[dtype]):
            return combine(ctx, "divide", top, bottom, dtype)
    return opaque(real.nonnegative)


def _fits(ctx: Context, number: Dim, limit: int) -> bool:
    """Whether a float holds the number exactly, at the sizes where our formulas claim to be exact."""
    if isinstance(number, int):
        return abs(number) <= limit
    # The formula must stay within the limit for sizes up to an eighth of CHECKED_UP_TO, or it would be of little use.
    coefficients = [abs(coefficient) for _, coefficient in number.terms]
    if max(abs(number.const) // CHECKED_UP_TO, *coefficients) > limit // (CHECKED_UP_TO // 8):
        return False
    state_of(ctx).exact_only_while(number <= limit)
    state_of(ctx).exact_only_while(number >= -limit)
    return True


def narrowed(ctx: Context, element: Expr | Real) -> Expr | Real:
    """A whole number or a float, as a float32."""
    if isinstance(element, Real) and element.accuracy != Accuracy.EXACT:
        is_float32 = element.size is not None and all(step.array_code == "f" for step in element.steps)
        return element if is_float32 else opaque(element.nonnegative)
    # An exact float's denominator is a power of two, which takes none of the digits.
    digits = element.numerator if isinstance(element, Real) else element
    state_of(ctx).exact_only_while(digits <= WHOLE_IN_FLOAT32)
    state_of(ctx).exact_only_while(digits >= -WHOLE_IN_FLOAT32)
    return element


def rounded(ctx: Context, real: Real, rounding: Rounding) -> Dim | None:
    """The whole number that a float rounds to. `round` takes halves to the even neighbour."""
    whole = formula_for(ctx, real, rounding)
    if whole is not None:
        return whole
    ctx.incomplete()
    if real.bounds and all(map(isfinite, real.bounds)):
        low, high = map(ROUNDINGS[rounding], real.bounds)
        return name_between(ctx, low, high)
    return ctx.fresh("rounding") if real.nonnegative else None


def name_between(ctx: Context, low: int, high: int) -> Dim:
    """A whole number within these bounds that rounding decides. A name is never negative, so it may get an offset."""
    offset = min(low, 0)
    return ctx.fresh("rounding", low - offset, high - offset) + offset


def formula_for(ctx: Context, real: Real, rounding: Rounding) -> Dim | None:
    """`rounded`, but None where that would give a name."""
    if real.bounds and all(map(isfinite, real.bounds)):
        low, high = map(ROUNDINGS[rounding], real.bounds)
        return low if low == high else None
    if real.accuracy == Accuracy.EXACT or (real.accuracy == Accuracy.ROUNDED_ONCE and rounding != "round"):
        return _by_formula(ctx, real.numerator, real.denominator, rounding)
    if real.size is not None and ctx.decide(real.size >= 0) and (line := _verified(real.steps, rounding)):
        state_of(ctx).exact_only_while(real.size <= CHECKED_UP_TO)
        slope, offset, denominator = line
        return _by_formula(ctx, slope * real.size + offset, denominator, rounding)
    return None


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
    for step in steps:
        if not isfinite(step.constant):
            return None
        meant = Fraction(step.constant).limit_denominator(1000)
        if meant == 0:
            return None
        offset = _OPERATIONS[step.operation](offset, meant)
        if step.operation in ("multiply", "divide"):
            slope = _OPERATIONS[step.operation](slope, meant)
    denominator = slope.denominator * offset.denominator
    whole_slope, whole_offset = int(slope * denominator), int(offset * denominator)
    if whole_slope == 0 or abs(whole_slope) + abs(whole_offset) >= 1 << 30 or denominator > 1 << 30:
        return None
    # Most wrong formulas fail early, so a short run comes first.
    for count in (512, CHECKED_UP_TO + 1):
        numerators = range(whole_offset, whole_offset + whole_slope * count, whole_slope)
        by_formula = map(operator.truediv, numerators, repeat(denominator))
        if not _round_alike(_replayed(steps, count), by_formula, rounding):
            return None
    return whole_slope, whole_offset, denominator


def _replayed(steps: tuple[Step, ...], count: int) -> Iterable[float]:
    """What the steps make of each size below `count`. An array rounds each result to its precision."""
    floats: Iterable[float] = range(count)
    for step in steps:
        floats = array(step.array_code, map(_OPERATIONS[step.operation], floats, repeat(step.constant)))
    return floats


def _round_alike(first: Iterable[float], second: Iterable[float], rounding: Rounding) -> bool:
    to_whole = ROUNDINGS[rounding]
    try:
        return all(map(operator.eq, map(to_whole, first), map(to_whole, second)))
    except (OverflowError, ValueError):  # an infinity, or not a number
        return False
