"""What PyTorch really prints for a Sequential loads, and gives the shapes of a real run."""

import pytest
import torch
from torch import nn

import shapeinfer

LAYERS = [
    *[nn.Conv2d(4, 6, 3, padding="same", padding_mode="reflect", bias=False), nn.Conv2d(4, 6, (3, 2), 2, 1, 2, 2)],
    *[nn.ConvTranspose2d(4, 2, 3, 2, output_padding=1), nn.LazyConv2d(5, 3), nn.LazyConvTranspose2d(5, 3)],
    *[nn.MaxPool2d(3, 2, ceil_mode=True), nn.AvgPool2d(3, 2), nn.LPPool2d(2, 3, ceil_mode=True)],
    *[nn.AdaptiveMaxPool2d((None, 3)), nn.AdaptiveAvgPool2d(1), nn.Unfold(2), nn.PixelShuffle(2), nn.ChannelShuffle(2)],
    *[nn.Upsample(size=(3, 4)), nn.Upsample(scale_factor=1.5, mode="bicubic"), nn.PixelUnshuffle(2)],
    *[nn.UpsamplingNearest2d(scale_factor=2), nn.UpsamplingBilinear2d(size=7)],
    *[nn.BatchNorm2d(4), nn.LazyBatchNorm2d(), nn.InstanceNorm2d(4), nn.LazyInstanceNorm2d(), nn.GroupNorm(2, 4)],
    *[nn.LayerNorm(12), nn.RMSNorm((10, 12)), nn.LocalResponseNorm(2), nn.Linear(12, 3), nn.LazyLinear(3)],
    *[nn.ConstantPad2d(1, 0.5), nn.ZeroPad2d((1, 2, 0, -1)), nn.ReflectionPad2d(2), nn.CircularPad2d(1)],
    *[nn.Flatten(), nn.Unflatten(1, (2, 2)), nn.Identity(), nn.Dropout(), nn.Dropout2d(0.1), nn.GLU(), nn.PReLU(4)],
    *[nn.ReLU(inplace=True), nn.ReLU6(), nn.GELU("tanh"), nn.LeakyReLU(0.2), nn.RReLU(), nn.ELU(), nn.Softplus()],
    *[nn.Hardtanh(-float("inf"), 2), nn.Threshold(1, 2), nn.Hardshrink(), nn.Softmax(1), nn.LogSoftmax(-1)],
    *[nn.Unflatten(1, torch.Size([2, 2])), nn.Upsample(size=torch.Size([3, 4]))],
    nn.Sequential(),
]


@pytest.mark.parametrize("layer", LAYERS, ids=lambda layer: type(layer).__name__)
def test_a_printed_layer(layer):
    module = nn.Sequential(nn.Sequential(nn.Identity(), layer), nn.Tanh()).eval()
    result = shapeinfer.load(str(module).encode()).infer((2, 4, 10, 12))
    assert {problem.code for problem in result.problems} <= {"ambiguous"}
    assert result["1"].shape == module(torch.zeros(2, 4, 10, 12)).shape
