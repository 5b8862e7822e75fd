"""The backward operators of Core ATen, beside PyTorch. Their kernels trust their inputs, so none is spoiled."""

import pytest
import torch

from torch_engine import tensor
from torch_requests import compare, sizes

ALL = [True, True, True]


def images(rng):
    return [rng.randint(1, 3), 4, rng.randint(4, 9), rng.randint(4, 9)]


def test_convolution():
    def draw(rng):
        x, transposed, groups = images(rng), rng.random() < 0.5, rng.choice([1, 2])
        weight = [4, 3, 3, 2] if transposed else [6, 4 // groups, 3, 2]
        params = {"stride": [rng.randint(1, 2), 1], "padding": [1, 0], "dilation": [1, 1], "transposed": transposed}
        params |= {"output_padding": [0, 0], "groups": groups}
        output = torch.ops.aten.convolution(torch.zeros(x), torch.zeros(weight), None, **params)
        return params | {"bias_sizes": [output.shape[1]], "output_mask": ALL}, [list(output.shape), x, weight]

    compare("gradients", "aten", "convolution_backward", draw, spoils=0)


@pytest.mark.parametrize("name", ["avg_pool2d", "max_pool2d_with_indices"])
def test_pools(name):
    def draw(rng):
        x = images(rng)
        params = {"kernel_size": [3, 2], "stride": [2, 2], "padding": [1, 0], "ceil_mode": rng.random() < 0.5}
        output = list(torch.ops.aten.avg_pool2d(torch.zeros(x), **params).shape)
        output[-1] += rng.random() < 0.2
        if name == "avg_pool2d":
            return params | {"count_include_pad": True, "divisor_override": None}, [output, x]
        return params | {"dilation": [1, 1]}, [output, x, tensor(*output, dtype="int64")]

    compare("gradients", "aten", f"{name}_backward", draw, spoils=0)


def test_adaptive_pool():
    def draw(rng):
        x = images(rng)[rng.randint(0, 1) :]
        return {}, [[*x[:-2], *sizes(rng, 2)], x]

    compare("gradients", "aten", "_adaptive_avg_pool2d_backward", draw, spoils=0)


def test_layer_norm():
    def draw(rng):
        first, last = sizes(rng, 1, 2), sizes(rng, 1, 2)
        x, statistic = first + last, first + [1] * len(last)
        return {"normalized_shape": last, "output_mask": ALL}, [x, x, statistic, statistic, last, last]

    compare("gradients", "aten", "native_layer_norm_backward", draw, spoils=0)


def test_group_norm():
    def draw(rng):
        x, group = images(rng), rng.choice([1, 2, 4])
        params = {"N": x[0], "C": 4, "HxW": x[2] * x[3], "group": group, "output_mask": ALL}
        return params, [x, x, [x[0], group], [x[0], group], [4]]

    compare("gradients", "aten", "native_group_norm_backward", draw, spoils=0)


def test_embedding():
    def draw(rng):
        indices = sizes(rng, 0, 1, 2)
        params = {"num_weights": rng.randint(1, 9), "padding_idx": -1, "scale_grad_by_freq": False}
        return params, [[*indices, 5], tensor(*indices, dtype="int64")]

    compare("gradients", "aten", "embedding_dense_backward", draw)
