"""Operators that work on each element, or on each pair of broadcast elements."""

from collections.abc import Callable, Sequence
from operator import and_, or_, xor
from typing import Literal

from shapeinfer import Context, Element, Params, Rule, Tensor, dtypes, ops
from shapeinfer.params import Flag
from shapeinfer_onnx.declare import ElementType, constant, example, ignoring, operator, typed
from shapeinfer_onnx.standard.common import first_dtype, variant, wanted

# Name, opset, what it gives of each element, and the attributes that don't bear on shapes.
_OPAQUE: list[tuple[str, int, str, tuple[str, ...]]] = [
    ("Acos", 7, "The arccosine", ()),
    ("Acosh", 9, "The inverse hyperbolic cosine", ()),
    ("Asin", 7, "The arcsine", ()),
    ("Asinh", 9, "The inverse hyperbolic sine", ()),
    ("Atan", 7, "The arctangent", ()),
    ("Atanh", 9, "The inverse hyperbolic tangent", ()),
    ("Celu", 12, "The continuously differentiable ELU", ("alpha",)),
    ("Cos", 7, "The cosine", ()),
    ("Cosh", 9, "The hyperbolic cosine", ()),
    ("Elu", 6, "The exponential linear unit", ("alpha",)),
    ("Erf", 9, "The error function", ()),
    ("Exp", 6, "The exponential", ()),
    ("Expm1", 29, "The exponential, less 1,", ()),
    ("Gelu", 20, "The Gaussian error linear unit", ("approximate",)),
    ("HardSigmoid", 6, "The piecewise linear sigmoid", ("alpha", "beta")),
    ("HardSwish", 14, "The piecewise swish", ()),
    ("LeakyRelu", 6, "The leaky rectifier", ("alpha",)),
    ("Log", 6, "The natural logarithm", ()),
    ("Log1p", 29, "The natural logarithm of 1 plus the value", ()),
    ("Mish", 18, "The Mish activation", ()),
    ("Selu", 6, "The scaled exponential linear unit", ("alpha", "gamma")),
    ("Shrink", 9, "The shrinkage towards 0", ("bias", "lambd")),
    ("Sigmoid", 6, "The logistic function", ()),
    ("Sin", 7, "The sine", ()),
    ("Sinh", 9, "The hyperbolic sine", ()),
    ("Softplus", 1, "The smooth rectifier", ()),
    ("Softsign", 1, "The soft sign", ()),
    ("Swish", 24, "The swish activation", ("alpha",)),
    ("Tan", 7, "The tangent", ()),
    ("Tanh", 6, "The hyperbolic tangent", ()),
    ("ThresholdedRelu", 10, "The rectifier with a threshold", ("alpha",)),
]
# Name, opset, summary, and the operation on known elements.
_UNARY: list[tuple[str, int, str, ops.Operation]] = [
    ("Abs", 6, "The absolute value of each element.", "abs"),
    ("Ceil", 6, "Each element, rounded up.", "ceil"),
    ("Floor", 6, "Each element, rounded down.", "floor"),
    ("Neg", 6, "Each element, negated.", "negative"),
    ("Not", 1, "The logical opposite of each element.", "not"),
    ("Reciprocal", 6, "The reciprocal of each element.", "reciprocal"),
    ("Round", 11, "Each element, rounded to the nearest whole number; halves go to the even one.", "round"),
    ("Sign", 9, "The sign of each element.", "sign"),
    ("Sqrt", 6, "The square root of each element.", "sqrt"),
]
_ARITHMETIC: list[tuple[str, int, str, ops.Operation]] = [
    ("Add", 7, "The sum", "add"),
    ("Sub", 7, "The difference", "subtract"),
    ("Mul", 7, "The product", "multiply"),
    ("Div", 7, "The quotient (towards 0, for integers)", "divide"),
]
_TESTS: list[tuple[str, int, str, ops.Operation]] = [
    ("Equal", 7, "a == b", "equal"),
    ("Greater", 7, "a > b", "greater"),
    ("GreaterOrEqual", 12, "a >= b", "greater_equal"),
    ("Less", 7, "a < b", "less"),
    ("LessOrEqual", 12, "a <= b", "less_equal"),
    ("And", 7, "a and b", "and"),
    ("Or", 7, "a or b", "or"),
    ("Xor", 7, "a xor b", "xor"),
]
_VARIADIC: list[tuple[str, str, ops.Operation | None]] = [
    ("Max", "maximum", "maximum"),
    ("Min", "minimum", "minimum"),
    ("Sum", "sum", "add"),
    ("Mean", "mean", None),
]
_ONE = example([2, 3, 4])
_TWO = example([2, 3, 4], [3, 1])
_INTEGERS = example(typed("uint8", 2, 3, 4), typed("uint8", 3, 1))
_BOOLEANS = example(typed("bool", 2, 3, 4), typed("bool", 3, 1))


def _same_shape(ctx: Context, params: Params, x: Tensor) -> Tensor:
    return x.without_value()


def _unary(name: str, since: int, summary: str, operation: ops.Operation) -> Rule:
    def infer(ctx: Context, params: Params, x: Tensor) -> Tensor:
        return ops.elementwise(ctx, operation, x)

    case = example(typed("bool", 2, 3)) if operation == "not" else _ONE
    return operator(name, since, "elementwise", case, summary=summary)(infer)


def _arithmetic(name: str, since: int, result: str, operation: ops.Operation) -> Rule:
    def infer(ctx: Context, params: Params, a: Tensor, b: Tensor) -> Tensor:
        return ops.elementwise(ctx, operation, a, b, dtype=a.dtype or b.dtype)

    return operator(name, since, "elementwise", _TWO, summary=f"{result} of two broadcast tensors.")(infer)


def _test(name: str, since: int, formula: str, operation: ops.Operation) -> Rule:
    def infer(ctx: Context, params: Params, a: Tensor, b: Tensor) -> Tensor:
        return ops.elementwise(ctx, operation, a, b)

    case = _BOOLEANS if operation in ("and", "or", "xor") else _TWO
    return operator(name, since, "elementwise", case, summary=f"`{formula}`, for two broadcast tensors.")(infer)


def _variadic(name: str, result: str, operation: ops.Operation | None) -> list[Rule]:
    def infer(ctx: Context, params: Params, first: Tensor, *others: Tensor) -> Tensor:
        return ops.elementwise(ctx, operation, first, *others, dtype=first_dtype(first, *others))

    def without_broadcast(ctx: Context, params: Params, first: Tensor, *others: Tensor) -> Tensor:
        _equal_shapes(ctx, params, first, *others)
        return infer(ctx, params, first, *others)

    summary = f"The element-wise {result} of"
    equal = example([2, 3], [2, 3])
    return [
        operator(name, 6, "elementwise", equal, summary=f"{summary} tensors of one shape.")(without_broadcast),
        operator(name, 8, "elementwise", _TWO, summary=f"{summary} broadcast tensors.")(infer),
    ]


def _equal_shapes(ctx: Context, params: Params, *inputs: Tensor) -> Tensor:
    known = [tensor.shape for tensor in inputs if tensor.shape is not None]
    shape = known[0] if known else None
    for other in known[1:]:
        shape = ctx.merge_shapes(shape or (), other, "the inputs must have the same shape")
    return Tensor(shape, first_dtype(*inputs))


def _bitwise(name: str, combine: Callable[[int, int], int]) -> Rule:
    def infer(ctx: Context, params: Params, a: Tensor, b: Tensor) -> Tensor:
        result = ops.elementwise(ctx, None, a, b, dtype=a.dtype or b.dtype)
        left, right = (ops.listed(ops.expand(ctx, x, ops.small(result.shape), both_ways=True)) for x in (a, b))
        if left is None or right is None:
            return result
        pairs = zip(left, right, strict=True)
        value = tuple(combine(i, j) if isinstance(i, int) and isinstance(j, int) else None for i, j in pairs)
        return Tensor(result.shape, result.dtype, value)

    summary = f"The bitwise {name.lower()} of two broadcast tensors."
    return operator(f"Bitwise{name}", 18, "elementwise", _INTEGERS, summary=summary)(infer)


def _gated(name: str, since: int, activation: str, attribute: str) -> Rule:
    summary = f"The {activation} of a gate, times values of the same shape."
    options = {"summary": summary, "inputs": ["gate", "values"], "params": ignoring(attribute)}
    return operator(name, since, "elementwise", example([2, 8], [2, 8]), domain="onnx", **options)(_equal_shapes)


FAMILIES = [
    *[
        operator(name, since, "elementwise", _ONE, summary=f"{result} of each element.", params=ignoring(*names))(
            _same_shape
        )
        for name, since, result, names in _OPAQUE
    ],
    *[_unary(*row) for row in _UNARY],
    *[_arithmetic(*row) for row in _ARITHMETIC],
    *[_test(*row) for row in _TESTS],
    *[rule for row in _VARIADIC for rule in _variadic(*row)],
    *[_bitwise(*row) for row in (("And", and_), ("Or", or_), ("Xor", xor))],
    _gated("SwiGLU", 28, "swish", "alpha"),
    _gated("GeGLU", 29, "Gelu", "approximate"),
]


def _scalar(element: Element, like: Tensor) -> Tensor:
    return Tensor((), like.dtype, (element,))


@operator("Identity", 1, "identity", _ONE)
def identity(ctx: Context, params: Params, x: Tensor) -> Tensor:
    """The input as it is: a tensor, a sequence or an optional."""
    return x


@operator("Relu", 6, "elementwise", _ONE)
def relu(ctx: Context, params: Params, x: Tensor) -> Tensor:
    """Each element, or 0 where it is negative."""
    return x if x.content is None else ops.elementwise(ctx, "maximum", x, _scalar(0, x))


@operator("PRelu", 7, "elementwise", _TWO)
def prelu(ctx: Context, params: Params, x: Tensor, slope: Tensor) -> Tensor:
    """The leaky rectifier, with slopes that broadcast against the input."""
    return ops.elementwise(ctx, None, x, slope, dtype=x.dtype or slope.dtype)


@operator("Pow", 7, "elementwise", _TWO)
def power(ctx: Context, params: Params, base: Tensor, exponent: Tensor) -> Tensor:
    """Powers of two broadcast tensors, in the dtype of the base."""
    return ops.elementwise(ctx, "power", base, exponent)


class ModParams(Params):
    fmod: Flag = False


@operator("Mod", 10, "elementwise", _INTEGERS)
def mod(ctx: Context, params: ModParams, a: Tensor, b: Tensor) -> Tensor:
    """The remainder of two broadcast tensors: with the divisor's sign, or with `fmod` the dividend's."""
    return ops.elementwise(ctx, "fmod" if params.fmod else "mod", a, b, dtype=a.dtype or b.dtype)


class ShiftParams(Params):
    direction: Literal["LEFT", "RIGHT"]


@operator("BitShift", 11, "elementwise", example(*_INTEGERS["inputs"], direction="LEFT"))
def bit_shift(ctx: Context, params: ShiftParams, x: Tensor, amounts: Tensor) -> Tensor:
    """Shift the bits of each element."""
    # Below the sign bit, a shift is a product or a quotient.
    most = (dtypes.bits(x.dtype) or 64) - 2
    shifts = ops.listed(amounts)
    factors = shifts and tuple(1 << n if isinstance(n, int) and 0 <= n <= most else None for n in shifts)
    operation: ops.Operation = "multiply" if params.direction == "LEFT" else "floor_divide"
    return ops.elementwise(ctx, operation, x, Tensor(amounts.shape, x.dtype, factors), dtype=first_dtype(x, amounts))


@operator("BitwiseNot", 18, "elementwise", example(typed("uint8", 2, 3)))
def bitwise_not(ctx: Context, params: Params, x: Tensor) -> Tensor:
    """Flip the bits of each element."""
    return ops.elementwise(ctx, "subtract", _scalar(-1, x), x)


@operator("IsNaN", 9, "elementwise", _ONE)
def is_nan(ctx: Context, params: Params, x: Tensor) -> Tensor:
    """Whether each element is not a number."""
    return x.with_dtype("bool")


is_inf = variant(
    is_nan,
    10,
    name="IsInf",
    summary="Whether each element is infinite.",
    params=ignoring("detect_negative", "detect_positive"),
)


@operator("Where", 9, "elementwise", example(typed("bool", 3, 1), [2, 3, 4], []))
def where(ctx: Context, params: Params, condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """Elements of `x` where the condition holds, and of `y` elsewhere. All three broadcast."""
    return ops.where(ctx, condition, x, y)


@operator("Clip", 11, "elementwise", example([2, 3], constant(0.0), constant(6.0)))
def clip(ctx: Context, params: Params, x: Tensor, min: Tensor | None = None, max: Tensor | None = None) -> Tensor:
    """Limit each element to an interval."""
    limits: list[tuple[ops.Operation, Tensor | None]] = [("maximum", min), ("minimum", max)]
    for operation, limit in limits:
        if limit is not None:
            ctx.one_element(limit, "a limit")
            x = ops.elementwise(ctx, operation, x, ops.view(limit, ()))
    return x


clip_6 = operator("Clip", 6, "elementwise", _ONE, summary=clip.summary, params=ignoring("min", "max"))(_same_shape)


@operator("Dropout", 12, "identity", _ONE, params=ignoring("seed"))
def dropout(
    ctx: Context, params: Params, data: Tensor, ratio: Tensor | None = None, training_mode: Tensor | None = None
) -> Sequence[Tensor]:
    """Zero random elements while training. A second output is the mask."""
    mask = data.dtype if ctx.version is not None and ctx.version < 10 else "bool"
    return wanted(ctx, [data if training_mode is None else data.without_value(), data.with_dtype(mask)])


dropout_7 = variant(dropout, 7, inputs=["data"], params=ignoring("ratio"))


class CastParams(Params):
    ignored = ("saturate", "round_mode")

    to: ElementType


@operator("Cast", 6, "elementwise", example([2, 3], to="int64"))
def cast(ctx: Context, params: CastParams, x: Tensor) -> Tensor:
    """Convert each element to another dtype."""
    return ops.cast(ctx, x, params.to)


@operator("CastLike", 15, "elementwise", example([2, 3], typed("float16")), params=ignoring(*CastParams.ignored))
def cast_like(ctx: Context, params: Params, x: Tensor, target_type: Tensor) -> Tensor:
    """Convert each element to the dtype of another tensor."""
    return ops.cast(ctx, x, target_type.dtype)


@operator("BitCast", 26, "elementwise", example([2, 3], to="int32"))
def bit_cast(ctx: Context, params: CastParams, x: Tensor) -> Tensor:
    """Read the bits of each element as another dtype of the same width."""
    own, other = dtypes.bits(x.dtype), dtypes.bits(params.to)
    ctx.require(own is None or own == other, "both dtypes must have as many bits", expected=own, found=other)
    return x.with_dtype(params.to)
