"""Attention and transformers, beside PyTorch."""

import pytest
import torch

import shapeinfer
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


@pytest.mark.parametrize("kind", ["efficient", "flash", "cudnn"])
def test_gpu_kernels_beside_the_meta_device(kind):
    name, shapes = f"_scaled_dot_product_{kind}_attention", [[2, 4, 3, 8], [2, 4, 5, 8], [2, 4, 5, 8]]
    others = [] if kind == "flash" else [None, False]
    expected = getattr(torch.ops.aten, name)(*[torch.empty(shape, device="meta") for shape in shapes], *others)
    outputs = shapeinfer.infer(name, shapes, domain="aten").outputs
    assert (len(outputs), outputs[0].shape) == (len(expected), expected[0].shape)


def sequence(length, batch, features, batch_first):
    return [*batch, length, features] if batch_first else [length, *batch, features]


def test_multihead_attention():
    def draw(rng):
        params = {name: rng.random() < 0.4 for name in ("add_bias_kv", "add_zero_attn", "batch_first")}
        params |= {"embed_dim": 4, "num_heads": rng.choice([2, 2, 2, 3]), "kdim": rng.choice([None, 3])}
        batch, first = rng.choice([[], [3]]), params["batch_first"]
        inputs = [sequence(2, batch, 4, first), sequence(5, batch, params["kdim"] or 4, first)]
        inputs += [sequence(5, batch, 4, first), rng.choice([None, [*batch, 5]])]
        return params, [*inputs, rng.choice([None, [2, 5], [6 if batch else 2, 2, 5]])]

    def run(params, tensors):
        return torch.nn.MultiheadAttention(**params)(*tensors[:4], attn_mask=tensors[4])

    compare("attention", "torch", "MultiheadAttention", draw, run)


@pytest.mark.parametrize("part", ["", "Encoder", "Decoder", "EncoderLayer", "DecoderLayer"])
def test_transformers(part):
    is_stack = part in ("Encoder", "Decoder")
    argument = f"{part.lower()}_layer"

    def draw(rng):
        batch, first = rng.choice([[], [3]]), rng.random() < 0.5
        params = {"d_model": 4, "nhead": 2, "dim_feedforward": 3, "batch_first": first}
        source, target = sequence(5, batch, 4, first), sequence(2, batch, 4, first)
        masks = [[2, 2], [2, 5], [*batch, 2], [*batch, 5]]
        inputs = [target, source]
        if "Encoder" in part:
            inputs, masks = [source], [[5, 5], [*batch, 5]]
        elif not part:
            params |= {"num_encoder_layers": 1, "num_decoder_layers": 2}
            inputs, masks = [source, target], [[5, 5], [2, 2], [2, 5], [*batch, 5], [*batch, 2], [*batch, 5]]
        if is_stack:
            params = {argument: f"Transformer{part}Layer(4, 2, 3, batch_first={first})", "num_layers": 2}
        return params, [*inputs, *[rng.choice([None, mask]) for mask in masks]]

    def run(params, tensors):
        if is_stack:
            layer = getattr(torch.nn, f"Transformer{part}Layer")(4, 2, 3, batch_first="True" in params[argument])
            params = params | {argument: layer}
        # In training there is no fused kernel, which would skip some checks of the masks.
        return getattr(torch.nn, f"Transformer{part}")(**params).train()(*tensors)

    compare("attention", "torch", f"Transformer{part}", draw, run)
