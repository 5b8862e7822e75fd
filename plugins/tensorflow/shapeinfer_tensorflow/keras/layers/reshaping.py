"""Layers that give each sample another shape, or another order of axes."""

from __future__ import annotations

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import Count, Ints, invalid_param
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras.arguments import DataFormat
from shapeinfer_tensorflow.keras.layers.base import LayerParams, autocast


class ReshapeParams(LayerParams):
    target_shape: Ints


@keras.rule("Reshape", kind="rearrange", example=example([2, 6, 4], target_shape=[-1, 8]))
def reshape(ctx: Context, params: ReshapeParams, inputs: Tensor) -> Tensor:
    """Give each sample the shape `target_shape`, in which one size may be -1."""
    x = autocast(params, inputs)
    if x.shape is None:
        return ops.reshape(ctx, x, (None, *params.target_shape), zero_copies=False)
    batch, *sample = ctx.dims(x, min_rank=1)
    reshaped = ops.reshape(ctx, x.with_shape(sample), params.target_shape, zero_copies=False)
    return x.with_shape((batch, *ctx.dims(reshaped)))


class FlattenParams(LayerParams):
    data_format: DataFormat = "channels_last"


@keras.rule("Flatten", kind="rearrange", example=example([2, 6, 4]))
def flatten(ctx: Context, params: FlattenParams, inputs: Tensor) -> Tensor:
    """Make a vector of each sample."""
    ctx.require_rank(inputs, min_rank=1)
    return ops.flatten_to_matrix(ctx, autocast(params, inputs))


class PermuteParams(LayerParams):
    dims: Ints


@keras.rule("Permute", kind="rearrange", example=example([2, 6, 4], dims=[2, 1]))
def permute(ctx: Context, params: PermuteParams, inputs: Tensor) -> Tensor:
    """Put the axes after the batch in another order."""
    count = len(params.dims)
    if sorted(params.dims) != list(range(1, count + 1)):
        raise invalid_param("dims", f"each axis from 1 to {count} once", list(params.dims))
    x = autocast(params, inputs).with_shape(ctx.dims(inputs, count + 1))
    return ops.transpose(ctx, x, (0, *params.dims))


class RepeatVectorParams(LayerParams):
    n: Count


@keras.rule("RepeatVector", kind="rearrange", example=example([2, 8], n=3))
def repeat_vector(ctx: Context, params: RepeatVectorParams, inputs: Tensor) -> Tensor:
    """Repeat each vector for `n` steps."""
    batch, features = ctx.dims(inputs, 2)
    return autocast(params, inputs).with_shape((batch, params.n, features))
