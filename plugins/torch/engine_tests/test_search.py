"""Sorting and finding elements, beside PyTorch."""

from math import prod

import pytest
import torch

from torch_engine import compare, tensor


def shape(rng):
    return rng.choices([0, 1, 2, 2, 3, 3, 3, 4], k=rng.choice([0, 1, 1, 2, 2, 3]))


def data(rng, sizes=None, dtypes=("float32", "int64")):
    """Half of these have a value, so that their counts are exact."""
    sizes = shape(rng) if sizes is None else sizes
    x = tensor(*sizes, dtype=rng.choice(dtypes))
    return x | {"value": rng.choices([0, 1], k=prod(sizes))} if rng.random() < 0.5 else x


def dim(rng):
    return {"dim": rng.randint(-2, 1)}


def extras(rng):
    return {"return_inverse": rng.random() < 0.5, "return_counts": rng.random() < 0.5}


def searchsorted(rng):
    sequence = rng.choice([[4], [4], [4], [0], [2, 4], [2, 4], [3, 4], []])
    params = {"out_int32": rng.random() < 0.5, "right": rng.random() < 0.3, "side": rng.choice([None, "left", "right"])}
    sorter = rng.choice([None, None, None, tensor(4, dtype="int64")])
    return params, [tensor(*sequence), tensor(*rng.choice([[], [5], [2, 3], [2, 3]])), sorter]


def bincount(rng):
    x = data(rng, rng.choice([[3], [3], [3], [0], [4], [2, 2]]), ["int64", "int32", "uint8", "float32"])
    weights = rng.choice([None, tensor(3), tensor(3, dtype="int64")]) if 0 not in x["shape"] else None
    return {"minlength": rng.randint(-1, 4)}, [x, weights]


DRAWS = {
    "sort argsort": lambda rng: (dim(rng), [data(rng)]),
    "msort nonzero argwhere nonzero_numpy where.default": lambda rng: ({}, [data(rng)]),
    "topk": lambda rng: (dim(rng) | {"k": rng.randint(-1, 3)}, [data(rng)]),
    "kthvalue": lambda rng: (dim(rng) | {"k": rng.randint(0, 2), "keepdim": rng.random() < 0.5}, [data(rng)]),
    "nonzero_static": lambda rng: ({"size": rng.randint(-1, 4)}, [data(rng)]),
    "masked_select": lambda rng: ({}, [data(rng), data(rng, dtypes=["bool"] * 7 + ["uint8"])]),
    "_unique": lambda rng: ({"return_inverse": rng.random() < 0.5}, [data(rng)]),
    "_unique2": lambda rng: (extras(rng), [data(rng)]),
    "unique_dim unique_dim_consecutive": lambda rng: (extras(rng) | dim(rng), [data(rng)]),
    "unique_consecutive": lambda rng: (extras(rng) | rng.choice([{}, dim(rng)]), [data(rng)]),
    "bucketize": lambda rng: ({"out_int32": rng.random() < 0.5}, [data(rng), data(rng)]),
    "searchsorted": searchsorted,
    "bincount": bincount,
    "histc": lambda rng: ({"bins": rng.randint(0, 5)}, [data(rng, [2, 3])]),
    "isin": lambda rng: ({}, [data(rng), data(rng, dtypes=["int32", "float32", "bool"])]),
}


@pytest.mark.parametrize(("type", "draw"), [(type, draw) for types, draw in DRAWS.items() for type in types.split()])
def test_search(type, draw):
    compare("search", "aten", type, draw)


def test_isin_with_a_number():
    def number_last(params, tensors):
        return torch.ops.aten.isin.Tensor_Scalar(tensors[0], tensors[1].item())

    def number_first(params, tensors):
        return torch.ops.aten.isin.Scalar_Tensor(tensors[0].item(), tensors[1])

    compare("search", "aten", "isin.Tensor_Scalar", lambda rng: ({}, [data(rng), tensor()]), number_last)
    compare("search", "aten", "isin.Scalar_Tensor", lambda rng: ({}, [tensor(), data(rng)]), number_first)
