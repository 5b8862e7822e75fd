"""Operations that work element by element."""

from __future__ import annotations

import math
from typing import Any, Literal, cast

from pydantic import Field

from shapeinfer import Context, Params, Rule, Tensor, dtypes, ops, shapes
from shapeinfer.ops import Operation
from shapeinfer.params import Flag, Int
from shapeinfer_openvino.rules.declaring import Plain, Word, const, match, op, refuse_param, same_dtype, typed

_X = [2, 3, 8]
# Models from PyTorch join the conditions of their branches with these.
_ON_BOOLEANS: dict[str, Operation] = {"BitwiseAnd": "and", "BitwiseOr": "or", "BitwiseXor": "xor", "BitwiseNot": "not"}


class Broadcasting(Params):
    auto_broadcast: Word[Literal["numpy", "none", "explicit", "pdpd"]] = "numpy"
    start_axis: Int = Field(0, alias="auto_broadcast.auto_broadcast_axis")
    m_pythondiv: Flag = True

    ignored = ("levels",)


class Bounds(Params):
    min: float = -math.inf
    max: float = math.inf


class Rounding(Params):
    mode: Word[Literal["half_to_even", "half_away_from_zero"]] = "half_to_even"


def _aligned(ctx: Context, params: Broadcasting, first: Tensor, second: Tensor) -> Tensor:
    """The second input, checked against the mode and shaped so that NumPy's broadcasting does the rest."""
    if params.auto_broadcast == "numpy":
        return second
    if first.shape is None or second.shape is None:
        return second.with_shape(first.shape)
    if params.auto_broadcast != "pdpd":
        return ops.view(second, ctx.merge_shapes(first.shape, second.shape, "without broadcasting, shapes must agree"))
    room = len(first.shape) - len(second.shape)
    if not -1 <= params.start_axis <= max(room, 0):
        raise refuse_param("auto_broadcast.auto_broadcast_axis", f"-1 to {room}", params.start_axis)
    shape = (*second.shape, *[1] * (0 if params.start_axis == -1 else room - params.start_axis))
    shapes.broadcast_to(ctx, shape, first.shape, "the second input")
    return ops.view(second, shape)


def _unary(name: str, since: int, summary: str, operation: Operation | None = None, **options: Any) -> Rule:
    dtype = options.pop("dtype", None)

    def unary(ctx: Context, params: Params, x: Tensor) -> Tensor:
        chosen = _ON_BOOLEANS.get(name, operation) if x.dtype == "bool" else operation
        return ops.elementwise(ctx, chosen, x, dtype=dtype) if chosen else x.with_dtype(dtype or x.dtype)

    example = options.pop("example", _X)
    return op(name, since, "elementwise", example, summary=summary, params=Plain, **options)(unary)


def _binary(
    name: str, since: int, summary: str, operation: Operation | None = None, example: str = "float32", **options: Any
) -> Rule:
    def binary(ctx: Context, params: Broadcasting, a: Tensor, b: Tensor) -> Tensor:
        if (dtype := same_dtype(a, b)) != a.dtype:
            a = a._replace(dtype=dtype)
        chosen = _ON_BOOLEANS.get(name, operation) if dtype == "bool" else operation

        if operation == "divide" and params.m_pythondiv and _holds_integers(a) and _holds_integers(b):
            chosen = "floor_divide"
        return ops.elementwise(ctx, chosen, a, _aligned(ctx, params, a, b))

    inputs = typed(example, *_X), typed(example, 3, 1)
    return op(name, since, "elementwise", *inputs, summary=summary, **options)(binary)


def _holds_integers(x: Tensor) -> bool:
    return not dtypes.is_float(x.dtype) and float not in map(type, ops.listed(x) or ())


UNARY = [
    _unary("Abs", 1, "The absolute value of each element.", "abs"),
    _unary("Acos", 1, "The arccosine of each element."),
    _unary("Acosh", 4, "The inverse hyperbolic cosine of each element."),
    _unary("Asin", 1, "The arcsine of each element."),
    _unary("Asinh", 4, "The inverse hyperbolic sine of each element."),
    _unary("Atan", 1, "The arctangent of each element."),
    _unary("Atanh", 4, "The inverse hyperbolic tangent of each element."),
    _unary("BitwiseNot", 13, "Flip every bit.", example=typed("int32", *_X)),
    _unary("Ceiling", 1, "Round each element up.", "ceil"),
    _unary("Cos", 1, "The cosine of each element."),
    _unary("Cosh", 1, "The hyperbolic cosine of each element."),
    _unary("Elu", 1, "The exponential linear unit."),
    _unary("Erf", 1, "The error function of each element."),
    _unary("ErfInv", 17, "The inverse error function of each element."),
    _unary("Exp", 1, "The exponential of each element."),
    _unary("Floor", 1, "Round each element down.", "floor"),
    _unary("Gelu", 2, "The Gaussian error linear unit."),
    _unary("HSigmoid", 5, "A piecewise linear sigmoid."),
    _unary("HSwish", 4, "Each element times its piecewise linear sigmoid."),
    _unary("IsFinite", 10, "Whether each element is finite.", dtype="bool"),
    _unary("IsInf", 10, "Whether each element is infinite.", dtype="bool"),
    _unary("IsNaN", 10, "Whether each element is not a number.", dtype="bool"),
    _unary("Log", 1, "The natural logarithm of each element."),
    _unary("LogicalNot", 1, "Negate each truth value.", "not", example=typed("bool", *_X)),
    _unary("Mish", 4, "The Mish activation."),
    _unary("Negative", 1, "Change the sign of each element.", "negative"),
    _unary("Sigmoid", 1, "The logistic function of each element."),
    _unary("Sign", 1, "The sign of each element.", "sign"),
    _unary("Sin", 1, "The sine of each element."),
    _unary("Sinh", 1, "The hyperbolic sine of each element."),
    _unary("SoftPlus", 4, "A smooth rectifier."),
    _unary("SoftSign", 9, "Each element over one plus its absolute value."),
    _unary("Sqrt", 1, "The square root of each element.", "sqrt"),
    _unary("Tan", 1, "The tangent of each element."),
    _unary("Tanh", 1, "The hyperbolic tangent of each element."),
]

BINARY = [
    _binary("Add", 1, "Add two tensors.", "add"),
    _binary("BitwiseAnd", 13, "The bits that both inputs have.", example="int32"),
    _binary("BitwiseLeftShift", 15, "Shift bits to the left.", example="int32"),
    _binary("BitwiseOr", 13, "The bits that either input has.", example="int32"),
    _binary("BitwiseRightShift", 15, "Shift bits to the right.", example="int32"),
    _binary("BitwiseXor", 13, "The bits that just one input has.", example="int32"),
    _binary("Divide", 1, "Divide two tensors; integers round down unless m_pythondiv is off.", "divide"),
    _binary("Equal", 1, "Whether elements are equal.", "equal"),
    _binary("FloorMod", 1, "The remainder, with the divisor's sign.", "mod"),
    _binary("Greater", 1, "Whether the first input's elements are greater.", "greater"),
    _binary("GreaterEqual", 1, "Whether the first input's elements are greater or equal.", "greater_equal"),
    _binary("Less", 1, "Whether the first input's elements are less.", "less"),
    _binary("LessEqual", 1, "Whether the first input's elements are less or equal.", "less_equal"),
    _binary("LogicalAnd", 1, "Whether both elements are true.", "and", "bool"),
    _binary("LogicalOr", 1, "Whether either element is true.", "or", "bool"),
    _binary("LogicalXor", 1, "Whether just one element is true.", "xor", "bool", aliases=["Xor"]),
    _binary("Maximum", 1, "The greater of two elements.", "maximum"),
    _binary("Minimum", 1, "The lesser of two elements.", "minimum"),
    _binary("Mod", 1, "The remainder, with the dividend's sign.", "fmod"),
    _binary("Multiply", 1, "Multiply two tensors.", "multiply"),
    _binary("NotEqual", 1, "Whether elements differ.", "not_equal"),
    _binary("Power", 1, "Raise the first input to the second.", "power"),
    _binary("SquaredDifference", 1, "The square of the difference of two tensors."),
    _binary("Subtract", 1, "Subtract two tensors.", "subtract"),
]


@op("Relu", 1, "elementwise", _X, aliases=["ReLU"])
def relu(ctx: Context, params: Params, x: Tensor) -> Tensor:
    """Replace negative elements with 0."""
    return ops.elementwise(ctx, "maximum", x, Tensor((), x.dtype, (0,)))


@op("Clamp", 1, "elementwise", _X, given={"min": 0, "max": 6})
def clamp(ctx: Context, params: Bounds, x: Tensor) -> Tensor:
    """Keep each element between two bounds."""
    if not params.min <= params.max:
        raise refuse_param("max", f"at least min, {params.min}", params.max)
    whole = _holds_integers(x)
    steps: list[tuple[Operation, float]] = [("maximum", params.min), ("minimum", params.max)]
    for (operation, bound), inwards in zip(steps, (math.ceil, math.floor), strict=True):
        # A bound past the dtype's range, as converters write for "none", holds nothing back.
        if abs(bound) < min(2 ** ((dtypes.bits(x.dtype) or 64) - 1) - 1 if whole else math.inf, 2**62):
            x = ops.elementwise(ctx, operation, x, Tensor((), x.dtype, (inwards(bound) if whole else bound,)))
        elif x.dtype not in ("int32", "int64", "float32", "float64") or (bound > 0) == (operation == "maximum"):
            x = x.without_value()
    return x


@op("Round", 5, "elementwise", _X, given={"mode": "half_to_even"})
def round_(ctx: Context, params: Rounding, x: Tensor) -> Tensor:
    """Round each element to the nearest whole number."""
    if params.mode == "half_to_even":
        return ops.elementwise(ctx, "round", x)
    value = ops.listed(x)
    if value and all(isinstance(element, float) and math.isfinite(element) for element in value):
        return x._replace(content=tuple(math.copysign(math.floor(abs(e) + 0.5), e) for e in cast(list[float], value)))
    return x if dtypes.is_integer(x.dtype) else x.without_value()


@op("PRelu", 1, "elementwise", _X, [3], aliases=["PReLU"])
def prelu(ctx: Context, params: Params, x: Tensor, slope: Tensor) -> Tensor:
    """Scale negative elements by a learnt slope."""
    return x.without_value()


@op("HardSigmoid", 1, "elementwise", _X, const(0.2), const(0.5))
def hard_sigmoid(ctx: Context, params: Params, x: Tensor, alpha: Tensor, beta: Tensor) -> Tensor:
    """A line, clipped to between 0 and 1."""
    match(ctx, alpha=(alpha, ""), beta=(beta, ""))
    return x.without_value()


@op("Selu", 1, "elementwise", _X, const([1.67]), const([1.05]))
def selu(ctx: Context, params: Params, x: Tensor, alpha: Tensor, scale: Tensor) -> Tensor:
    """The scaled exponential linear unit."""
    return x.without_value()


@op("Swish", 4, "elementwise", _X, const(1.0))
def swish(ctx: Context, params: Params, x: Tensor, beta: Tensor | None = None) -> Tensor:
    """Each element times the sigmoid of a multiple of it."""
    match(ctx, beta=(beta, ""))
    return x.without_value()


@op("Select", 1, "elementwise", typed("bool", 3, 1), _X, [8])
def select(ctx: Context, params: Broadcasting, condition: Tensor, then: Tensor, otherwise: Tensor) -> Tensor:
    """Choose each element from one of two tensors."""
    same_dtype(then, otherwise)
    return ops.where(ctx, _aligned(ctx, params, then, condition), then, _aligned(ctx, params, then, otherwise))


@op(
    "FakeQuantize", 1, "elementwise", _X, [3, 1], [3, 1], [], [], given={"levels": 256},
    inputs=["x", "input_low", "input_high", "output_low", "output_high"],
)  # fmt: skip
def fake_quantize(ctx: Context, params: Broadcasting, x: Tensor, *limits: Tensor) -> Tensor:
    """Round elements to a number of levels between limits, which broadcast with the input."""
    ops.elementwise(ctx, None, x, *[_aligned(ctx, params, x, limit) for limit in limits if limit.shape is not None])
    return x.without_value()


@op("FakeConvert", 13, "elementwise", _X, [3, 1], [3, 1], given={"destination_type": "f8e4m3"})
def fake_convert(ctx: Context, params: Plain, x: Tensor, scale: Tensor, shift: Tensor | None = None) -> Tensor:
    """Round elements as an 8-bit float would, and keep the dtype."""
    if shift is not None and scale.shape is not None and shift.shape is not None:
        ctx.merge_shapes(scale.shape, shift.shape, "the scale and the shift must have one shape")
    if x.shape is not None and scale.shape is not None:
        shapes.broadcast_to(ctx, scale.shape, x.shape, "the scale")
    return Tensor(x.shape, same_dtype(x, scale, shift))
