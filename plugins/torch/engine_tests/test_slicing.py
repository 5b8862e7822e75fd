"""Slices and their scatters, beside PyTorch."""

import pytest
import torch

from torch_engine import compare
from torch_operands import axis, number, of, on_one, shape, some, spoilt


def sliced(rng, x):
    bounds = [None, 0, 1, 3, -1, -2, -9, 2**63 - 1]
    return {
        "dim": axis(rng, x),
        "start": rng.choice(bounds),
        "end": rng.choice(bounds),
        "step": rng.choice([0, 1, 1, 2, 3]),
    }


def selected(rng, x):
    return {"dim": axis(rng, x), "index": rng.randint(-3, 3)}


def narrowed(rng):
    x = some(rng, rng.randint(1, 3))
    return {"dim": axis(rng, x), "length": rng.choice([-1, 0, 1, 1, 2])}, [x, number(rng.randint(-3, 2))]


def scattered(view, params):
    def draw(rng):
        x = of(shape(rng, rng.randint(2, 3)))
        chosen = params(rng, x)
        try:
            sizes = view(torch.zeros(x["shape"]), **chosen).shape
        except (RuntimeError, IndexError):
            sizes = x["shape"]
        return chosen, [x, of(spoilt(rng, sizes))]

    return draw


def strided(rng):
    sizes = shape(rng, 2)
    return {"size": sizes, "stride": [7, 1]}, [of([64]), of(spoilt(rng, sizes))]


OPERATORS = {
    "slice": on_one(sliced),
    "select": on_one(selected),
    "narrow": narrowed,
    "slice_scatter": scattered(torch.ops.aten.slice, sliced),
    "select_scatter": scattered(torch.ops.aten.select, selected),
    "diagonal_scatter": scattered(torch.diagonal, lambda rng, x: {"offset": rng.randint(-2, 2)}),
    "as_strided_scatter": strided,
}


@pytest.mark.parametrize("type", OPERATORS)
def test_operator(type):
    compare("slicing", "aten", type, OPERATORS[type])
