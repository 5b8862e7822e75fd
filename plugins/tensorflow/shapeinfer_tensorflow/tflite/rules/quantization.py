"""Operators that change how elements are stored."""

from __future__ import annotations

from shapeinfer import Context, Tensor, dtypes, ops
from shapeinfer.dialect import example, typed
from shapeinfer.params import Dtype
from shapeinfer_tensorflow.dialects import tflite
from shapeinfer_tensorflow.tflite.rules.options import Options


class QuantizeOptions(Options):
    output_type: Dtype = "int8"


@tflite.rule("QUANTIZE", kind="elementwise", example=example([2, 3], output_type="uint8"))
def quantize(ctx: Context, params: QuantizeOptions, x: Tensor) -> Tensor:
    """Round each element to one of a few levels."""
    return ops.elementwise(ctx, None, x, dtype=params.output_type)


class DequantizeOptions(Options):
    output_type: Dtype = "float32"


@tflite.rule("DEQUANTIZE", kind="elementwise", example=example(typed("int8", 2, 3)))
def dequantize(ctx: Context, params: DequantizeOptions, x: Tensor) -> Tensor:
    """The numbers that quantized or float16 elements stand for."""
    if dtypes.is_float(x.dtype):  # a model with float16 weights stores the scales of its sizes so too
        return ops.cast(ctx, x, params.output_type)
    return ops.elementwise(ctx, None, x, dtype=params.output_type)


tflite.unary("FAKE_QUANT", ignored=["min", "max", "num_bits", "narrow_range"])
tflite.unary("DENSIFY", summary="A sparse constant, with its zeros filled in.")
