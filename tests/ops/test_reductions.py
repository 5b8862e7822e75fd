"""Reductions, the position of an extreme, and running totals."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arrays import arrays, assert_same, bounds_of, counting, tensor, unknown
from shapeinfer import Context, ShapeMismatchError, Tensor, ops
from shapeinfer.dims import symbol

N = symbol("N")


@given(arrays, st.data(), st.booleans())
def test_sums_are_numpys(array, data, keep_dims):
    axes = data.draw(st.lists(st.integers(0, array.ndim - 1), unique=True))
    found = ops.reduce(Context(), tensor(array), tensor(axes), keep_dims, "add")
    assert_same(found, array.sum(tuple(axes), keepdims=keep_dims))


def test_an_empty_list_may_mean_all_axes():
    assert ops.reduce(Context(), Tensor((N, 3)), [], True, empty_axes="all").shape == (1, 1)
    assert ops.reduce(Context(), Tensor(None), [], False, empty_axes="all").shape == ()
    assert ops.reduce(Context(), Tensor(None), [], False).shape is None


def test_the_product_of_nothing_is_1():
    assert ops.reduce(Context(), Tensor((2, 0), "int64"), [1], False, "multiply").value == (1, 1)


def test_unknown_axes():
    ctx, x = Context(), Tensor((2, 5, 5))
    assert bounds_of(ctx, ops.reduce(ctx, x, unknown(1), False)) == [(2, 5), (5, 5)]
    assert bounds_of(ctx, ops.reduce(ctx, x, unknown(2), True)) == [(1, 2), (1, 5), (1, 5)]
    assert ops.reduce(ctx, x, unknown(2), False).shape is None


@pytest.mark.parametrize("axis", [None, 0, -1])
@pytest.mark.parametrize("keep_dims", [False, True])
def test_arg_reduce(axis, keep_dims):
    expected = counting(2, 3, 4).argmax(axis, keepdims=keep_dims).shape
    assert ops.arg_reduce(Context(), Tensor((2, 3, 4), "float32"), axis, keep_dims) == Tensor(expected, "int64")


def test_arg_reduce_along_an_input():
    ctx = Context()
    assert ops.arg_reduce(ctx, Tensor((N, 3)), tensor(1), False, "int32").without_value() == Tensor((N,), "int32")
    assert bounds_of(ctx, ops.arg_reduce(ctx, Tensor((2, 3)), unknown(), False)) == [(2, 3)]
    assert ops.arg_reduce(ctx, Tensor(None), 0, False) == Tensor(None, "int64")


def test_an_empty_axis_has_no_greatest_element():
    assert ops.arg_reduce(Context(), Tensor((0, 0)), 1, False, allow_empty=True).shape == (0,)
    for shape, allow_empty in [((0, 0), False), ((2, 0), True)]:
        with pytest.raises(ShapeMismatchError, match="can't be empty"):
            ops.arg_reduce(Context(), Tensor(shape), 1, False, allow_empty=allow_empty)


@pytest.mark.parametrize(
    ("operation", "policies", "value"),
    [
        ("add", {}, (2, 2 + N, 6 + N)),
        ("add", {"exclusive": True}, (0, 2, 2 + N)),
        ("multiply", {"reverse": True}, (8 * N, 4 * N, 4)),
        ("multiply", {"exclusive": True, "reverse": True}, (4 * N, 4, 1)),
        (None, {}, None),
    ],
)
def test_running_totals(operation, policies, value):
    x = Tensor((3,), "int64", (2, N, 4))
    assert ops.accumulate(Context(), x, tensor(-1), operation, **policies) == Tensor((3,), "int64", value)
    assert ops.accumulate(Context(), x, unknown(), operation, **policies) == Tensor((3,), "int64")
