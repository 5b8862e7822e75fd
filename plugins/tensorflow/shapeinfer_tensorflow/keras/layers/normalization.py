"""Layers that rescale their input along axes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field

from shapeinfer import Context, Tensor, ops, shapes
from shapeinfer.dialect import example
from shapeinfer.dims import Dim
from shapeinfer.params import Flag, Float, Int, Ints, invalid_param, missing_param
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras.arguments import KEYWORD, Axes
from shapeinfer_tensorflow.keras.layers.base import (
    LayerParams,
    add_weight,
    autocast,
    computed,
    require_built_rank,
    size_for_weights,
    training_options,
)
from shapeinfer_tensorflow.keras.promotion import floating
from shapeinfer_tensorflow.keras.serialization import array_shape

_SHAPE = [2, 5, 8]
_AFFINE = training_options("beta", "gamma")


def _add_weights(ctx: Context, params: LayerParams, count: int, *shape: Dim) -> None:
    for _ in range(count):
        add_weight(ctx, params, *shape)


def _weight_shape(ctx: Context, params: LayerParams, x: Tensor, axes: Sequence[int]) -> list[Dim]:
    """The shape of a weight that covers these axes."""
    if x.shape is not None:
        shapes.normalize_axes(axes, len(x.shape))
    return [size_for_weights(ctx, params, x, axis) for axis in axes]


class BatchNormParams(LayerParams):
    ignored = (
        *_AFFINE,
        *training_options("moving_mean", "moving_variance"),
        "synchronized",
        "renorm_clipping",
        "renorm_momentum",
    )

    axis: Int = -1
    momentum: Annotated[Float, Field(ge=0, le=1)] = 0.99
    epsilon: Float = 1e-3
    center: Flag = True
    scale: Flag = True
    renorm: Annotated[Flag, KEYWORD] = False


@keras.rule("BatchNormalization", kind="normalization", example=example(_SHAPE))
def batch_normalization(ctx: Context, params: BatchNormParams, inputs: Tensor) -> Tensor:
    """Normalize each channel over the batch."""
    x = require_built_rank(ctx, params, inputs)
    statistics = 5 if params.renorm else 2
    _add_weights(ctx, params, params.center + params.scale + statistics, *_weight_shape(ctx, params, x, [params.axis]))
    return computed(params, x)


class LayerNormParams(LayerParams):
    ignored = _AFFINE

    axis: Ints = (-1,)
    epsilon: Float = 1e-3
    center: Flag = True
    scale: Flag = True
    rms_scaling: Annotated[Flag, KEYWORD] = False


@keras.rule("LayerNormalization", kind="normalization", example=example(_SHAPE))
def layer_normalization(ctx: Context, params: LayerNormParams, inputs: Tensor) -> Tensor:
    """Normalize each sample over some axes."""
    count = 1 if params.rms_scaling else params.center + params.scale
    built = params.built_shape()
    axes = params.axis if built is None else shapes.normalize_axes(params.axis, len(built))
    x = computed(params, ops.normalize(ctx, inputs, axes))
    if count and built and x.rank == len(built) and list(axes) == [len(built) - 1] and built[-1] is not None:
        # The weights of the last axis merely broadcast.
        _add_weights(ctx, params, count, built[-1])
        return ops.elementwise(ctx, None, x, Tensor((built[-1],)))
    if count:
        _add_weights(ctx, params, count, *_weight_shape(ctx, params, x, axes))
    return x


class RmsNormParams(LayerParams):
    axis: Ints = (-1,)
    epsilon: Float = 1e-6


@keras.rule("RMSNormalization", kind="normalization", example=example(_SHAPE))
def rms_normalization(ctx: Context, params: RmsNormParams, inputs: Tensor) -> Tensor:
    """Divide by the root mean square over some axes. Its scale broadcasts from the last axis, whichever those are."""
    dims = ctx.dims(inputs)
    built = params.built_shape() or dims
    shapes.normalize_axes(params.axis, len(dims))
    shapes.normalize_axes(params.axis, len(built))
    sizes = [dims[axis] if (size := built[axis]) is None else size for axis in sorted(params.axis)]
    return ops.elementwise(ctx, None, autocast(params, inputs), add_weight(ctx, params, *sizes))


class GroupNormParams(LayerParams):
    ignored = _AFFINE

    groups: Int = 32
    axis: Int = -1
    epsilon: Annotated[Float, Field(gt=0)] = 1e-3
    center: Flag = True
    scale: Flag = True


@keras.rule("GroupNormalization", kind="normalization", example=example(_SHAPE, groups=4))
def group_normalization(ctx: Context, params: GroupNormParams, inputs: Tensor) -> Tensor:
    """Normalize equal groups of channels in each sample. With `groups=-1`, each channel is a group."""
    if params.groups < 1 and params.groups != -1:
        raise invalid_param("groups", "at least 1, or -1", params.groups)
    x = require_built_rank(ctx, params, inputs)
    if x.rank is not None and params.axis == -x.rank:
        raise invalid_param("axis", "an axis after the batch", params.axis)
    (channels,) = _weight_shape(ctx, params, x, [params.axis])
    if params.groups != -1:
        ctx.require(channels >= params.groups, "each group needs a channel", found=channels)
        ctx.exact_div(channels, params.groups, "channels")
    _add_weights(ctx, params, params.center + params.scale, channels)
    return computed(params, x)


class UnitNormParams(LayerParams):
    axis: Ints = (-1,)


@keras.rule("UnitNormalization", kind="normalization", example=example(_SHAPE))
def unit_normalization(ctx: Context, params: UnitNormParams, inputs: Tensor) -> Tensor:
    """Give each sample a Euclidean norm of 1 over some axes."""
    return ops.normalize(ctx, inputs, params.axis).with_dtype(floating(autocast(params, inputs).dtype))


class NormalizationParams(LayerParams):
    nullable = ("axis",)

    axis: Axes = (-1,)
    mean: Any = None
    variance: Any = None
    invert: Flag = False


@keras.rule("Normalization", kind="normalization", example=example(_SHAPE))
def normalization(ctx: Context, params: NormalizationParams, inputs: Tensor) -> Tensor:
    """Shift and scale by a mean and a variance, which have an entry for each position on `axis`."""
    if (params.mean is None) != (params.variance is None):
        raise missing_param(*(("mean", "beside variance") if params.mean is None else ("variance", "beside mean")))
    dims = ctx.dims(inputs)
    built = params.built_shape() or dims
    axes = sorted(shapes.normalize_axes(params.axis or (), len(built)))
    statistics: list[Dim] = [1] * len(built)
    for axis in axes:
        size = built[axis]
        statistics[axis] = ctx.fresh("unknown_rank") if size is None else size
    kept = [statistics[axis] for axis in axes]
    if params.mean is None:
        _add_weights(ctx, params, 2, *kept)
        ctx.count_parameters(dtype="int64")  # how many samples it has seen
    else:
        stated = array_shape(params.mean)
        if stated != array_shape(params.variance):
            raise invalid_param("variance", f"the shape of mean, which is {list(stated)}", params.variance)
        shapes.broadcast_to(ctx, stated, kept, "the mean")
    return ops.elementwise(ctx, None, computed(params, inputs), Tensor(tuple(statistics)))
