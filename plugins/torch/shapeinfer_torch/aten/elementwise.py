"""Operators on each element, or on each tuple of broadcast elements."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Annotated, Literal

from pydantic import Field

from shapeinfer import (
    Context,
    Element,
    InvalidInputsError,
    Params,
    Rule,
    Tensor,
    as_dim,
    dtypes,
    ops,
    shapes,
)
from shapeinfer.dialect import constant, example, typed
from shapeinfer.dims import Dim, eq
from shapeinfer.params import Flag, Float, Int, invalid_param
from shapeinfer_torch.arguments import Scalar
from shapeinfer_torch.aten.promotion import (
    ANY,
    BOOL,
    COMPLEX,
    COMPLEX_DTYPES,
    FLOAT,
    INTEGER,
    REAL,
    category,
    floating,
    is_number,
    number,
    real_part,
    require_category,
    result_dtype,
)
from shapeinfer_torch.dialects import aten

_ONE = example([2, 3, 4])
_TWO = example([2, 3, 4], [3, 1])
_THREE = example([2, 3, 4], [3, 1], [4])
_SIGNED = INTEGER + FLOAT + COMPLEX
# What `_declare` has declared, by name. The layers of `nn` look here, since `aten.rules` would import every family.
PLAIN_RULES: dict[str, Rule] = {}


def _unchanged(dtype: str | None) -> str | None:
    return dtype


def _bool(dtype: str | None) -> str:
    return "bool"


def _double(dtype: str | None) -> str | None:
    if dtype is None:
        return None
    return "complex128" if category(dtype) == "complex" else "float64"


def _combined(ctx: Context, operation: ops.Operation | None, dtype: str | None, *inputs: Tensor) -> Tensor:
    """The inputs, broadcast and combined in a dtype."""
    if operation is None or dtype is None:
        return ops.elementwise(ctx, None, *inputs).with_dtype(dtype)
    return ops.elementwise(ctx, operation, *[ops.cast(ctx, x, dtype) for x in inputs])


def _declare(
    names: str,
    takes: Collection[str],
    gives: Callable[[str | None], str | None] = _unchanged,
    operation: ops.Operation | None = None,
    *,
    inputs: Sequence[str] = ("self",),
    ignored: Sequence[str] = (),
) -> None:
    """Declare operators that promote their inputs to one dtype, which must be of a category that they take."""

    def infer(ctx: Context, params: Params, *operands: Tensor) -> Tensor:
        promoted = result_dtype(*operands)
        require_category(promoted, takes)
        if gives is not _bool:
            return _combined(ctx, operation, gives(promoted), *operands)
        if promoted is None:
            return ops.elementwise(ctx, None, *operands, dtype="bool")
        return _combined(ctx, operation, promoted, *operands)._replace(dtype="bool")

    dtype = "float32" if "float" in takes else "int64"
    request = example(*[typed(dtype, 2, 3, 4) for _ in inputs])
    summary = "A function of each element." if len(inputs) == 1 else "A function of the broadcast inputs' elements."
    for name in names.split():
        declare = aten.rule(name, kind="elementwise", summary=summary, inputs=inputs, example=request, ignored=ignored)
        PLAIN_RULES[name] = declare(infer)


def _declare_pairs(
    names: str,
    takes: Collection[str],
    gives: Callable[[str | None], str | None] = _unchanged,
    operation: ops.Operation | None = None,
) -> None:
    _declare(names, takes, gives, operation, inputs=("self", "other"))


# Functions of one element.
_declare("acos acosh asin asinh atan atanh arccos arccosh arcsin arcsinh arctan arctanh", ANY, floating)
_declare("cos cosh sin sinc sinh tan tanh exp exp2 expm1 log log10 log1p log2 rsqrt sigmoid", ANY, floating)
_declare("special_exp2 special_expit special_expm1 special_log1p special_sinc", ANY, floating)
_declare("deg2rad rad2deg digamma erf erfc erfinv i0 lgamma", REAL, floating)
_declare("special_digamma special_psi special_gammaln special_entr special_erf special_erfc", REAL, floating)
_declare("special_erfcx special_erfinv special_ndtr special_ndtri special_log_ndtr", REAL, floating)
_declare("special_i0 special_i0e special_i1 special_i1e", REAL, floating)
_declare("special_bessel_j0 special_bessel_j1 special_bessel_y0 special_bessel_y1", REAL, floating)
_declare("special_modified_bessel_i0 special_modified_bessel_i1", REAL, floating)
_declare("special_modified_bessel_k0 special_modified_bessel_k1", REAL, floating)
_declare("special_scaled_modified_bessel_k0 special_scaled_modified_bessel_k1", REAL, floating, inputs=["x"])
_declare("special_airy_ai special_spherical_bessel_j0", REAL, floating, inputs=["x"])
_declare("logit special_logit", REAL, floating, ignored=["eps"])
_declare("polygamma special_polygamma", REAL, floating, ignored=["n"])
_declare("mvlgamma special_multigammaln", INTEGER + FLOAT, floating, ignored=["p"])
_declare("sqrt", ANY, floating, "sqrt")
_declare("reciprocal", ANY, floating, "reciprocal")
_declare("angle", ANY, lambda dtype: real_part(floating(dtype)))
_declare("abs absolute", _SIGNED, real_part, "abs")
_declare("neg negative", _SIGNED, operation="negative")
_declare("positive", _SIGNED)
_declare("sign", REAL, operation="sign")
_declare("sgn conj_physical _conj_physical", ANY)
_declare("nan_to_num", ANY, ignored=["nan", "posinf", "neginf"])
_declare("ceil", INTEGER + FLOAT, operation="ceil")
_declare("floor", INTEGER + FLOAT, operation="floor")
_declare("round", INTEGER + FLOAT, operation="round")
_declare("round.decimals special_round", FLOAT, ignored=["decimals"])
_declare("trunc fix", INTEGER + FLOAT)
_declare("frac", FLOAT)
_declare("bitwise_not", BOOL + INTEGER, operation="bitwise_not")
_declare("logical_not", ANY, _bool, "not")
_declare("isfinite isinf isnan isreal", ANY, _bool)
_declare("isneginf isposinf signbit", REAL, _bool)

# Activations.
_declare("relu", INTEGER + FLOAT, operation="relu")
_declare("relu6", INTEGER + FLOAT)
_declare("hardtanh", INTEGER + FLOAT, ignored=["min_val", "max_val"])
_declare("threshold", INTEGER + FLOAT, ignored=["threshold", "value"])
_declare("hardsigmoid hardswish log_sigmoid mish selu", FLOAT)
_declare("silu", FLOAT + COMPLEX)
_declare("elu celu", FLOAT, ignored=["alpha", "scale", "input_scale"])
_declare("gelu", FLOAT, ignored=["approximate"])
_declare("leaky_relu", FLOAT, ignored=["negative_slope"])
_declare("hardshrink softshrink", FLOAT, ignored=["lambd"])
_declare("softplus", FLOAT, ignored=["beta", "threshold"])
_RRELU = ("lower", "upper", "training", "generator")
_declare("rrelu", FLOAT, ignored=_RRELU)
_declare("rrelu_with_noise", FLOAT, inputs=("self", "noise"), ignored=_RRELU)

# Functions of two or three elements.
_declare_pairs("mul multiply", ANY, operation="multiply")
_declare_pairs("true_divide", ANY, floating, "divide")
_declare_pairs("remainder", INTEGER + FLOAT, operation="mod")
_declare_pairs("fmod", INTEGER + FLOAT, operation="fmod")
_declare_pairs("maximum", REAL, operation="maximum")
_declare_pairs("minimum", REAL, operation="minimum")
_declare_pairs("fmax fmin", REAL)
_declare_pairs("atan2 arctan2 copysign xlogy special_xlogy special_xlog1py special_zeta", REAL, floating)
_declare_pairs("hypot igamma igammac special_gammainc special_gammaincc logaddexp2 nextafter", FLOAT)
_declare_pairs("logaddexp", FLOAT + COMPLEX)
_declare_pairs("gcd lcm", INTEGER)
_declare_pairs("bitwise_and __and__ __iand__", BOOL + INTEGER, operation="bitwise_and")
_declare_pairs("bitwise_or __or__ __ior__", BOOL + INTEGER, operation="bitwise_or")
_declare_pairs("bitwise_xor __xor__ __ixor__", BOOL + INTEGER, operation="bitwise_xor")
_declare_pairs("bitwise_left_shift __lshift__", INTEGER, operation="left_shift")
_declare_pairs("bitwise_right_shift __rshift__", INTEGER, operation="right_shift")
_declare_pairs("eq", ANY, _bool, "equal")
_declare_pairs("ne not_equal", ANY, _bool, "not_equal")
_declare_pairs("lt less", REAL, _bool, "less")
_declare_pairs("le less_equal", REAL, _bool, "less_equal")
_declare_pairs("gt greater", REAL, _bool, "greater")
_declare_pairs("ge greater_equal", REAL, _bool, "greater_equal")
_declare_pairs("logical_and", ANY, _bool, "and")
_declare_pairs("logical_or", ANY, _bool, "or")
_declare_pairs("logical_xor", ANY, _bool, "xor")
_declare("float_power", ANY, _double, inputs=("self", "exponent"))
_declare("addcmul", _SIGNED, inputs=("self", "tensor1", "tensor2"), ignored=["value"])


class AddParams(Params):
    alpha: Scalar = 1


def _with_scaled(ctx: Context, operation: ops.Operation, x: Tensor, other: Tensor, alpha: Element) -> Tensor:
    """`x` plus or minus `alpha*other`."""
    dtype = result_dtype(x, other)
    if isinstance(alpha, float) and category(dtype) in BOOL + INTEGER:
        raise invalid_param("alpha", f"a whole number for inputs of {dtype}", alpha)
    if alpha != 1:
        other = _combined(ctx, "multiply", dtype, other, number(alpha))
    return _combined(ctx, operation, dtype, x, other)


@aten.rule("add", kind="elementwise", example=_TWO)
def add(ctx: Context, params: AddParams, self: Tensor, other: Tensor) -> Tensor:
    """`self + alpha*other`, broadcast."""
    return _with_scaled(ctx, "add", self, other, params.alpha)


@aten.rule("sub", kind="elementwise", aliases=["subtract"], example=_TWO)
def sub(ctx: Context, params: AddParams, self: Tensor, other: Tensor) -> Tensor:
    """`self - alpha*other`, broadcast."""
    for operand in (self, other):
        require_category(operand.dtype, _SIGNED)
    return _with_scaled(ctx, "subtract", self, other, params.alpha)


@aten.rule("rsub", kind="elementwise", example=_TWO)
def rsub(ctx: Context, params: AddParams, self: Tensor, other: Tensor) -> Tensor:
    """`other - alpha*self`, broadcast."""
    return sub(ctx, params, other, self)


class DivParams(Params):
    rounding_mode: Literal["trunc", "floor"] | None = None


def _rounded_quotient(ctx: Context, operation: ops.Operation, x: Tensor, other: Tensor) -> Tensor:
    dtype = result_dtype(x, other)
    require_category(dtype, INTEGER + FLOAT)
    return _combined(ctx, operation if dtypes.is_integer(dtype) else None, dtype, x, other)


@aten.rule("div", kind="elementwise", aliases=["divide"], example=_TWO)
def div(ctx: Context, params: DivParams, self: Tensor, other: Tensor) -> Tensor:
    """`self / other`, broadcast. Integers give a float, unless the quotient is rounded."""
    if params.rounding_mode is None:
        return _combined(ctx, "divide", floating(result_dtype(self, other)), self, other)
    return _rounded_quotient(ctx, "floor_divide" if params.rounding_mode == "floor" else "divide", self, other)


@aten.rule("floor_divide", kind="elementwise", example=_TWO)
def floor_divide(ctx: Context, params: Params, self: Tensor, other: Tensor) -> Tensor:
    """`self // other`, broadcast."""
    return _rounded_quotient(ctx, "floor_divide", self, other)


@aten.rule("pow", kind="elementwise", example=_TWO)
def power(ctx: Context, params: Params, self: Tensor, exponent: Tensor) -> Tensor:
    """`self ** exponent`, broadcast."""
    dtype = result_dtype(self, exponent)
    if not is_number(exponent):
        require_category(dtype, _SIGNED)
    elif dtypes.is_integer(dtype) and (whole := as_dim(ops.first_element(exponent))) is not None:
        ctx.require(whole >= 0, "an integer can't be raised to a negative power", found=whole)
    return _combined(ctx, "power", dtype, self, exponent)


@aten.rule("square", kind="elementwise", example=_ONE)
def square(ctx: Context, params: Params, self: Tensor) -> Tensor:
    """The square of each element."""
    return power(ctx, params, self, number(2))


@aten.rule("ldexp", kind="elementwise", example=_TWO)
def ldexp(ctx: Context, params: Params, self: Tensor, other: Tensor) -> Tensor:
    """`self * 2**other`, broadcast."""
    if dtypes.is_float(self.dtype):
        require_category(other.dtype, _SIGNED, "the exponent")
        if dtypes.is_integer(other.dtype):
            return _combined(ctx, None, self.dtype, self, other)
    # The power is computed first, and is a float.
    power_of_two = other if is_number(other) else other.with_dtype(floating(other.dtype))
    return _combined(ctx, None, floating(result_dtype(self, power_of_two)), self, other)


@aten.rule("frexp", kind="elementwise", outputs=2, example=_ONE)
def frexp(ctx: Context, params: Params, self: Tensor) -> list[Tensor]:
    """The mantissa and the exponent of each element."""
    require_category(self.dtype, FLOAT)
    return [self.without_value(), self.with_dtype("int32")]


@aten.rule("log_sigmoid_forward", kind="elementwise", outputs=2, example=_ONE)
def log_sigmoid_forward(ctx: Context, params: Params, self: Tensor) -> list[Tensor]:
    """The logarithm of each element's sigmoid, and a buffer for the backward pass."""
    require_category(self.dtype, FLOAT)
    return [self.without_value(), self.without_value()]


@aten.rule("isclose", kind="elementwise", example=_TWO, ignored=["rtol", "atol", "equal_nan"])
def isclose(ctx: Context, params: Params, self: Tensor, other: Tensor) -> Tensor:
    """Whether the broadcast elements of two tensors of one dtype are close."""
    ops.same_dtype(self, other)
    return _combined(ctx, None, "bool", self, other)


@aten.rule("heaviside", kind="elementwise", example=_TWO)
def heaviside(ctx: Context, params: Params, self: Tensor, values: Tensor) -> Tensor:
    """The step function, which takes `values` at 0."""
    dtype = ops.same_dtype(self, values)
    require_category(dtype, REAL)
    return _combined(ctx, None, dtype, self, values)


@aten.rule("complex", kind="elementwise", example=_TWO)
def complex_of(ctx: Context, params: Params, real: Tensor, imag: Tensor) -> Tensor:
    """Complex numbers from two broadcast tensors of one float dtype."""
    dtype = ops.same_dtype(real, imag)
    require_category(dtype, FLOAT)
    return _combined(ctx, None, COMPLEX_DTYPES.get(dtype or ""), real, imag)


aten.variant(complex_of, "polar", inputs=["abs", "angle"])


@aten.rule("addcdiv", kind="elementwise", example=_THREE, ignored=["value"])
def addcdiv(ctx: Context, params: Params, self: Tensor, tensor1: Tensor, tensor2: Tensor) -> Tensor:
    """`self + value*tensor1/tensor2`, broadcast."""
    require_category(result_dtype(tensor1, tensor2), FLOAT + COMPLEX, "the quotient")
    return _combined(ctx, None, result_dtype(self, tensor1, tensor2), self, tensor1, tensor2)


@aten.rule("lerp", kind="elementwise", example=_THREE)
def lerp(ctx: Context, params: Params, self: Tensor, end: Tensor, weight: Tensor) -> Tensor:
    """`self + weight*(end - self)`, broadcast."""
    ops.same_dtype(self, end, weight if weight.rank else None)
    dtype = result_dtype(self, end, None if is_number(weight) else weight)
    require_category(dtype, FLOAT + COMPLEX)
    return _combined(ctx, None, dtype, self, end, weight)


@aten.rule("clamp", kind="elementwise", aliases=["clip"], example=example([2, 3, 4], constant(0.0), constant(6.0)))
def clamp(ctx: Context, params: Params, self: Tensor, min: Tensor | None = None, max: Tensor | None = None) -> Tensor:
    """Each element kept between `min` and `max`, which broadcast."""
    if min is None and max is None:
        raise InvalidInputsError("at least one of min and max is required", expected="min or max", field="inputs")
    dtype = result_dtype(self, min, max)
    require_category(dtype, REAL if min is None or max is None else INTEGER + FLOAT)
    if min is not None:
        self = _combined(ctx, "maximum", dtype, self, min)
    if max is not None:
        self = _combined(ctx, "minimum", dtype, self, max)
    return self


_declare("clamp_min", REAL, operation="maximum", inputs=("self", "min"))
_declare("clamp_max", REAL, operation="minimum", inputs=("self", "max"))


@aten.rule("where", kind="elementwise", example=example(typed("bool", 3, 1), [2, 3, 4], [4]))
def where(ctx: Context, params: Params, condition: Tensor, self: Tensor, other: Tensor) -> Tensor:
    """Elements of `self` where the condition holds, and of `other` elsewhere. All three broadcast."""
    if condition.dtype != "uint8":  # deprecated, but it works
        require_category(condition.dtype, BOOL, "the condition")
    dtype = result_dtype(self, other)
    return ops.where(ctx, condition, ops.cast(ctx, self, dtype), ops.cast(ctx, other, dtype))


@aten.rule("masked_fill", kind="elementwise", example=example([2, 3, 4], typed("bool", 3, 1), constant(0.0)))
def masked_fill(ctx: Context, params: Params, self: Tensor, mask: Tensor, value: Tensor) -> Tensor:
    """The input, with `value` where the mask holds. The input and the mask broadcast."""
    require_category(mask.dtype, BOOL, "the mask")
    ctx.require_rank(value, 0, what="the value")
    return ops.where(ctx, mask, ops.cast(ctx, value, self.dtype), self)


@aten.rule("prelu", kind="elementwise", example=example([2, 3, 4], [3]))
def prelu(ctx: Context, params: Params, self: Tensor, weight: Tensor) -> Tensor:
    """A leaky ReLU with one slope, or with one for each channel of axis 1."""
    require_category(ops.same_dtype(self, weight), FLOAT)
    ctx.require_rank(weight, 0, 1, what="the weight")
    if weight.shape is not None:
        require_slopes(ctx, self, ctx.product(weight.shape), "the weight's size")
    return self.without_value()


def require_slopes(ctx: Context, x: Tensor, slopes: Dim, name: str) -> None:
    """Require PReLU to have one slope, or one for each channel. `name` is that of their count."""
    if x.shape is not None:
        channels = x.shape[1] if len(x.shape) > 1 else 1
        reason = f"{name} is {slopes}, but the input has {channels} channels"
        ctx.require(eq(slopes, 1) | eq(slopes, channels), reason, expected=slopes, found=channels)


_declare("_prelu_kernel", FLOAT, inputs=("self", "weight"))


class GluParams(Params):
    dim: Int = -1


@aten.rule("glu", kind="elementwise", example=_ONE)
def glu(ctx: Context, params: GluParams, self: Tensor) -> Tensor:
    """A gated linear unit, which halves an axis."""
    require_category(self.dtype, FLOAT)
    return ops.glu(ctx, self, params.dim)


@aten.rule(
    "rrelu_with_noise_functional", kind="elementwise", outputs=2, example=example([2, 3], [2, 3]), ignored=_RRELU
)
def rrelu_with_noise_functional(ctx: Context, params: Params, self: Tensor, noise: Tensor) -> list[Tensor]:
    """A leaky ReLU with random slopes, and those slopes."""
    require_category(self.dtype, FLOAT)
    return [self.without_value(), noise.without_value()]


Probability = Annotated[Float, Field(ge=0, le=1)]


class DropoutParams(Params):
    p: Probability
    train: Flag | None


@aten.rule("dropout", kind="elementwise", aliases=["alpha_dropout"], example=example([2, 3, 4], p=0.5, train=False))
def dropout(ctx: Context, params: DropoutParams, input: Tensor) -> Tensor:
    """Drop random elements in training. Otherwise it is the identity."""
    return input.without_value() if params.train else input


@aten.rule("feature_dropout", kind="elementwise", aliases=["feature_alpha_dropout"], example=dropout.example)
def feature_dropout(ctx: Context, params: DropoutParams, input: Tensor) -> Tensor:
    """Drop random channels in training. Otherwise it is the identity."""
    if params.train and 0 < params.p < 1 and input.shape is not None and len(input.shape) < 2:
        ctx.require(shapes.is_empty(input.shape), "the input must have rank 2 or more", found=input.shape)
    return dropout(ctx, params, input)


@aten.rule("native_dropout", kind="elementwise", outputs=2, example=dropout.example)
def native_dropout(ctx: Context, params: DropoutParams, input: Tensor) -> list[Tensor]:
    """The input with random elements dropped, and the mask of those that are kept."""
    if input.shape is not None and 0 in input.shape:
        return [input, input]  # PyTorch returns early, and leaves the mask in the input's dtype
    return [input.without_value(), input.with_dtype("bool")]
