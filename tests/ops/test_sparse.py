"""Segments, bags and sparse tensors, against hand arithmetic."""

import pytest

from shapeinfer import Context, ShapeMismatchError, Tensor, ops
from shapeinfer.dims import symbol

N = symbol("N")
TABLE = Tensor((100, 16), "float32")


def vector(*elements):
    return Tensor((len(elements),), "int64", elements)


def test_segment_reduce():
    ctx, rows, ids = Context(), Tensor((3, N)), vector(0, 0, 4)
    assert ops.segment_reduce(ctx, rows, ids).shape == (5, N)
    assert ops.segment_reduce(ctx, rows, ids, 7).shape == (7, N)
    assert ops.segment_reduce(ctx, rows, ids, vector(8)).shape == (8, N)
    assert ops.segment_reduce(ctx, TABLE, ids, indices=Tensor((3,)), padded=True) == Tensor((3, 16), "float32")
    assert ctx.bounds(ops.segment_reduce(ctx, rows, Tensor((3,))).shape[0]) == (0, None)
    assert ops.segment_reduce(ctx, Tensor(None), ids).shape is None
    with pytest.raises(ShapeMismatchError):
        ops.segment_reduce(ctx, TABLE, ids)


def test_embedding_bag():
    ctx, indices = Context(), Tensor((9,))
    assert ops.embedding_bag(ctx, TABLE, Tensor((N, 4))) == Tensor((N, 16), "float32")
    assert ops.embedding_bag(ctx, TABLE, indices, Tensor((3,)), Tensor((9,))).shape == (3, 16)
    assert ops.embedding_bag(ctx, TABLE, indices, Tensor((N,)), include_last_offset=True).shape == (N - 1, 16)
    assert ops.embedding_bag(ctx, TABLE, Tensor(None), Tensor((3,))).shape == (3, 16)
    with pytest.raises(ShapeMismatchError):
        ops.embedding_bag(ctx, TABLE, indices, Tensor((3,)), Tensor((8,)))


def test_sparse_to_dense():
    indices, elements = Tensor((5, 2)), Tensor((5,), "float32")
    assert ops.sparse_to_dense(Context(), indices, elements, vector(4, N)) == Tensor((4, N), "float32")
    assert ops.sparse_to_dense(Context(), indices, elements, Tensor(None)).rank == 2
    assert ops.sparse_to_dense(Context(), Tensor(None), elements, Tensor(None)).rank is None
    with pytest.raises(ShapeMismatchError):
        ops.sparse_to_dense(Context(), indices, elements, vector(4, 5, 6))


def test_sparse_fill_empty_rows():
    ctx, elements, shape = Context(), Tensor((3,)), vector(5, 6)
    indices = Tensor((3, 2), "int64", (0, 1, 0, 3, 2, 0))  # rows 1, 3 and 4 are empty
    assert [x.shape for x in ops.sparse_fill_empty_rows(ctx, indices, elements, shape)] == [(6, 2), (6,), (5,)]
    assert ops.sparse_fill_empty_rows(ctx, indices, elements, shape, padded=True)[1].shape == (30,)
    (count,) = ops.sparse_fill_empty_rows(ctx, indices.without_value(), elements, shape)[1].shape
    assert ctx.bounds(count) == (5, 8)
