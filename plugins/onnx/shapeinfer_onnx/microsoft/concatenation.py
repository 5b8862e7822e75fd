"""The quantized Concat."""

from __future__ import annotations

from shapeinfer import Context, InvalidInputsError, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer_onnx.attribute_types import FirstAxisParams
from shapeinfer_onnx.dialects import microsoft
from shapeinfer_onnx.microsoft.examples import SCALE, ZERO


@microsoft.rule(
    "QLinearConcat",
    kind="rearrange",
    example=example(SCALE, ZERO, typed("uint8", 2, 8), SCALE, ZERO, typed("uint8", 2, 8), SCALE, ZERO, axis=1),
)
def concat(ctx: Context, params: FirstAxisParams, Y_scale: Tensor, Y_zero_point: Tensor, *inputs: Tensor) -> Tensor:
    """Concat on quantized numbers. Each tensor is followed by its scale and its zero point."""
    if not inputs or len(inputs) % 3:
        expected = "a scale and a zero point, then three inputs for each tensor"
        message = f"wrong number of inputs: expected {expected}, found {len(inputs) + 2}"
        raise InvalidInputsError(message, expected=expected, found=len(inputs) + 2)
    joined = ops.concat(ctx, [x.without_value() for x in inputs[::3]], params.axis)
    return joined.with_dtype(ops.first_dtype(Y_zero_point, joined))
