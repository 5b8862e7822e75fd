"""Pools, beside hand arithmetic."""

import pytest

from shapeinfer import Context, InvalidInputsError, ShapeMismatchError, Tensor, ops
from shapeinfer.dims import evaluate, symbol
from shapeinfer.ops import Window

N, H = symbol("N"), symbol("H")
UNKNOWN = Tensor(None, "float32")


def tensor(*shape):
    return Tensor(shape, "float32")


@pytest.mark.parametrize(
    ("size", "kernel", "window", "policy", "count"),
    [
        (6, 3, Window(2), {}, 2),
        (6, 3, Window(2), {"rounding": "ceil"}, 3),
        (5, 2, Window(2, 1), {"rounding": "ceil"}, 4),
        (5, 2, Window(2, 1), {"rounding": "ceil", "drop_outside": True}, 3),
        (2, 3, Window(2), {"rounding": "ceil", "too_small": "by_formula"}, 1),
        (2, 9, Window(2), {"too_small": "empty"}, 0),
        (2, 5, Window(2), {"too_small": "empty_if_close"}, 0),
        (7, 3, Window(2, "same"), {}, 4),
        (6, 1, Window(3, "same"), {}, 2),
        (6, 1, Window(3, "same"), {"rounding": "ceil"}, 3),
        (6, 1, Window(3, "same"), {"rounding": "ceil", "drop_outside": True}, 2),
    ],
)
def test_policies_count_the_windows_for_numbers_and_names(size, kernel, window, policy, count):
    assert ops.pool(Context(), tensor(2, 3, size), kernel, window, **policy) == tensor(2, 3, count)
    formula = ops.pool(Context(), tensor(2, 3, H), kernel, window, **policy).shape[2]
    assert evaluate(formula, {"H": size}) == count


@pytest.mark.parametrize(
    ("size", "kernel", "window", "policy"),
    [
        (2, 3, Window(2), {"rounding": "ceil"}),
        (2, 3, Window(2), {"too_small": "by_formula"}),
        (2, 6, Window(2), {"too_small": "empty_if_close"}),
        (0, 3, Window(2, "same"), {}),
    ],
)
def test_an_input_that_is_too_small_is_refused(size, kernel, window, policy):
    with pytest.raises(ShapeMismatchError, match="length"):
        ops.pool(Context(), tensor(2, 3, size), kernel, window, **policy)


def test_a_pool_takes_any_layout_and_an_unknown_rank():
    assert ops.pool(Context(), tensor(N, 8, 9, 3), [2, 3], Window([2, 3]), layout="NHWC").shape == (N, 4, 3, 3)
    assert ops.pool(Context(), tensor(3, 8), 2, Window(2), layout="C...").shape == (3, 4)
    assert ops.pool(Context(), UNKNOWN, [2, 2], Window()).rank == 4
    assert ops.pool(Context(), UNKNOWN, 2, Window()) == UNKNOWN


def test_reduce_window_covers_every_axis():
    # The example of StableHLO's specification.
    window = Window([4, 1], [2, 0], [3, 1], padding_end=[1, 0], input_dilations=[2, 1])
    assert ops.reduce_window(Context(), tensor(3, 2), [2, 1], window) == tensor(2, 2)
    assert ops.reduce_window(Context(), tensor(3, 2), 3, Window(), too_small="empty") == tensor(1, 0)
    assert ops.reduce_window(Context(), UNKNOWN, [1, 2, 2], Window()).rank == 3
    assert ops.reduce_window(Context(), UNKNOWN, 2, Window()) == UNKNOWN


def test_an_adaptive_pool_gives_the_sizes_asked_for():
    x = tensor(N, 3, H, 9)
    assert ops.adaptive_pool(Context(), x, 2) == tensor(N, 3, 2, 2)
    assert ops.adaptive_pool(Context(), x, [None, 4]) == tensor(N, 3, H, 4)
    assert ops.adaptive_pool(Context(), x, Tensor((2,), "int64", (5, 6)), layout="N...C") == tensor(N, 5, 6, 9)
    assert ops.adaptive_pool(Context(), UNKNOWN, [5, 6]).shape[2:] == (5, 6)
    with pytest.raises(InvalidInputsError, match="expected 2, found 1"):
        ops.adaptive_pool(Context(), x, [4])
    with pytest.raises(ShapeMismatchError, match="negative"):
        ops.adaptive_pool(Context(), x, -1)


def test_a_global_pool_keeps_or_drops_the_spatial_axes():
    x = tensor(N, 3, H, 9)
    assert ops.global_pool(Context(), x) == tensor(N, 3, 1, 1)
    assert ops.global_pool(Context(), x, layout="N...C") == tensor(N, 1, 1, 9)
    assert ops.global_pool(Context(), x, keep_dims=False, layout="NHWC") == tensor(N, 9)
    assert ops.global_pool(Context(), UNKNOWN) == UNKNOWN
    assert ops.global_pool(Context(), UNKNOWN, keep_dims=False).rank == 2


def test_unpooling_undoes_a_pool():
    x = tensor(N, H, 4, 3)
    assert ops.unpool(Context(), x, x, 2, Window(2), layout="NHWC") == tensor(N, 2 * H, 8, 3)
    assert ops.unpool(Context(), UNKNOWN, tensor(1, 3, 4), 3, Window(2, 1)) == tensor(1, 3, 7)
    assert ops.unpool(Context(), x, x, 2, Window(2), output_shape=[N, H, 9, 7]) == tensor(N, H, 9, 7)
    with pytest.raises(ShapeMismatchError, match="the indices"):
        ops.unpool(Context(), x, tensor(N, H, 5, 3), 2, Window(2))
