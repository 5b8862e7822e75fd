"""Factories and random tensors, beside PyTorch."""

import math

import pytest

from torch_engine import compare, tensor
from torch_operands import DTYPES, broadcasting, number, of, plain, shape, some


def factory(params=lambda rng: {}, *, size=False, like=False, dtypes=DTYPES):
    def draw(rng):
        chosen = params(rng) | rng.choice([{}, {"dtype": rng.choice(dtypes)}])
        if size:
            chosen["size"] = shape(rng) if rng.random() < 0.9 else [-1]
        return chosen, [some(rng)] if like else []

    return draw


def count(rng):
    return rng.randint(-1, 6)


def fill_value(rng):
    return {"fill_value": rng.choice([True, 2, 1.5])}


def bounds(rng):
    chosen = {"start": rng.choice([0, 1, -2, 0.5]), "end": rng.choice([0, 5, 9, -3, 4.5])}
    return chosen | {"step": rng.choice([1, 1, 2, -1, 0, 0.3, 1.5])}


def limits(rng):
    return {"low": 0, "high": rng.choice([0, 2, 2])}


def strided(rng):
    return {"size": shape(rng, 2), "stride": rng.choice([[1, 7], [7, 1], [1]])}


def vectors(rng):
    inputs = [of(shape(rng, rng.choice([0, 1, 1, 1, 1, 2]))) for _ in range(rng.randint(1, 3))]
    return {"indexing": rng.choice(["ij", "xy"])}, inputs


def probabilities(rng):
    sizes = [rng.randint(1, 4) for _ in range(rng.choice([1, 2, 2, 3]))]
    params = {"num_samples": rng.randint(0, 3), "replacement": rng.random() < 0.5}
    return params, [of(sizes) | {"value": [1.0] * math.prod(sizes)}]


def normal(rng):
    sizes = shape(rng)
    return {}, [of(sizes), rng.choice([number(1.0), of(broadcasting(rng, sizes))])]


def floats(params):
    return lambda rng: (params, [of(shape(rng))])


WINDOWS = ["hann_window", "hamming_window", "bartlett_window", "blackman_window", "kaiser_window"]
OPERATORS = {
    **dict.fromkeys(["zeros", "ones", "empty"], factory(size=True)),
    **dict.fromkeys(["zeros_like", "ones_like", "empty_like"], factory(like=True)),
    **dict.fromkeys(["new_zeros", "new_ones", "new_empty"], factory(size=True, like=True)),
    **dict.fromkeys(["rand", "randn"], factory(size=True)),
    **dict.fromkeys(["rand_like", "randn_like"], factory(like=True)),
    **dict.fromkeys(WINDOWS, factory(lambda rng: {"window_length": count(rng)}, dtypes=["float64"])),
    **dict.fromkeys(["linspace", "logspace"], lambda rng: ({"steps": count(rng)}, [number(0), number(1.0)])),
    **dict.fromkeys(["uniform", "normal_", "normal_functional", "exponential", "cauchy", "log_normal"], floats({})),
    **dict.fromkeys(["random", "poisson", "bernoulli"], floats({})),
    "geometric": floats({"p": 0.5}),
    "full": factory(fill_value, size=True),
    "full_like": factory(fill_value, like=True),
    "new_full": factory(fill_value, size=True, like=True),
    "fill": lambda rng: ({}, [some(rng), rng.choice([number(1), of([]), of([2])])]),
    "zero": plain,
    "scalar_tensor": factory(lambda rng: {"s": rng.choice([True, 2, 1.5])}),
    "empty_strided": factory(strided),
    "new_empty_strided": factory(strided, like=True),
    "empty_permuted": factory(lambda rng: {"size": shape(rng, 2), "physical_layout": rng.choice([[1, 0], [1, 1]])}),
    "arange": factory(bounds, dtypes=["int32", "int64", "float32", "float64"]),
    "eye": factory(lambda rng: {"n": count(rng)} | rng.choice([{}, {"m": count(rng)}])),
    "randint": factory(limits, size=True),
    "randint_like": factory(limits, like=True),
    "randperm": factory(lambda rng: {"n": count(rng)}, dtypes=DTYPES[1:]),
    "meshgrid": vectors,
    "multinomial": probabilities,
    "normal": normal,
}


@pytest.mark.parametrize("type", OPERATORS)
def test_operator(type):
    compare("creation", "aten", type, OPERATORS[type])


@pytest.mark.parametrize("name", ["tril_indices", "triu_indices"])
def test_indices_of_a_triangle(name):
    def draw(rng):
        return {"row": rng.randint(1, 6), "col": rng.randint(1, 6), "offset": rng.randint(-7, 7)}, []

    compare("creation", "aten", name, draw)


def test_cartesian_prod():
    def draw(rng):
        return {}, [tensor(*[rng.randint(1, 4)] * rng.choice([1, 1, 1, 1, 2])) for _ in range(rng.randint(1, 3))]

    compare("creation", "aten", "cartesian_prod", draw)
