"""Elementwise values against NumPy, and shapes by hand."""

import numpy as np
import pytest

from shapeinfer import Context, ShapeMismatchError, Span, Tensor, ops
from shapeinfer.dims import evaluate, symbol
from shapeinfer.dims.rewriting import Rewriter
from shapeinfer.engine.state import state_of

N = symbol("N")


def tensor(array):
    return Tensor(array.shape, array.dtype.name, tuple(array.astype("int64").ravel().tolist()))


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int64", "bool"])
@pytest.mark.parametrize("operation", ["bitwise_and", "bitwise_or", "bitwise_xor", "bitwise_not"])
def test_bitwise_operations(operation, dtype):
    function = getattr(np, operation)
    arrays = [np.array([[0], [-7], [100]]).astype(dtype), np.array([0, 5, -1]).astype(dtype)][: function.nin]
    assert ops.elementwise(Context(), operation, *map(tensor, arrays)) == tensor(function(*arrays))


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int64"])
@pytest.mark.parametrize("operation", ["left_shift", "right_shift"])
def test_shifts(operation, dtype):
    a, b = np.array([[1], [-7], [100]]).astype(dtype), np.array([0, 2, 6]).astype(dtype)
    assert ops.elementwise(Context(), operation, tensor(a), tensor(b)) == tensor(getattr(np, operation)(a, b))


def test_bits_of_formulas_and_of_floats():
    assert ops.compute(Context(), "left_shift", (N, 3), "int64") == 8 * N
    assert ops.compute(Context(), "right_shift", (N, 3), "int64") == N // 8
    assert ops.compute(Context(), "bitwise_not", (N,), "int64") == -1 - N
    assert ops.compute(Context(), "left_shift", (1, 63), "int64") is None
    assert ops.compute(Context(), "bitwise_and", (N, 3), "int64") is None
    assert ops.compute(Context(), "bitwise_or", (1.0, 3.0), "float32") is None


def test_a_range_of_positions_stays_one():
    positions = Tensor((N,), "int64", Span(0, N - 1))
    assert ops.elementwise(Context(), "left_shift", positions, Tensor((), "int64", (2,))).content == Span(0, 4 * N - 4)
    assert ops.elementwise(Context(), "multiply", Tensor((), "int64", (-2,)), positions).content == Span(2 - 2 * N, 0)
    assert ops.elementwise(Context(), "bitwise_not", positions).content == Span(-N, -1)


def test_relu():
    negative, positive, formula = ops.elementwise(Context(), "relu", Tensor((3,), "int64", (-2, 3, N - 4))).value
    assert (negative, positive) == (0, 3)
    assert [evaluate(formula, {"N": size}) for size in (1, 4, 9)] == [0, 0, 5]


@pytest.mark.parametrize(("low", "high"), [(0, 6), (None, 2), (-1, None), (5, 2), (np.array([[0], [4]]), 6)])
def test_clip(low, high):
    x = np.array([-3, 1, 9])
    limit = tensor(low) if isinstance(low, np.ndarray) else low
    assert ops.clip(Context(), tensor(x), limit, high) == tensor(np.clip(x, low, high))


def test_same_shape():
    assert ops.same_shape(Context(), Tensor((N, 3)), None, Tensor(None), Tensor((2, 3))) == (2, 3)
    assert ops.same_shape(Context(), Tensor(None), None) is None
    with pytest.raises(ShapeMismatchError):
        ops.same_shape(Context(), Tensor((2, 3)), Tensor((1, 3)))


def test_glu():
    assert ops.glu(Context(), Tensor((N, 6))).shape == (N, 3)
    assert ops.glu(Context(), Tensor((N, 6)), 0).shape == (N // 2, 6)
    assert ops.glu(Context(), Tensor(None)).shape is None
    with pytest.raises(ShapeMismatchError):
        ops.glu(Context(), Tensor((2, 5)))


@pytest.mark.parametrize(("scale", "divisor"), [(1001, 2), (-1001, 2), (-1001, 1)])
@pytest.mark.parametrize("size", [3, 20003])
def test_a_formula_reaches_only_as_far_as_a_cast_to_float32_is_exact(scale, divisor, size):
    ctx = Context()
    wide = ops.elementwise(ctx, "divide", Tensor((), "float64", (scale * N,)), Tensor((), "float64", (divisor,)))
    (formula,) = ops.cast(ctx, ops.cast(ctx, wide, "float32"), "int64").value
    is_in_reach = all(map(Rewriter({"N": size}).truth, state_of(ctx).exact_while))
    is_right = evaluate(formula, {"N": size}) == int(np.float32(scale * size / divisor))
    assert is_in_reach == is_right == (size == 3)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("a", "b"), [(1, 0.1), (224, 1.6), (7, 0.7), (7, 2), (6, 1.5)])
def test_a_floored_quotient_of_floats_allows_for_both_ways_to_compute_it(a, b, dtype):
    ctx = Context()
    a, b = np.array([a, b], dtype)
    quotient = ops.elementwise(ctx, "floor_divide", Tensor((), dtype, (float(a),)), Tensor((), dtype, (float(b),)))
    (size,) = ops.cast(ctx, quotient, "int64").value
    assert ctx.bounds(size) == (a // b, np.floor(a / b))  # as Python has it, and as TensorFlow does
