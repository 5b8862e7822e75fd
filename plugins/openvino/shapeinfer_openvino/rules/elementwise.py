"""Operations that work element by element."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal

from shapeinfer import Context, Params, Tensor, dtypes, ops
from shapeinfer.dialect import constant, example, typed
from shapeinfer.ops import Operation
from shapeinfer.params import Flag, invalid_param
from shapeinfer_openvino.dialect import openvino
from shapeinfer_openvino.rules.attributes import Word
from shapeinfer_openvino.rules.auto_broadcast import AutoBroadcast, aligned, combined


class Bounds(Params):
    min: float = -math.inf
    max: float = math.inf


class Rounding(Params):
    mode: Word[Literal["half_to_even", "half_away_from_zero"]] = "half_to_even"


class Division(AutoBroadcast):
    m_pythondiv: Flag = True


def _binary(
    name: str,
    since: int,
    summary: str,
    operation: Operation | None = None,
    example_dtype: str = "float32",
    aliases: Sequence[str] = (),
) -> None:
    """As `Dialect.binary`, with the attribute `auto_broadcast`."""
    case = example(typed(example_dtype, 2, 3, 8), typed(example_dtype, 3, 1))

    @openvino.rule(name, since=since, kind="elementwise", example=case, summary=summary, aliases=aliases)
    def infer(ctx: Context, params: AutoBroadcast, a: Tensor, b: Tensor) -> Tensor:
        return combined(ctx, params, operation, a, b)


def _holds_integers(x: Tensor) -> bool:
    return not dtypes.is_float(x.dtype) and float not in map(type, ops.listed(x) or ())


openvino.unary("Abs", since=1, operation="abs", summary="The absolute value of each element.")
openvino.unary("Acos", since=1, summary="The arccosine of each element.")
openvino.unary("Acosh", since=4, summary="The inverse hyperbolic cosine of each element.")
openvino.unary("Asin", since=1, summary="The arcsine of each element.")
openvino.unary("Asinh", since=4, summary="The inverse hyperbolic sine of each element.")
openvino.unary("Atan", since=1, summary="The arctangent of each element.")
openvino.unary("Atanh", since=4, summary="The inverse hyperbolic tangent of each element.")
openvino.unary("Ceiling", since=1, operation="ceil", summary="Round each element up.")
openvino.unary("Cos", since=1, summary="The cosine of each element.")
openvino.unary("Cosh", since=1, summary="The hyperbolic cosine of each element.")
openvino.unary("Elu", since=1, ignored=["alpha"], summary="The exponential linear unit.")
openvino.unary("Erf", since=1, summary="The error function of each element.")
openvino.unary("ErfInv", since=17, summary="The inverse error function of each element.")
openvino.unary("Exp", since=1, summary="The exponential of each element.")
openvino.unary("Floor", since=1, operation="floor", summary="Round each element down.")
openvino.unary("Gelu", since=2, ignored=["approximation_mode"], summary="The Gaussian error linear unit.")
openvino.unary("HSigmoid", since=5, summary="A piecewise linear sigmoid.")
openvino.unary("HSwish", since=4, summary="Each element times its piecewise linear sigmoid.")
openvino.unary("IsFinite", since=10, dtype="bool", summary="Whether each element is finite.")
openvino.unary(
    "IsInf",
    since=10,
    dtype="bool",
    ignored=["detect_negative", "detect_positive"],
    summary="Whether each element is infinite.",
)
openvino.unary("IsNaN", since=10, dtype="bool", summary="Whether each element is not a number.")
openvino.unary("Log", since=1, summary="The natural logarithm of each element.")
openvino.unary(
    "LogicalNot", since=1, operation="not", example=example(typed("bool", 2, 3, 8)), summary="Negate each truth value."
)
openvino.unary("Mish", since=4, summary="The Mish activation.")
openvino.unary("Negative", since=1, operation="negative", summary="Change the sign of each element.")
openvino.unary("Relu", since=1, operation="relu", aliases=["ReLU"], summary="Replace negative elements with 0.")
openvino.unary("Sigmoid", since=1, summary="The logistic function of each element.")
openvino.unary("Sign", since=1, operation="sign", summary="The sign of each element.")
openvino.unary("Sin", since=1, summary="The sine of each element.")
openvino.unary("Sinh", since=1, summary="The hyperbolic sine of each element.")
openvino.unary("SoftPlus", since=4, summary="A smooth rectifier.")
openvino.unary("SoftSign", since=9, summary="Each element over one plus its absolute value.")
openvino.unary("Sqrt", since=1, operation="sqrt", summary="The square root of each element.")
openvino.unary("Tan", since=1, summary="The tangent of each element.")
openvino.unary("Tanh", since=1, summary="The hyperbolic tangent of each element.")

_binary("Add", 1, "Add two tensors.", "add")
_binary("BitwiseAnd", 13, "The bits that both inputs have.", "bitwise_and", "int32")
_binary("BitwiseLeftShift", 15, "Shift bits to the left.", "left_shift", "int32")
_binary("BitwiseOr", 13, "The bits that either input has.", "bitwise_or", "int32")
_binary("BitwiseRightShift", 15, "Shift bits to the right.", "right_shift", "int32")
_binary("BitwiseXor", 13, "The bits that just one input has.", "bitwise_xor", "int32")
_binary("Equal", 1, "Whether elements are equal.", "equal")
_binary("FloorMod", 1, "The remainder, with the divisor's sign.", "mod")
_binary("Greater", 1, "Whether the first input's elements are greater.", "greater")
_binary("GreaterEqual", 1, "Whether the first input's elements are greater or equal.", "greater_equal")
_binary("Less", 1, "Whether the first input's elements are less.", "less")
_binary("LessEqual", 1, "Whether the first input's elements are less or equal.", "less_equal")
_binary("LogicalAnd", 1, "Whether both elements are true.", "and", "bool")
_binary("LogicalOr", 1, "Whether either element is true.", "or", "bool")
_binary("LogicalXor", 1, "Whether just one element is true.", "xor", "bool", aliases=["Xor"])
_binary("Maximum", 1, "The greater of two elements.", "maximum")
_binary("Minimum", 1, "The lesser of two elements.", "minimum")
_binary("Mod", 1, "The remainder, with the dividend's sign.", "fmod")
_binary("Multiply", 1, "Multiply two tensors.", "multiply")
_binary("NotEqual", 1, "Whether elements differ.", "not_equal")
_binary("Power", 1, "Raise the first input to the second.", "power")
_binary("SquaredDifference", 1, "The square of the difference of two tensors.")
_binary("Subtract", 1, "Subtract two tensors.", "subtract")


@openvino.rule(
    "Divide", since=1, kind="elementwise", example=example(typed("float32", 2, 3, 8), typed("float32", 3, 1))
)
def divide(ctx: Context, params: Division, a: Tensor, b: Tensor) -> Tensor:
    """Divide two tensors; integers round down unless m_pythondiv is off."""
    rounds_down = params.m_pythondiv and _holds_integers(a) and _holds_integers(b)
    return combined(ctx, params, "floor_divide" if rounds_down else "divide", a, b)


@openvino.rule("BitwiseNot", since=13, kind="elementwise", example=example(typed("int32", 2, 3, 8)))
def bitwise_not(ctx: Context, params: Params, x: Tensor) -> Tensor:
    """Flip every bit."""
    # Without a dtype, 1 may be a truth value or an integer, which flip to different numbers.
    return ops.elementwise(ctx, None if x.dtype is None else "bitwise_not", x)


@openvino.rule("Clamp", since=1, kind="elementwise", example=example([2, 3, 8], min=0, max=6))
def clamp(ctx: Context, params: Bounds, x: Tensor) -> Tensor:
    """Keep each element between two bounds."""
    if not params.min <= params.max:
        raise invalid_param("max", f"at least min, {params.min}", params.max)
    of_integers = _holds_integers(x)
    largest = 2**62
    if of_integers:
        largest = min(largest, 2 ** ((dtypes.bits(x.dtype) or 64) - 1) - 1)
    # Converters write a bound past the dtype's range for "none". In other dtypes, such a bound may still take effect.
    low = params.min if abs(params.min) < largest else None
    high = params.max if abs(params.max) < largest else None
    if low is None or high is None:
        is_wide = x.dtype in ("int32", "int64", "float32", "float64")
        if not is_wide or params.min >= largest or params.max <= -largest:
            return x.without_value()
    if of_integers:
        low = None if low is None else math.ceil(low)
        high = None if high is None else math.floor(high)
    return ops.clip(ctx, x, low, high)


@openvino.rule("Round", since=5, kind="elementwise", example=example([2, 3, 8], mode="half_to_even"))
def round_(ctx: Context, params: Rounding, x: Tensor) -> Tensor:
    """Round each element to the nearest whole number."""
    if params.mode == "half_to_even":
        return ops.elementwise(ctx, "round", x)
    value = ops.listed(x) or ()
    floats = [element for element in value if isinstance(element, float) and math.isfinite(element)]
    if floats and len(floats) == len(value):
        rounded = [math.copysign(math.floor(abs(number) + 0.5), number) for number in floats]
        return Tensor(x.shape, x.dtype, tuple(rounded))
    return x if dtypes.is_integer(x.dtype) else x.without_value()


openvino.unary(
    "PRelu",
    since=1,
    inputs=["x", "slope"],
    example=example([2, 3, 8], [3]),
    aliases=["PReLU"],
    summary="Scale negative elements by a learnt slope.",
)
openvino.unary(
    "Selu",
    since=1,
    inputs=["x", "alpha", "scale"],
    example=example([2, 3, 8], constant([1.67]), constant([1.05])),
    summary="The scaled exponential linear unit.",
)


@openvino.rule("HardSigmoid", since=1, kind="elementwise", example=example([2, 3, 8], constant(0.2), constant(0.5)))
def hard_sigmoid(ctx: Context, params: Params, x: Tensor, alpha: Tensor, beta: Tensor) -> Tensor:
    """A line, clipped to between 0 and 1."""
    ctx.require_rank(alpha, 0, what="alpha")
    ctx.require_rank(beta, 0, what="beta")
    return x.without_value()


@openvino.rule("Swish", since=4, kind="elementwise", example=example([2, 3, 8], constant(1.0)))
def swish(ctx: Context, params: Params, x: Tensor, beta: Tensor | None = None) -> Tensor:
    """Each element times the sigmoid of a multiple of it."""
    ctx.require_rank(beta, 0, what="beta")
    return x.without_value()


@openvino.rule("Select", since=1, kind="elementwise", example=example(typed("bool", 3, 1), [2, 3, 8], [8]))
def select(ctx: Context, params: AutoBroadcast, condition: Tensor, then: Tensor, otherwise: Tensor) -> Tensor:
    """Choose each element from one of two tensors."""
    ops.same_dtype(then, otherwise)
    return ops.where(ctx, aligned(ctx, params, then, condition), then, aligned(ctx, params, then, otherwise))


@openvino.rule("Identity", since=16, kind="identity", example=example([2, 3]))
def identity(ctx: Context, params: Params, x: Tensor) -> Tensor:
    """The input, unchanged."""
    return x
