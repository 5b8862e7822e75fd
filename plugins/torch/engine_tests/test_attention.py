"""Attention and transformers, beside PyTorch."""

import pytest

from torch_engine import tensor
from torch_requests import broadcastable, compare, sizes


@pytest.mark.parametrize("name", ["scaled_dot_product_attention", "_scaled_dot_product_attention_math"])
def test_attention_operators(name):
    def draw(rng):
        batch = sizes(rng, 0, 1, 2)
        key_batch = broadcastable(rng, batch)
        grouped = rng.random() < 0.3
        if grouped:
            batch, key_batch = [2, 6], [2, rng.randint(1, 4)]
        mask = rng.choice([None, [*broadcastable(rng, batch), rng.choice([1, 3]), 5]])
        return {"enable_gqa": grouped}, [[*batch, 3, 4], [*key_batch, 5, 4], [*key_batch, 5, 2], mask]

    compare("attention", "aten", name, draw)


def test_flash_attention():
    def draw(rng):
        dtype, batch = rng.choice(["float32", "bfloat16"]), rng.randint(1, 3)
        key = tensor(batch, rng.choice([2, 4]), 5, rng.choice([8, 8, 8, 4]), dtype=dtype)
        return {}, [tensor(batch, 4, 3, 8, dtype=dtype), key, key]

    compare("attention", "aten", "_scaled_dot_product_flash_attention_for_cpu", draw, spoils=0)
