"""Types that work on sparse tensors, given as indices, values and a dense shape."""

from __future__ import annotations

from shapeinfer import ops
from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.parameters import LayerParams
from shapeinfer.dialect import constant, example
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor


@ie.rule("SparseSegmentSum", kind="sparse", example=example([100, 16], [5], [5]))
def segment_sum(ctx: Context, params: LayerParams, data: Tensor, indices: Tensor, segment_ids: Tensor) -> Tensor:
    """The sum of the chosen rows in each segment; a row for each index is an upper bound."""
    return ops.segment_reduce(ctx, data, segment_ids, indices=indices, padded=True)


ie.variant(
    segment_sum,
    "SparseSegmentMean",
    summary="The mean of the chosen rows in each segment; a row for each index is an upper bound.",
)
ie.variant(
    segment_sum,
    "SparseSegmentSqrtN",
    summary=(
        "The sum, over the root of the count, of the chosen rows in each segment; "
        "a row for each index is an upper bound."
    ),
)


@ie.rule("SparseToDense", kind="sparse", example=example([5, 2], constant([4, 6]), [5]))
def sparse_to_dense(
    ctx: Context,
    params: LayerParams,
    indices: Tensor,
    dense_shape: Tensor,
    values: Tensor,
    default: Tensor | None = None,
) -> Tensor:
    """A dense tensor of the given shape, with the values at their indices."""
    return ops.sparse_to_dense(ctx, indices, values, dense_shape)


@ie.rule("ExperimentalSparseWeightedSum", kind="sparse", example=example([5, 2], [5], constant([4, 6]), [100, 16], []))
def sparse_weighted_sum(
    ctx: Context,
    params: LayerParams,
    indices: Tensor,
    values: Tensor,
    dense_shape: Tensor,
    table: Tensor,
    default: Tensor,
    weights: Tensor | None = None,
) -> Tensor:
    """For each row of a sparse matrix of ids, the weighted sum of their rows in the table."""
    ctx.match(indices=(indices, "_ 2"), dense_shape=(dense_shape, "2"))
    rows, _ = ctx.dims(ops.sparse_to_dense(ctx, indices, values, dense_shape), 2)
    ctx.require_rank(table, min_rank=1, what="the table")
    return table.with_size(0, rows)


@ie.rule("SparseFillEmptyRows", kind="sparse", outputs=3, example=example([5, 2], [5], constant([4, 6]), []))
def sparse_fill_empty_rows(
    ctx: Context, params: LayerParams, indices: Tensor, values: Tensor, dense_shape: Tensor, default: Tensor
) -> list[Tensor]:
    """Indices and values with a default in each empty row, and flags for those; a full matrix is an upper bound."""
    indices, values, flags = ops.sparse_fill_empty_rows(ctx, indices, values, dense_shape, padded=True)
    return [indices, values, flags.with_dtype(None)]
