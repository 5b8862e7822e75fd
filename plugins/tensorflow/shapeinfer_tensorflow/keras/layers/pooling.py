"""Pools over windows, over whole images, and to a stated size."""

from __future__ import annotations

from typing import Annotated

from pydantic import Field

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import CountsPerAxis, Flag
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras import windows
from shapeinfer_tensorflow.keras.arguments import (
    KEYWORD,
    SPATIAL_RANKS,
    DataFormat,
    Padding,
    example_batch,
    for_each_axis,
    spatial_axes,
    window_of,
)
from shapeinfer_tensorflow.keras.layers.base import LayerParams, autocast
from shapeinfer_tensorflow.keras.promotion import floating, only_float


class AveragePoolParams(LayerParams):
    pool_size: CountsPerAxis
    strides: CountsPerAxis | None = Field(None, description="by default as pool_size")
    padding: Padding = "valid"
    data_format: DataFormat = "channels_last"


class MaxPoolParams(AveragePoolParams):
    pool_size: CountsPerAxis = 2


class GlobalPoolParams(LayerParams):
    data_format: DataFormat = "channels_last"
    keepdims: Flag = False
    check_rank: Annotated[Flag, KEYWORD] = True  # TimeDistributed calls its layer without that check


class AdaptivePoolParams(LayerParams):
    output_size: CountsPerAxis
    data_format: DataFormat = "channels_last"


def _declare(count: int) -> None:
    batch = example_batch(count)

    @keras.rule(
        f"MaxPooling{count}D", kind="window", aliases=[f"MaxPool{count}D"], params=MaxPoolParams, example=example(batch)
    )
    def max_pool(ctx: Context, params: AveragePoolParams, inputs: Tensor) -> Tensor:
        """The maximum of each window. A window that nearly fits gives an empty result."""
        pool_size = for_each_axis(params.pool_size, count, "pool_size")
        window = window_of(count, params.strides or pool_size, params.padding)
        return windows.pool(ctx, autocast(params, inputs), pool_size, window, params.data_format)

    request = example(batch, pool_size=2)

    @keras.rule(f"AveragePooling{count}D", kind="window", aliases=[f"AvgPool{count}D"], example=request)
    def average_pool(ctx: Context, params: AveragePoolParams, inputs: Tensor) -> Tensor:
        """The mean of each window. A window that nearly fits gives an empty result."""
        only_float(inputs.dtype)
        return max_pool(ctx, params, inputs)

    request = example(batch)

    @keras.rule(f"GlobalMaxPooling{count}D", kind="reduction", aliases=[f"GlobalMaxPool{count}D"], example=request)
    def global_max_pool(ctx: Context, params: GlobalPoolParams, inputs: Tensor) -> Tensor:
        """The maximum over all spatial axes."""
        x = autocast(params, inputs)
        if params.check_rank:
            x = x.with_shape(ctx.dims(x, count + 2))
        return ops.reduce(ctx, x, list(spatial_axes(params.data_format, count)), params.keepdims)

    @keras.rule(f"GlobalAveragePooling{count}D", kind="reduction", aliases=[f"GlobalAvgPool{count}D"], example=request)
    def global_average_pool(ctx: Context, params: GlobalPoolParams, inputs: Tensor) -> Tensor:
        """The mean over all spatial axes."""
        output = global_max_pool(ctx, params, inputs)
        return output.with_dtype(floating(output.dtype))

    @keras.rule(f"AdaptiveMaxPooling{count}D", kind="window", example=example(batch, output_size=3))
    def adaptive_pool(ctx: Context, params: AdaptivePoolParams, inputs: Tensor) -> Tensor:
        """Pool with whatever windows give `output_size`."""
        output_size = for_each_axis(params.output_size, count, "output_size")
        if inputs.rank == 3:
            output_size = output_size[:1]  # Keras pools by the input's rank, and for a sequence reads one size
        return windows.adaptive_pool(ctx, autocast(params, inputs), output_size, params.data_format)

    keras.variant(adaptive_pool, f"AdaptiveAveragePooling{count}D")


for _count in SPATIAL_RANKS:
    _declare(_count)
