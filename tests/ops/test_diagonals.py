"""From matrices to their diagonals, and back."""

import numpy as np
import pytest

from shapeinfer import Context, Tensor, ops
from shapeinfer.dims import evaluate, symbol


@pytest.mark.parametrize("offset", range(-5, 6))
def test_diagonals_are_numpys(offset):
    result = ops.diagonal(Context(), Tensor((4, 2, symbol("N"))), offset, 0, -1)
    for size in range(1, 8):
        expected = np.diagonal(np.zeros((4, 2, size)), offset, 0, -1).shape
        assert tuple(evaluate(dim, {"N": size}) for dim in result.shape) == expected


@pytest.mark.parametrize("offset", [-2, 0, 3])
def test_a_vector_becomes_a_diagonal(offset):
    side, _ = np.diag(np.zeros(4), offset).shape
    assert ops.embed_diagonal(Context(), Tensor((2, 4)), offset, 0, 2).shape == (side, 2, side)
