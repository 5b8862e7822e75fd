"""Pools over windows."""

from __future__ import annotations

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import Counts, Dtype, invalid_param
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import int32
from shapeinfer_tensorflow.tensorflow.rules.windows import TOO_SMALL, VolumeParams, WindowParams, spatial, window_of

_IMAGE = example([1, 32, 32, 8], ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="VALID")
_VOLUME = example([1, 8, 16, 16, 8], ksize=[1, 2, 2, 2, 1], strides=[1, 2, 2, 2, 1], padding="VALID")


class PoolParams(WindowParams):
    ksize: Counts


class VolumePoolParams(VolumeParams):
    ksize: Counts


@tensorflow.rule("AvgPool", kind="window", example=_IMAGE)
def pool(ctx: Context, params: PoolParams, x: Tensor) -> Tensor:
    """Reduce each window of the spatial axes to one element."""
    layout = params.data_format
    kernel = spatial("ksize", params.ksize, layout)
    return ops.pool(ctx, x, kernel, window_of(params), too_small=TOO_SMALL, layout=layout)


tensorflow.variant(pool, "AvgPool3D", params=VolumePoolParams, example=_VOLUME)
tensorflow.variant(pool, "MaxPool3D", params=VolumePoolParams, example=_VOLUME)


@tensorflow.rule("MaxPool", kind="window", example=_IMAGE)
def max_pool(ctx: Context, params: PoolParams, x: Tensor) -> Tensor:
    """The maximum of each window, over the spatial axes or else over the channels."""
    if params.data_format == "NHWC" and params.ksize[:3] == (1, 1, 1) and params.ksize[3:] > (1,):
        depth = params.ksize[3]
        if params.strides[3:] != params.ksize[3:]:
            raise invalid_param("strides", f"{depth} for the channels, as in ksize", params.strides)
        return x.with_size(3, ctx.exact_div(ctx.dims(x, 4)[3], depth, "channels"))
    return pool(ctx, params, x)


class PoolByInputsParams(WindowParams):
    strides: Counts = ()


@tensorflow.rule(
    "MaxPoolV2", kind="window", example=example([1, 8, 8, 3], int32([1, 2, 2, 1]), int32([1, 2, 2, 1]), padding="SAME")
)
def max_pool_v2(ctx: Context, params: PoolByInputsParams, x: Tensor, ksize: Tensor, strides: Tensor) -> Tensor:
    """MaxPool, with its window and its strides as inputs."""
    kernel, steps = ctx.ints(ksize, "ksize"), ctx.ints(strides, "the strides")
    if kernel is None or steps is None:
        return x.with_shape([ctx.dims(x, 4)[0], *[ctx.fresh("missing_value") for _ in range(3)]])
    for entry in (*kernel, *steps):
        ctx.require(1 <= entry < 2**31, "ksize and the strides must be positive int32 numbers", found=entry)
    return max_pool(
        ctx, PoolParams(ksize=kernel, strides=steps, padding=params.padding, data_format=params.data_format), x
    )


class ArgmaxPoolParams(PoolParams):
    Targmax: Dtype = "int64"


@tensorflow.rule("MaxPoolWithArgmax", kind="window", outputs=2, example=_IMAGE)
def max_pool_with_argmax(ctx: Context, params: ArgmaxPoolParams, x: Tensor) -> list[Tensor]:
    """The maximum of each window, and where it is."""
    for size in x.shape or ():
        ctx.require(size >= 1, "the input can't be empty", found=size)
    maxima = pool(ctx, params, x)
    return [maxima, maxima.with_dtype(params.Targmax)]
