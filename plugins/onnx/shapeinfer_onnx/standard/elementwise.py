"""Operators that work on each element, or on each pair of broadcast elements."""

from collections.abc import Sequence
from typing import Literal

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example, typed
from shapeinfer.graph import Stored
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.flags import ZeroOrOne
from shapeinfer_onnx.standard.outputs import wanted

_ONE = example([2, 3, 4])
_TWO = example([2, 3, 4], [3, 1])
_INTEGERS = example(typed("uint8", 2, 3, 4), typed("uint8", 3, 1))
_BOOLEANS = example(typed("bool", 2, 3, 4), typed("bool", 3, 1))
_BITWISE: dict[str, ops.Operation] = {"And": "bitwise_and", "Or": "bitwise_or", "Xor": "bitwise_xor"}


onnx.unary("Acos", since=7, summary="The arccosine of each element.")
onnx.unary("Acosh", since=9, summary="The inverse hyperbolic cosine of each element.")
onnx.unary("Asin", since=7, summary="The arcsine of each element.")
onnx.unary("Asinh", since=9, summary="The inverse hyperbolic sine of each element.")
onnx.unary("Atan", since=7, summary="The arctangent of each element.")
onnx.unary("Atanh", since=9, summary="The inverse hyperbolic tangent of each element.")
onnx.unary("Celu", since=12, summary="The continuously differentiable ELU of each element.", ignored=["alpha"])
onnx.unary("Cos", since=7, summary="The cosine of each element.")
onnx.unary("Cosh", since=9, summary="The hyperbolic cosine of each element.")
onnx.unary("Elu", since=6, summary="The exponential linear unit of each element.", ignored=["alpha"])
onnx.unary("Erf", since=9, summary="The error function of each element.")
onnx.unary("Exp", since=6, summary="The exponential of each element.")
onnx.unary("Expm1", since=29, summary="The exponential, less 1, of each element.")
onnx.unary("Gelu", since=20, summary="The Gaussian error linear unit of each element.", ignored=["approximate"])
onnx.unary("HardSigmoid", since=6, summary="The piecewise linear sigmoid of each element.", ignored=["alpha", "beta"])
onnx.unary("HardSwish", since=14, summary="The piecewise swish of each element.")
onnx.unary("LeakyRelu", since=6, summary="The leaky rectifier of each element.", ignored=["alpha"])
onnx.unary("Log", since=6, summary="The natural logarithm of each element.")
onnx.unary("Log1p", since=29, summary="The natural logarithm of 1 plus the value of each element.")
onnx.unary("Mish", since=18, summary="The Mish activation of each element.")
onnx.unary("Selu", since=6, summary="The scaled exponential linear unit of each element.", ignored=["alpha", "gamma"])
onnx.unary("Shrink", since=9, summary="The shrinkage towards 0 of each element.", ignored=["bias", "lambd"])
onnx.unary("Sigmoid", since=6, summary="The logistic function of each element.")
onnx.unary("Sin", since=7, summary="The sine of each element.")
onnx.unary("Sinh", since=9, summary="The hyperbolic sine of each element.")
onnx.unary("Softplus", since=1, summary="The smooth rectifier of each element.")
onnx.unary("Softsign", since=1, summary="The soft sign of each element.")
onnx.unary("Swish", since=24, summary="The swish activation of each element.", ignored=["alpha"])
onnx.unary("Tan", since=7, summary="The tangent of each element.")
onnx.unary("Tanh", since=6, summary="The hyperbolic tangent of each element.")
onnx.unary("ThresholdedRelu", since=10, summary="The rectifier with a threshold of each element.", ignored=["alpha"])

# These follow the value of a small tensor too.
onnx.unary("Abs", since=6, operation="abs", summary="The absolute value of each element.")
onnx.unary("Ceil", since=6, operation="ceil", summary="Each element, rounded up.")
onnx.unary("Floor", since=6, operation="floor", summary="Each element, rounded down.")
onnx.unary("Neg", since=6, operation="negative", summary="Each element, negated.")
onnx.unary(
    "Not",
    since=1,
    operation="not",
    summary="The logical opposite of each element.",
    example=example(typed("bool", 2, 3)),
)
onnx.unary("Reciprocal", since=6, operation="reciprocal", summary="The reciprocal of each element.")
onnx.unary(
    "Round",
    since=11,
    operation="round",
    summary="Each element, rounded to the nearest whole number; halves go to the even one.",
)
onnx.unary("Relu", since=6, operation="relu", summary="Each element, or 0 where it is negative.")
onnx.unary("Sign", since=9, operation="sign", summary="The sign of each element.")
onnx.unary("Sqrt", since=6, operation="sqrt", summary="The square root of each element.")

onnx.binary("Add", since=7, operation="add", summary="The sum of two broadcast tensors.")
onnx.binary("Sub", since=7, operation="subtract", summary="The difference of two broadcast tensors.")


class _Reciprocal(Stored):
    """The value of `Div(1, x)`, which remembers `x`.

    With its optimizations on, as they are by default, onnxruntime computes `(1/x)*c` as `c/x`.
    """

    def __init__(self, quotient: Tensor, divisor: Tensor) -> None:
        super().__init__(lambda: quotient.value)
        self.shape = quotient.shape
        self.divisor = divisor


@onnx.rule("Div", since=7, kind="elementwise", example=_TWO)
def divide(ctx: Context, params: Params, a: Tensor, b: Tensor) -> Tensor:
    """The quotient (towards 0, for integers) of two broadcast tensors."""
    quotient = ops.elementwise(ctx, "divide", a, b, dtype=ops.first_dtype)
    value = ops.listed(quotient)
    if value and None not in value and ops.listed(a) == (1,):
        return quotient._replace(content=_Reciprocal(quotient, ops.view(b, quotient.shape)))
    return quotient


@onnx.rule("Mul", since=7, kind="elementwise", example=_TWO)
def multiply(ctx: Context, params: Params, a: Tensor, b: Tensor) -> Tensor:
    """The product of two broadcast tensors."""
    product = ops.elementwise(ctx, "multiply", a, b, dtype=ops.first_dtype)
    for factor, other in ((a, b), (b, a)):
        content = factor.content
        if isinstance(content, _Reciprocal) and content.shape == factor.shape:
            fused = ops.elementwise(ctx, "divide", other, content.divisor, dtype=ops.first_dtype)
            product = ops.between(ctx, product, fused)
    return product


onnx.binary("Equal", since=7, operation="equal", summary="`a == b`, for two broadcast tensors.")
onnx.binary("Greater", since=7, operation="greater", summary="`a > b`, for two broadcast tensors.")
onnx.binary("GreaterOrEqual", since=12, operation="greater_equal", summary="`a >= b`, for two broadcast tensors.")
onnx.binary("Less", since=7, operation="less", summary="`a < b`, for two broadcast tensors.")
onnx.binary("LessOrEqual", since=12, operation="less_equal", summary="`a <= b`, for two broadcast tensors.")
onnx.binary("And", since=7, operation="and", summary="`a and b`, for two broadcast tensors.", example=_BOOLEANS)
onnx.binary("Or", since=7, operation="or", summary="`a or b`, for two broadcast tensors.", example=_BOOLEANS)
onnx.binary("Xor", since=7, operation="xor", summary="`a xor b`, for two broadcast tensors.", example=_BOOLEANS)

for word, bitwise in _BITWISE.items():
    onnx.binary(
        f"Bitwise{word}",
        since=18,
        operation=bitwise,
        summary=f"The bitwise {word.lower()} of two broadcast tensors.",
        example=_INTEGERS,
    )
onnx.unary(
    "BitwiseNot",
    since=18,
    operation="bitwise_not",
    summary="Flip the bits of each element.",
    example=example(typed("uint8", 2, 3)),
)


def _variadic(name: str, result: str, operation: ops.Operation) -> None:
    """Declare both versions of an operator on any number of inputs. They broadcast from opset 8 on."""
    summary = f"The element-wise {result} of"

    @onnx.rule(
        name, since=6, kind="elementwise", example=example([2, 3], [2, 3]), summary=f"{summary} tensors of one shape."
    )
    def without_broadcast(ctx: Context, params: Params, first: Tensor, *others: Tensor) -> Tensor:
        ops.same_shape(ctx, first, *others)
        return with_broadcast(ctx, params, first, *others)

    @onnx.rule(name, since=8, kind="elementwise", example=_TWO, summary=f"{summary} broadcast tensors.")
    def with_broadcast(ctx: Context, params: Params, first: Tensor, *others: Tensor) -> Tensor:
        result = ops.elementwise(ctx, operation, first, *others, dtype=ops.first_dtype)
        if name != "Mean":
            return result
        # onnxruntime multiplies the sum by a share, which may round otherwise than a division.
        share = Tensor((), result.dtype, (1 / (1 + len(others)),))
        return ops.elementwise(ctx, "multiply", result, share)


_variadic("Max", "maximum", "maximum")
_variadic("Min", "minimum", "minimum")
_variadic("Sum", "sum", "add")
_variadic("Mean", "mean", "add")


@onnx.rule("SwiGLU", since=28, kind="elementwise", example=example([2, 8], [2, 8]), ignored=["alpha"])
def swiglu(ctx: Context, params: Params, gate: Tensor, values: Tensor) -> Tensor:
    """The swish of a gate, times values of the same shape."""
    return Tensor(ops.same_shape(ctx, gate, values), ops.first_dtype(gate, values))


onnx.variant(
    swiglu,
    "GeGLU",
    since=29,
    summary="The Gelu of a gate, times values of the same shape.",
    params=Params,
    ignored=["approximate"],
)


@onnx.rule("Identity", since=1, kind="identity", example=_ONE)
def identity(ctx: Context, params: Params, x: Tensor) -> Tensor:
    """The input as it is: a tensor, a sequence or an optional."""
    return x


onnx.binary(
    "PRelu",
    since=7,
    inputs=["x", "slope"],
    summary="The leaky rectifier, with slopes that broadcast against the input.",
)


@onnx.rule("Pow", since=7, kind="elementwise", example=_TWO)
def power(ctx: Context, params: Params, base: Tensor, exponent: Tensor) -> Tensor:
    """Powers of two broadcast tensors, in the dtype of the base."""
    return ops.elementwise(ctx, "power", base, exponent)


class ModParams(Params):
    fmod: ZeroOrOne = False


@onnx.rule("Mod", since=10, kind="elementwise", example=_INTEGERS)
def mod(ctx: Context, params: ModParams, a: Tensor, b: Tensor) -> Tensor:
    """The remainder of two broadcast tensors: with the divisor's sign, or with `fmod` the dividend's."""
    return ops.elementwise(ctx, "fmod" if params.fmod else "mod", a, b, dtype=ops.first_dtype)


class ShiftParams(Params):
    direction: Literal["LEFT", "RIGHT"]


@onnx.rule("BitShift", since=11, kind="elementwise", example=example(*_INTEGERS["inputs"], direction="LEFT"))
def bit_shift(ctx: Context, params: ShiftParams, x: Tensor, amounts: Tensor) -> Tensor:
    """Shift the bits of each element."""
    operation: ops.Operation = "left_shift" if params.direction == "LEFT" else "right_shift"
    return ops.elementwise(ctx, operation, x, amounts, dtype=ops.first_dtype)


onnx.unary("IsNaN", since=9, dtype="bool", summary="Whether each element is not a number.")


onnx.unary(
    "IsInf",
    since=10,
    dtype="bool",
    summary="Whether each element is infinite.",
    ignored=["detect_negative", "detect_positive"],
)


@onnx.rule("Where", since=9, kind="elementwise", example=example(typed("bool", 3, 1), [2, 3, 4], []))
def where(ctx: Context, params: Params, condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """Elements of `x` where the condition holds, and of `y` elsewhere. All three broadcast."""
    return ops.where(ctx, condition, x, y)


@onnx.rule("Clip", since=11, kind="elementwise", example=example([2, 3], constant(0.0), constant(6.0)))
def clip(ctx: Context, params: Params, x: Tensor, min: Tensor | None = None, max: Tensor | None = None) -> Tensor:
    """Limit each element to an interval."""
    return ops.clip(ctx, x, _as_scalar(ctx, min), _as_scalar(ctx, max))


def _as_scalar(ctx: Context, limit: Tensor | None) -> Tensor | None:
    if limit is None:
        return None
    ctx.one_element(limit, "a limit")
    return ops.view(limit, ())


onnx.unary("Clip", since=6, summary=clip.summary, ignored=["min", "max"])


@onnx.rule("Dropout", since=12, kind="identity", example=_ONE, ignored=["seed"])
def dropout(
    ctx: Context, params: Params, data: Tensor, ratio: Tensor | None = None, training_mode: Tensor | None = None
) -> Sequence[Tensor]:
    """Zero random elements while training. A second output is the mask."""
    output = data if training_mode is None else data.without_value()
    mask_dtype = data.dtype if ctx.version is not None and ctx.version < 10 else "bool"
    return wanted(ctx, [output, data.with_dtype(mask_dtype)])


onnx.variant(dropout, since=7, inputs=["data"], params=Params, ignored=["ratio"])
