"""Expanding and tiling."""

import numpy as np
import pytest

from arrays import assert_same, counting, tensor
from shapeinfer import (
    Context,
    ShapeMismatchError,
    Tensor,
    ops,
)
from shapeinfer.dims import evaluate, symbol

N = symbol("N")


@pytest.mark.parametrize("repeats", [[2], [2, 1], [2, 1, 3]])
def test_tiling_with_leading_ones(repeats):
    array = counting(2, 3)
    assert_same(ops.tile(Context(), tensor(array), repeats, leading_ones=True), np.tile(array, repeats))


def test_unknown_repeats():
    assert ops.tile(Context(), Tensor((2, 3)), None).rank == 2
    assert ops.tile(Context(), Tensor((2, 3)), None, leading_ones=True).shape is None
    assert ops.tile(Context(), Tensor(None), [2], leading_ones=True).shape is None


def test_minus_one_copies_a_size():
    def expanded(shape, target):
        return ops.expand(Context(), Tensor(shape), target, both_ways=False, minus_one_copies=True).shape

    assert expanded((N, 1), [4, -1, 5]) == (4, N, 5)
    assert expanded(None, [-1, 5])[1:] == (5,)
    (size,) = expanded((1,), [N - 2])
    assert [evaluate(size, {"N": n}) for n in (1, 2, 7)] == [1, 0, 5]
    with pytest.raises(ShapeMismatchError, match="no size for -1 to copy"):
        expanded((3,), [-1, 3])


@pytest.mark.parametrize("indexing", ["ij", "xy"])
def test_meshgrid(indexing):
    vectors = [np.arange(2), np.arange(3), np.arange(4)]
    grids = ops.meshgrid(Context(), [tensor(vector) for vector in vectors], indexing=indexing)
    for grid, expected in zip(grids, np.meshgrid(*vectors, indexing=indexing), strict=True):
        assert_same(grid, expected)


@pytest.mark.parametrize(("repeats", "axis"), [(2, None), ([2], 0), ([1, 0, 4], -1)])
def test_repeating_elements(repeats, axis):
    result = ops.repeat_elements(Context(), Tensor((2, 3)), tensor(np.array(repeats)), axis)
    assert result.shape == np.repeat(np.zeros((2, 3)), repeats, axis).shape
