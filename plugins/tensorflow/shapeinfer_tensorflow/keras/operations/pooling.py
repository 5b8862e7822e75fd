"""Pools over any number of spatial axes."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor
from shapeinfer.dialect import example
from shapeinfer.params import CountsPerAxis
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras import windows
from shapeinfer_tensorflow.keras.arguments import DataFormat, Padding, example_batch, for_each_axis, window_of


class PoolParams(Params):
    pool_size: CountsPerAxis
    strides: CountsPerAxis | None = None
    padding: Padding = "valid"
    data_format: DataFormat = "channels_last"


class AdaptivePoolParams(Params):
    output_size: CountsPerAxis
    data_format: DataFormat = "channels_last"


def _spatial_rank(ctx: Context, inputs: Tensor) -> int:
    ctx.require_rank(inputs, 3, 4, 5)
    return len(ctx.dims(inputs)) - 2


@keras.rule("ops.max_pool", kind="window", example=example(example_batch(2), pool_size=2))
def pool(ctx: Context, params: PoolParams, inputs: Tensor) -> Tensor:
    """The maximum or the mean of each window."""
    count = _spatial_rank(ctx, inputs)
    pool_size = for_each_axis(params.pool_size, count, "pool_size")
    window = window_of(count, params.strides or pool_size, params.padding)
    return windows.pool(ctx, inputs, pool_size, window, params.data_format)


@keras.rule("ops.adaptive_max_pool", kind="window", example=example(example_batch(2), output_size=3))
def adaptive_pool(ctx: Context, params: AdaptivePoolParams, inputs: Tensor) -> Tensor:
    """Pool with whatever windows give `output_size`."""
    output_size = for_each_axis(params.output_size, _spatial_rank(ctx, inputs), "output_size")
    return windows.adaptive_pool(ctx, inputs, output_size, params.data_format)


keras.variant(pool, "ops.average_pool")
keras.variant(adaptive_pool, "ops.adaptive_average_pool")
