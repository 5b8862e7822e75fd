"""Gathers and scatters, beside PyTorch."""

from math import prod

import pytest

from torch_engine import compare, tensor


def shape(rng, ranks=(0, 1, 2, 2, 3)):
    return rng.choices([1, 2, 3, 3, 4], k=rng.choice(ranks))


def near(rng, sizes):
    """Mostly the same shape, and sometimes one with another size or rank."""
    sizes = [size if rng.random() < 0.9 else rng.randint(1, 4) for size in sizes]
    return sizes if rng.random() < 0.92 else sizes[1:]


def positions(rng, sizes):
    index = tensor(*sizes, dtype=rng.choice(["int64"] * 10 + ["int32", "float32"]))
    if rng.random() < 0.5:
        return index
    return index | {"value": rng.choices([0] * 12 + [1, 1, -1, 3], k=prod(sizes))}


def mask(rng, sizes):
    return tensor(*sizes, dtype="bool") | {"value": rng.choices([0, 1], k=prod(sizes))}


def subscripts(rng, sizes, masks=True):
    indices = []
    for size in sizes[: rng.randint(1, 4)]:
        options = [positions(rng, rng.choice([[], [2], [2], [3, 1], [1], [3]]))]
        indices.append(rng.choice([*options, *options, None, mask(rng, [size]) if masks else None]))
    if indices[-1] is None:
        indices[-1] = positions(rng, [2])
    return indices


def index(rng, masks=True):
    sizes = shape(rng, [1, 2, 3, 4])
    if masks and rng.random() < 0.2:
        return {}, [tensor(*sizes), tensor(*near(rng, sizes[:2]) or [1], dtype=rng.choice(["bool", "uint8"]))]
    return {}, [tensor(*sizes), *subscripts(rng, sizes, masks)]


def index_put(rng):
    sizes = shape(rng, [1, 2, 3])
    values = tensor(*rng.choice([[], [], [1], [2], sizes[-1:], [2, 1]]), dtype=rng.choice(["float32"] * 7 + ["int64"]))
    return {"accumulate": rng.random() < 0.3}, [tensor(*sizes), values, *subscripts(rng, sizes)]


def index_select(rng):
    index = positions(rng, rng.choice([[], [1], [2], [3], [2, 1]]))
    return {"dim": rng.randint(-2, 1)}, [tensor(*shape(rng)), index]


def index_add(rng, **params):
    sizes, count = shape(rng, [1, 2, 3]), rng.randint(1, 3)
    dim = rng.randrange(-len(sizes), len(sizes))
    source = list(sizes)
    source[dim] = count
    return {"dim": dim} | params, [tensor(*sizes), positions(rng, [count]), tensor(*near(rng, source))]


def index_fill(rng):
    params, inputs = index_select(rng)
    return params, [*inputs, tensor(*rng.choice([[], [], [], [1]]))]


def gather(rng, **params):
    sizes = shape(rng)
    index = near(rng, sizes) if rng.random() < 0.9 else [0, 7]
    return {"dim": rng.randint(-2, 1)} | params, [tensor(*sizes), positions(rng, index)]


def scatter(rng, **params):
    params, (x, index) = gather(rng, **params)
    return params, [x, index, tensor(*near(rng, index["shape"]), dtype=rng.choice(["float32"] * 9 + ["float64"]))]


def put(rng):
    sizes = shape(rng)
    return {}, [tensor(*shape(rng)), positions(rng, sizes), tensor(*near(rng, sizes[::-1]))]


def take_along_dim(rng):
    sizes = shape(rng, [1, 2, 3])
    index = positions(rng, near(rng, [rng.choice([1, size]) for size in sizes]))
    return rng.choice([{}, {"dim": -1}, {"dim": 0}, {"dim": 1}]), [tensor(*near(rng, sizes)), index]


def masked_scatter(rng):
    sizes = shape(rng)
    return {}, [tensor(*sizes) | {"value": [0.0] * prod(sizes)}, mask(rng, near(rng, sizes)), tensor(*shape(rng))]


DRAWS = {
    "index": index,
    "_unsafe_index": lambda rng: index(rng, masks=False),
    "index_put _unsafe_index_put _index_put_impl": index_put,
    "index_select": index_select,
    "index_add index_copy": index_add,
    "index_reduce": lambda rng: index_add(rng, reduce=rng.choice(["prod", "mean", "amax", "amin", "sum"])),
    "index_fill": index_fill,
    "gather": gather,
    "scatter scatter_add": scatter,
    "scatter.value": lambda rng: gather(rng, value=1.5),
    "scatter.value_reduce": lambda rng: gather(rng, value=2, reduce="add"),
    "scatter_reduce": lambda rng: scatter(rng, reduce=rng.choice(["sum", "prod", "mean", "amax", "amin"])),
    "take": lambda rng: ({}, [tensor(*near(rng, [rng.randint(0, 3), 1])), positions(rng, shape(rng))]),
    "put": put,
    "take_along_dim": take_along_dim,
    "masked_scatter": masked_scatter,
    "one_hot": lambda rng: ({"num_classes": rng.choice([-1, -1, 0, 2, 5, 5])}, [positions(rng, shape(rng))]),
    "tril triu": lambda rng: ({"diagonal": rng.randint(-3, 3)}, [tensor(*shape(rng))]),
}


@pytest.mark.parametrize(("type", "draw"), [(type, draw) for types, draw in DRAWS.items() for type in types.split()])
def test_indexing(type, draw):
    compare("indexing", "aten", type, draw)


def test_masked_index():
    def draw(rng):
        x, positions = shape(rng, [1, 2, 3]), shape(rng, [1, 2])
        mask = tensor(*positions, *[1] * (len(x) - 1), dtype="bool")
        return {"fill": 0}, [tensor(*x), mask, tensor(*positions, dtype="int64")]

    compare("indexing", "aten", "_unsafe_masked_index", draw)
