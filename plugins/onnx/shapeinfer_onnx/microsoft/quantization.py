"""Operators that quantize and dequantize."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor
from shapeinfer.dialect import example, typed
from shapeinfer_onnx.dialects import microsoft
from shapeinfer_onnx.element_types import ElementType
from shapeinfer_onnx.microsoft.examples import SCALE
from shapeinfer_onnx.microsoft.orders import ORDERS
from shapeinfer_onnx.standard import quantization


@microsoft.rule("QuantizeLinear", kind="elementwise", example=example([2, 8], SCALE, typed("uint16")))
def quantize(
    ctx: Context, params: quantization.QuantizeParams, x: Tensor, y_scale: Tensor, y_zero_point: Tensor | None = None
) -> Tensor:
    """The standard's QuantizeLinear, which gives older opsets 4-bit and 16-bit integers."""
    return quantization.quantize(ctx, params, x, y_scale, y_zero_point)


@microsoft.rule("DequantizeLinear", kind="elementwise", example=example(typed("uint16", 2, 8), SCALE))
def dequantize(
    ctx: Context, params: quantization.QuantizeParams, x: Tensor, x_scale: Tensor, x_zero_point: Tensor | None = None
) -> Tensor:
    """The standard's DequantizeLinear, which gives older opsets 4-bit and 16-bit integers."""
    output = quantization.dequantize(ctx, params, x, x_scale, x_zero_point)
    return output.with_dtype(x_scale.dtype)


class OrderedDequantizeParams(Params):
    to: ElementType
    ignored = ORDERS


microsoft.unary(
    "QuantizeWithOrder",
    dtype="int8",
    inputs=["input", "scale_input"],
    summary="Quantize to int8.",
    example=example([2, 5, 32], SCALE),
    ignored=[*ORDERS, "axis", "epsilon"],
)


@microsoft.rule("DequantizeWithOrder", kind="elementwise", example=example(typed("int8", 2, 5, 32), SCALE, to=10))
def dequantize_with_order(ctx: Context, params: OrderedDequantizeParams, input: Tensor, scale_input: Tensor) -> Tensor:
    """Turn int8 into floats."""
    return input.with_dtype(params.to)
