"""Fake quantization keeps the input's shape, whatever its limits are."""

import pytest

from shapeinfer import Context, ShapeMismatchError, Tensor, ops
from shapeinfer.dims import symbol

X = Tensor((symbol("N"), 1, 8), "float16")
ONE, ROWS = Tensor(()), Tensor((3, 1))


def test_limits_broadcast_to_the_input():
    assert ops.fake_quantize(Context(), X, Tensor((8,)), Tensor(None)) == X
    assert ops.fake_quantize(Context(), Tensor(None), ROWS, ROWS).shape is None
    with pytest.raises(ShapeMismatchError):
        ops.fake_quantize(Context(), X, ONE, ONE, ONE, ROWS)


def test_limits_that_broadcast_both_ways():
    assert ops.fake_quantize(Context(), X, ROWS, ONE, both_ways=True) == X
    with pytest.raises(ShapeMismatchError):
        ops.fake_quantize(Context(), Tensor(None), ROWS, Tensor((4, 1)), both_ways=True)
