"""Arithmetic on single elements, which may be numbers, formulas or unknown."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any, Literal, TypeAlias, cast

from shapeinfer import dtypes
from shapeinfer.dims import Dim, Expr, Truth, ceil_div, eq, if_else, ne
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.engine.context import Context, site_of
from shapeinfer.engine.real import Accuracy, Real
from shapeinfer.engine.state import state_of
from shapeinfer.engine.tensor import Element, as_dim
from shapeinfer.ops import float_bounds, reals
from shapeinfer.ops.overflow import overflows
from shapeinfer.ops.reals import Rounding

Operation: TypeAlias = Literal[
    "add", "subtract", "multiply", "divide", "floor_divide", "mod", "fmod", "power", "minimum", "maximum",
    "negative", "abs", "sign", "sqrt", "reciprocal", "floor", "ceil", "round", "relu",
    "equal", "not_equal", "less", "less_equal", "greater", "greater_equal", "and", "or", "xor", "not",
    "bitwise_and", "bitwise_or", "bitwise_xor", "bitwise_not", "left_shift", "right_shift",
]  # fmt: skip

TESTS: dict[str, Callable[..., Truth]] = {
    "equal": eq,
    "not_equal": ne,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "and": lambda a, b: ne(a, 0) & ne(b, 0),
    "or": lambda a, b: ne(a, 0) | ne(b, 0),
    "xor": lambda a, b: (ne(a, 0) & eq(b, 0)) | (eq(a, 0) & ne(b, 0)),
    "not": lambda a: eq(a, 0),
}
_ON_FLOATS: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "floor_of_exact_quotient": operator.floordiv,
    "mod": operator.mod,
    "fmod": math.fmod,
    "power": math.pow,
    "minimum": min,
    "maximum": max,
    "negative": operator.neg,
    "abs": abs,
    "sign": lambda a: (a > 0) - (a < 0),
    "sqrt": math.sqrt,
    "reciprocal": lambda a: 1 / a,
    "floor": math.floor,
    "ceil": math.ceil,
    "round": round,
}
_BITWISE: dict[str, Callable[[int, int], int]] = {
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
}
_LOGICAL = {"bitwise_and": "and", "bitwise_or": "or", "bitwise_xor": "xor", "bitwise_not": "not"}
_ON_BITS = frozenset((*_LOGICAL, "left_shift", "right_shift"))
UNARY = frozenset(
    ("negative", "abs", "sign", "sqrt", "reciprocal", "floor", "ceil", "round", "relu", "not", "bitwise_not")
)
_MAX_EXPONENT = 64


def _truncated(ctx: Context, a: Dim, b: Dim) -> Dim:
    """The quotient, rounded towards 0."""
    same_sign = ctx.reduce(a >= 0 if ctx.decide(b >= 0) else a * b >= 0)
    return a // b if same_sign is True else if_else(same_sign, a // b, ceil_div(a, b))


def _power(ctx: Context, base: Dim, exponent: Dim) -> Dim | None:
    if isinstance(exponent, int) and 0 <= exponent <= _MAX_EXPONENT:
        return math.prod([base] * exponent)
    return None


_ON_INTEGERS: dict[str, Callable[..., Dim | None]] = {
    "add": lambda ctx, a, b: a + b,
    "subtract": lambda ctx, a, b: a - b,
    "multiply": lambda ctx, a, b: a * b,
    "divide": _truncated,
    "floor_divide": lambda ctx, a, b: a // b,
    "mod": lambda ctx, a, b: a % b,
    "fmod": lambda ctx, a, b: a - b * _truncated(ctx, a, b),
    "power": _power,
    "sqrt": reals.exact_root,
    "minimum": Context.minimum,
    "maximum": Context.maximum,
    "negative": lambda ctx, a: -a,
    "abs": lambda ctx, a: ctx.maximum(a, -a),
    "sign": lambda ctx, a: ctx.maximum(ctx.minimum(a, 1), -1),
    **dict.fromkeys(("floor", "ceil", "round"), lambda ctx, a: a),
}


def compute(ctx: Context, name: Operation, operands: tuple[Element, ...], dtype: str | None) -> Element:
    """An operation on elements of a dtype. None where the result can't be told, or is undefined.

    On integers, `divide` and `fmod` go towards 0, as in C, and `floor_divide` and `mod` are Python's.
    On booleans, the bitwise operations are the logical ones.
    """
    if None in operands:
        return None
    if name == "relu":
        return compute(ctx, "maximum", (operands[0], 0), dtype)
    try:
        if name in TESTS:
            return _test(ctx, name, operands)
        if name in _ON_BITS:
            return _on_bits(ctx, name, operands, dtype)
        if dtype is not None and dtypes.is_float(dtype):
            return _on_floats(ctx, name, operands, dtype)
        if not all(isinstance(operand, int | Expr) for operand in operands):
            if name == "power" and dtypes.is_integer(dtype):
                return _integer_to_float_power(ctx, operands, dtype)
            return _on_floats(ctx, name, operands, "float32")
        return wrapped(ctx, _on_integers(ctx, name, cast(tuple[Dim, ...], operands)), dtype)
    except (TooComplexError, ZeroDivisionError, OverflowError):
        return None


def _integer_to_float_power(ctx: Context, operands: tuple[Element, ...], dtype: str | None) -> Element:
    """As in C, it is computed in float64, and then goes towards 0."""
    return convert(ctx, _on_floats(ctx, "power", operands, "float64"), dtype)


def _test(ctx: Context, name: str, operands: tuple[Any, ...]) -> Element:
    """A comparison or a logical operation, as 1 or 0."""
    if all(isinstance(operand, int | float) for operand in operands):
        # `eq` and `ne` take dims, and these may be floats.
        if name == "equal":
            return int(operands[0] == operands[1])
        if name == "not_equal":
            return int(operands[0] != operands[1])
        if name in ("and", "or", "xor", "not"):
            operands = tuple(int(bool(operand)) for operand in operands)
        return int(bool(TESTS[name](*operands)))
    if answers := float_bounds.outcomes(lambda *numbers: _test(ctx, name, numbers), operands):
        return answers[0] if len(set(answers)) == 1 else None
    dims = [as_dim(operand) for operand in operands]
    return None if None in dims else if_else(ctx.reduce(TESTS[name](*dims)), 1, 0)


def _on_bits(ctx: Context, name: str, operands: tuple[Any, ...], dtype: str | None) -> Element:
    if dtype == "bool" and name in _LOGICAL:
        return _test(ctx, _LOGICAL[name], operands)
    if dtypes.is_float(dtype) or not all(isinstance(operand, int | Expr) for operand in operands):
        return None
    if name == "bitwise_not":
        return wrapped(ctx, -1 - operands[0], dtype)
    a, b = operands
    if name in _BITWISE:
        return _BITWISE[name](a, b) if isinstance(a, int) and isinstance(b, int) else None
    factor = shift_factor(b, dtype)
    if factor is None:
        return None
    return wrapped(ctx, a * factor if name == "left_shift" else a // factor, dtype)


def shift_factor(amount: Dim, dtype: str | None) -> int | None:
    """What a shift multiplies or divides by. None where it may reach the sign bit, since engines differ there."""
    if isinstance(amount, int) and 0 <= amount <= (dtypes.bits(dtype) or 64) - 2:
        return 1 << amount
    return None


def _on_integers(ctx: Context, name: str, operands: tuple[Dim, ...]) -> Dim | None:
    if name in ("divide", "floor_divide", "mod", "fmod"):
        if operands[1] == 0:
            return None
        ctx.require(ne(operands[1], 0), "a size that divides another can't be 0")
    operation = _ON_INTEGERS.get(name)
    return operation(ctx, *operands) if operation else None


def _on_floats(ctx: Context, name: str, operands: tuple[Any, ...], dtype: str) -> Element:
    if name == "floor_divide" and all(map(float_bounds.bounds_of, operands)):
        return _floored_quotient(ctx, operands, dtype)
    if all(isinstance(operand, int | float) for operand in operands):
        numbers = [dtypes.round_float(operand, dtype) for operand in operands]
        try:
            return None if None in numbers else _held_as(ctx, _ON_FLOATS[name](*numbers), dtype)
        except ValueError:
            return None
    if all(map(float_bounds.bounds_of, operands)):
        return _on_bounds(name, operands, dtype)
    operands = tuple(dtypes.round_float(x, dtype) if isinstance(x, float) else x for x in operands)
    if None in operands:
        return None
    first = operands[0]
    if name in ("add", "subtract", "multiply", "divide"):
        return reals.combine(ctx, name, first, operands[1], dtype)
    if name == "reciprocal":
        return reals.combine(ctx, "divide", 1, first, dtype)
    if name == "negative":
        return reals.combine(ctx, "multiply", first, -1, dtype)
    if name == "sqrt" or (name == "power" and operands[1] == 0.5):
        return reals.square_root(ctx, first, dtype)
    if name == "power" and operands[1] in (1, 2, 3):
        power: Element = first
        for _ in range(int(operands[1]) - 1):
            power = _on_floats(ctx, "multiply", (power, first), dtype)
        return power
    if isinstance(first, Real) and name in reals.ROUNDINGS:
        return reals.rounded(ctx, first, cast(Rounding, name))
    # On whole numbers, the remaining operations give in floats what they give in integers.
    dims = tuple(as_dim(operand) for operand in operands)
    if None not in dims and name != "power":
        return _on_integers(ctx, name, cast(tuple[Dim, ...], dims))
    signs = [reals.as_real(ctx, operand).nonnegative for operand in operands]
    return reals.opaque(any(signs) if name == "maximum" else all(signs))


def _floored_quotient(ctx: Context, operands: tuple[Element, ...], dtype: str) -> Element:
    """Python floors the exact quotient, and TensorFlow the rounded one: for `1 // 0.1` they give 9 and 10."""
    of_exact = _on_floats(ctx, "floor_of_exact_quotient", operands, dtype)
    quotient = _on_floats(ctx, "divide", operands, dtype)
    return between(ctx, of_exact, compute(ctx, "floor", (quotient,), dtype), dtype)


def _held_as(ctx: Context, number: float, dtype: str) -> Element:
    """A result in a float dtype. Within a model, the next layer may get a half-precision one without its rounding."""
    if dtype in float_bounds.HALF_PRECISION and site_of(ctx).layer is not None:
        return float_bounds.spanning([number], dtype)
    return dtypes.round_float(number, dtype)


def _on_bounds(name: str, operands: tuple[Element, ...], dtype: str) -> Element:
    """An operation on floats of which only bounds are known."""
    if name in ("mod", "fmod"):  # these rise and fall
        return reals.opaque(False)
    try:
        results = float_bounds.outcomes(_ON_FLOATS[name], operands)
    except (ValueError, ZeroDivisionError, OverflowError):
        return reals.opaque(False)
    return float_bounds.spanning(results or (), dtype)


def between(ctx: Context, a: Element, b: Element, dtype: str | None) -> Element:
    """An element that may be either of two, or anything between them."""
    if a is None or b is None:
        return None
    first, second = float_bounds.bounds_of(a), float_bounds.bounds_of(b)
    if dtypes.is_float(dtype) and first and second:
        return float_bounds.spanning([*first, *second], dtype)
    if a == b:
        return a
    if isinstance(a, int) and isinstance(b, int):
        return reals.name_between(ctx, min(a, b), max(a, b))
    x, y = reals.as_real(ctx, a), reals.as_real(ctx, b)
    if x.accuracy == y.accuracy == Accuracy.EXACT and x.numerator * y.denominator == y.numerator * x.denominator:
        return a
    unknown = reals.opaque(x.nonnegative and y.nonnegative)
    return convert(ctx, unknown, dtype) if dtypes.is_integer(dtype) else unknown


def wrapped(ctx: Context, number: Dim | None, dtype: str | None) -> Dim | None:
    """A whole number as an integer dtype holds it: what doesn't fit wraps around. In bool, all but 0 is 1."""
    if number is None:
        return None
    limits = dtypes.integer_range(dtype or "int64")
    if limits is None:
        return if_else(ctx.reduce(ne(number, 0)), 1, 0)
    low, high = limits
    if isinstance(number, int) and low <= number <= high:
        return number
    if isinstance(number, int) or _may_wrap(ctx, number, low, high):
        return (number - low) % (high - low + 1) + low
    if high < 1 << 32:
        state_of(ctx).exact_only_while(number <= high)
        state_of(ctx).exact_only_while(number >= low)
    return number


def _may_wrap(ctx: Context, number: Expr, low: int, high: int) -> bool:
    """Whether a formula must spell out the wrapping. Ordinary sizes fit 32 bits, so there it stays plain."""
    if high < (1 << 31) - 1:
        return True
    if high < 1 << 32 and ((number <= high) & (number >= low)) is False:
        return True
    if high >= 1 << 32 and overflows(number, low, high):
        return True
    # The extreme of an empty tensor is an end of its dtype, so the least sizes may give the greatest numbers.
    if overflows(number, low, high, length=0):
        return True
    return low == 0 and not ctx.decide(number >= 0)


def convert(ctx: Context, element: Element, dtype: str | None) -> Element:
    """An element in another dtype. Floats go towards 0."""
    if element is None:
        return None
    if dtype == "bool":
        return _test(ctx, "not_equal", (element, 0))
    if dtypes.is_integer(dtype):
        if isinstance(element, float):
            low, high = dtypes.integer_range(dtype) or (0, 0)
            return math.trunc(element) if low - 1 < element < high + 1 else None
        whole = reals.rounded(ctx, element, "truncate") if isinstance(element, Real) else element
        return wrapped(ctx, whole, dtype)
    if dtype is None or not dtypes.is_float(dtype):
        return None
    if isinstance(element, int | float):
        return _held_as(ctx, element, dtype)
    if bounds := float_bounds.bounds_of(element):
        return float_bounds.spanning(bounds, dtype)
    if dtype not in ("float32", "float64"):
        return reals.opaque(reals.as_real(ctx, element).nonnegative)
    return element if dtype == "float64" else reals.narrowed(ctx, element)
