"""Embeddings, beside PyTorch."""

import pytest

from torch_engine import compare, tensor


def indices(rng):
    if rng.random() < 0.3:
        return tensor(2, dtype="int64") | {"value": [0, rng.randint(-1, 5)]}
    return tensor(*rng.choices([0, 1, 2, 3], k=rng.randint(0, 3)), dtype=rng.choice(["int64", "int32", "float32"]))


def table(rng):
    return {"num_embeddings": rng.randint(1, 6), "embedding_dim": 3, "padding_idx": rng.choice([None, 0, -2, 3])}


def test_embedding_layer():
    def draw(rng):
        return table(rng) | rng.choice([{}, {"dtype": "float64"}, {"_freeze": True}]), [indices(rng)]

    compare("sparse", "torch", "Embedding", draw)


def test_embedding_bag_layer():
    def draw(rng):
        mode = rng.choice(["sum", "sum", "mean", "max"])
        params = table(rng) | {"mode": mode, "include_last_offset": rng.random() < 0.5, "sparse": rng.random() < 0.2}
        sizes = rng.choice([[5], [5], [2, 3], [2, 3], [2, 3], [1, 2, 3]])
        has_offsets = rng.random() < (0.9 if len(sizes) == 1 else 0.1)
        offsets = tensor(rng.randint(2, 4), dtype="int64") if has_offsets else None
        weights = rng.choice([None, None, None, tensor(*sizes), tensor(4)])
        return params, [tensor(*sizes, dtype=rng.choice(["int64", "int32"])), offsets, weights]

    compare("sparse", "torch", "EmbeddingBag", draw)


def test_embedding():
    compare("sparse", "aten", "embedding", lambda rng: ({}, [tensor(*rng.choice([[4, 3], [2, 1], [4]])), indices(rng)]))


def test_embedding_renorm():
    params = {"max_norm": 1.0, "norm_type": 2.0}
    compare("sparse", "aten", "embedding_renorm", lambda rng: (params, [tensor(4, 3), indices(rng)]))


@pytest.mark.parametrize("type", ["embedding_bag", "_embedding_bag", "_embedding_bag_forward_only"])
def test_embedding_bag(type):
    def draw(rng):
        params = {"mode": rng.randint(0, 2), "include_last_offset": rng.random() < 0.5}
        weight = tensor(6, 3, dtype=rng.choice(["float32", "float64"]))
        chosen, offsets = (tensor(rng.randint(2, 5), dtype=rng.choice(["int64", "int32"])) for _ in range(2))
        weights = rng.choice([None, tensor(*chosen["shape"]), tensor(7)]) if params["mode"] == 0 else None
        return params, [weight, chosen, offsets, weights]

    compare("sparse", "aten", type, draw)
