"""Operators that keep the shape, and rescale elements along the last axis."""

from __future__ import annotations

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer_tensorflow.dialects import tflite
from shapeinfer_tensorflow.tensorflow.rules import normalization
from shapeinfer_tensorflow.tflite.rules.options import Options

tflite.variant(normalization.softmax, "SOFTMAX", ignored=["beta"])
tflite.variant(normalization.softmax, "LOG_SOFTMAX")
tflite.variant(
    normalization.local_response_normalization,
    "LOCAL_RESPONSE_NORMALIZATION",
    ignored=["radius", "bias", "alpha", "beta"],
)


@tflite.rule("L2_NORMALIZATION", kind="normalization", example=example([2, 10]))
def l2_normalization(ctx: Context, params: Options, x: Tensor) -> Tensor:
    """Scale each vector along the last axis to length 1."""
    ctx.require_rank(x, 1, 2, 3, 4)
    return ops.normalize(ctx, x, [-1])
