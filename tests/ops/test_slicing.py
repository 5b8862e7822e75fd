"""Slices from input vectors, and crops."""

import pytest

from arrays import assert_same, bounds_of, conditions_of, counting, tensor, unknown
from shapeinfer import Context, ShapeMismatchError, Tensor, ops
from shapeinfer.dims import evaluate, symbol

N = symbol("N")

INT32_MAX = 2**31 - 1


def test_ranges_along_listed_axes():
    array = counting(3, 4, 5)
    found = ops.slice_ranges(
        Context(), tensor(array), tensor([-1, 1]), tensor([0, 9]), tensor([-2, 1]), tensor([-1, 0])
    )
    assert_same(found, array[1:9, :, -1:0:-2])


def test_ranges_cut_the_first_axes_by_default():
    array = counting(3, 4, 5)
    assert_same(ops.slice_ranges(Context(), tensor(array), tensor([1, 2]), tensor([2, 4])), array[1:2, 2:4])


def test_an_unknown_bound_leaves_the_other_axes_exact():
    ctx, starts = Context(), Tensor((2,), "int64", (None, 1))
    assert bounds_of(ctx, ops.slice_ranges(ctx, Tensor((3, 4, 5)), starts, tensor([2, 3]))) == [(0, 3), (2, 2), (5, 5)]


def test_unknown_axes_bound_every_size():
    ctx = Context()
    found = ops.slice_ranges(ctx, Tensor((3, 4)), tensor([0]), tensor([1]), axes=unknown(1))
    assert bounds_of(ctx, found) == [(0, 3), (0, 4)]


def test_the_vectors_must_have_one_length():
    with pytest.raises(ShapeMismatchError, match="one length"):
        ops.slice_ranges(Context(), Tensor((3, 4)), tensor([0]), tensor([1, 1]))


@pytest.mark.parametrize(
    ("extremes", "dtype", "forward", "backward"),
    [
        ("number", "int32", INT32_MAX, 0),
        ("edge", "int32", 2**32, 0),
        ("edge", "int64", INT32_MAX, 0),
        ("open", "int64", 2**32, 4),
    ],
)
def test_the_greatest_int32_as_a_stop(extremes, dtype, forward, backward):
    stop = tensor([INT32_MAX], dtype)
    (length,) = ops.slice_ranges(Context(), Tensor((N,)), tensor([0]), stop, extremes=extremes).shape
    assert evaluate(length, {"N": 2**32}) == forward
    assert ops.slice_ranges(Context(), Tensor((9,)), tensor([3]), stop, tensor([-1]), extremes=extremes).shape == (
        backward,
    )


def test_crop():
    array = counting(3, 4, 5)
    assert_same(ops.crop(Context(), tensor(array), [-1, 0], [1, 2], [3, 1]), array[2:3, :, 1:4])
    ctx = Context()
    assert ops.crop(ctx, Tensor((2, N)), [1], [3], [4]).shape == (2, 4)
    assert conditions_of(ctx) == ["N >= 7"]


@pytest.mark.parametrize(("start", "size"), [(-1, 1), (0, -1), (3, 2)])
def test_a_crop_must_lie_within_its_axis(start, size):
    with pytest.raises(ShapeMismatchError):
        ops.crop(Context(), Tensor((4,)), [0], [start], [size])


def test_unknown_ranks():
    x = Tensor(None, "int8")
    assert ops.crop(Context(), x, [0], [0], [1]) == x
    assert ops.slice_ranges(Context(), x, tensor([0]), tensor([1])) == x


def test_an_update_must_fit_the_tensor_whose_block_it_replaces():
    ctx, start = Context(), Tensor((2,), "int32")
    assert ops.update_slice(ctx, Tensor((N, 6)), Tensor((2, 6)), start).shape == (N, 6)
    assert conditions_of(ctx) == ["N >= 2"]
    with pytest.raises(ShapeMismatchError):
        ops.update_slice(ctx, Tensor((N, 6)), Tensor((2, 7)), start)
