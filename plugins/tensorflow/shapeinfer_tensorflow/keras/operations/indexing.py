"""Functions that take indices."""

from __future__ import annotations

from typing import Any

from shapeinfer import Context, Params, Tensor, ops, shapes
from shapeinfer.dialect import example, typed
from shapeinfer.params import Count, Dtype, Int, Sizes
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras.operations.reshaping import ravel


class TakeParams(Params):
    axis: Int | None = None


@keras.rule("ops.take", kind="rearrange", example=example([4, 5], typed("int32", 3), axis=1))
def take(ctx: Context, params: TakeParams, x: Tensor, indices: Tensor) -> Tensor:
    """The slices at some indices along an axis. Without one, the input is flattened first."""
    if params.axis is None:
        x = ravel(ctx, params, x)
    return ops.gather(ctx, x, indices, params.axis or 0)


@keras.rule("ops.take_along_axis", kind="rearrange", example=example([4, 5], typed("int32", 4, 2), axis=1))
def take_along_axis(ctx: Context, params: TakeParams, x: Tensor, indices: Tensor) -> Tensor:
    """One element for each index along an axis. The other axes broadcast."""
    if params.axis is None:
        return take(ctx, params, x, indices.with_shape(ctx.dims(indices, 1, what="the indices")))
    dims = ctx.dims(x)
    axis = shapes.normalize_axis(params.axis, len(dims))
    ops.check_indices(ctx, indices, dims[axis])
    return x.with_shape(shapes.broadcast(ctx, ctx.dims(x.with_size(axis, 1)), ctx.dims(indices, len(dims))))


class OneHotParams(Params):
    ignored = ("sparse",)

    num_classes: Count
    axis: Int = -1
    dtype: Dtype = "float32"


@keras.rule("ops.one_hot", kind="rearrange", example=example(typed("int32", 2, 3), num_classes=5))
def one_hot(ctx: Context, params: OneHotParams, x: Tensor) -> Tensor:
    """A vector for each index, with a 1 at that place."""
    return ops.one_hot(ctx, x, params.num_classes, params.axis, params.dtype)


@keras.rule("ops.multi_hot", kind="rearrange", example=one_hot.example)
def multi_hot(ctx: Context, params: OneHotParams, inputs: Tensor) -> Tensor:
    """A vector for each sample, with a 1 at each of its indices."""
    return ops.reduce(ctx, one_hot(ctx, params, inputs), [1 if len(ctx.dims(inputs)) > 1 else 0], keep_dims=False)


class ScatterParams(Params):
    shape: Sizes


@keras.rule("ops.scatter", kind="rearrange", example=example(typed("int32", 3, 1), [3, 5], shape=[4, 5]))
def scatter(ctx: Context, params: ScatterParams, indices: Tensor, values: Tensor) -> Tensor:
    """Zeros of a shape, with values at some index tuples."""
    return ops.scatter_nd(ctx, values.with_shape(params.shape), indices, values, accumulate=True)


class ScatterUpdateParams(Params):
    reduction: Any = None


@keras.rule("ops.scatter_update", kind="rearrange", example=example([4, 5], typed("int32", 3, 1), [3, 5]))
def scatter_update(
    ctx: Context, params: ScatterUpdateParams, inputs: Tensor, indices: Tensor, updates: Tensor
) -> Tensor:
    """The input with the slices at some index tuples updated."""
    return ops.scatter_nd(ctx, inputs.without_value(), indices, updates)


class SegmentParams(Params):
    ignored = ("sorted",)

    num_segments: Count | None = None


@keras.rule("ops.segment_sum", kind="sparse", example=example([6, 5], typed("int32", 6), num_segments=3))
def segment_reduce(ctx: Context, params: SegmentParams, data: Tensor, segment_ids: Tensor) -> Tensor:
    """Combine the rows that share a segment."""
    count = ctx.fresh() if params.num_segments is None else params.num_segments
    return ops.segment_reduce(ctx, data, segment_ids, Tensor((), "int64", (count,)))


for _name in ("max", "min", "prod"):
    keras.variant(segment_reduce, f"ops.segment_{_name}")
