"""Products and distances, beside PyTorch."""

from itertools import pairwise

import pytest

from torch_engine import tensor
from torch_requests import broadcastable, compare, sizes

FACTORS = {
    "mm": "ik kj",
    "bmm": "bik bkj",
    "mv": "ik k",
    "dot": "k k",
    "vdot": "k k",
    "outer": "i j",
    "ger": "i j",
    "inner": "bik jk",
    "addmm": "ij ik kj",
    "baddbmm": "bij bik bkj",
    "addbmm": "ij bik bkj",
    "addmv": "i ik k",
    "bilinear": "bi bj kij k",
    "pdist": "ik",
    "_pdist_forward": "ik",
}


def shapes_of(rng, terms):
    size = {letter: rng.randint(1, 4) for letter in "bijk"}
    return [[size[letter] for letter in term] for term in terms]


@pytest.mark.parametrize("name", FACTORS)
def test_products_of_fixed_ranks(name):
    def draw(rng):
        shapes = shapes_of(rng, FACTORS[name].split())
        if "add" in name:
            shapes[0] = broadcastable(rng, shapes[0])
        return {}, shapes

    compare("products", "aten", name, draw, spoils=0 if name == "_pdist_forward" else None)  # a kernel without checks


def test_linear():
    def draw(rng):
        x = sizes(rng, 1, 2, 3, 4)
        bias = rng.choice([None, [5], [1], []])
        dtype = rng.choice(["float32", "float32", "float32", "float64"])
        return {}, [tensor(*x, dtype=dtype), *rng.choice([[[5, x[-1]], bias], [[5, x[-1]], bias], [[x[-1]]]])]

    compare("products", "aten", "linear", draw)


@pytest.mark.parametrize("name", ["matmul", "linalg_matmul", "cdist", "_cdist_forward"])
def test_broadcast_batches(name):
    def draw(rng):
        batch = sizes(rng, 0, 1, 2)
        first, second = [*broadcastable(rng, batch), 2, 3], [*broadcastable(rng, batch), 3, 3]
        params = {"p": 2.0, "compute_mode": None} if "cdist" in name else {}
        return params, [rng.choice([first, first, [3]]), rng.choice([second, second, [3]])]

    compare("products", "aten", name, draw)


def test_kron():
    compare("products", "aten", "kron", lambda rng: ({}, [sizes(rng, 0, 1, 2, 3), sizes(rng, 0, 1, 2)]))


def test_einsum():
    def draw(rng):
        equation = rng.choice(["bij,bjk->bik", "ii", "i,j", "...ij,jk", "...i,...i->", "ij,jk,kb->ib", "ij->jk"])
        terms = equation.partition("->")[0].replace("...", "b").split(",")
        return {"equation": equation}, shapes_of(rng, terms)

    compare("products", "aten", "einsum", draw)


def test_tensordot():
    def draw(rng):
        params = {"dims_self": rng.choice([[1, 2], [-2, -1], [1]]), "dims_other": [2, 0]}
        return params, shapes_of(rng, ["bij", "jki"])

    compare("products", "aten", "tensordot", draw)


@pytest.mark.parametrize(
    ("domain", "name", "argument", "choices"),
    [
        ("aten", "cosine_similarity", "dim", [0, 1, -1]),
        ("aten", "linalg_vecdot", "dim", [0, 1, -1]),
        ("aten", "pairwise_distance", "keepdim", [False, True]),
        ("torch", "CosineSimilarity", "dim", [0, 1, -1]),
        ("torch", "PairwiseDistance", "keepdim", [False, True]),
    ],
)
def test_pairs_of_vectors(domain, name, argument, choices):
    def draw(rng):
        shape = sizes(rng, 0, 1, 2, 3)
        return {argument: rng.choice(choices)}, [broadcastable(rng, shape), shape]

    compare("products", domain, name, draw)


@pytest.mark.parametrize("name", ["cross", "linalg_cross"])
def test_cross(name):
    def draw(rng):
        shape = [*sizes(rng, 0, 1, 2), 3]
        return rng.choice([{}, {"dim": -1}, {"dim": 0}]), [shape, shape]

    compare("products", "aten", name, draw)


@pytest.mark.parametrize("name", ["Linear", "LazyLinear"])
def test_linear_layers(name):
    def draw(rng):
        shape = sizes(rng, 1, 2, 3)
        params = {"in_features": shape[-1]} if name == "Linear" else {}
        return params | {"out_features": rng.randint(0, 5)}, [shape]

    compare("products", "torch", name, draw)


def test_bilinear_layer():
    def draw(rng):
        batch = sizes(rng, 0, 1, 2)
        return {"in1_features": 2, "in2_features": 3, "out_features": 4}, [[*batch, 2], [*batch, 3]]

    compare("products", "torch", "Bilinear", draw)


def test_addr():
    def draw(rng):
        rows, columns = sizes(rng, 2)
        return {}, [broadcastable(rng, [rows, columns]), [rows], [columns]]

    compare("products", "aten", "addr", draw)


def test_multi_dot():
    def draw(rng):
        chain = [list(pair) for pair in pairwise(sizes(rng, 3, 4, 5))]
        return {}, [chain[0][rng.randint(0, 1) :], *chain[1:-1], chain[-1][: rng.randint(1, 2)]]

    compare("products", "aten", "linalg_multi_dot", draw)
