"""Copies and casts, beside PyTorch."""

import pytest

from torch_engine import compare
from torch_operands import DTYPES, of, on_one, pair, plain, shape


def converted(rng, x):
    return {"dtype": rng.choice(DTYPES)}


def maybe_complex(rng):
    return {}, [of(shape(rng), rng.choice(["complex64", "complex128", "float32"]))]


def parts(rng):
    return {}, [of([2, 3, rng.choice([2, 2, 3])][rng.randint(0, 3) :], rng.choice(["float32", "float64", "int32"]))]


def copied(rng):
    _, (src, x) = pair(rng)
    return {}, [x, src]


def reinterpreted(rng):
    sizes = [rng.choice([1, 2, 3, 4, 8]) for _ in range(rng.randint(0, 3))]
    return {"dtype": rng.choice(DTYPES)}, [of(sizes, rng.choice(DTYPES))]


OPERATORS = {
    **dict.fromkeys(["alias", "detach", "lift", "lift_fresh", "lift_fresh_copy", "clone", "contiguous"], plain),
    **dict.fromkeys(["conj", "resolve_conj", "resolve_neg", "real", "imag", "view_as_real"], maybe_complex),
    **dict.fromkeys(["to", "_to_copy"], on_one(converted)),
    "type_as": pair,
    "copy": copied,
    "view_as_complex": parts,
    "view.dtype": reinterpreted,
}


@pytest.mark.parametrize("type", OPERATORS)
def test_operator(type):
    compare("casts", "aten", type, OPERATORS[type])
