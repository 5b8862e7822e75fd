"""Types that work on sparse tensors, given as indices, values and a dense shape."""

from __future__ import annotations

from shapeinfer.builtin.rules.common import LayerParams, example, require_shape, vector
from shapeinfer.engine.context import Context
from shapeinfer.engine.rule import rule
from shapeinfer.engine.tensor import Tensor
from shapeinfer.shapes import Shape


def _dense_shape(ctx: Context, indices: Tensor, values: Tensor, shape: Tensor, rank: int | None = None) -> Shape | None:
    """Check that the three parts of a sparse tensor fit, and give the shape that it stands for."""
    count, columns = ctx.dims(indices, 2, what="the indices")
    if rank is not None:
        columns = ctx.merge(rank, columns, "the indices need a column for each axis")
    require_shape(ctx, values, (count,), "the values", "one for each row of the indices")
    length = require_shape(ctx, shape, (columns,), "the dense shape", "a size for each column of the indices")
    if shape.value is not None or not isinstance(length[0], int) or shape.shape == length:
        return ctx.sizes(shape, "the dense shape")
    # Only the indices tell how long it is.
    ctx.missing(shape, "the dense shape")
    return None if rank is None else tuple(ctx.fresh(ctx.cause(shape)) for _ in range(rank))


def _segments(ctx: Context, params: LayerParams, data: Tensor, indices: Tensor, segment_ids: Tensor) -> Tensor:
    count = ctx.dims(indices, 1, what="the indices")
    count = require_shape(ctx, segment_ids, count, "the segment ids", "one for each index")
    return data.with_shape(None if data.shape is None else (*count, *ctx.dims(data, min_rank=1)[1:]))


RULES = [
    rule(
        f"SparseSegment{name}",
        kind="sparse",
        summary=f"{result} of the chosen rows in each segment; a row for each index is an upper bound.",
        example=example([100, 16], [5], [5]),
    )(_segments)
    for name, result in (("Sum", "The sum"), ("Mean", "The mean"), ("SqrtN", "The sum, over the root of the count,"))
]


@rule("SparseToDense", kind="sparse", example=example([5, 2], vector(4, 6), [5]))
def sparse_to_dense(
    ctx: Context,
    params: LayerParams,
    indices: Tensor,
    dense_shape: Tensor,
    values: Tensor,
    default: Tensor | None = None,
) -> Tensor:
    """A dense tensor of the given shape, with the values at their indices."""
    return values.with_shape(_dense_shape(ctx, indices, values, dense_shape))


@rule("ExperimentalSparseWeightedSum", kind="sparse", example=example([5, 2], [5], vector(4, 6), [100, 16], []))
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
    dense = _dense_shape(ctx, indices, values, dense_shape, 2)
    if dense is None or table.shape is None:
        return table.with_shape(None)
    return table.with_shape((dense[0], *ctx.dims(table, min_rank=1, what="the table")[1:]))


@rule("SparseFillEmptyRows", kind="sparse", outputs=3, example=example([5, 2], [5], vector(4, 6), []))
def sparse_fill_empty_rows(
    ctx: Context, params: LayerParams, indices: Tensor, values: Tensor, dense_shape: Tensor, default: Tensor
) -> list[Tensor]:
    """Indices and values with a default in each empty row, and flags for those; a full matrix is an upper bound."""
    dense = _dense_shape(ctx, indices, values, dense_shape, 2)
    assert dense is not None
    count = ctx.product(dense)
    return [indices.with_shape((count, 2)), values.with_shape((count,)), Tensor(dense[:1])]
