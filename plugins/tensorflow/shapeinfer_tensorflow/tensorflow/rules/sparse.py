"""Operations on segments, bins and sparse tensors."""

from __future__ import annotations

from shapeinfer import Context, Tensor, ops, shapes
from shapeinfer.dialect import constant, example, typed
from shapeinfer.dims import eq
from shapeinfer.params import Dtype, Flag
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes, int32, require_scalars

_IDS = int32([0, 0, 1, 2])
_PLACES = typed("int64", 5, 2)


def _require_sorted(ctx: Context, segment_ids: Tensor) -> None:
    numbers = [element for element in ops.listed(segment_ids) or () if isinstance(element, int)]
    ctx.require(numbers == sorted(numbers), "the segment ids must be sorted", found=numbers)


@tensorflow.rule("SegmentSum", kind="sparse", example=example([4, 3], _IDS))
def segment_sum(ctx: Context, params: Attributes, data: Tensor, segment_ids: Tensor) -> Tensor:
    """Reduce the rows that share a segment. The greatest id tells the number of segments."""
    _require_sorted(ctx, segment_ids)
    return ops.segment_reduce(ctx, data, segment_ids)


for _name in ("SegmentMax", "SegmentMean", "SegmentMin", "SegmentProd"):
    tensorflow.variant(segment_sum, _name)


@tensorflow.rule("UnsortedSegmentSum", kind="sparse", example=example([4, 3], _IDS, int32(3)))
def unsorted_segment_sum(
    ctx: Context, params: Attributes, data: Tensor, segment_ids: Tensor, num_segments: Tensor
) -> Tensor:
    """Reduce the slices that share a segment. The ids may have several axes, which the segments replace."""
    leading = ctx.dims(segment_ids)
    dims = ctx.dims(data, min_rank=len(leading), what="the data")
    ctx.merge_shapes(leading, dims[: len(leading)], "the data's shape must begin with that of the ids")
    require_scalars(ctx, num_segments=num_segments)
    count = ctx.size(num_segments, "the number of segments")
    # A negative id drops its slice.
    ops.require_between(ctx, segment_ids, -(2**63), count - 1, "an id must name a segment")
    return data.with_shape((count, *dims[len(leading) :]))


for _name in ("UnsortedSegmentMax", "UnsortedSegmentMin", "UnsortedSegmentProd"):
    tensorflow.variant(unsorted_segment_sum, _name)


@tensorflow.rule("SparseSegmentSumWithNumSegments", kind="sparse", example=example([9, 3], _IDS, _IDS, int32(3)))
def sparse_segment_sum(
    ctx: Context, params: Attributes, data: Tensor, indices: Tensor, ids: Tensor, num_segments: Tensor | None = None
) -> Tensor:
    """Reduce the rows that `indices` choose, by their segments."""
    _require_sorted(ctx, ids)
    reduced = ops.segment_reduce(ctx, data, ids, num_segments, indices=indices)
    if data.shape and reduced.shape:
        ops.require_between(ctx, indices, 0, data.shape[0] - 1, "an index must name a row")
        if num_segments is not None:
            ops.require_between(ctx, ids, 0, reduced.shape[0] - 1, "an id must name a segment")
    return reduced


for _name in ("SparseSegmentMean", "SparseSegmentSqrtN"):
    tensorflow.variant(sparse_segment_sum, f"{_name}WithNumSegments")
for _name in ("SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN"):
    tensorflow.variant(
        sparse_segment_sum, _name, inputs=["data", "indices", "ids"], example=example([9, 3], _IDS, _IDS)
    )


@tensorflow.rule("Bincount", kind="sparse", example=example(typed("int32", 8), int32(4), [0]))
def bincount(ctx: Context, params: Attributes, arr: Tensor, size: Tensor, weights: Tensor) -> Tensor:
    """How often each number below `size` occurs."""
    require_scalars(ctx, size=size)
    if arr.shape is not None and weights.shape is not None:
        count = ctx.product(weights.shape)
        ctx.require(eq(count, 0) | eq(count, ctx.product(arr.shape)), "give a weight for each number, or none")
    return weights.with_shape([ctx.size(size, "the size")])


@tensorflow.rule("DenseBincount", kind="sparse", example=example(typed("int32", 2, 8), int32(4), [0]))
def dense_bincount(ctx: Context, params: Attributes, x: Tensor, size: Tensor, weights: Tensor) -> Tensor:
    """How often each number below `size` occurs in a vector, or in each row of a matrix."""
    ctx.require_rank(x, 0, 1, 2)
    return weights.with_shape([*ctx.dims(x)[:-1], *ctx.dims(bincount(ctx, params, x, size, weights))])


@tensorflow.rule(
    "SparseToDense", kind="sparse", example=example(_PLACES, constant([4, 6]), [5], [], validate_indices=False)
)
def sparse_to_dense(
    ctx: Context, params: Attributes, indices: Tensor, output_shape: Tensor, values: Tensor, default_value: Tensor
) -> Tensor:
    """A tensor of a shape, with values at some places. One value may serve them all."""
    require_scalars(ctx, default_value=default_value)
    ctx.require_rank(indices, 0, 1, 2, what="the indices")
    if indices.shape is not None:
        count, rank = (*indices.shape, 1, 1)[:2]
        indices = ops.view(indices, (count, rank))
    if values.rank == 0:
        values = values.with_shape(ctx.dims(indices, 2)[:1])
    return ops.sparse_to_dense(ctx, indices, values, output_shape)


@tensorflow.rule("SparseFillEmptyRows", kind="sparse", outputs=4, example=example(_PLACES, [5], constant([4, 6]), []))
def fill_empty_rows(
    ctx: Context, params: Attributes, indices: Tensor, values: Tensor, dense_shape: Tensor, default_value: Tensor
) -> list[Tensor]:
    """Put a value into each empty row: the new indices and values, which rows were empty, and each old one's place."""
    size = ctx.match(indices=(indices, "count rank"), values=(values, "count"), dense_shape=(dense_shape, "rank"))
    ctx.require(size["rank"] >= 1, "the sparse tensor needs an axis")
    rows = (ctx.sizes(dense_shape, "the dense shape") or [ctx.fresh(ctx.cause(dense_shape))])[0]
    total = ctx.fresh("data", ctx.maximum(size["count"], rows), size["count"] + rows)
    filled = [indices.with_shape((total, size["rank"])), values.with_shape((total,))]
    return [*filled, Tensor((rows,), "bool"), Tensor((size["count"],), "int64")]


@tensorflow.rule("SparseReshape", kind="sparse", outputs=2, example=example(_PLACES, constant([4, 6]), constant([-1])))
def sparse_reshape(ctx: Context, params: Attributes, indices: Tensor, shape: Tensor, new_shape: Tensor) -> list[Tensor]:
    """The indices of a sparse tensor under another shape, and that shape."""
    size = ctx.match(indices=(indices, "count old"), shape=(shape, "old"), new_shape=(new_shape, "new"))
    reshaped = Tensor((size["new"],), "int64")
    if shape.value is not None and new_shape.value is not None:
        old, new = ctx.sizes(shape, "the shape"), ctx.entries(new_shape, "the new shape") or ()
        sizes = shapes.reshape(ctx, old, new, zero_copies=False)
        reshaped = Tensor((len(sizes),), "int64", sizes)
    return [indices.with_shape((size["count"], size["new"])), reshaped]


@tensorflow.rule("SparseReorder", kind="sparse", outputs=2, example=example(_PLACES, [5], constant([4, 6])))
def sparse_reorder(ctx: Context, params: Attributes, indices: Tensor, values: Tensor, shape: Tensor) -> list[Tensor]:
    """The indices and values of a sparse tensor, sorted by place."""
    size = ctx.match(indices=(indices, "count rank"), values=(values, "count"), shape=(shape, "rank"))
    return [indices.with_shape((size["count"], size["rank"])), values.with_shape((size["count"],))]


class HistogramParams(Attributes):
    dtype: Dtype = "int32"


@tensorflow.rule("HistogramFixedWidth", kind="sparse", example=example([8], constant([0.0, 1.0]), int32(4)))
def histogram(ctx: Context, params: HistogramParams, values: Tensor, value_range: Tensor, nbins: Tensor) -> Tensor:
    """How many values fall into each of some equal bins."""
    ctx.require_shape(value_range, (2,), "the range")
    return Tensor((ctx.size(nbins, "the number of bins", min=1),), params.dtype)


class SparseProductParams(Attributes):
    adjoint_a: Flag = False
    adjoint_b: Flag = False


@tensorflow.rule("SparseTensorDenseMatMul", kind="product", example=example(_PLACES, [5], constant([6, 6]), [6, 3]))
def sparse_product(
    ctx: Context, params: SparseProductParams, indices: Tensor, values: Tensor, a_shape: Tensor, b: Tensor
) -> Tensor:
    """The product of a sparse matrix and a dense one. Only the sparse one's stored values count as work."""
    count = ctx.match(indices=(indices, "count 2"), values=(values, "count"), a_shape=(a_shape, "2"))["count"]
    a, dense = ctx.sizes(a_shape, "the sparse matrix's shape", 2), ctx.dims(b, 2, what="input 'b'")
    rows, columns = shapes.matrix_product(ctx, a, dense, params.adjoint_a, params.adjoint_b)
    ctx.count_macs(count, columns)
    return b.with_shape((rows, columns))
