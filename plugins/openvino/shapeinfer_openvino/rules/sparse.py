"""Embedding bags, segments and sparse tensors."""

from __future__ import annotations

from typing import cast

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example, typed
from shapeinfer.dims import Dim, if_else
from shapeinfer_openvino.dialect import openvino

_TABLE = [100, 16]


def _rows(ctx: Context, table: Tensor, count: Dim) -> Tensor:
    return table.with_shape(
        None if table.shape is None else (count, *ctx.dims(table, min_rank=1, what="the table")[1:])
    )


@openvino.rule(
    "EmbeddingBagOffsetsSum",
    since=3,
    kind="sparse",
    example=example(_TABLE, typed("int64", 9), typed("int64", 3), constant(0), [9]),
)
def bag_offsets_sum(
    ctx: Context,
    params: Params,
    table: Tensor,
    indices: Tensor,
    offsets: Tensor,
    default_index: Tensor | None = None,
    weights: Tensor | None = None,
) -> Tensor:
    """Sum bags of rows that start at offsets."""
    size = ctx.match(
        indices=(indices, "count"),
        offsets=(offsets, "bags"),
        default_index=(default_index, ""),
        weights=(weights, "count"),
    )
    return _rows(ctx, table, size["bags"])


@openvino.rule("EmbeddingBagPackedSum", since=3, kind="sparse", example=example(_TABLE, typed("int64", 3, 4), [3, 4]))
def bag_packed_sum(
    ctx: Context, params: Params, table: Tensor, indices: Tensor, weights: Tensor | None = None
) -> Tensor:
    """Sum equally long bags of rows."""
    return _rows(ctx, table, ctx.match(indices=(indices, "bags count"), weights=(weights, "bags count"))["bags"])


openvino.variant(
    bag_offsets_sum,
    "EmbeddingBagOffsets",
    since=15,
    summary="Reduce bags of rows that start at offsets.",
    ignored=["reduction"],
)
openvino.variant(
    bag_packed_sum, "EmbeddingBagPacked", since=15, summary="Reduce equally long bags of rows.", ignored=["reduction"]
)


@openvino.rule(
    "EmbeddingSegmentsSum",
    since=3,
    kind="sparse",
    example=example(_TABLE, typed("int64", 9), typed("int64", 9), constant(4), constant(0), [9]),
)
def embedding_segments_sum(
    ctx: Context,
    params: Params,
    table: Tensor,
    indices: Tensor,
    segment_ids: Tensor,
    num_segments: Tensor,
    default_index: Tensor | None = None,
    weights: Tensor | None = None,
) -> Tensor:
    """Sum the rows of each segment."""
    ctx.match(indices=(indices, "count"), segment_ids=(segment_ids, "count"), weights=(weights, "count"))
    ctx.match(num_segments=(num_segments, ""), default_index=(default_index, ""))
    return _rows(ctx, table, ctx.size(num_segments, "the number of segments"))


@openvino.rule(
    "SegmentMax",
    since=16,
    kind="sparse",
    example=example([5, 16], constant([0, 0, 1, 3, 3]), fill_mode="zero"),
    ignored=["fill_mode"],
)
def segment_max(
    ctx: Context, params: Params, x: Tensor, segment_ids: Tensor, num_segments: Tensor | None = None
) -> Tensor:
    """The maximum of the rows of each segment."""
    count = ctx.match(segment_ids=(segment_ids, "count"), num_segments=(num_segments, ""))["count"]
    if x.shape:
        ctx.merge(x.shape[0], count, "each row needs a segment")
    if num_segments is not None:
        return _rows(ctx, x, ctx.size(num_segments, "the number of segments"))
    ids = ctx.sizes(segment_ids, "the segment ids") if segment_ids.value is not None else None
    return _rows(ctx, x, ctx.fresh("data") if ids is None else ctx.maximum(-1, *ids) + 1)


@openvino.rule(
    "SparseFillEmptyRows",
    since=16,
    kind="sparse",
    example=example(
        [3], constant([5, 6]), {"shape": [3, 2], "dtype": "int64", "value": [0, 1, 0, 3, 2, 0]}, constant(0.0)
    ),
    outputs=3,
)
def sparse_fill_empty_rows(
    ctx: Context, params: Params, values: Tensor, dense_shape: Tensor, indices: Tensor, default: Tensor
) -> list[Tensor]:
    """Put a default into each empty row of a sparse matrix, and tell which rows those were."""
    count = ctx.match(
        values=(values, "count"), dense_shape=(dense_shape, "2"), indices=(indices, "count 2"), default=(default, "")
    )["count"]
    rows, _ = ctx.sizes(dense_shape, "the dense shape", count=2)
    filled = set((ops.listed(indices) or (None,))[::2])
    if all(isinstance(row, int) for row in filled):
        total = count + rows - sum((if_else(row < rows, 1, 0) for row in cast(set[int], filled) if row >= 0), start=0)
    else:
        total = ctx.fresh("data", ctx.maximum(count, rows), count + rows)
    return [indices.with_shape((total, 2)), values.with_shape((total,)), Tensor((rows,), "bool")]
