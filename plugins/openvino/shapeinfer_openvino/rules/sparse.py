"""Embedding bags, segments and sparse tensors."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example, typed
from shapeinfer_openvino.dialect import openvino

_TABLE = [100, 16]


def _check_rows(ctx: Context, table: Tensor, indices: Tensor) -> None:
    if table.shape:
        rows = table.shape[0]
        ops.require_between(ctx, indices, 0, rows - 1, f"the indices must lie within a table of {rows} rows")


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
    ctx.require_rank(default_index, 0, what="the default index")
    _check_rows(ctx, table, indices)
    return ops.embedding_bag(ctx, table, indices, offsets, weights)


@openvino.rule("EmbeddingBagPackedSum", since=3, kind="sparse", example=example(_TABLE, typed("int64", 3, 4), [3, 4]))
def bag_packed_sum(
    ctx: Context, params: Params, table: Tensor, indices: Tensor, weights: Tensor | None = None
) -> Tensor:
    """Sum equally long bags of rows."""
    _check_rows(ctx, table, indices)
    return ops.embedding_bag(ctx, table, indices, weights=weights)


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
    _check_rows(ctx, table, indices)
    return ops.segment_reduce(ctx, table, segment_ids, num_segments, indices=indices)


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
    ctx.require_rank(num_segments, 0, what="the number of segments")
    return ops.segment_reduce(ctx, x, segment_ids, num_segments)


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
) -> tuple[Tensor, Tensor, Tensor]:
    """Put a default into each empty row of a sparse matrix, and tell which rows those were."""
    ctx.require_rank(default, 0, what="the default")
    return ops.sparse_fill_empty_rows(ctx, indices, values, dense_shape)
