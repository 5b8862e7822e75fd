"""Decompositions and linear systems, beside NumPy."""

import numpy as np
import pytest

from shapeinfer import Context, ShapeMismatchError, Tensor, ops


@pytest.mark.parametrize("shape", [(3, 5), (2, 5, 3), (4, 4)])
@pytest.mark.parametrize("full", [False, True])
def test_factors_have_numpys_shapes(shape, full):
    factors = np.linalg.qr(np.ones(shape), "complete" if full else "reduced")
    assert [x.shape for x in ops.qr(Context(), Tensor(shape), full=full)] == [x.shape for x in factors]
    left, values, right = np.linalg.svd(np.ones(shape), full_matrices=full)
    expected = [left.shape, values.shape, right.swapaxes(-1, -2).shape]
    assert [x.shape for x in ops.svd(Context(), Tensor(shape), full=full)] == expected


def test_a_system_is_solved_from_either_side():
    a, b = Tensor((2, 1, 3, 3)), Tensor((5, 3, 4))
    assert ops.solve(Context(), a, b).shape == (2, 5, 3, 4)
    assert ops.solve(Context(), a, Tensor((4, 3)), left=False).shape == (2, 1, 4, 3)
    with pytest.raises(ShapeMismatchError, match="a column for each"):
        ops.solve(Context(), a, b, left=False)
