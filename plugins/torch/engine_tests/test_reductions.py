"""Reductions, beside PyTorch."""

import pytest

from torch_engine import compare, tensor

DTYPES = ["float32"] * 5 + ["float64", "int32", "uint8", "bool", "complex64"]
ORDERS = [2, 1, 0, -1, -2, 0.5]


def data(rng, sizes=(0, 1, 2, 2, 3, 3, 4, 5)):
    return tensor(*rng.choices(sizes, k=rng.choice([0, 1, 2, 2, 3, 3])), dtype=rng.choice(DTYPES))


def filled(rng):
    """For operators that check no dtype where there is nothing to compute."""
    x = data(rng)
    return x | {"dtype": "float32"} if 0 in x["shape"] or not x["shape"] else x


def one(rng):
    return {"dim": rng.randint(-2, 2)}


def kept(rng):
    return one(rng) | {"keepdim": rng.random() < 0.5}


def several(rng, least=0):
    return {"dim": [rng.randint(-2, 2) for _ in range(rng.randint(least, 2))], "keepdim": rng.random() < 0.5}


def maybe(rng, params):
    return params if rng.random() < 0.7 else {}


def dtype(rng):
    return rng.choice([{}, {}, {"dtype": "float64"}, {"dtype": "float32"}])


ARGUMENTS = {
    "sum nansum mean nanmean": lambda rng: maybe(rng, several(rng)) | dtype(rng),
    "prod": lambda rng: maybe(rng, kept(rng)) | dtype(rng),
    "amax amin any all": lambda rng: maybe(rng, several(rng)),
    "max min median nanmedian": lambda rng: {},
    "max.dim min.dim median.dim nanmedian.dim": kept,
    "aminmax argmax argmin mode": lambda rng: maybe(rng, kept(rng)),
    "var std var_mean std_mean": lambda rng: several(rng) | rng.choice([{"correction": 0}, {"unbiased": False}]),
    "logsumexp special_logsumexp": lambda rng: several(rng, least=1),
    "norm": lambda rng: several(rng) | {"p": rng.choice(ORDERS)} | dtype(rng),
    "linalg_vector_norm": lambda rng: maybe(rng, several(rng)) | {"ord": rng.choice(ORDERS)} | dtype(rng),
    "linalg_norm": lambda rng: maybe(rng, several(rng, least=1)) | maybe(rng, {"ord": rng.choice([*ORDERS, "fro"])}),
    "linalg_matrix_norm": lambda rng: {"ord": rng.choice([1, 2, -1, -2, 3, "fro", "nuc"]), "keepdim": True},
    "count_nonzero": lambda rng: maybe(rng, {"dim": several(rng)["dim"]}),
    "cumsum cumprod": lambda rng: one(rng) | dtype(rng),
    "logcumsumexp cummax cummin": one,
}


@pytest.mark.parametrize(
    ("type", "arguments"), [(type, arguments) for types, arguments in ARGUMENTS.items() for type in types.split()]
)
def test_reductions_of_one_tensor(type, arguments):
    compare("reductions", "aten", type, lambda rng: (arguments(rng), [filled(rng)]))


@pytest.mark.parametrize("type", ["max.other", "min.other", "dist"])
def test_pairs(type):
    compare("reductions", "aten", type, lambda rng: ({}, [data(rng, (1, 3, 3, 2)), data(rng, (1, 3))]))


def test_sum_to_size():
    def draw(rng):
        return {"size": rng.choices([1, 3], k=rng.randint(0, 2))}, [tensor(*rng.choices([1, 3, 3], k=2))]

    compare("reductions", "aten", "sum_to_size", draw)


def test_trace():
    def draw(rng):
        return {}, [tensor(*rng.choices([1, 2, 3], k=rng.choice([1, 2, 2, 2, 3])), dtype=rng.choice(DTYPES))]

    compare("reductions", "aten", "trace", draw)


@pytest.mark.parametrize("type", ["quantile", "nanquantile"])
def test_quantiles(type):
    def draw(rng):
        return maybe(rng, kept(rng)), [filled(rng), tensor(*rng.choice([[], [], [1], [3], [3], [2, 2]]))]

    compare("reductions", "aten", type, draw)


def test_diff():
    def draw(rng):
        x = data(rng, (2, 3, 3, 3))
        edge = tensor(*x["shape"][:-1], rng.randint(1, 2), dtype=rng.choice(["float32", "int64"]))
        return {"n": rng.randint(-1, 4)} | maybe(rng, one(rng)), [x, *rng.choices([None, None, edge], k=2)]

    compare("reductions", "aten", "diff", draw)
