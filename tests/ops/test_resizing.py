"""Resizing and sampling, against hand arithmetic."""

import math
from fractions import Fraction

import pytest

from shapeinfer import Context, InvalidInputsError, ShapeMismatchError, Tensor, ops
from shapeinfer.dims import evaluate, symbol
from shapeinfer.engine.state import state_of

H = symbol("H")
IMAGE = Tensor((2, 3, 10, 20), "float16")
UNKNOWN = Tensor(None, "float16")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"sizes": [1, 2, 3, 4]}, (1, 2, 3, 4)),
        ({"sizes": [5, H], "layout": "NC..."}, (2, 3, 5, H)),
        ({"sizes": 7, "layout": "N...C"}, (2, 7, 7, 20)),
        ({"sizes": [5, 6], "layout": "NCWH"}, (2, 3, 6, 5)),
        ({"sizes": Tensor((1,), "int64", (5,)), "axes": [-1]}, (2, 3, 10, 5)),
        ({"sizes": [], "axes": []}, (2, 3, 10, 20)),
        ({"scales": 2, "layout": "C..."}, (2, 6, 20, 40)),
        ({"scales": [0.5, 1.5], "axes": Tensor((2,), "int64", (3, 1))}, (2, 4, 10, 10)),
        ({"scales": 0.25, "layout": "NCHW", "rounding": "ceil"}, (2, 3, 3, 5)),
        ({"scales": Fraction(1, 4), "layout": "NCHW", "rounding": "round"}, (2, 3, 2, 5)),
    ],
)
def test_resize(arguments, expected):
    assert ops.resize(Context(), IMAGE, **arguments) == Tensor(expected, "float16")


def test_the_precision_decides_a_product_near_a_whole_number():
    x = Tensor((90,))
    assert ops.resize(Context(), x, scales=0.7).shape == (63,)
    assert ops.resize(Context(), x, scales=0.7, precision="float64").shape == (math.floor(90 * 0.7),) == (62,)
    assert ops.resize(Context(), x, scales=Fraction(7, 10), precision="float64").shape == (63,)


@pytest.mark.parametrize(("rounding", "rounded"), [("floor", math.floor), ("ceil", math.ceil), ("round", round)])
def test_a_fraction_gives_an_exact_formula(rounding, rounded):
    formula = ops.scaled_size(Context(), H, Fraction(11, 10), rounding, offset=0.5)
    for size in [*range(1, 50), 10**9 + 1]:
        assert evaluate(formula, {"H": size}) == rounded(Fraction(11 * size + 5, 10))


def test_the_targets_or_the_layout_tell_an_unknown_rank():
    assert ops.resize(Context(), UNKNOWN, sizes=[4, 5]).shape == (4, 5)
    assert ops.resize(Context(), UNKNOWN, sizes=[4, 5], layout="NC...").shape[2:] == (4, 5)
    assert ops.resize(Context(), UNKNOWN, scales=2, layout="NHWC").rank == 4
    assert ops.resize(Context(), UNKNOWN, scales=2, layout="NC...") == UNKNOWN
    assert ops.resize(Context(), UNKNOWN, sizes=[4, 5], axes=[0, 1]) == UNKNOWN


@pytest.mark.parametrize("target", ["sizes", "scales"])
@pytest.mark.parametrize("shape", [(2,), None])
def test_unknown_targets_leave_the_other_axes(target, shape):
    ctx = Context()
    batch, channels, *spatial = ops.resize(ctx, IMAGE, layout="NC...", **{target: Tensor(shape)}).shape
    assert (batch, channels) == (2, 3)
    assert [ctx.bounds(size) for size in spatial] == [(0, None), (0, None)]
    assert not state_of(ctx).complete


def test_unknown_axes_keep_the_rank():
    ctx = Context()
    resized = ops.resize(ctx, IMAGE, sizes=[5], axes=Tensor((1,)))
    assert [ctx.bounds(size) for size in resized.shape] == [(0, None)] * 4


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({}, InvalidInputsError),
        ({"sizes": 1, "scales": 1}, InvalidInputsError),
        ({"sizes": [1, 2, 3], "layout": "NC..."}, InvalidInputsError),
        ({"sizes": 1, "layout": "NCDHW"}, InvalidInputsError),
        ({"sizes": -1}, ShapeMismatchError),
        ({"scales": Fraction(-1, 2)}, ShapeMismatchError),
    ],
)
def test_a_wrong_resize(arguments, error):
    with pytest.raises(error):
        ops.resize(Context(), IMAGE, **arguments)


def test_grid_sample():
    grid = Tensor((2, H, 9, 2))
    assert ops.grid_sample(Context(), IMAGE, grid) == Tensor((2, 3, H, 9), "float16")
    assert ops.grid_sample(Context(), IMAGE, grid, layout="NHWC").shape == (2, H, 9, 20)
    assert ops.grid_sample(Context(), IMAGE, UNKNOWN).shape[:2] == (2, 3)
    assert ops.grid_sample(Context(), UNKNOWN, grid).shape[2:] == (H, 9)
    assert ops.grid_sample(Context(), UNKNOWN, UNKNOWN) == UNKNOWN
    assert ops.grid_sample(Context(), UNKNOWN, UNKNOWN, layout="NCHW").rank == 4
    for wrong in [(1, 8, 9, 2), (2, 8, 9, 3)]:
        with pytest.raises(ShapeMismatchError):
            ops.grid_sample(Context(), IMAGE, Tensor(wrong))


def test_affine_grid():
    assert ops.affine_grid(Context(), Tensor((2, 2, 3)), [2, 3, H, 9]).shape == (2, H, 9, 2)
    assert ops.affine_grid(Context(), UNKNOWN, Tensor((5,), "int64", (2, 3, 7, 8, 9))).shape == (2, 7, 8, 9, 3)
    with pytest.raises(ShapeMismatchError):
        ops.affine_grid(Context(), Tensor((2, 3, 4)), [2, 3, 8, 9])
