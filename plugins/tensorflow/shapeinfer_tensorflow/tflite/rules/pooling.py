"""Pools over windows."""

from __future__ import annotations

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import Count
from shapeinfer_tensorflow.dialects import tflite
from shapeinfer_tensorflow.tflite.rules.windows import WindowOptions


class PoolOptions(WindowOptions):
    filter_height: Count
    filter_width: Count


@tflite.rule(
    "MAX_POOL_2D",
    kind="window",
    example=example([1, 32, 32, 8], filter_height=2, filter_width=2, stride_h=2, stride_w=2),
)
def pool(ctx: Context, params: PoolOptions, x: Tensor) -> Tensor:
    """Reduce each window of the height and the width to one element."""
    kernel = (params.filter_height, params.filter_width)
    return ops.pool(ctx, x, kernel, params.window(), too_small="empty", layout="NHWC")


tflite.variant(pool, "AVERAGE_POOL_2D")
tflite.variant(pool, "L2_POOL_2D")
