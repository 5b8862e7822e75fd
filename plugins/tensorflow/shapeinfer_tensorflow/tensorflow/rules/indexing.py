"""Operations that take indices: gathers, scatters and one-hot. No index may be negative."""

from __future__ import annotations

from shapeinfer import Context, InvalidInputsError, Tensor, get_limits, ops, shapes
from shapeinfer.dialect import example, typed
from shapeinfer.dims import negate
from shapeinfer.params import Count, Int, invalid_param
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes, int32, require_scalars

_INDICES = typed("int32", 5)
_TUPLES = typed("int32", 5, 1)


class GatherParams(Attributes):
    batch_dims: Int = 0


def _require_not_negative(ctx: Context, indices: Tensor) -> None:
    ops.require_between(ctx, indices, 0, None, "an index can't be negative")


def _require_something_to_take(ctx: Context, x: Tensor, taken: shapes.Shape | None) -> None:
    if x.shape is not None and taken is not None:
        ctx.require(negate(shapes.is_empty(x.shape)) | shapes.is_empty(taken), "an empty tensor can't be indexed")


@tensorflow.rule("GatherV2", kind="rearrange", example=example([10, 4], _INDICES, int32(0)))
def gather(ctx: Context, params: GatherParams, x: Tensor, indices: Tensor, axis: Tensor | None = None) -> Tensor:
    """The slices that the indices name along an axis, by default the first after the batch."""
    require_scalars(ctx, axis=axis)
    batch_dims = params.batch_dims
    if batch_dims < 0:
        batch_dims += len(ctx.dims(indices))
    _require_not_negative(ctx, indices)
    gathered = ops.gather(ctx, x, indices, batch_dims if axis is None else axis, batch_dims=batch_dims)
    _require_something_to_take(ctx, x, gathered.shape)
    return gathered


tensorflow.variant(gather, "Gather", inputs=["x", "indices"], example=example([10, 4], _INDICES))
tensorflow.variant(
    gather,
    "ResourceGather",
    inputs=["variable", "indices"],
    example=example([10, 4], _INDICES, dtype="float32"),
    ignored=["dtype"],
)


@tensorflow.rule("GatherNd", kind="rearrange", example=example([10, 4], _TUPLES))
def gather_nd(ctx: Context, params: Attributes, x: Tensor, indices: Tensor) -> Tensor:
    """The slices that the index tuples along the last axis of `indices` name."""
    _require_not_negative(ctx, indices)
    _require_something_to_take(ctx, x, indices.shape and indices.shape[:-1])
    return ops.gather_nd(ctx, x, indices, check=True)


tensorflow.variant(gather_nd, "ResourceGatherNd", example=example([10, 4], _TUPLES, dtype="float32"), ignored=["dtype"])


def _scattered(ctx: Context, x: Tensor, indices: Tensor, updates: Tensor, *, accumulate: bool) -> Tensor:
    _require_not_negative(ctx, indices)
    if indices.rank == 1 and updates.rank != 0 and indices.shape is not None:
        indices = ops.view(indices, (*indices.shape, 1))  # a vector holds positions on the first axis
    _require_something_to_take(ctx, x, indices.shape and indices.shape[:-1])
    return ops.scatter_nd(ctx, x, indices, updates, accumulate=accumulate)


@tensorflow.rule("TensorScatterUpdate", kind="rearrange", example=example([10, 4], _TUPLES, [5, 4]))
def scatter_update(ctx: Context, params: Attributes, tensor: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """The tensor with the slices replaced that the index tuples name."""
    return _scattered(ctx, tensor, indices, updates, accumulate=False)


@tensorflow.rule("TensorScatterAdd", kind="rearrange", example=example([10, 4], _TUPLES, [5, 4]))
def scatter_add(ctx: Context, params: Attributes, tensor: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """The tensor with updates combined into the slices that the index tuples name."""
    return _scattered(ctx, tensor, indices, updates, accumulate=True)


for _name in ("TensorScatterSub", "TensorScatterMax", "TensorScatterMin"):
    tensorflow.variant(scatter_add, _name)


@tensorflow.rule("ScatterNd", kind="rearrange", example=example(_TUPLES, [5, 4], int32([10, 4])))
def scatter_nd(ctx: Context, params: Attributes, indices: Tensor, updates: Tensor, shape: Tensor) -> Tensor:
    """Zeros of a shape, with updates added to the slices that the index tuples name."""
    return _scattered(ctx, ops.fill(ctx, shape, None, updates.dtype), indices, updates, accumulate=True)


class OneHotParams(Attributes):
    axis: Int = -1


@tensorflow.rule("OneHot", kind="generate", example=example(_INDICES, int32(10), [], []))
def one_hot(
    ctx: Context, params: OneHotParams, indices: Tensor, depth: Tensor, on_value: Tensor, off_value: Tensor
) -> Tensor:
    """Insert an axis of `depth` places, of which each index marks one."""
    if params.axis < -1:
        raise invalid_param("axis", "-1, or an axis counted from the start", params.axis)
    require_scalars(ctx, depth=depth, on_value=on_value, off_value=off_value)
    on, off = ops.first_element(on_value), ops.first_element(off_value)
    count = ctx.size(depth, "the depth")
    return ops.one_hot(
        ctx, indices, count, params.axis, on_value.dtype, on_value=on, off_value=off, ignore_negative=True
    )


def _slice_shape(ctx: Context, data: Tensor, indices: Tensor) -> shapes.Shape:
    """What is left of the data's shape after that of the indices, with which it must begin."""
    leading = ctx.dims(indices)
    dims = ctx.dims(data, min_rank=len(leading), what="the data")
    ctx.merge_shapes(leading, dims[: len(leading)], "the data's shape must begin with that of the indices")
    return dims[len(leading) :]


class PartitionParams(Attributes):
    num_partitions: Count


@tensorflow.rule("DynamicPartition", kind="rearrange", example=example([5, 4], _INDICES, num_partitions=2))
def dynamic_partition(ctx: Context, params: PartitionParams, data: Tensor, partitions: Tensor) -> list[Tensor]:
    """Deal slices out to the outputs that `partitions` names."""
    count = params.num_partitions
    get_limits().check("max_tensors_per_layer", count, "the number of a layer's outputs")
    rest = _slice_shape(ctx, data, partitions)
    ops.require_between(ctx, partitions, 0, count - 1, "a partition must name an output")
    total = ctx.product(ctx.dims(partitions))
    if count == 1:
        return [data.with_shape((total, *rest))]
    listed = ops.listed(partitions)
    if listed is not None and all(isinstance(entry, int) for entry in listed):
        return [data.with_shape((listed.count(number), *rest)) for number in range(count)]
    return [data.with_shape((ctx.fresh("data", 0, total), *rest)) for _ in range(count)]


@tensorflow.rule("DynamicStitch", kind="rearrange", example=example(int32([0, 2]), int32([1]), [2, 4], [1, 4]))
def dynamic_stitch(ctx: Context, params: Attributes, *indices_and_data: Tensor) -> Tensor:
    """Put slices at the rows that indices name. All indices come first, and then the data for each."""
    count, is_odd = divmod(len(indices_and_data), 2)
    if is_odd or not count:
        found = len(indices_and_data)
        raise InvalidInputsError(f"expected as many indices as data, found {found} inputs", found=found)
    pairs = list(zip(indices_and_data[:count], indices_and_data[count:], strict=True))
    dtype = pairs[0][1].dtype
    slices = [Tensor(_slice_shape(ctx, data, indices)) for indices, data in pairs]
    rest = ops.same_shape(ctx, *slices, what="the slices") or ()
    for indices, _ in pairs:
        _require_not_negative(ctx, indices)
    spans = [ops.span_of(indices) for indices, _ in pairs if 0 not in ctx.dims(indices)]
    may_be_empty = any(ctx.decide(shapes.is_empty(ctx.dims(indices))) is None for indices, _ in pairs)
    if may_be_empty or None in spans:
        return Tensor((ctx.fresh("data"), *rest), dtype)
    rows = ctx.maximum(-1, *[span.high for span in spans if span]) + 1
    stitched = Tensor((rows, *rest), dtype)
    if rest or not isinstance(rows, int) or ops.small((rows,)) is None:
        return stitched
    # A vector keeps its value, since the shape after a reduction is computed this way.
    stitched = Tensor((rows,), dtype, (None,) * rows)
    for indices, data in pairs:
        stitched = ops.overwritten(stitched, indices, data)
    return stitched


tensorflow.variant(dynamic_stitch, "ParallelDynamicStitch")


@tensorflow.rule("UnravelIndex", kind="rearrange", example=example(_INDICES, int32([3, 4])))
def unravel_index(ctx: Context, params: Attributes, indices: Tensor, dims: Tensor) -> Tensor:
    """For each position in a flat tensor, its index on each axis of a shape: a row for each axis."""
    ctx.require_rank(indices, 0, 1, what="the indices")
    ops.require_between(ctx, dims, 1, None, "the shape can't be empty")
    return indices.with_shape((*ctx.dims(dims, 1, what="the shape"), *ctx.dims(indices)))
