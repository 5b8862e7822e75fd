"""Operations that put the elements in another order."""

import numpy as np
import pytest

from arrays import assert_same, bounds_of, conditions_of, counting, tensor, unknown
from shapeinfer import (
    Context,
    InvalidInputsError,
    InvalidParamsError,
    ShapeMismatchError,
    Tensor,
    ops,
)
from shapeinfer.dims import symbol

N = symbol("N")


def test_transposing_by_an_input():
    array = counting(2, 3, 4)
    assert_same(ops.transpose(Context(), tensor(array), tensor([1, 2, 0])), array.transpose(1, 2, 0))
    assert_same(ops.transpose(Context(), tensor(array), tensor([])), array.T)


def test_transposing_in_an_unknown_order():
    ctx = Context()
    assert bounds_of(ctx, ops.transpose(ctx, Tensor((2, 7)), unknown(2))) == [(2, 7), (2, 7)]
    assert ops.transpose(ctx, Tensor((N, N)), unknown(2)).shape == (N, N)
    with pytest.raises(ShapeMismatchError, match="an entry for each axis"):
        ops.transpose(ctx, Tensor((2, 7)), unknown(3))


def test_flip_and_roll():
    array = counting(2, 3, 4)
    assert_same(ops.flip(Context(), tensor(array), tensor([0, -1, 2])), np.flip(array, (0, 2)))
    for operation in (ops.flip, ops.roll):
        assert operation(Context(), Tensor((N, 3)), [0]).shape == (N, 3)
        moved = operation(Context(), tensor(array), unknown(1))
        assert (moved.shape, moved.dtype, moved.value) == ((2, 3, 4), "int64", None)
        with pytest.raises(InvalidParamsError, match="out of range"):
            operation(Context(), Tensor((N, 3)), [2])


def test_each_sequence_has_a_length():
    ctx = Context()
    assert ops.reverse_sequence(ctx, Tensor((9, N, 2)), unknown(4), batch_axis=1, seq_axis=0).shape == (9, N, 2)
    assert conditions_of(ctx) == ["N == 4"]


def test_shuffled_channels_divide_into_groups():
    ctx = Context()
    assert ops.shuffle_channels(ctx, Tensor((2, 5, N)), 3, axis=-1).shape == (2, 5, N)
    assert conditions_of(ctx) == ["N % 3 == 0"]


@pytest.mark.parametrize(
    ("layout", "deep", "wide"),
    [
        (None, (7, 7, 12, N, 5), (7, 7, 3, 2 * N, 10)),
        ("NCHW", (7, 12, N, 5), (7, 3, 2 * N, 10)),
        ("NHWC", (7, N, 5, 12), (7, 2 * N, 10, 3)),
        ("NC...", (7, 24, N, 5, 1), (7, 3, 2 * N, 10, 2)),
        ("N...C", (7, N, 12), (7, 2 * N, 6)),
        ("C...", (12, N, 5), (3, 2 * N, 10)),
    ],
)
def test_depth_and_space(layout, deep, wide):
    assert ops.depth_to_space(Context(), Tensor(deep), 2, layout=layout).shape == wide
    assert ops.space_to_depth(Context(), Tensor(wide), 2, layout=layout).shape == deep


@pytest.mark.parametrize("operation", [ops.depth_to_space, ops.space_to_depth])
def test_a_layout_may_tell_the_rank(operation):
    assert operation(Context(), Tensor(None), 2, layout="NHWC").rank == 4
    assert operation(Context(), Tensor(None, "int8"), 2, layout="N...C") == Tensor(None, "int8")
    with pytest.raises(InvalidInputsError, match="rank 3 or more"):
        operation(Context(), Tensor((4, 4)), 2, layout="N...C")


def test_batch_and_space():
    lists = [2, 3], [1, 0], [0, 2]
    assert ops.space_to_batch(Context(), Tensor((N, 5, 7, 8)), *lists).shape == (6 * N, 3, 3, 8)
    assert ops.batch_to_space(Context(), Tensor((6 * N, 3, 3, 8)), *lists).shape == (N, 5, 7, 8)
    for operation in (ops.space_to_batch, ops.batch_to_space):
        assert operation(Context(), Tensor(None), *lists).shape is None
        with pytest.raises(ShapeMismatchError, match="multiple"):
            operation(Context(), Tensor((4, 4, 4, 4)), *lists)


def test_moving_axes():
    array = np.arange(12).reshape(2, 3, 1, 2)
    assert_same(ops.move_axes(Context(), tensor(array), [0, -1], [2, 0]), np.moveaxis(array, [0, -1], [2, 0]))
