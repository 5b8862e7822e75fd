"""Operators that read or write at indices: the gathers, the scatters, OneHot and Trilu."""

from pydantic import Field

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example, typed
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
    return ops.gather_elements(ctx, data, indices, params.axis)


class GatherNDParams(Params):
    batch_dims: Size = 0


@onnx.rule("GatherND", since=11, kind="rearrange", example=example([4, 10, 6], typed("int64", 5, 2)))
def gather_nd(ctx: Context, params: GatherNDParams, data: Tensor, indices: Tensor) -> Tensor:
    """Take the slices that tuples of indices name."""
    return ops.gather_nd(ctx, data, indices, params.batch_dims, check=True)


class ScatterNDParams(Params):
    reduction: str = Field("none", examples=["none", "add", "mul", "max", "min"])


class ScatterParams(ScatterNDParams, FirstAxisParams):
    pass


@onnx.rule(
    "ScatterElements", since=11, kind="rearrange", example=example([4, 10], typed("int64", 4, 3), [4, 3], axis=1)
)
def scatter_elements(ctx: Context, params: ScatterParams, data: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """A copy of the data, with one element written for each index along an axis."""
    return ops.scatter_elements(ctx, data, indices, updates, params.axis, accumulate=params.reduction != "none")


@onnx.rule("Scatter", since=9, kind="rearrange", example=scatter_elements.example)
def scatter(ctx: Context, params: FirstAxisParams, data: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """The old name of ScatterElements."""
    return ops.scatter_elements(ctx, data, indices, updates, params.axis)


@onnx.rule("ScatterND", since=11, kind="rearrange", example=example([4, 10, 6], typed("int64", 5, 2), [5, 6]))
def scatter_nd(ctx: Context, params: ScatterNDParams, data: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """A copy of the data, with slices written where tuples of indices say."""
    return ops.scatter_nd(ctx, data, indices, updates, accumulate=params.reduction != "none")


class CacheParams(Params):
    axis: Int = -2
    mode: str = Field("linear", examples=["linear", "circular"])


@onnx.rule("TensorScatter", since=24, kind="rearrange", example=example([2, 4, 64, 8], [2, 4, 3, 8]))
def tensor_scatter(
    ctx: Context, params: CacheParams, past_cache: Tensor, update: Tensor, write_indices: Tensor | None = None
) -> Tensor:
    """A cache of fixed length, with new steps written along its sequence axis."""
    if past_cache.shape is None:
        return past_cache.without_value()
    shape = ctx.dims(past_cache, min_rank=2, what="the cache")
    axis = normalize_axis(params.axis, len(shape))
    ctx.require(axis != 0, "the sequence axis can't be the batch's", found=params.axis)
    steps = ctx.dims(update, len(shape), what="the update")[axis]
    ctx.require(steps <= shape[axis], "the update must fit the cache", expected=shape[axis], found=steps)
    ctx.require_shape(update, ctx.dims(past_cache.with_size(axis, steps)), "the update")
    ctx.require_shape(write_indices, shape[:1], "the write indices")
    if params.mode == "circular":
        ops.require_between(ctx, write_indices, 0, None, "a write index can't be negative")
    else:
        ops.require_between(ctx, write_indices, 0, shape[axis] - steps, "the written steps must lie within the cache")
    return past_cache.without_value()


@onnx.rule(
    "OneHot", since=9, kind="generate", example=example(typed("int64", 2, 7), constant(10), constant([0.0, 1.0]))
)
def one_hot(ctx: Context, params: LastAxisParams, indices: Tensor, depth: Tensor, values: Tensor) -> Tensor:
    """A new axis of size `depth`, which holds one value at each index and another elsewhere."""
    ctx.require_shape(values, (2,), "the off and on values")
    if depth.content is not None:
        depth = ops.cast(ctx, depth, "int64")  # it may be a float
    size = ctx.size(depth, "the depth", min=1)
    off_value, on_value = ops.listed(values) or (None, None)
    return ops.one_hot(ctx, indices, size, params.axis, values.dtype, on_value=on_value, off_value=off_value)


@onnx.rule("Trilu", since=14, kind="elementwise", example=example([2, 4, 5]), ignored=["upper"])
def triangle(ctx: Context, params: Params, x: Tensor, k: Tensor | None = None) -> Tensor:
    """Keep the upper or the lower triangle of each matrix."""
    if k is not None:
        ctx.one_element(k, "k")
    ctx.require_rank(x, min_rank=2)
    y = x.without_value()
    if x.rank != 2:
        ops.each_sample(ctx, [y], [x])
    return y
