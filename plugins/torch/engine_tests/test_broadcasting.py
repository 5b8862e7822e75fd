"""Expanding and repeating, beside PyTorch."""

import pytest

from torch_engine import compare
from torch_operands import axis, number, of, on_one, pair, spoilt


def expanded(rng):
    _, (x, other) = pair(rng)
    return {"size": spoilt(rng, [rng.choice([size, size, size, -1]) for size in other["shape"]])}, [x]


def counts(rng):
    return [rng.choice([0, 1, 1, 2, 2, 3]) for _ in range(rng.randint(0, 4))]


def listed(values):
    return of([len(values)], "int64") | {"value": values}


def interleaved(rng):
    x = of([rng.randint(1, 3) for _ in range(rng.randint(1, 3))])
    repeats = rng.choice([number(rng.randint(-1, 3)), listed([2]), listed([1, 0, 3]), listed([2, 1])])
    return rng.choice([{}, {"dim": axis(rng, x)}, {"dim": 0, "output_size": 4}]), [x, repeats]


OPERATORS = {
    **dict.fromkeys(["expand", "broadcast_to"], expanded),
    **dict.fromkeys(["expand_as", "broadcast_tensors"], pair),
    "repeat": on_one(lambda rng, x: {"repeats": counts(rng)}),
    "tile": on_one(lambda rng, x: {"dims": counts(rng)}),
    "repeat_interleave": interleaved,
    "repeat_interleave.Tensor": lambda rng: ({}, [listed([*counts(rng), rng.randint(-1, 3)])]),
}


@pytest.mark.parametrize("type", OPERATORS)
def test_operator(type):
    compare("broadcasting", "aten", type, OPERATORS[type])
