"""Flattening, squeezing and unsqueezing."""

import pytest

from arrays import assert_same, bounds_of, conditions_of, counting, tensor, unknown
from shapeinfer import Context, ShapeMismatchError, Tensor, ops
from shapeinfer.dims import symbol

N = symbol("N")


def test_flatten():
    array = counting(2, 3, 4)
    assert_same(ops.flatten(Context(), tensor(array), 0, -2), array.reshape(6, 4))
    assert ops.flatten(Context(), Tensor((2, N, 4)), 1).shape == (2, 4 * N)
    assert ops.flatten(Context(), Tensor(None)).shape is None


@pytest.mark.parametrize(("axis", "shape"), [(0, (1, 6 * N)), (1, (N, 6)), (-1, (2 * N, 3)), (3, (6 * N, 1))])
def test_flatten_to_matrix(axis, shape):
    assert ops.flatten_to_matrix(Context(), Tensor((N, 2, 3)), axis).shape == shape
    assert ops.flatten_to_matrix(Context(), Tensor(None), axis).rank == 2


@pytest.mark.parametrize(
    ("axes", "policies", "shape"),
    [
        (tensor([0, -4]), {}, (3, 1, 5)),
        (None, {}, (3, 5)),
        ([], {}, (1, 3, 1, 5)),
        (tensor([]), {"empty_axes": "all"}, (3, 5)),
        ([1, 2], {"other_sizes": "keep"}, (1, 3, 5)),
        (unknown(2), {}, None),
        (unknown(1), {"other_sizes": "keep"}, None),
    ],
)
def test_squeeze(axes, policies, shape):
    assert ops.squeeze(Context(), Tensor((1, 3, 1, 5)), axes, **policies).shape == shape


def test_squeezing_a_symbolic_axis():
    ctx = Context()
    assert ops.squeeze(ctx, Tensor((N, 3)), [0], other_sizes="keep").shape is None
    assert conditions_of(ctx) == []
    assert ops.squeeze(ctx, Tensor((N, 3)), [0]).shape == (3,)
    assert conditions_of(ctx) == ["N == 1"]


def test_squeezing_one_unknown_axis():
    ctx = Context()
    assert bounds_of(ctx, ops.squeeze(ctx, Tensor((1, 3, 1, 5)), unknown(1))) == [(1, 3), (1, 3), (5, 5)]
    assert ops.squeeze(ctx, Tensor((2, 3)), unknown(1), other_sizes="keep").shape == (2, 3)
    with pytest.raises(ShapeMismatchError, match="size 1"):
        ops.squeeze(ctx, Tensor((2, 3)), unknown(1))


def test_unsqueezing_unknown_axes():
    ctx = Context()
    assert bounds_of(ctx, ops.unsqueeze(ctx, Tensor((2, 7)), unknown(2))) == [(1, 2), (1, 7), (1, 7), (1, 7)]
    assert ops.unsqueeze(ctx, Tensor((2, 7)), unknown(N)).shape is None
    assert ops.unsqueeze(ctx, Tensor(None), tensor([0])).shape is None


def test_unflattening_an_axis():
    assert ops.unflatten(Context(), Tensor((0, 12, 5)), -2, (3, -1)).shape == (0, 3, 4, 5)
