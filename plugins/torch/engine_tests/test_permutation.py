"""Transposes, flips and diagonals, beside PyTorch."""

import pytest

from torch_engine import compare
from torch_operands import axis, of, on_one, plain, some, spoilt


def axes(*names, **others):
    return on_one(lambda rng, x: {name: axis(rng, x) for name in names} | {k: rng.choice(v) for k, v in others.items()})


def permuted(rng, x):
    rank = len(x["shape"])
    return {"dims": spoilt(rng, [dim - rng.choice([0, rank]) for dim in rng.sample(range(rank), rank)])}


def listed(rng, x, count):
    return [axis(rng, x) for _ in range(count)]


def moved(rng, x):
    count = rng.randint(0, 2)
    return {"source": listed(rng, x, count), "destination": listed(rng, x, count)}


def rolled(rng):
    x = of([rng.randint(1, 4) for _ in range(rng.randint(0, 3))])
    return {"shifts": [1] * rng.choice([1, 1, 2]), "dims": listed(rng, x, rng.randint(0, 2))}, [x]


def diagonal(rng):
    params = {"offset": rng.randint(-4, 4), "dim1": rng.randint(-3, 2), "dim2": rng.randint(-3, 3)}
    return params, [some(rng, rng.randint(2, 4))]


OPERATORS = {
    **dict.fromkeys(["transpose", "swapdims"], axes("dim0", "dim1")),
    **dict.fromkeys(["t", "numpy_T", "mT", "mH", "adjoint", "matrix_H", "flipud", "fliplr"], plain),
    **dict.fromkeys(["movedim", "moveaxis"], on_one(moved)),
    **dict.fromkeys(["diagonal", "diag_embed", "linalg_diagonal"], diagonal),
    "swapaxes": axes("axis0", "axis1"),
    "permute": on_one(permuted),
    "flip": on_one(lambda rng, x: {"dims": listed(rng, x, rng.randint(0, 2))}),
    "roll": rolled,
    "rot90": axes(k=[-1, 0, 1, 2], dims=[[0, 1], [-1, 0], [1, 1]]),
    "diag": axes(diagonal=[-2, 0, 3]),
    "diagflat": axes(offset=[-2, 0, 3]),
}


@pytest.mark.parametrize("type", OPERATORS)
def test_operator(type):
    compare("permutation", "aten", type, OPERATORS[type])
