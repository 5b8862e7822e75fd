"""Views under another shape, beside PyTorch."""

import math

import pytest

from torch_engine import compare
from torch_operands import axis, of, on_one, pair, plain, shape, some, spoilt


def target(rng, sizes):
    count = math.prod(sizes)
    return rng.choice([[count], [-1], [2, -1], [*sizes[::-1], 1], [*sizes[:1], -1], [-1, -1], [], [3, count // 3]])


def flattened(rng, x):
    return rng.choice([{}, {"start_dim": axis(rng, x)}, {"start_dim": axis(rng, x), "end_dim": axis(rng, x)}])


def unflattened(name):
    def params(rng, x):
        dim = axis(rng, x)
        return {"dim": dim, name: target(rng, x["shape"][dim:][:1])}

    return on_one(params)


def squeezed(rng, x):
    return rng.choice([{}, {"dim": axis(rng, x)}, {"dim": [axis(rng, x) for _ in range(rng.randint(0, 2))]}])


def alike(rng):
    x = some(rng)
    return {}, [x, of(spoilt(rng, x["shape"][::-1]))]


def strided(rng):
    return {"size": shape(rng, 2), "stride": rng.choice([[7, 1], [0, 2], [1], [-1, 1]])}, [of([64])]


OPERATORS = {
    **dict.fromkeys(["view", "_unsafe_view"], on_one(lambda rng, x: {"size": target(rng, x["shape"])})),
    **dict.fromkeys(["view_as", "reshape_as"], alike),
    **dict.fromkeys(["ravel", "atleast_1d", "atleast_2d", "atleast_3d"], plain),
    **dict.fromkeys(["atleast_1d.Sequence", "atleast_2d.Sequence", "atleast_3d.Sequence"], pair),
    "reshape": on_one(lambda rng, x: {"shape": target(rng, x["shape"])}),
    "flatten": on_one(flattened),
    "unflatten": unflattened("sizes"),
    "squeeze": on_one(squeezed),
    "unsqueeze": on_one(lambda rng, x: {"dim": rng.randint(-4, 4)}),
    "as_strided": strided,
    "resize_": on_one(lambda rng, x: {"size": shape(rng)}),
}


def test_layers():
    compare("reshaping", "torch", "Flatten", on_one(flattened))
    compare("reshaping", "torch", "Unflatten", unflattened("unflattened_size"))


@pytest.mark.parametrize("type", OPERATORS)
def test_operator(type):
    compare("reshaping", "aten", type, OPERATORS[type])
