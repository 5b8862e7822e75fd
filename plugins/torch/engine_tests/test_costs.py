"""The costs of layers that hold others, beside PyTorch's own counts."""

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

import shapeinfer

SEQUENCE, MEMORY = [5, 2, 8], [7, 2, 8]
LAYERS = {
    "Transformer": (lambda: torch.nn.Transformer(8, 2, 2, 3, 16), "Transformer(8, 2, 2, 3, 16)", [MEMORY, SEQUENCE]),
    "no biases": (
        lambda: torch.nn.TransformerDecoderLayer(8, 2, 16, bias=False),
        "TransformerDecoderLayer(8, 2, 16, bias=False)",
        [SEQUENCE, MEMORY],
    ),
    "a stack with a norm": (
        lambda: torch.nn.TransformerEncoder(torch.nn.TransformerEncoderLayer(8, 2, 16), 3, torch.nn.LayerNorm(8)),
        "TransformerEncoder(TransformerEncoderLayer(8, 2, 16), 3, LayerNorm(8))",
        [SEQUENCE],
    ),
    "Sequential": (
        lambda: torch.nn.Sequential(
            torch.nn.Conv2d(4, 6, 3, groups=2), torch.nn.BatchNorm2d(6), torch.nn.ConvTranspose2d(6, 2, 2, stride=2)
        ),
        "Sequential(Conv2d(4, 6, 3, groups=2), BatchNorm2d(6), ConvTranspose2d(6, 2, 2, stride=2))",
        [[2, 4, 9, 9]],
    ),
}


@pytest.mark.filterwarnings("ignore:enable_nested_tensor")
@pytest.mark.parametrize("name", LAYERS)
def test_containers(name):
    make, call, shapes = LAYERS[name]
    module = make()  # in training mode, which takes no fused kernel that the counter would miss
    with FlopCounterMode(display=False) as counter:
        module(*map(torch.zeros, shapes))
    cost = shapeinfer.layer_cost(shapeinfer.infer(f"torch/{call}", shapes))
    assert cost.parameters == sum(weight.numel() for weight in module.parameters())
    assert cost.macs == counter.get_total_flops() // 2
