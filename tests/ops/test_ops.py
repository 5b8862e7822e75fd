"""Value folding against NumPy, and its formulas against NumPy at many sizes."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapeinfer import Context, ShapeInferError, Span, Tensor, ops, shapes
from shapeinfer.dims import evaluate, holds, names_in, symbol
from shapeinfer.engine.state import state_of

P = symbol("P", 0)
arrays = st.lists(st.integers(0, 4), min_size=1, max_size=3).map(lambda s: np.arange(math.prod(s)).reshape(s) - 3)
bounds = st.none() | st.integers(-7, 7)
steps = st.sampled_from([1, 2, 3, -1, -2])


def tensor(array, dtype="int64"):
    array = np.asarray(array)
    return Tensor(array.shape, dtype, tuple(array.reshape(-1).tolist()))


def same(found, array):
    array = np.asarray(array)
    assert found.shape == array.shape
    assert found.value == tuple(array.reshape(-1).tolist()) or (found.value is None and not array.size)


@given(arrays, st.data())
def test_rearranging(array, data):
    ctx, x = Context(), tensor(array)
    order = data.draw(st.permutations(range(array.ndim)))
    axis = data.draw(st.integers(-array.ndim, array.ndim - 1))
    same(ops.transpose(ctx, x, order), array.transpose(order))
    same(ops.concat(ctx, [x, tensor(array * 2)], axis), np.concatenate([array, array * 2], axis))
    same(ops.tile(ctx, x, [2, 1, 2][: array.ndim]), np.tile(array, [2, 1, 2][: array.ndim]))
    same(ops.expand(ctx, x, (2, *array.shape), both_ways=False), np.broadcast_to(array, (2, *array.shape)))
    same(ops.unsqueeze(ctx, x, [-1, 0]), array[None, ..., None])
    same(ops.pad(ctx, x, [1] * array.ndim, [0] * array.ndim, 9), np.pad(array, (1, 0), constant_values=9))
    if array.size:
        same(ops.gather(ctx, x, tensor([[0, -1]]), axis), np.take(array, [[0, -1]], axis))
        same(ops.reduce(ctx, x, [axis], False, "add"), array.sum(axis))
        for found, part in zip(
            ops.split(ctx, x, axis, [1, array.shape[axis] - 1]), np.split(array, [1], axis), strict=True
        ):
            same(found, part)


@given(bounds | st.sampled_from([P - 3, 2 - P, P // 2]), bounds | st.sampled_from([P - 2, 2**63 - 1, -(2**63)]), steps)
def test_symbolic_slices_are_pythons(start, stop, step):
    length = shapes.slice_range(Context(), P, start, stop, step)[1]
    for size in range(16):
        at = [None if bound is None else evaluate(bound, {"P": size}) for bound in (start, stop)]
        assert evaluate(length, {"P": size}) == len(range(size)[at[0] : at[1] : step])


@pytest.mark.parametrize(
    ("operation", "expected"),
    [
        ("divide", lambda a, b: int(a / b)),
        ("floor_divide", lambda a, b: a // b),
        ("mod", lambda a, b: a % b),
        ("fmod", lambda a, b: int(math.fmod(a, b))),
        ("less", lambda a, b: a < b),
        ("maximum", max),
    ],
)
@pytest.mark.parametrize("right", [3, -3, P + 1])
def test_integer_arithmetic_on_formulas(operation, expected, right):
    found = ops.compute(Context(), operation, (P - 7, right), "int64")
    for size in range(20):
        assert evaluate(found, {"P": size}) == expected(size - 7, evaluate(right, {"P": size}))


@pytest.mark.parametrize("scale", [0.5, 2.0, 1.5, 0.7, 0.1, 1 / 3, 1.1, 2.3, 0.35, 4.7, math.pi])
def test_a_scale_has_a_formula_only_where_float32_agrees(scale):
    ctx = Context()
    formula = ops.scaled_size(ctx, P, float(np.float32(scale)))
    sizes = np.arange(65537)
    floats = np.floor(sizes.astype(np.float32) * np.float32(scale))
    if names_in(formula) == {"P"}:
        assert (eval(str(formula), {"P": sizes}) == floats).all()
    else:
        assert scale not in (0.5, 2.0, 1.5)
    assert [ops.scaled_size(ctx, size, scale) for size in range(300)] == floats[:300].tolist()


def test_broadcasting_two_names_is_right_at_0_and_1():
    ctx = Context()
    (size,) = shapes.broadcast(ctx, (P,), (symbol("Q", 0),))
    for p in range(4):
        for q in range(4):
            fits = all(holds(condition.predicate, {"P": p, "Q": q}) for condition in state_of(ctx).conditions)
            assert fits == (p == q or 1 in (p, q))
            assert not fits or (evaluate(size, {"P": p, "Q": q}),) == np.broadcast_shapes(p, q)


def test_a_reshape_that_does_not_divide_is_an_error():
    with pytest.raises(ShapeInferError, match="expected a multiple of 4 elements, found 6"):
        shapes.reshape(Context(), (2, 3), (4, -1), zero_copies=True)


def test_a_computed_0_in_a_target_copies():
    (size, _) = shapes.reshape(Context(), (5, 6), (P, -1), zero_copies=True)
    assert [evaluate(size, {"P": n}) for n in (0, 3)] == [5, 3]


def test_positions_must_fit_their_table():
    ctx = Context()
    ops.gather(ctx, Tensor((512, 8)), Tensor((symbol("S"),), "int64", Span(0, symbol("S") - 1)), 0)
    assert [condition.expr for condition in state_of(ctx).conditions] == ["S <= 512"]


@pytest.mark.parametrize(
    ("equation", "operands"),
    [
        ("bij,bjk->bik", [(2, 3, 4), (2, 4, 5)]),
        ("...ii->...i", [(2, 3, 3)]),
        ("ij,kj", [(2, 3), (4, 1)]),
        ("a...,b...", [(2, 1, 3), (4, 5, 1)]),
    ],
)
def test_einsum(equation, operands):
    assert shapes.einsum(Context(), equation, operands) == np.einsum(equation, *map(np.ones, operands)).shape


def test_strided_positions_must_fit_their_table():
    ctx, count = Context(), symbol("S")
    rows = ops.elementwise(ctx, "multiply", Tensor((count, 1), "int64", Span(0, count - 1)), tensor(4))
    ops.gather(ctx, Tensor((40,)), ops.elementwise(ctx, "add", rows, tensor([0, 1, 2, 3, 4])), 0)
    assert [condition.expr for condition in state_of(ctx).conditions] == ["S <= 9"]  # 4*(S - 1) + 4 < 40


def loop(change, start, limit, proceed=lambda number: True):
    def body(number, carried):
        return ops.Turn([Tensor((change(carried[0].shape[0]),))], [Tensor((2,))], proceed(number))

    looped = ops.iterate(Context(), body, [Tensor((start,))], limit)
    return looped.carried[0].shape[0], looped.trips


def test_loops():
    assert loop(lambda size: size + 3, 1, P) == (3 * P + 1, P)
    assert loop(lambda size: size * 2, 1, 5) == (32, 5)
    assert str(loop(lambda size: 9, 1, P)[0]) == "1 if P == 0 else 9"
    assert names_in(loop(lambda size: size * 2, 1, P)[0]) != {"P"}
    assert str(loop(lambda size: size, 4, None, lambda number: number + 1 < P)[1]) == "max(P, 1)"
