"""Operations on segments, bags of rows and sparse tensors."""

from __future__ import annotations

from shapeinfer.dims import Dim, eq, if_else
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Span, Tensor
from shapeinfer.ops import values
from shapeinfer.shapes import Shape


def segment_reduce(
    ctx: Context,
    x: Tensor,
    segment_ids: Tensor,
    num_segments: Dim | Tensor | None = None,
    *,
    indices: Tensor | None = None,
    padded: bool = False,
) -> Tensor:
    """Reduce the rows of `x` that share a segment, to one row for each segment.

    The vector `segment_ids` has an entry for each row, or for each of the `indices` that choose rows.
    Without `num_segments`, the greatest id tells it. With `padded`, there is a row for each id instead.
    """
    ctx.require_rank(x, min_rank=1)
    count = ctx.match(indices=(indices, "count"), segment_ids=(segment_ids, "count"))["count"]
    if indices is None and x.shape is not None:
        count = ctx.merge(x.shape[0], count, "each row needs a segment")
    if isinstance(num_segments, Tensor):
        return x.with_size(0, ctx.size(num_segments, "the number of segments"))
    if num_segments is not None:
        ctx.require(num_segments >= 0, "the number of segments must be at least 0", found=num_segments)
        return x.with_size(0, num_segments)
    if padded:
        return x.with_size(0, count)
    if isinstance(span := segment_ids.content, Span):
        ctx.require((span.low >= 0) | eq(count, 0), "the segment ids can't be negative", found=span.low)
        return x.with_size(0, if_else(ctx.reduce(eq(count, 0)), 0, span.high + 1))
    ids = None if segment_ids.value is None else ctx.sizes(segment_ids, "the segment ids")
    return x.with_size(0, ctx.fresh("data") if ids is None else ctx.maximum(-1, *ids) + 1)


def embedding_bag(
    ctx: Context,
    table: Tensor,
    indices: Tensor,
    offsets: Tensor | None = None,
    weights: Tensor | None = None,
    *,
    include_last_offset: bool = False,
) -> Tensor:
    """Reduce bags of a table's rows, to one row for each bag.

    `indices` is `[bags, count]`, or a vector in which `offsets` says where each bag starts. `weights` has its shape.
    With `include_last_offset`, one more offset says where the last bag ends.
    """
    ctx.require_rank(table, min_rank=1, what="the table")
    if offsets is None:
        bags = ctx.match(indices=(indices, "bags count"), weights=(weights, "bags count"))["bags"]
    else:
        bags = ctx.match(indices=(indices, "count"), offsets=(offsets, "bags"), weights=(weights, "count"))["bags"]
        if include_last_offset:
            ctx.require(bags >= 1, "the offsets must hold the end of the last bag", found=bags)
            bags -= 1
    return table.with_size(0, bags)


def sparse_to_dense(ctx: Context, indices: Tensor, elements: Tensor, dense_shape: Tensor) -> Tensor:
    """The tensor of the shape `dense_shape` that has `elements` at `indices`.

    `indices` is `[count, rank]`, `elements` is `[count]` and `dense_shape` is `[rank]`.
    """
    _, shape = _sparse_sizes(ctx, indices, elements, dense_shape)
    return elements.with_shape(shape)


def sparse_fill_empty_rows(
    ctx: Context, indices: Tensor, elements: Tensor, dense_shape: Tensor, *, padded: bool = False
) -> tuple[Tensor, Tensor, Tensor]:
    """Put an element into each empty row of a sparse matrix, which is given as for `sparse_to_dense`.

    The outputs are the new indices, the new elements, and a flag for each row that tells whether it was empty.
    With `padded`, the first two have room for a full matrix.
    """
    count, shape = _sparse_sizes(ctx, indices, elements, dense_shape, rank=2)
    assert shape is not None
    rows, columns = shape
    total = ctx.product((rows, columns)) if padded else _count_when_filled(ctx, indices, count, rows)
    return indices.with_shape((total, 2)), elements.with_shape((total,)), Tensor((rows,), "bool")


def _sparse_sizes(
    ctx: Context, indices: Tensor, elements: Tensor, dense_shape: Tensor, rank: int | None = None
) -> tuple[Dim, Shape | None]:
    """Require the three parts of a sparse tensor to fit each other. Give its count of elements, and its shape."""
    axes = "rank" if rank is None else str(rank)
    size = ctx.match(values=(elements, "count"), dense_shape=(dense_shape, axes), indices=(indices, f"count {axes}"))
    if rank is None and (length := values.small([size["rank"]])):
        (rank,) = length
    if rank is None:
        return size["count"], ctx.sizes(dense_shape, "the dense shape")
    return size["count"], ctx.sizes(dense_shape, "the dense shape", count=rank)


def _count_when_filled(ctx: Context, indices: Tensor, count: Dim, rows: Dim) -> Dim:
    listed = values.listed(indices)
    if listed is not None:
        used_rows = set(listed[::2])
        numbers = [row for row in used_rows if isinstance(row, int)]
        if len(numbers) == len(used_rows):
            # An index outside the matrix fills no row.
            filled = sum(if_else(row < rows, 1, 0) for row in numbers if row >= 0)
            return count + rows - filled
    return ctx.fresh("data", ctx.maximum(count, rows), count + rows)
