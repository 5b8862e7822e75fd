"""Joins and splits, beside PyTorch."""

import math

import pytest
import torch

import shapeinfer
from shapeinfer.dims import evaluate, holds
from torch_engine import compare, tensor
from torch_operands import DTYPES, axis, of, on_one, some, spoilt


def joined(rng):
    x = some(rng)
    dim = axis(rng, x)
    inputs = [x]
    for _ in range(rng.randint(0, 2)):
        sizes = list(x["shape"])
        if -len(sizes) <= dim < len(sizes):
            sizes[dim] = rng.randint(0, 3)
        inputs.append(of([0] if rng.random() < 0.2 else spoilt(rng, sizes), rng.choice(DTYPES)))
    rng.shuffle(inputs)
    return {"dim": dim}, inputs


def alike(rng):
    x = some(rng)
    return {}, [x, of(spoilt(rng, x["shape"]), rng.choice(DTYPES))]


def stacked(rng):
    return {"dim": rng.randint(-3, 3)}, alike(rng)[1]


def by_sizes(name):
    def params(rng, x):
        dim = axis(rng, x)
        whole = math.prod(x["shape"][dim:][:1])
        first = rng.randint(0, whole + 1)
        return {"dim": dim, name: spoilt(rng, [first, whole - first])}

    return on_one(params)


def sections(rng, x):
    return rng.choice([{"sections": rng.randint(0, 3)}, {"indices": [rng.randint(-4, 8), rng.randint(-4, 8)]}])


OPERATORS = {
    **dict.fromkeys(["cat", "concat", "concatenate"], joined),
    **dict.fromkeys(["hstack", "vstack", "dstack", "column_stack"], alike),
    **dict.fromkeys(["hsplit", "vsplit"], on_one(sections)),
    "dsplit": lambda rng: (sections(rng, None), [some(rng, rng.choice([2, 3, 3, 4]))]),
    "stack": stacked,
    "split": on_one(lambda rng, x: {"dim": axis(rng, x), "split_size": rng.randint(-1, 5)}),
    "split.sizes": by_sizes("split_size"),
    "split_with_sizes": by_sizes("split_sizes"),
    "chunk": on_one(lambda rng, x: {"dim": axis(rng, x), "chunks": rng.randint(0, 5)}),
    "unbind": on_one(lambda rng, x: {"dim": axis(rng, x)}),
    "tensor_split": on_one(lambda rng, x: sections(rng, x) | {"dim": axis(rng, x)}),
}


@pytest.mark.parametrize(("type", "argument"), [("chunk", "chunks"), ("split", "split_size")])
def test_a_number_of_outputs_is_a_condition_on_the_size(type, argument):
    for given in range(1, 5):
        for count in range(1, given + 1):
            result = shapeinfer.infer(type, [{"shape": ["L:0.."]}], {argument: given}, domain="aten", num_outputs=count)
            for length in range(14):
                parts = [len(part) for part in getattr(torch, type)(torch.zeros(length), given)]
                works = all(holds(condition.predicate, {"L": length}) for condition in result.conditions)
                assert works == (len(parts) == count)
                if works:
                    assert [evaluate(size, {"L": length}) for (size,) in result.shapes] == parts


@pytest.mark.parametrize("type", OPERATORS)
def test_operator(type):
    compare("concatenation", "aten", type, OPERATORS[type])


def test_block_diag():
    def draw(rng):
        shapes = [rng.choices([1, 2, 3], k=rng.choice([0, 1, 2, 2, 2, 3])) for _ in range(rng.randint(1, 3))]
        return {}, [tensor(*shape, dtype=rng.choice(["float32", "int64"])) for shape in shapes]

    compare("concatenation", "aten", "block_diag", draw)
