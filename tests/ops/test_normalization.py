"""Normalizations keep the shape, and tie their weights to it."""

import pytest

from shapeinfer import Context, InvalidInputsError, InvalidParamsError, ShapeMismatchError, Tensor, ops
from shapeinfer.dims import symbol
from shapeinfer.engine.state import state_of

C = symbol("C")
SIX = Tensor((6,))


def conditions(ctx):
    return [str(condition.predicate) for condition in state_of(ctx).conditions]


def test_normalize_checks_the_axes_and_drops_the_value():
    x = Tensor((1, 2), "float32", (1.0, 2.0))
    assert ops.normalize(Context(), x, [1, -1]) == Tensor((1, 2), "float32")
    assert ops.normalize(Context(), x, Tensor((1,))) == Tensor((1, 2), "float32")
    assert ops.normalize(Context(), Tensor(None), [9]).shape is None
    with pytest.raises(InvalidParamsError):
        ops.normalize(Context(), x, [2])


@pytest.mark.parametrize("operation", [ops.batch_norm, ops.instance_norm])
@pytest.mark.parametrize(
    ("layout", "shape", "expected"),
    [
        ("NC...", (2, C, 4), (2, 6, 4)),
        ("N...C", (2, 4, 5, C), (2, 4, 5, 6)),
        ("NHWC", (2, 4, 5, C), (2, 4, 5, 6)),
        ("C...", (C, 4), (6, 4)),
    ],
)
def test_each_channel_has_its_weights(operation, layout, shape, expected):
    ctx = Context()
    assert operation(ctx, Tensor(shape), None, SIX, layout=layout).shape == expected
    assert conditions(ctx) == ["C == 6"]
    with pytest.raises(ShapeMismatchError):
        operation(Context(), Tensor(expected), Tensor((7,)), layout=layout)


def test_ranks():
    assert ops.batch_norm(Context(), Tensor((2, 6))).shape == (2, 6)
    with pytest.raises(InvalidInputsError):
        ops.instance_norm(Context(), Tensor((2, 6)))
    with pytest.raises(InvalidInputsError):
        ops.batch_norm(Context(), Tensor((2, 6, 4)), layout="NCHW")


def test_the_weights_must_agree_at_an_unknown_rank():
    assert ops.batch_norm(Context(), Tensor(None), SIX, SIX).shape is None
    with pytest.raises(ShapeMismatchError):
        ops.batch_norm(Context(), Tensor(None), SIX, variance=Tensor((7,)))
    with pytest.raises(ShapeMismatchError):
        ops.group_norm(Context(), Tensor(None), SIX, None, 4)


def test_groups_divide_the_channels():
    ctx = Context()
    assert ops.group_norm(ctx, Tensor((2, 5, C)), None, None, 4, layout="N...C").shape == (2, 5, C)
    assert conditions(ctx) == ["C % 4 == 0"]


def test_layer_norm():
    x = Tensor((2, C, 6), "float16")
    y, statistic = ops.layer_norm(Context(), x, Tensor((5, 6)), None, -2)
    assert (y, statistic) == (Tensor((2, 5, 6), "float16"), Tensor((2, 1, 1), "float16"))
    assert ops.layer_norm(Context(), x, SIX, Tensor((2, 1, 1)), 1, broadcast=True)[0] == x
    assert ops.layer_norm(Context(), Tensor(None), SIX, None, -1) == (Tensor(None), Tensor(None))
    with pytest.raises(ShapeMismatchError):
        ops.layer_norm(Context(), x, SIX, None, 1)
    with pytest.raises(ShapeMismatchError):
        ops.layer_norm(Context(), x, None, Tensor((7,)), 1, broadcast=True)
