"""Tensors made from sizes and values, with shapes by hand."""

import pytest

from shapeinfer import Context, InvalidInputsError, ShapeMismatchError, Tensor, ops
from shapeinfer.dims import symbol

N = symbol("N")


def test_fill_from_inputs():
    shape, seven = Tensor((2,), "int64", (1, 3)), Tensor((1,), "int32", (7,))
    assert ops.fill(Context(), shape, seven, "int32") == Tensor((1, 3), "int32", (7, 7, 7))
    assert ops.fill(Context(), shape, None, "float32") == Tensor((1, 3), "float32")
    assert ops.fill(Context(), Tensor((4,)), seven, "int32").rank == 4
    assert ops.fill(Context(), Tensor((N,)), seven, "int32").rank is None
    with pytest.raises(InvalidInputsError):
        ops.fill(Context(), Tensor((2, 2)), seven, "int32")
    with pytest.raises(ShapeMismatchError):
        ops.fill(Context(), shape, shape, "int64")


def test_size_of():
    assert ops.size_of(Context(), Tensor((N, 3, 2)), "int32") == Tensor((), "int32", (6 * N,))
    assert ops.size_of(Context(), Tensor(())).value == (1,)
    assert ops.size_of(Context(), Tensor(None)).shape == ()


def test_eye():
    assert ops.eye(Context(), N, 4, "bool") == Tensor((N, 4), "bool")
    assert ops.eye(Context(), N, 4, "bool", batch=(2, 5)).shape == (2, 5, N, 4)
    assert ops.eye(Context(), N, 4, "bool", batch=None).shape is None


def test_multinomial():
    assert ops.multinomial(Context(), Tensor((N, 10)), 3, "int64") == Tensor((N, 3), "int64")
    assert ops.multinomial(Context(), Tensor((10,)), 3, "int64", batched=False).shape == (3,)
    assert ops.multinomial(Context(), Tensor(None), 3, "int64").shape[1:] == (3,)
    with pytest.raises(InvalidInputsError):
        ops.multinomial(Context(), Tensor((10,)), 3, "int64")
