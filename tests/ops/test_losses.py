"""Losses against the shapes in PyTorch's and TensorFlow's manuals."""

import pytest

from shapeinfer import Context, ShapeMismatchError, Tensor, ops
from shapeinfer.dims import symbol

N = symbol("N")


@pytest.mark.parametrize(
    ("layout", "scores", "labels"), [("NC...", (N, 10, 7), (N, 7)), ("N...C", (N, 7, 10), (N, 7)), ("C", (10,), ())]
)
def test_nll_loss(layout, scores, labels):
    inputs = Tensor(scores, "float16"), Tensor(labels, "int64"), Tensor((10,))
    assert ops.nll_loss(Context(), *inputs, reduction="none", layout=layout) == Tensor(labels, "float16")
    assert ops.nll_loss(Context(), *inputs, layout=layout) == Tensor((), "float16")
    with pytest.raises(ShapeMismatchError):
        ops.nll_loss(Context(), Tensor(scores), Tensor(labels), Tensor((7,)), layout=layout)
    with pytest.raises(ShapeMismatchError):
        ops.nll_loss(Context(), Tensor(scores), Tensor(scores), layout=layout)


def test_the_labels_tell_the_shape_at_an_unknown_rank():
    assert ops.nll_loss(Context(), Tensor(None), Tensor((N, 7)), reduction="none").shape == (N, 7)


def test_ctc_loss():
    assert ops.ctc_loss(Context(), Tensor((50, N, 20)), None, Tensor((N, 30)), None).shape == (N,)
    assert ops.ctc_loss(Context(), Tensor((N, 50, 20)), None, None, None, layout="NTC").shape == (N,)
    assert ops.ctc_loss(Context(), Tensor(None), Tensor((4,)), None, None).shape == (4,)
    with pytest.raises(ShapeMismatchError):
        ops.ctc_loss(Context(), Tensor((50, 4, 20)), None, None, Tensor((50,)))
