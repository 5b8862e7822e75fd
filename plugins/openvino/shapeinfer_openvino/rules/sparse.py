"""Embedding bags, segments, sparse tensors and strings."""

from __future__ import annotations

from typing import cast

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dims import Dim, if_else
from shapeinfer_openvino.rules.declaring import Plain, const, match, op, size_of, sizes_of, typed

_TABLE = [100, 16]


def _rows(ctx: Context, table: Tensor, count: Dim) -> Tensor:
    return table.with_shape(
        None if table.shape is None else (count, *ctx.dims(table, min_rank=1, what="the table")[1:])
    )


def _by_offsets(
    ctx: Context,
    params: Plain,
    table: Tensor,
    indices: Tensor,
    offsets: Tensor,
    default_index: Tensor | None = None,
    weights: Tensor | None = None,
) -> Tensor:
    size = match(
        ctx,
        indices=(indices, "count"),
        offsets=(offsets, "bags"),
        default_index=(default_index, ""),
        weights=(weights, "count"),
    )
    return _rows(ctx, table, size["bags"])


def _packed(ctx: Context, params: Plain, table: Tensor, indices: Tensor, weights: Tensor | None = None) -> Tensor:
    return _rows(ctx, table, match(ctx, indices=(indices, "bags count"), weights=(weights, "bags count"))["bags"])


_OFFSETS = _TABLE, typed("int64", 9), typed("int64", 3), const(0), [9]
_PACKED = _TABLE, typed("int64", 3, 4), [3, 4]
BAGS = [
    op("EmbeddingBagOffsetsSum", 3, "sparse", *_OFFSETS, summary="Sum bags of rows that start at offsets.")(
        _by_offsets
    ),
    op("EmbeddingBagOffsets", 15, "sparse", *_OFFSETS, summary="Reduce bags of rows that start at offsets.")(
        _by_offsets
    ),
    op("EmbeddingBagPackedSum", 3, "sparse", *_PACKED, summary="Sum equally long bags of rows.")(_packed),
    op("EmbeddingBagPacked", 15, "sparse", *_PACKED, summary="Reduce equally long bags of rows.")(_packed),
]


@op("EmbeddingSegmentsSum", 3, "sparse", _TABLE, typed("int64", 9), typed("int64", 9), const(4), const(0), [9])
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
    match(ctx, indices=(indices, "count"), segment_ids=(segment_ids, "count"), weights=(weights, "count"))
    match(ctx, num_segments=(num_segments, ""), default_index=(default_index, ""))
    return _rows(ctx, table, size_of(ctx, num_segments, "the number of segments"))


@op("SegmentMax", 16, "sparse", [5, 16], const([0, 0, 1, 3, 3]), given={"fill_mode": "zero"})
def segment_max(
    ctx: Context, params: Plain, x: Tensor, segment_ids: Tensor, num_segments: Tensor | None = None
) -> Tensor:
    """The maximum of the rows of each segment."""
    count = match(ctx, segment_ids=(segment_ids, "count"), num_segments=(num_segments, ""))["count"]
    if x.shape:
        ctx.merge(x.shape[0], count, "each row needs a segment")
    if num_segments is not None:
        return _rows(ctx, x, size_of(ctx, num_segments, "the number of segments"))
    ids = ctx.sizes(segment_ids, "the segment ids") if segment_ids.value is not None else None
    return _rows(ctx, x, ctx.fresh("data") if ids is None else ctx.maximum(-1, *ids) + 1)


@op(
    "SparseFillEmptyRows", 16, "sparse", [3], const([5, 6]),
    {"shape": [3, 2], "dtype": "int64", "value": [0, 1, 0, 3, 2, 0]}, const(0.0), outputs=3,
)  # fmt: skip
def sparse_fill_empty_rows(
    ctx: Context, params: Params, values: Tensor, dense_shape: Tensor, indices: Tensor, default: Tensor
) -> list[Tensor]:
    """Put a default into each empty row of a sparse matrix, and tell which rows those were."""
    count = match(
        ctx,
        values=(values, "count"),
        dense_shape=(dense_shape, "2"),
        indices=(indices, "count 2"),
        default=(default, ""),
    )["count"]
    rows, _ = sizes_of(ctx, dense_shape, 2, "the dense shape")
    filled = set((ops.listed(indices) or (None,))[::2])
    if all(isinstance(row, int) for row in filled):
        total = count + rows - sum((if_else(row < rows, 1, 0) for row in cast(set[int], filled) if row >= 0), start=0)
    else:
        total = ctx.fresh("data", ctx.maximum(count, rows), count + rows)
    return [indices.with_shape((total, 2)), values.with_shape((total,)), Tensor((rows,), "bool")]


@op("StringTensorUnpack", 15, "sparse", typed("string", 2, 3), outputs=3)
def string_tensor_unpack(ctx: Context, params: Params, strings: Tensor) -> list[Tensor]:
    """Where each string begins and ends, and the bytes of all."""
    return [strings.with_dtype("int32"), strings.with_dtype("int32"), Tensor((ctx.fresh("data"),), "uint8")]


@op("StringTensorPack", 15, "sparse", typed("int32", 2, 3), typed("int32", 2, 3), typed("uint8", 40))
def string_tensor_pack(ctx: Context, params: Params, begins: Tensor, ends: Tensor, symbols: Tensor) -> Tensor:
    """Strings, from their bytes and where each begins and ends."""
    match(ctx, symbols=(symbols, "_"))
    if begins.shape is None or ends.shape is None:
        return Tensor(ends.shape if begins.shape is None else begins.shape, "string")
    return Tensor(ctx.merge_shapes(begins.shape, ends.shape, "each string needs a beginning and an end"), "string")
