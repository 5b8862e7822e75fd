"""Stacking and splitting."""

import numpy as np
import pytest

from arrays import assert_same, bounds_of, conditions_of, counting, tensor, unknown
from shapeinfer import (
    Context,
    NeedsConcreteError,
    ShapeMismatchError,
    Tensor,
    infer,
    ops,
)
from shapeinfer.dims import evaluate, symbol

N = symbol("N")


def shapes_of(parts):
    return [part.shape for part in parts]


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_stack_and_unstack(axis):
    array = counting(2, 3)
    stacked = ops.stack(Context(), [tensor(array), tensor(-array)], axis)
    assert_same(stacked, np.stack([array, -array], axis))
    assert ops.unstack(Context(), stacked, axis) == [tensor(array), tensor(-array)]


def test_stacked_tensors_have_one_shape():
    ctx = Context()
    assert ops.stack(ctx, [Tensor(None), Tensor((N, 3)), Tensor((2, 3))], 1).shape == (2, 3, 3)
    assert conditions_of(ctx) == ["N == 2"]
    assert ops.stack(ctx, [Tensor(None, "int8")], 0) == Tensor(None, "int8")


def test_unstacking_needs_a_count():
    ctx = Context()
    with pytest.raises(NeedsConcreteError):
        ops.unstack(ctx, Tensor((N, 3)), 0)
    assert shapes_of(ops.unstack(ctx, Tensor(None), 0, 2)) == [None, None]
    ctx.num_outputs = 2
    assert shapes_of(ops.unstack(ctx, Tensor((N, 3)), 0)) == [(3,), (3,)]
    assert conditions_of(ctx) == ["N == 2"]


def test_one_part_takes_the_rest():
    x = Tensor((2, N))
    assert shapes_of(ops.split(Context(), x, 1, [3, None])) == [(2, 3), (2, N - 3)]
    assert shapes_of(ops.split(Context(), x, tensor(-1), tensor([-1, 3]), allow_rest=True)) == [(2, N - 3), (2, 3)]
    with pytest.raises(ShapeMismatchError, match="negative"):
        ops.split(Context(), x, 1, [-1, 3])
    with pytest.raises(ShapeMismatchError, match="one -1 at most"):
        ops.split(Context(), x, 1, [-1, -1], allow_rest=True)


def test_unknown_parts_add_up():
    ctx = Context()
    parts = ops.split(ctx, Tensor((10,)), 0, [None, 4, None])
    assert bounds_of(ctx, parts[0]) == [(0, 6)]
    assert ops.concat(ctx, parts, 0).shape == (10,)


def test_an_unknown_number_of_parts():
    assert len(ops.split(Context(), Tensor((10,)), 0, unknown(N), count=3)) == 3
    with pytest.raises(NeedsConcreteError):
        ops.split(Context(), Tensor((10,)), 0, unknown(N))


def test_an_unknown_axis_bounds_every_size():
    ctx, x = Context(), Tensor((4, 6))
    parts = [*ops.split(ctx, x, unknown(), [1, 3]), *ops.split_evenly(ctx, x, unknown(), 2)]
    assert [bounds_of(ctx, part) for part in parts] == [[(0, 4), (0, 6)]] * 4


def test_equal_parts():
    ctx = Context()
    assert shapes_of(ops.split_evenly(ctx, Tensor((2, N)), -1, 3)) == [(2, N // 3)] * 3
    assert conditions_of(ctx) == ["N % 3 == 0"]
    assert shapes_of(ops.split_evenly(ctx, Tensor(None), 0, 2)) == [None, None]


def test_a_shorter_last_part():
    assert shapes_of(ops.split_evenly(Context(), Tensor((7,)), 0, 3, uneven="shorter_last")) == [(3,), (3,), (1,)]
    with pytest.raises(ShapeMismatchError, match="rounded-up"):
        ops.split_evenly(Context(), Tensor((5,)), 0, 4, uneven="shorter_last")


@pytest.mark.parametrize("length", range(1, 9))
def test_splitting_by_a_size_and_into_balanced_parts(length):
    array = np.arange(length)
    by_size = ops.split_by_size(Context(), tensor(array), 0, 3)
    balanced = ops.split_balanced(Context(), tensor(array), 0, 3)
    expected = [*np.split(array, range(3, length, 3)), *np.array_split(array, 3)]
    assert [list(part.value or ()) for part in by_size + balanced] == [part.tolist() for part in expected]


def test_a_hundred_named_lengths_add_up_exactly():
    lengths = [symbol(f"n{index}") for index in range(100)]
    (length, _) = ops.concat(Context(), [Tensor((size + 1, 1)) for size in lengths], 0).shape
    assert evaluate(length, {f"n{index}": index + 1 for index in range(100)}) == 5050 + 100


def test_more_lengths_than_a_formula_holds_get_a_name_and_the_other_axes_stay():
    result = infer("Concat", [[f"n{index}", 3] for index in range(2000)], {"axis": 0})
    ((length, width),) = result.shapes
    assert (result.symbols[str(length)].cause, width) == ("too_complex", 3)


def test_each_of_many_inputs_brings_its_own_condition():
    result = infer("Concat", [[f"n{index:03}", 1] for index in range(300)], {"axis": 1})
    assert result.shapes == ((symbol("n000"), 300),)
    assert [condition.expr for condition in result.conditions] == [f"n000 == n{index:03}" for index in range(1, 300)]
