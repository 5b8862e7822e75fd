"""Operators that read or write at indices: the gathers, the scatters, OneHot and Trilu."""

from shapeinfer import Context, Params, Tensor, as_dim, ops
from shapeinfer.dialect import constant, example, typed
from shapeinfer.dims import Dim
from shapeinfer.params import Int, Size
from shapeinfer.shapes import normalize_axis
from shapeinfer_onnx.attribute_types import FirstAxisParams, LastAxisParams
from shapeinfer_onnx.dialects import onnx


@onnx.rule("Gather", since=1, kind="rearrange", example=example([100, 16], typed("int64", 2, 7)))
def gather(ctx: Context, params: FirstAxisParams, data: Tensor, indices: Tensor) -> Tensor:
    """Take the slices that the indices name along an axis."""
    return ops.gather(ctx, data, indices, params.axis)


@onnx.rule("GatherElements", since=11, kind="rearrange", example=example([4, 10], typed("int64", 4, 3), axis=1))
def gather_elements(ctx: Context, params: FirstAxisParams, data: Tensor, indices: Tensor) -> Tensor:
    """Take one element for each index, along an axis."""
    result = ops.gather_elements(ctx, data, indices, params.axis)
    return ops.gather(ctx, data, indices, 0) if data.rank == 1 == indices.rank else result


class GatherNDParams(Params):
    batch_dims: Size = 0


@onnx.rule("GatherND", since=11, kind="rearrange", example=example([4, 10, 6], typed("int64", 5, 2)))
def gather_nd(ctx: Context, params: GatherNDParams, data: Tensor, indices: Tensor) -> Tensor:
    """Take the slices that tuples of indices name."""
    result = ops.gather_nd(ctx, data, indices, params.batch_dims)
    if data.shape and indices.shape and indices.shape[-1] == 1 and not params.batch_dims:
        return ops.gather(ctx, data, ops.view(indices, indices.shape[:-1]), 0)
    if data.shape and indices.shape and isinstance(depth := indices.shape[-1], int):
        for place, index in enumerate(map(as_dim, ops.listed(indices) or ())):
            if index is not None:
                ops.require_indices(ctx, index, index, data.shape[params.batch_dims + place % depth])
    return result


class ScatterNDParams(Params):
    reduction: str = "none"


class ScatterParams(ScatterNDParams, FirstAxisParams):
    pass


def _written(params: ScatterNDParams, data: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    return ops.overwritten(data, indices, updates) if params.reduction == "none" else data.without_value()


@onnx.rule(
    "ScatterElements", since=11, kind="rearrange", example=example([4, 10], typed("int64", 4, 3), [4, 3], axis=1)
)
def scatter_elements(ctx: Context, params: ScatterParams, data: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """A copy of the data, with one element written for each index along an axis."""
    if (shape := ops.gather_elements(ctx, data, indices, params.axis).shape) is not None:
        ctx.require_shape(updates, shape, "the updates")
    return _written(params, data, indices, updates)


@onnx.rule("Scatter", since=9, kind="rearrange", example=scatter_elements.example)
def scatter(ctx: Context, params: FirstAxisParams, data: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """The old name of ScatterElements."""
    return scatter_elements(ctx, ScatterParams(axis=params.axis), data, indices, updates)


@onnx.rule("ScatterND", since=11, kind="rearrange", example=example([4, 10, 6], typed("int64", 5, 2), [5, 6]))
def scatter_nd(ctx: Context, params: ScatterNDParams, data: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """A copy of the data, with slices written where tuples of indices say."""
    if data.shape is not None and indices.shape and updates.shape is not None:
        # The ranks tell how long the tuples are.
        depth = len(data.shape) + len(indices.shape) - 1 - len(updates.shape)
        ctx.merge(depth, indices.shape[-1], "the updates must hold a slice of the data for each index tuple")
    if (shape := gather_nd(ctx, GatherNDParams(), data.without_value(), indices).shape) is not None:
        ctx.require_shape(updates, shape, "the updates")
    return _written(params, data, indices, updates)


class CacheParams(Params):
    axis: Int = -2


@onnx.rule("TensorScatter", since=24, kind="rearrange", example=example([2, 4, 64, 8], [2, 4, 3, 8]), ignored=["mode"])
def tensor_scatter(
    ctx: Context, params: CacheParams, past_cache: Tensor, update: Tensor, write_indices: Tensor | None = None
) -> Tensor:
    """A cache of fixed length, with new steps written along its sequence axis."""
    if past_cache.shape is not None:
        sizes: list[Dim] = list(ctx.dims(past_cache, min_rank=2, what="the cache"))
        axis = normalize_axis(params.axis, len(sizes))
        ctx.require(axis != 0, "the sequence axis can't be the batch's", found=params.axis)
        length, sizes[axis] = sizes[axis], ctx.dims(update, len(sizes), what="the update")[axis]
        ctx.require(sizes[axis] <= length, "the update must fit the cache", expected=length, found=sizes[axis])
        ctx.require_shape(update, sizes, "the update")
        ctx.require_shape(write_indices, sizes[:1], "the write indices")
    return past_cache.without_value()


@onnx.rule(
    "OneHot", since=9, kind="generate", example=example(typed("int64", 2, 7), constant(10), constant([0.0, 1.0]))
)
def one_hot(ctx: Context, params: LastAxisParams, indices: Tensor, depth: Tensor, values: Tensor) -> Tensor:
    """A new axis of size `depth`, which holds one value at each index and another elsewhere."""
    ctx.require_shape(values, (2,), "the off and on values")
    whole = depth if depth.content is None else ops.cast(ctx, depth, "int64")
    return ops.one_hot(ctx, indices, ctx.size(whole, "the depth", min=1), params.axis, values.dtype)


@onnx.rule("Trilu", since=14, kind="elementwise", example=example([2, 4, 5]), ignored=["upper"])
def triangle(ctx: Context, params: Params, x: Tensor, k: Tensor | None = None) -> Tensor:
    """Keep the upper or the lower triangle of each matrix."""
    if k is not None:
        ctx.one_element(k, "k")
    return x.with_shape(None if x.shape is None else ctx.dims(x, min_rank=2))
