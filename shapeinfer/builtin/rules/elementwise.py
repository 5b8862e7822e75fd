"""Activations, functions of each element, and arithmetic with NumPy's broadcasting."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Annotated

from pydantic import BeforeValidator, Field

from shapeinfer import dtypes, ops
from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.parameters import LENIENT, LayerParams
from shapeinfer.builtin.rules.weights import FactorParams, per_channel
from shapeinfer.dialect import example
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor, as_dim
from shapeinfer.params import Float, Floats, lowercase

_ARITHMETIC: dict[str | None, ops.Operation] = {
    "sum": "add",
    "sub": "subtract",
    "mul": "multiply",
    "prod": "multiply",
    "div": "divide",
    "pow": "power",
    "max": "maximum",
    "min": "minimum",
    "floor_mod": "mod",
}
_TESTS: dict[str | None, ops.Operation] = {
    "equal": "equal",
    "not_equal": "not_equal",
    "less": "less",
    "less_equal": "less_equal",
    "greater": "greater",
    "greater_equal": "greater_equal",
    "logical_and": "and",
    "logical_or": "or",
    "logical_xor": "xor",
}


class EltwiseParams(LayerParams):
    """These decide the value of a small result, never the shape."""

    operation: Annotated[str | None, BeforeValidator(lowercase), LENIENT] = Field(
        "sum", examples=[*_ARITHMETIC, *_TESTS]
    )
    coeff: Annotated[Floats | None, LENIENT] = ()


class PowerParams(LayerParams):
    """These decide the value of a small result, never the shape."""

    power: Annotated[Float | None, LENIENT] = 1
    scale: Annotated[Float | None, LENIENT] = 1
    shift: Annotated[Float | None, LENIENT] = 0


def _with_number(ctx: Context, operation: ops.Operation, x: Tensor, number: float) -> Tensor:
    element = int(number) if number % 1 == 0 else number
    return ops.elementwise(ctx, operation, x, Tensor((), x.dtype, (element,)))


def _combined(
    ctx: Context, operation: ops.Operation | None, coeff: Sequence[float] | None, inputs: Sequence[Tensor]
) -> Tensor:
    # Files mix integer sizes with float constants, and the engine computes those as floats.
    # Unlike in `ops.promoted_dtype`, no dtype is widened: the first of its category counts.
    floats = [tensor for tensor in inputs if dtypes.is_float(tensor.dtype)]
    dtype = ops.first_dtype(*floats, *inputs)
    if any(tensor.content is None for tensor in inputs) or coeff is None:
        return ops.elementwise(ctx, None, *inputs, dtype=dtype)
    terms = [tensor._replace(dtype=dtype) for tensor in inputs]
    if any(factor != 1 for factor in coeff):
        fractional = dtypes.is_integer(dtype) and any(factor % 1 for factor in coeff)
        if operation != "add" or len(coeff) != len(terms) or fractional:
            return ops.elementwise(ctx, None, *terms)
        terms = [_with_number(ctx, "multiply", term, factor) for term, factor in zip(terms, coeff, strict=True)]
    result = ops.elementwise(ctx, operation, *terms)
    if dtypes.is_integer(dtype):
        # A size times a fraction is a whole number again. A cast to the dtype that it has would do nothing.
        return ops.cast(ctx, result._replace(dtype=None), dtype)
    return result


@ie.rule("Eltwise", kind="elementwise", example=example([1, 64, 56, 56], [64, 1, 1], operation="sum"))
def eltwise(ctx: Context, params: EltwiseParams, first: Tensor, *rest: Tensor) -> Tensor:
    """Combine the inputs element by element, as `operation` says; they broadcast."""
    if test := _TESTS.get(params.operation):
        result = _combined(ctx, test if len(rest) == 1 else None, params.coeff, (first, *rest))
        # Whether a comparison gives booleans or numbers differs between the engine's releases.
        return result._replace(dtype=None)
    return _combined(ctx, _ARITHMETIC.get(params.operation), params.coeff, (first, *rest))


def _fixed_operation(operation: ops.Operation, ctx: Context, params: EltwiseParams, *inputs: Tensor) -> Tensor:
    return _combined(ctx, operation, params.coeff, inputs)


_FIXED_OPERATIONS: dict[str, ops.Operation] = {"Add": "add", "Mul": "multiply", "Div": "divide"}

for name, fixed in _FIXED_OPERATIONS.items():
    ie.rule(
        name,
        kind="elementwise",
        summary=f"{fixed.capitalize()} the inputs element by element; they broadcast.",
        params=EltwiseParams,
        inputs=("first", "*rest"),
        example=example([2, 3, 4], [4]),
    )(partial(_fixed_operation, fixed))


@ie.rule("Power", kind="elementwise", example=example([1, 3, 224, 224], power=1, scale=0.5, shift=-1))
def power(ctx: Context, params: PowerParams, data: Tensor, *rest: Tensor) -> Tensor:
    """(scale*x + shift)**power of each element."""
    exponent, scale, shift = params.power, params.scale, params.shift
    if data.content is None or exponent is None or scale is None or shift is None:
        return data.without_value()
    gives_fractions = exponent < 0 or any(number % 1 for number in (exponent, scale, shift))
    needs_floats = gives_fractions and not dtypes.is_float(data.dtype)
    result = ops.cast(ctx, data, "float32") if needs_floats else data
    if scale != 1:
        result = _with_number(ctx, "multiply", result, scale)
    if shift != 0:
        result = _with_number(ctx, "add", result, shift)
    if exponent == -1:  # how the converter writes a division
        result = ops.elementwise(ctx, "reciprocal", result)
    elif exponent != 1:
        result = _with_number(ctx, "power", result, exponent)
    if needs_floats and data.dtype:
        # How a fraction would be rounded to an integer dtype isn't defined.
        value = ops.listed(result)
        return Tensor(data.shape, data.dtype, value and tuple(map(as_dim, value)))
    return result._replace(dtype=data.dtype)


@ie.rule("Select", kind="elementwise", example=example([2, 1], [2, 3], [3]))
def select(ctx: Context, params: LayerParams, condition: Tensor, then: Tensor, otherwise: Tensor) -> Tensor:
    """Take elements of `then` where the condition holds, and of `otherwise` elsewhere; all three broadcast."""
    return ops.where(ctx, condition, then, otherwise)


_ACTIVATIONS = {
    "Clamp": "Keep each element between `min` and `max`.",
    "ELU": "Exponential linear unit.",
    "HardSigmoid": "A sigmoid made of three straight lines.",
    "Logistic": "The logistic function of each element; the same as Sigmoid.",
    "ReLU": "Rectified linear unit, leaky where `negative_slope` is set.",
    "ReLU6": "Rectified linear unit with an upper limit, 6 by default.",
    "Selu": "Scaled exponential linear unit.",
    "Sigmoid": "The logistic function of each element.",
    "Softplus": "log(1 + exp(x)) of each element.",
    "Softsign": "x/(1 + abs(x)) of each element.",
    "TanH": "The hyperbolic tangent of each element.",
}
_ACTIVATION_PARAMS = (
    "type", "alpha", "beta", "gamma", "negative_slope", "n", "min", "max", "channel_shared", "engine",
    "filler_type", "filler_value", "mean", "std", "sparse", "variance_norm",
)  # fmt: skip
_FUNCTIONS: dict[str, tuple[str, ops.Operation | None]] = {
    "Abs": ("absolute value", "abs"),
    "Acos": ("inverse cosine", None),
    "Acosh": ("inverse hyperbolic cosine", None),
    "Asin": ("inverse sine", None),
    "Asinh": ("inverse hyperbolic sine", None),
    "Atan": ("inverse tangent", None),
    "Atanh": ("inverse hyperbolic tangent", None),
    "Ceil": ("ceiling", "ceil"),
    "Cos": ("cosine", None),
    "Cosh": ("hyperbolic cosine", None),
    "Erf": ("error function", None),
    "Exp": ("exponential", None),
    "Floor": ("floor", "floor"),
    "Log": ("natural logarithm", None),
    "Neg": ("negative", "negative"),
    "Reciprocal": ("reciprocal", "reciprocal"),
    "Sign": ("sign", "sign"),
    "Sin": ("sine", None),
    "Sinh": ("hyperbolic sine", None),
    "Tan": ("tangent", None),
}


# Further inputs don't bear on the shape.
_unary = partial(ie.unary, params=LayerParams, inputs=("data", "*rest"), example=example([1, 64, 56, 56]))

_unary(
    "Activation",
    summary="Apply the function that `type` names, such as sigmoid or tanh, to each element.",
    ignored=_ACTIVATION_PARAMS,
    example=example([1, 64, 56, 56], type="sigmoid"),
)
_unary("PowerFile", summary="Shift each element by an amount that the weights give.")
ie.rule(
    "PReLU",
    kind="elementwise",
    summary="Rectified linear unit with learned slopes below 0.",
    params=FactorParams,
    ignored=_ACTIVATION_PARAMS,
    example=example([1, 64, 56, 56]),
)(per_channel)
for name, summary in _ACTIVATIONS.items():
    _unary(name, summary=summary, ignored=_ACTIVATION_PARAMS)
for name, (result, operation) in _FUNCTIONS.items():
    _unary(name, summary=f"The {result} of each element.", operation=operation)


@ie.rule("Copy", kind="identity", example=example([1, 64, 56, 56]))
def copy(ctx: Context, params: LayerParams, data: Tensor, *rest: Tensor) -> Tensor:
    """Pass the input on unchanged."""
    return data
