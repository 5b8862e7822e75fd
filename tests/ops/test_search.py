"""Searches and selections, against NumPy."""

import numpy as np
import pytest

from shapeinfer import Context, ShapeMismatchError, Tensor, ops
from shapeinfer.dims import symbol

N = symbol("N")
ARRAY = np.array([[1, 2, 1], [3, 4, 3], [1, 2, 1], [5, 2, 5]])


def tensor(array):
    array = np.asarray(array)
    return Tensor(array.shape, "int64", tuple(array.reshape(-1).tolist()))


def test_top_k_reads_k_from_a_tensor():
    ctx, x = Context(), Tensor((N, 10))
    assert ops.top_k(ctx, x, tensor([3]), -1).shape == (N, 3)
    assert ops.top_k(ctx, x, tensor(30), 1, clamp=True).shape == (N, 10)
    assert ctx.bounds(ops.top_k(ctx, x, Tensor(()), 1).shape[1]) == (0, 10)
    with pytest.raises(ShapeMismatchError):
        ops.top_k(ctx, x, tensor(30), 1)


@pytest.mark.parametrize("axis", [None, 0, -1])
def test_compress(axis):
    assert ops.compress(Context(), tensor(ARRAY), tensor([1, 0, 1]), axis) == tensor(
        np.compress([1, 0, 1], ARRAY, axis)
    )


@pytest.mark.parametrize(("shape", "axis", "most"), [((4, 3), 1, 3), ((4, 3), None, 5), (None, None, 5)])
def test_an_unknown_mask_keeps_no_more_than_either_input_has(shape, axis, most):
    ctx = Context()
    assert ctx.bounds(ops.compress(ctx, Tensor(shape), Tensor((5,)), axis).shape[-1]) == (0, most)


@pytest.mark.parametrize("axis", [None, 0, -1])
def test_unique_counts_known_elements(axis):
    distinct, first, inverse, counts = np.unique(ARRAY, True, True, True, axis)
    found = ops.unique(Context(), tensor(ARRAY), axis)
    assert [output.shape for output in found] == [distinct.shape, first.shape, (inverse.size,), counts.shape]


def test_unique_bounds_unknown_elements():
    ctx = Context()
    distinct, first, inverse, counts = ops.unique(ctx, Tensor((N, 6), "float32"), tensor(1))
    (count,) = counts.shape
    assert ctx.bounds(count) == (1, 6)
    assert (distinct, first.shape, inverse.shape) == (Tensor((N, count), "float32"), (count,), (6,))
    assert ops.unique(ctx, Tensor((N, 6)), padded=True)[0].shape == (6 * N,)


def test_unique_with_an_unknown_axis_or_rank():
    ctx = Context()
    distinct, _, inverse, _ = ops.unique(ctx, Tensor((4, 6)), Tensor(()))
    assert [ctx.bounds(size)[1] for size in distinct.shape + inverse.shape] == [4, 6, 6]
    assert [output.rank for output in ops.unique(ctx, Tensor(None), 0)] == [None, 1, 1, 1]
    assert [output.rank for output in ops.unique(ctx, Tensor(None))] == [1, 1, 1, 1]


@pytest.mark.parametrize("sequence", [(5,), (N, 5), None])
def test_search_sorted(sequence):
    assert ops.search_sorted(Context(), Tensor(sequence), Tensor((N, 9), "float32")) == Tensor((N, 9), "int64")


def test_each_row_needs_its_own_sequence():
    with pytest.raises(ShapeMismatchError):
        ops.search_sorted(Context(), Tensor((2, 5)), Tensor((3, 9)))
