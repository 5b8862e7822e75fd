import pytest

from shapeinfer import Context, Tensor, ops


@pytest.mark.parametrize("dtype", ["sequence", "optional"])
@pytest.mark.parametrize("shape", [None, (2, 3)])
@pytest.mark.parametrize("details", [("a", "b"), (("length", 1), ("length", 2)), (None, "b")])
def test_a_dialects_own_detail_is_dropped_unread(dtype, shape, details):
    first, second = (Tensor(shape, dtype, detail=detail) for detail in details)
    assert ops.join(Context(), first, second) == Tensor(shape, dtype)
    assert ops.join(Context(), second, second) == second


def test_a_loop_may_put_out_a_dialects_own_detail():
    def turn(number, carried):
        grown = Tensor(None, "sequence", detail=("length", number + 1))
        return ops.Turn([grown], [grown])

    looped = ops.iterate(Context(), turn, [Tensor(None, "sequence", detail=("length", 0))], 3)
    assert looped.carried == [Tensor(None, "sequence", detail=("length", 3))]
    assert looped.outputs == [Tensor(None, "sequence")]
