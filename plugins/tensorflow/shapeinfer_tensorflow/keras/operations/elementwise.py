"""Functions of each element, or of each tuple of broadcast elements."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from shapeinfer import Context, InvalidInputsError, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.params import Int
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras.operations.search import nonzero
from shapeinfer_tensorflow.keras.promotion import (
    counting,
    floating,
    only_float,
    only_integer,
    only_number,
    promoted,
    promoted_as_tensors,
)
from shapeinfer_tensorflow.keras.serialization import array_shape

_DtypeRule = Callable[[str | None], str | None]

_ALIASES = {"silu": ["ops.swish"], "hard_silu": ["ops.hard_swish"]}


class ConstantsParams(Params):
    """The constants of a function, none of which decides a shape."""

    ignored = (
        *("alpha", "approximate", "atol", "b", "decimals", "default_value", "equal_nan", "max_value", "nan"),
        *("negative_slope", "neginf", "posinf", "rtol", "threshold"),
    )

    first: Any = None
    second: Any = None
    third: Any = None


def _same(dtype: str | None) -> str | None:
    return dtype


def _boolean(dtype: str | None) -> str:
    return "bool"


def _real(dtype: str | None) -> str | None:
    return {"complex64": "float32", "complex128": "float64"}.get(dtype or "", dtype)


def _unary(names: str, result: _DtypeRule, example_dtype: str = "float32") -> None:
    def infer(ctx: Context, params: ConstantsParams, x: Tensor) -> Tensor:
        """A function of each element."""
        return x.with_dtype(result(x.dtype))

    request = example(typed(example_dtype, 2, 3, 4))
    for name in names.split():
        keras.rule(f"ops.{name}", kind="elementwise", aliases=_ALIASES.get(name, ()), example=request)(infer)


def _binary(
    names: str, result: _DtypeRule, promote: Callable[..., str | None] = promoted, example_dtype: str = "float32"
) -> None:
    def infer(ctx: Context, params: ConstantsParams, x1: Tensor, x2: Tensor) -> Tensor:
        """A function of each pair of broadcast elements."""
        return ops.elementwise(ctx, None, x1, x2).with_dtype(result(promote(x1, x2)))

    request = example(typed(example_dtype, 2, 3, 4), typed(example_dtype, 3, 1))
    for name in names.split():
        keras.rule(f"ops.{name}", kind="elementwise", example=request)(infer)


_unary("copy nan_to_num stop_gradient trunc", _same)
_unary("abs absolute imag", _real)
_unary("real", lambda dtype: _real(only_number(dtype)))
_unary("conj conjugate negative relu relu6 round sign", only_number)
_unary("square", counting)
_unary("bitwise_invert bitwise_not", only_integer, "int32")
_unary("isfinite isinf isnan isneginf isposinf isreal logical_not signbit", _boolean)
_unary("arccos arccosh arcsin arcsinh arctan arctanh cos cosh deg2rad rad2deg sin sinc sinh tan tanh", floating)
_unary("cbrt ceil erf erfc erfinv exp exp2 expm1 fabs floor i0 lgamma log log10 log1p log2", floating)
_unary("reciprocal rsqrt sqrt hard_shrink hard_sigmoid hard_silu leaky_relu selu sigmoid soft_shrink", floating)
_unary("softsign sparse_plus sparse_sigmoid squareplus", floating)
_unary("celu elu gelu hard_tanh log_sigmoid silu softplus tanh_shrink threshold", only_float)

_binary("add floor_divide fmax fmin maximum minimum multiply power subtract", only_number)
_binary("divide divide_no_nan true_divide", floating)
_binary("arctan2 copysign float_power heaviside hypot logaddexp logaddexp2 nextafter", floating, promoted_as_tensors)
_binary("fmod mod", counting, promoted_as_tensors)
_binary("bitwise_and bitwise_or bitwise_xor gcd lcm", only_integer, promoted_as_tensors, "int32")
_binary("bitwise_left_shift bitwise_right_shift left_shift right_shift", only_integer, promoted, "int32")
_binary("equal greater greater_equal isclose less less_equal not_equal", _boolean, ops.first_dtype)
_binary("logical_and logical_or logical_xor", _boolean, ops.first_dtype)


class ClipParams(Params):
    x_min: Any
    x_max: Any


@keras.rule("ops.clip", kind="elementwise", example=example([2, 3], x_min=0, x_max=1))
def clip(ctx: Context, params: ClipParams, x: Tensor) -> Tensor:
    """Keep each element between two limits."""
    limits = [Tensor(array_shape(limit)) for limit in (params.x_min, params.x_max)]
    return ops.elementwise(ctx, None, x, *limits).with_dtype(counting(x.dtype))


@keras.rule("ops.where", kind="elementwise", example=example(typed("bool", 2, 3), [2, 3], [3]))
def where(
    ctx: Context, params: Params, condition: Tensor, x1: Tensor | None = None, x2: Tensor | None = None
) -> Tensor | list[Tensor]:
    """Elements of `x1` where the condition holds, and of `x2` elsewhere. Without them, it is `nonzero`."""
    if x1 is None and x2 is None:
        return nonzero(ctx, params, condition)
    if x1 is None or x2 is None:
        raise InvalidInputsError("x1 and x2 must be given together", field="inputs")
    return ops.elementwise(ctx, None, condition, x1, x2).with_dtype(promoted(x1, x2))


class GluParams(Params):
    axis: Int = -1


@keras.rule("ops.glu", kind="elementwise", example=example([2, 8]))
def glu(ctx: Context, params: GluParams, x: Tensor) -> Tensor:
    """One half of an axis gates the other."""
    only_float(x.dtype)
    return ops.glu(ctx, x, params.axis)
