"""Decoders, with shapes by hand."""

import pytest

from shapeinfer import Context, ShapeMismatchError, Tensor, ops
from shapeinfer.dims import symbol

T = symbol("T")


@pytest.mark.parametrize(("layout", "logits", "mask"), [("TNC", (T, 2, 30), (T, 2)), ("NTC", (2, T, 30), (2, T))])
def test_ctc_greedy_decoder(layout, logits, mask):
    assert ops.ctc_greedy_decoder(Context(), Tensor(logits), lengths=Tensor((2,)), layout=layout).shape == (2, T)
    assert ops.ctc_greedy_decoder(Context(), Tensor(None), mask=Tensor(mask), layout=layout).shape == (2, T)
    with pytest.raises(ShapeMismatchError):
        ops.ctc_greedy_decoder(Context(), Tensor(logits), lengths=Tensor((3,)), layout=layout)


def test_gather_tree():
    ids, end = Tensor((T, 2, 4), "int32"), Tensor(())
    assert ops.gather_tree(Context(), Tensor(None, "int32"), ids, Tensor((2,)), end) == ids
    with pytest.raises(ShapeMismatchError):
        ops.gather_tree(Context(), ids, ids, Tensor((4,)), end)
    with pytest.raises(ShapeMismatchError):
        ops.gather_tree(Context(), ids, ids, Tensor((2,)), Tensor((2,)))
