"""Tensors from NumPy's arrays, for tests that compare an operation with NumPy."""

import math

import numpy as np
from hypothesis import strategies as st

from shapeinfer import Tensor
from shapeinfer.engine.state import state_of


def counting(*shape):
    """An array whose elements all differ."""
    return np.arange(math.prod(shape)).reshape(shape) + 1


arrays = st.lists(st.integers(0, 4), min_size=1, max_size=3).map(lambda shape: counting(*shape))


def tensor(array, dtype="int64"):
    array = np.asarray(array).astype(int)
    return Tensor(array.shape, dtype, tuple(array.reshape(-1).tolist()))


def unknown(*shape):
    """An integer input without a value."""
    return Tensor(shape, "int64")


def assert_same(found, array):
    array = np.asarray(array)
    assert found.shape == array.shape
    if array.size:
        assert found.value == tuple(array.reshape(-1).tolist())


def bounds_of(ctx, found):
    """The least and the most of each size."""
    return [ctx.bounds(size) for size in found.shape]


def conditions_of(ctx):
    return [condition.expr for condition in state_of(ctx).conditions]
