"""Gathers, scatters and one-hot, against NumPy and hand arithmetic."""

import numpy as np
import pytest

from shapeinfer import Context, InvalidInputsError, ShapeMismatchError, Tensor, ops
from shapeinfer.dims import symbol
from shapeinfer.engine.state import state_of

N = symbol("N")
DATA = Tensor((4, 10, 6), "float32")


def tensor(array):
    array = np.asarray(array)
    return Tensor(array.shape, "int64", tuple(array.reshape(-1).tolist()))


def test_gather_reads_its_axis_from_a_tensor():
    assert ops.gather(Context(), DATA, Tensor((N, 2)), tensor(-2)).shape == (4, N, 2, 6)
    assert ops.gather(Context(), DATA, Tensor((4, 2)), Tensor(()), batch_dims=1).rank == 3


def test_every_gather_picks_from_a_shape():
    shape = Tensor((3,), "int64", (N, 5, 7))
    assert ops.gather_elements(Context(), shape, tensor([2, 0]), 0).value == (7, N)
    assert ops.gather_nd(Context(), shape, tensor([[2], [0]])).value == (7, N)


@pytest.mark.parametrize(
    "call",
    [
        lambda ctx, check: ops.gather_elements(ctx, DATA, tensor([[[4]]]), 0, check=check),
        lambda ctx, check: ops.gather_elements(ctx, DATA, Tensor((1, 11, 1)), 0, check=check),
        lambda ctx, check: ops.gather_nd(ctx, DATA, tensor([[3, 10]]), check=check),
        lambda ctx, check: ops.scatter_slices(ctx, DATA, tensor([6]), Tensor((4, 10, 1)), 2, check=check),
        lambda ctx, check: ops.scatter_elements(ctx, DATA, tensor([[[4]]]), Tensor((1, 1, 1)), 0, check=check),
        lambda ctx, check: ops.scatter_nd(ctx, DATA, tensor([[-5, 0]]), Tensor((1, 6)), check=check),
    ],
)
def test_indices_outside_the_data_fail_only_with_check(call):
    assert call(Context(), False).dtype == "float32"
    with pytest.raises(ShapeMismatchError):
        call(Context(), True)


@pytest.mark.parametrize(
    ("scatter", "indices", "axis", "fitting", "wrong"),
    [
        (ops.scatter_slices, (N, 2), [1], (4, N, 2, 6), (4, N, 3, 6)),
        (ops.scatter_slices, (), [tensor(-1)], (4, 10), (4, 10, 1)),
        (ops.scatter_elements, (4, N, 5), [1], (4, N, 5), (4, N, 6)),
        (ops.scatter_nd, (N, 2), [], (N, 6), (N, 10, 6)),
    ],
)
def test_the_updates_must_fit_their_places(scatter, indices, axis, fitting, wrong):
    assert scatter(Context(), DATA, Tensor(indices), Tensor(fitting), *axis) == DATA
    assert scatter(Context(), DATA, Tensor(None), Tensor(wrong), *axis) == DATA
    assert scatter(Context(), DATA, Tensor(indices), Tensor(None), *axis) == DATA
    assert scatter(Context(), Tensor(None), Tensor(indices), Tensor(fitting), *axis).shape is None
    with pytest.raises(ShapeMismatchError):
        scatter(Context(), DATA, Tensor(indices), Tensor(wrong), *axis)


def test_larger_updates():
    indices = Tensor((2, 3, 4))
    assert ops.scatter_elements(Context(), DATA, indices, Tensor((9, 3, 5)), 0, larger_updates=True) == DATA
    with pytest.raises(ShapeMismatchError):
        ops.scatter_elements(Context(), DATA, indices, Tensor((9, 2, 5)), 0, larger_updates=True)


def test_the_ranks_tell_the_length_of_an_index_tuple():
    ctx = Context()
    ops.scatter_nd(ctx, DATA, Tensor((5, N)), Tensor((5, 6)))
    assert ctx.bounds(N) == (2, 2)


def test_a_scatter_along_an_unknown_axis_is_incomplete():
    ctx = Context()
    assert ops.scatter_slices(ctx, DATA, Tensor((2,)), Tensor((9, 9, 9)), Tensor(())) == DATA
    assert not state_of(ctx).complete
    with pytest.raises(InvalidInputsError):
        ops.scatter_elements(ctx, DATA, Tensor((2,)), Tensor((2,)), Tensor(()))


def test_every_scatter_edits_a_shape():
    ctx, shape, updates = Context(), Tensor((3,), "int64", (N, 5, 7)), tensor([8, 9])
    assert ops.scatter_slices(ctx, shape, tensor([-1, 1]), updates, 0).value == (N, 9, 8)
    assert ops.scatter_elements(ctx, shape, tensor([-1, 1]), updates, 0).value == (N, 9, 8)
    assert ops.scatter_nd(ctx, shape, tensor([[-1], [1]]), updates).value == (N, 9, 8)
    assert ops.scatter_slices(ctx, shape, tensor([-1, 2]), updates, 0).value is None
    assert ops.scatter_slices(ctx, shape, tensor([-1, 1]), updates, 0, accumulate=True).value is None


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_one_hot(axis):
    indices = np.array([[0, 2, 1], [2, 2, 0]])
    expected = np.moveaxis(np.where(np.eye(3)[indices], 7, 5), -1, axis)
    assert ops.one_hot(Context(), tensor(indices), 3, axis, "int64", on_value=7, off_value=5) == tensor(expected)


@pytest.mark.parametrize(("ignore_negative", "expected"), [(True, (0, 0, 0, 0)), (False, (None, None, 0, 0))])
def test_one_hot_outside_the_depth(ignore_negative, expected):
    marks = {"on_value": 1, "off_value": 0}
    assert (
        ops.one_hot(Context(), tensor([-1, 2]), 2, -1, None, **marks, ignore_negative=ignore_negative).value == expected
    )
