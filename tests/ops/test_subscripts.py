"""Basic and advanced indexing, against NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arrays import arrays, assert_same, bounds_of, conditions_of, counting, tensor, unknown
from shapeinfer import (
    Context,
    InvalidInputsError,
    ShapeInferError,
    Tensor,
    ops,
)
from shapeinfer.dims import evaluate, symbol

N = symbol("N")

bounds = st.none() | st.integers(-5, 5)
slices = st.builds(slice, bounds, bounds, st.sampled_from([1, 2, -1, -2]))


def ours(item):
    if isinstance(item, slice):
        return ops.Cut(item.start, item.stop, item.step or 1)
    if isinstance(item, int):
        return ops.Pick(item)
    if isinstance(item, np.ndarray):
        return tensor(item, item.dtype.name)
    return item


def assert_indexes_alike(array, items):
    try:
        expected = array[tuple(items)]
    except IndexError:
        with pytest.raises(ShapeInferError):
            ops.index(Context(), tensor(array), [ours(item) for item in items])
    else:
        assert_same(ops.index(Context(), tensor(array), [ours(item) for item in items]), expected)


@given(arrays, st.lists(slices | st.integers(-4, 4) | st.sampled_from([None, ...]), max_size=4))
def test_basic_indexing(array, items):
    assert_indexes_alike(array, items)


def test_advanced_indexing():
    rng = np.random.default_rng(0)

    def item():
        kind = rng.choice(["slice", "integer", "positions", "positions", "mask", "other"])
        if kind == "slice":
            return slice(int(rng.integers(-1, 2)), None, int(rng.choice([1, -1])))
        if kind == "integer":
            return int(rng.integers(-3, 3))
        if kind == "positions":
            return np.asarray(rng.integers(-3, 3, rng.choice([1, 2], rng.integers(3))))
        if kind == "mask":
            return np.asarray(rng.random(rng.choice([2, 3], rng.integers(3))) < 0.6)
        return [None, ...][rng.integers(2)]

    for _ in range(3000):
        array = counting(*rng.choice([2, 3], rng.integers(2, 5)))
        items = [item() for _ in range(rng.integers(1, 5))]
        assert_indexes_alike(array, items)


@pytest.mark.parametrize(
    "items",
    [
        [slice(None), np.array([0, 1]), np.array([[1], [2], [0]])],
        [np.array([0, 1]), slice(None), np.array([[1], [2], [0]])],
        [0, slice(None), np.array([1, 2])],
        [slice(None), np.array([0, 1]), ..., np.array([1, 2])],
        [slice(None), np.array([0, 1]), None, np.array([1, 2])],
        [np.array([9]), np.zeros(0, int)],
        [np.array(9), np.zeros(0, int)],
    ],
)
def test_where_the_broadcast_shape_goes_and_when_positions_are_checked(items):
    assert_indexes_alike(counting(2, 3, 4), items)


def test_symbolic_sizes():
    x, count = Tensor((N, 5, 6, 7), "float32"), symbol("K")
    assert ops.index(Context(), x, [ops.Cut(), unknown(count, 1), unknown(3)]) == Tensor((N, count, 3, 7), "float32")
    assert ops.index(Context(), x, [ops.Cut(), unknown(count), ..., ops.Pick(None)]).shape == (count, N, 6)


@pytest.mark.parametrize("size", [1, 2, 5])
def test_a_position_that_is_minus_one_at_some_sizes(size):
    ctx = Context()
    numbers = ops.arange(ctx, tensor(0), Tensor((), "int64", (N,)), tensor(1))
    span = ops.span_of(ops.index(ctx, numbers, [ops.Pick(N - 2)]))
    assert evaluate(span.low, {"N": size}) == evaluate(span.high, {"N": size}) == np.arange(size)[size - 2]


def test_known_positions_must_fit_a_symbolic_axis():
    ctx = Context()
    assert ops.index(ctx, Tensor((N, 5)), [tensor([0, 3])]).shape == (2, 5)
    assert conditions_of(ctx) == ["N >= 4"]


def test_a_mask_without_a_value_keeps_up_to_all_of_its_elements():
    ctx = Context()
    found = ops.index(ctx, Tensor((N, 3, 7)), [Tensor((2, 3), "bool")])
    assert bounds_of(ctx, found) == [(0, 6), (7, 7)]
    assert conditions_of(ctx) == ["N == 2"]


def test_unknown_ranks():
    assert ops.index(Context(), Tensor(None, "int8"), [unknown(2)]) == Tensor(None, "int8")
    assert ops.index(Context(), Tensor((2, 3), "int8"), [Tensor(None)]) == Tensor(None, "int8")


def test_floats_are_no_indices():
    with pytest.raises(InvalidInputsError, match="expected integers or booleans, found float32"):
        ops.index(Context(), Tensor((2, 3)), [Tensor((2,), "float32")])
