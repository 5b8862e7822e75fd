"""Operations on each element, or on each tuple of broadcast elements."""

from __future__ import annotations

from typing import Literal

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.dims import all_of, eq
from shapeinfer.params import Dtype, Flag
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes

_ONE_INTEGER = example(typed("int32", 2, 3))
_TWO_INTEGERS = example(typed("int32", 2, 3), typed("int32", 3))
_TWO_FLAGS = example(typed("bool", 2, 3), typed("bool", 3))

# The operations whose values are followed, since sizes are computed with them.
_UNARY: dict[str, ops.Operation] = {
    "Abs": "abs",
    "Ceil": "ceil",
    "Floor": "floor",
    "Inv": "reciprocal",
    "Neg": "negative",
    "Reciprocal": "reciprocal",
    "Relu": "relu",
    "Rint": "round",
    "Round": "round",
    "Sign": "sign",
    "Sqrt": "sqrt",
}
_BINARY: dict[str, ops.Operation] = {
    "Add": "add",
    "AddV2": "add",
    "Div": "divide",
    "FloorDiv": "floor_divide",
    "FloorMod": "mod",
    "Greater": "greater",
    "GreaterEqual": "greater_equal",
    "Less": "less",
    "LessEqual": "less_equal",
    "Maximum": "maximum",
    "Minimum": "minimum",
    "Mod": "fmod",
    "Mul": "multiply",
    "Pow": "power",
    "RealDiv": "divide",
    "Sub": "subtract",
    "TruncateMod": "fmod",
}
_BITWISE: dict[str, ops.Operation] = {
    "BitwiseAnd": "bitwise_and",
    "BitwiseOr": "bitwise_or",
    "BitwiseXor": "bitwise_xor",
    "LeftShift": "left_shift",
    "RightShift": "right_shift",
}

for _name, _operation in _UNARY.items():
    tensorflow.unary(_name, operation=_operation, params=Attributes)
for _name, _operation in _BINARY.items():
    tensorflow.binary(_name, operation=_operation, dtype=ops.same_dtype, params=Attributes)
for _name, _operation in _BITWISE.items():
    tensorflow.binary(_name, operation=_operation, dtype=ops.same_dtype, params=Attributes, example=_TWO_INTEGERS)

tensorflow.unary(
    *("Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "Cos", "Cosh", "Sin", "Sinh", "Tan", "Tanh"),
    *("Exp", "Expm1", "Log", "Log1p", "Rsqrt", "Digamma", "Erf", "Erfc", "Erfinv", "Lgamma", "Ndtri"),
    *("BesselI0", "BesselI0e", "BesselI1", "BesselI1e"),
    *("Elu", "LeakyRelu", "Relu6", "Selu", "Sigmoid", "Softplus", "Softsign"),
    params=Attributes,
)
tensorflow.unary("Conj", params=Attributes, example=example(typed("complex64", 2, 3)))
tensorflow.unary("IsFinite", "IsInf", "IsNan", dtype="bool", params=Attributes)
tensorflow.unary("LogicalNot", operation="not", params=Attributes, example=example(typed("bool", 2, 3)))
tensorflow.unary("Invert", operation="bitwise_not", params=Attributes, example=_ONE_INTEGER)
tensorflow.unary("PopulationCount", dtype="uint8", params=Attributes, example=_ONE_INTEGER)
tensorflow.binary(
    *("Atan2", "DivNoNan", "MulNoNan", "NextAfter", "SquaredDifference", "Xdivy", "Xlog1py", "Xlogy"),
    *("Igamma", "Igammac", "Polygamma", "Zeta"),
    dtype=ops.same_dtype,
    params=Attributes,
)
tensorflow.binary("LogicalAnd", operation="and", params=Attributes, example=_TWO_FLAGS)
tensorflow.binary("LogicalOr", operation="or", params=Attributes, example=_TWO_FLAGS)


@tensorflow.rule("Square", kind="elementwise", example=example([2, 3]))
def square(ctx: Context, params: Attributes, x: Tensor) -> Tensor:
    """Each element times itself."""
    return ops.elementwise(ctx, "multiply", x, x)


@tensorflow.rule("TruncateDiv", kind="elementwise", example=_TWO_INTEGERS)
def truncate_div(ctx: Context, params: Attributes, x: Tensor, y: Tensor) -> Tensor:
    """The quotients of broadcast elements, rounded towards 0."""
    operation: ops.Operation | None = "divide" if x.dtype in ("int32", "int64") else None
    return ops.elementwise(ctx, operation, x, y, dtype=ops.same_dtype)


class EqualityParams(Attributes):
    incompatible_shape_error: Flag = True


def _compare(ctx: Context, params: EqualityParams, operation: ops.Operation, x: Tensor, y: Tensor) -> Tensor:
    def compared() -> list[Tensor]:
        return [ops.elementwise(ctx, operation, x, y, dtype=ops.same_dtype)]

    if params.incompatible_shape_error or x.shape is None or y.shape is None:
        return compared()[0]
    pairs = zip(reversed(x.shape), reversed(y.shape), strict=False)
    can_broadcast = ctx.reduce(all_of(eq(a, b) | eq(a, 1) | eq(b, 1) for a, b in pairs))
    return ops.branch(ctx, can_broadcast, compared, lambda: [Tensor((), "bool")])[0]


@tensorflow.rule("Equal", kind="elementwise", example=example([2, 3], [3]))
def equal(ctx: Context, params: EqualityParams, x: Tensor, y: Tensor) -> Tensor:
    """Whether broadcast elements are equal. Without `incompatible_shape_error`, shapes that clash give a scalar."""
    return _compare(ctx, params, "equal", x, y)


@tensorflow.rule("NotEqual", kind="elementwise", example=example([2, 3], [3]))
def not_equal(ctx: Context, params: EqualityParams, x: Tensor, y: Tensor) -> Tensor:
    """Whether broadcast elements differ. Without `incompatible_shape_error`, shapes that clash give a scalar."""
    return _compare(ctx, params, "not_equal", x, y)


@tensorflow.rule("ApproximateEqual", kind="elementwise", example=example([2, 3], [2, 3]))
def approximate_equal(ctx: Context, params: Attributes, x: Tensor, y: Tensor) -> Tensor:
    """Whether the elements of two tensors of one shape are close."""
    return Tensor(ops.same_shape(ctx, x, y), "bool")


@tensorflow.rule("AddN", kind="elementwise", example=example([2, 3], [2, 3]))
def add_n(ctx: Context, params: Attributes, first: Tensor, *others: Tensor) -> Tensor:
    """The sum of tensors of one shape."""
    shape = ops.same_shape(ctx, first, *others)
    total = ops.elementwise(ctx, "add", first, *others, dtype=ops.same_dtype)
    return ops.view(total, shape)


class BiasAddParams(Attributes):
    data_format: Literal["NHWC", "NCHW"] = "NHWC"


@tensorflow.rule("BiasAdd", kind="elementwise", example=example([1, 8, 8, 16], [16]))
def bias_add(ctx: Context, params: BiasAddParams, value: Tensor, bias: Tensor) -> Tensor:
    """Add a number to each channel."""
    (count,) = ctx.dims(bias, 1, what="the bias")
    axis = -1 if params.data_format == "NHWC" else 1
    if value.shape is None:
        return value.without_value()
    channels = ctx.dims(value, min_rank=2)[axis]
    return value.with_size(axis, ctx.merge(count, channels, "the bias needs an element for each channel"))


tensorflow.variant(bias_add, "BiasAddV1")


@tensorflow.rule("ClipByValue", kind="elementwise", example=example([2, 3], [], []))
def clip_by_value(ctx: Context, params: Attributes, t: Tensor, low: Tensor, high: Tensor) -> Tensor:
    """Keep each element between limits, which are scalars or have the input's shape."""
    ops.same_shape(ctx, t, *[limit for limit in (low, high) if limit.shape])
    return ops.view(ops.elementwise(ctx, "maximum", ops.elementwise(ctx, "minimum", t, high), low), t.shape)


@tensorflow.rule("SelectV2", kind="elementwise", example=example(typed("bool", 2, 1), [2, 3], []))
def select_v2(ctx: Context, params: Attributes, condition: Tensor, t: Tensor, e: Tensor) -> Tensor:
    """Elements of `t` where the condition holds, and of `e` elsewhere. All three broadcast."""
    return ops.where(ctx, condition, t, e)


@tensorflow.rule("Select", kind="elementwise", example=example(typed("bool", 2), [2, 3], [2, 3]))
def select(ctx: Context, params: Attributes, condition: Tensor, t: Tensor, e: Tensor) -> Tensor:
    """Choose between two tensors of one shape: by element, by row, or as a whole."""
    shape = ops.same_shape(ctx, t, e)
    if shape is None or condition.shape is None:
        return t.with_shape(shape)
    if condition.rank == 1 and len(shape) > 1:
        rows = ctx.merge(shape[0], condition.shape[0], "the condition needs an element for each row")
        condition = ops.view(condition, (rows, *[1] * (len(shape) - 1)))
    elif condition.shape:
        shape = ctx.require_shape(condition, shape, "the condition")
    return ops.view(ops.where(ctx, condition, t, e), shape)


class ComplexParams(Attributes):
    Tout: Dtype = "complex64"


@tensorflow.rule("Complex", kind="elementwise", example=example([2, 3], [2, 3]))
def complex_of(ctx: Context, params: ComplexParams, real: Tensor, imag: Tensor) -> Tensor:
    """Complex numbers from their broadcast parts."""
    return ops.elementwise(ctx, None, real, imag, dtype=params.Tout)


class PartParams(Attributes):
    Tout: Dtype = "float32"


@tensorflow.rule("Real", kind="elementwise", example=example(typed("complex64", 2, 3)))
def real_part(ctx: Context, params: PartParams, x: Tensor) -> Tensor:
    """A real number from each complex one."""
    return x.with_dtype(params.Tout)


for _name in ("Imag", "Angle", "ComplexAbs"):
    tensorflow.variant(real_part, _name)


@tensorflow.rule("Betainc", kind="elementwise", example=example([2, 3], [2, 3], []))
def betainc(ctx: Context, params: Attributes, a: Tensor, b: Tensor, x: Tensor) -> Tensor:
    """The incomplete beta function of tensors that are scalars, or have one shape."""
    ops.same_shape(ctx, *[tensor for tensor in (a, b, x) if tensor.shape])
    return ops.elementwise(ctx, None, a, b, x)
