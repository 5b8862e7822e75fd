"""Operators on each element, or on each tuple of broadcast elements."""

from __future__ import annotations

from typing import Literal

from shapeinfer import Context, Params, Tensor, ops, shapes
from shapeinfer.dialect import example, typed
from shapeinfer_tensorflow.dialects import tflite
from shapeinfer_tensorflow.tensorflow.rules import elementwise
from shapeinfer_tensorflow.tflite.rules.options import TypedOptions, in_output_type

_TWO_INTEGERS = example(typed("int32", 2, 3), typed("int32", 3))
_TWO_FLAGS = example(typed("bool", 2, 3), typed("bool", 3))

# The operators whose values are followed, since sizes are computed with them.
_UNARY: dict[str, ops.Operation] = {
    "ABS": "abs",
    "CEIL": "ceil",
    "FLOOR": "floor",
    "NEG": "negative",
    "RELU": "relu",
    "ROUND": "round",
    "SIGN": "sign",
    "SQRT": "sqrt",
}
_BINARY: dict[str, ops.Operation] = {
    "EQUAL": "equal",
    "FLOOR_DIV": "floor_divide",
    "FLOOR_MOD": "mod",
    "GREATER": "greater",
    "GREATER_EQUAL": "greater_equal",
    "LESS": "less",
    "LESS_EQUAL": "less_equal",
    "MAXIMUM": "maximum",
    "MINIMUM": "minimum",
    "NOT_EQUAL": "not_equal",
    "POW": "power",
}

for _name, _operation in _UNARY.items():
    tflite.unary(_name, operation=_operation)
for _name, _operation in _BINARY.items():
    tflite.binary(_name, operation=_operation)

tflite.unary("COS", "ELU", "EXP", "HARD_SWISH", "LOG", "LOGISTIC", "RSQRT", "SIN", "TANH")
tflite.unary("RELU6", "RELU_0_TO_1", "RELU_N1_TO_1")
tflite.unary("GELU", ignored=["approximate"])
tflite.unary("LEAKY_RELU", ignored=["alpha"])
tflite.unary("LOGICAL_NOT", operation="not", example=example(typed("bool", 2, 3)))
tflite.binary("SQUARED_DIFFERENCE")
tflite.binary("LOGICAL_AND", operation="and", example=_TWO_FLAGS)
tflite.binary("LOGICAL_OR", operation="or", example=_TWO_FLAGS)
tflite.binary("BITWISE_XOR", operation="bitwise_xor", example=_TWO_INTEGERS)
tflite.binary("RIGHT_SHIFT", operation="right_shift", example=_TWO_INTEGERS)
tflite.variant(elementwise.square, "SQUARE")
tflite.variant(elementwise.add_n, "ADD_N")
tflite.variant(elementwise.select, "SELECT")
tflite.variant(elementwise.select_v2, "SELECT_V2")

# The range that a fused activation clips to. These operators pass over the other activations.
_CLIPS = {"RELU": (0, None), "RELU6": (0, 6), "RELU_N1_TO_1": (-1, 1)}


class ArithmeticOptions(TypedOptions):
    fused_activation_function: Literal["NONE", "RELU", "RELU_N1_TO_1", "RELU6", "TANH", "SIGN_BIT"] = "NONE"

    ignored = ("pot_scale_int16",)


def _arithmetic(name: str, operation: ops.Operation) -> None:
    @tflite.rule(name, kind="elementwise", example=example([2, 3, 4], [3, 1]))
    def arithmetic(ctx: Context, params: ArithmeticOptions, a: Tensor, b: Tensor) -> Tensor:
        """A function of each pair of broadcast elements, and then an activation."""
        result = ops.elementwise(ctx, operation, a, b)
        if params.output_type not in (None, result.dtype):
            return in_output_type(params, result)
        limits = _CLIPS.get(params.fused_activation_function)
        return result if limits is None else ops.clip(ctx, result, *limits)


_arithmetic("ADD", "add")
_arithmetic("SUB", "subtract")
_arithmetic("MUL", "multiply")
_arithmetic("DIV", "divide")


@tflite.rule("ATAN2", kind="elementwise", example=example([2, 3], [2, 3]))
def of_one_shape(ctx: Context, params: Params, a: Tensor, b: Tensor) -> Tensor:
    """A function of each pair of elements, of two tensors of one shape."""
    return a.with_shape(ops.same_shape(ctx, a, b))


@tflite.rule("PRELU", kind="elementwise", example=example([1, 8, 8, 3], [1, 1, 3]))
def prelu(ctx: Context, params: Params, x: Tensor, alpha: Tensor) -> Tensor:
    """A leaky ReLU with learned slopes, which broadcast to the input."""
    if x.shape is not None and alpha.shape is not None:
        shapes.broadcast_to(ctx, alpha.shape, x.shape, "the slopes")
    return ops.elementwise(ctx, None, x)


@tflite.rule("REAL", kind="elementwise", example=example(typed("complex64", 2, 3)))
def real_part(ctx: Context, params: Params, x: Tensor) -> Tensor:
    """A real number from each complex one."""
    return x.with_dtype({"complex64": "float32", "complex128": "float64"}.get(x.dtype or ""))


tflite.variant(real_part, "IMAG")
tflite.variant(real_part, "COMPLEX_ABS")
