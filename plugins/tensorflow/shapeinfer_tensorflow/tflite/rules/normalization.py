"""Operators that keep the shape, and rescale elements along the last axis."""

from __future__ import annotations

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer_tensorflow.dialects import tflite
from shapeinfer_tensorflow.tensorflow.rules import normalization
from shapeinfer_tensorflow.tflite.rules.options import Options, TypedOptions, in_output_type
from shapeinfer_tensorflow.tflite.rules.windows import require_filled

tflite.variant(normalization.softmax, "LOG_SOFTMAX")
tflite.variant(
    normalization.local_response_normalization,
    "LOCAL_RESPONSE_NORMALIZATION",
    ignored=["radius", "bias", "alpha", "beta"],
)


@tflite.rule("SOFTMAX", kind="normalization", example=example([2, 10]), ignored=["beta"])
def softmax(ctx: Context, params: TypedOptions, x: Tensor) -> Tensor:
    """Turn the last axis into probabilities. Those of 8-bit scores may have 16 bits."""
    require_filled(ctx, (x.shape or ())[-1:])
    return in_output_type(params, ops.normalize(ctx, x, [-1]))


@tflite.rule("L2_NORMALIZATION", kind="normalization", example=example([2, 10]))
def l2_normalization(ctx: Context, params: Options, x: Tensor) -> Tensor:
    """Scale each vector along the last axis to length 1."""
    ctx.require_rank(x, 1, 2, 3, 4)
    return ops.normalize(ctx, x, [-1])
