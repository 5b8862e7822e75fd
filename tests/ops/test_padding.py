"""Pads, and what each mode needs of an axis."""

import numpy as np
import pytest

from arrays import assert_same, bounds_of, counting, tensor, unknown
from shapeinfer import (
    Context,
    ShapeMismatchError,
    Span,
    Tensor,
    ops,
)
from shapeinfer.dims import holds, symbol
from shapeinfer.engine.state import state_of

N = symbol("N")


def test_padding_listed_axes():
    array = counting(2, 3)
    found = ops.pad(Context(), tensor(array), [1], [2], 9, axes=tensor([-1]))
    assert_same(found, np.pad(array, [(0, 0), (1, 2)], constant_values=9))
    edged = ops.pad(Context(), tensor(array), [1], [2], 9, axes=[-1], mode="edge")
    assert edged == Tensor((2, 6), "int64", Span(array.min(), array.max()))


def test_unknown_pads_axes_and_ranks():
    ctx = Context()
    assert bounds_of(ctx, ops.pad(ctx, Tensor((2, 3)), None, None, axes=[0])) == [(0, None), (3, 3)]
    assert bounds_of(ctx, ops.pad(ctx, Tensor((2, 3)), [1], [1], axes=unknown(1))) == [(0, None), (0, None)]
    assert bounds_of(ctx, ops.pad(ctx, Tensor(None), [1, 0], [1, 0])) == [(2, None), (0, None)]
    assert ops.pad(ctx, Tensor(None), [1], [1], axes=[0]).shape is None
    assert ops.pad(ctx, Tensor(None), None, None).shape is None


@pytest.mark.parametrize("crop_first", [False, True])
@pytest.mark.parametrize(("mode", "least"), [("edge", 1), ("wrap", 1), ("symmetric", 3), ("reflect", 4)])
def test_the_shortest_axis_of_each_mode(mode, least, crop_first):
    assert ops.pad(Context(), Tensor((least,)), [2], [3], mode=mode, crop_first=crop_first).shape == (least + 5,)
    with pytest.raises(ShapeMismatchError, match=f"expected at least {least}"):
        ops.pad(Context(), Tensor((least - 1,)), [2], [3], mode=mode, crop_first=crop_first)


def test_a_symbolic_reflection_may_add_nothing_to_an_empty_axis():
    ctx = Context()
    ops.pad(ctx, Tensor((symbol("S", 0),)), [symbol("P", 0)], [0], mode="reflect")
    for size in range(4):
        for width in range(4):
            fits = all(holds(each.predicate, {"S": size, "P": width}) for each in state_of(ctx).conditions)
            assert fits == (width == 0 or width < size)


def test_cropping_first():
    assert ops.pad(Context(), Tensor((4,)), [-2], [3], mode="reflect").shape == (5,)
    with pytest.raises(ShapeMismatchError, match="expected at least 4, found 2"):
        ops.pad(Context(), Tensor((4,)), [-2], [3], mode="reflect", crop_first=True)
    assert ops.pad(Context(), Tensor((0, 1)), [0, 3], [0, 3], mode="reflect", crop_first=True).shape == (0, 7)
