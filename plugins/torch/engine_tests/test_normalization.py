"""Normalizations and softmaxes, beside PyTorch."""

from math import prod

import pytest

import torch_cases
from torch_engine import outcome, tensor
from torch_requests import compare, sizes

DTYPES = [("float32", "float32"), ("float32", "float32"), ("bfloat16", "float32"), ("bfloat16", "bfloat16")]


@pytest.mark.parametrize(
    "name",
    [
        "batch_norm",
        "instance_norm",
        "native_batch_norm",
        "_native_batch_norm_legit",
        "_native_batch_norm_legit_no_training",
        "_native_batch_norm_legit_functional",
    ],
)
def test_batch_norm_operators(name):
    is_kernel = "native" in name  # these read past the end of short weights

    def draw(rng):
        dtype, weight_dtype = rng.choice(DTYPES)
        shape = sizes(rng, 2, 3, 4)
        params = {"momentum": 0.1, "eps": 1e-5}
        if "no_training" not in name:
            params["use_input_stats" if name == "instance_norm" else "training"] = rng.random() < 0.5
        if not is_kernel:
            params["cudnn_enabled"] = False
        vector = tensor(shape[1], dtype=weight_dtype)
        weight = rng.choice([vector, None])
        return params, [tensor(*shape, dtype=dtype), weight, weight, vector, vector]

    compare("normalization", "aten", name, draw, spoils=0 if is_kernel else 1)


@pytest.mark.parametrize("name", ["group_norm", "native_group_norm"])
def test_group_norm_operators(name):
    def draw(rng):
        dtype, weight_dtype = rng.choice(DTYPES)
        shape = [rng.randint(1, 3), 6, *sizes(rng, 0, 1, 2)]
        params = {"num_groups": rng.randint(1, 4)}
        if name == "native_group_norm":
            params = {"N": shape[0], "C": 6, "HxW": prod(shape[2:]), "group": rng.randint(1, 4), "eps": 1e-5}
        weight = rng.choice([tensor(6, dtype=weight_dtype), None])
        return params, [tensor(*shape, dtype=dtype), weight, weight]

    compare("normalization", "aten", name, draw, spoils=0 if "native" in name else None)


@pytest.mark.parametrize("name", ["layer_norm", "native_layer_norm", "rms_norm", "_fused_rms_norm"])
def test_layer_norm_operators(name):
    def draw(rng):
        dtype, weight_dtype = rng.choice(DTYPES)
        last = sizes(rng, 1, 2)
        weight = rng.choice([tensor(*last, dtype=weight_dtype), None])
        weights = [weight] if "rms" in name else [weight, weight]
        return {"normalized_shape": last, "eps": 1e-5}, [tensor(*sizes(rng, 0, 1, 2), *last, dtype=dtype), *weights]

    compare("normalization", "aten", name, draw)


@pytest.mark.parametrize("name", ["_weight_norm", "_weight_norm_interface"])
def test_weight_norm(name):
    def draw(rng):
        shape, dim = sizes(rng, 3), rng.choice([0, 2])
        return {"dim": dim}, [shape, [size if axis == dim else 1 for axis, size in enumerate(shape)]]

    compare("normalization", "aten", name, draw, spoils=0)


@pytest.mark.parametrize(
    "name",
    ["softmax", "log_softmax", "_softmax", "_log_softmax", "_safe_softmax", "special_softmax", "special_log_softmax"],
)
def test_softmax_operators(name):
    def draw(rng):
        params = rng.choice([{}, {"dtype": "float64"}])
        if name in ("_softmax", "_log_softmax"):
            params = {"half_to_float": False}
        dtype = rng.choice(["float32", "float16", "int64"])
        return params | {"dim": rng.randint(-2, 2)}, [tensor(*sizes(rng, 0, 1, 2, 3), dtype=dtype)]

    compare("normalization", "aten", name, draw)


def test_renorm():
    def draw(rng):
        return {"p": 2, "dim": rng.randint(-2, 2), "maxnorm": 1}, [sizes(rng, 1, 2, 3)]

    compare("normalization", "aten", "renorm", draw)


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("kind", ["BatchNorm", "LazyBatchNorm", "InstanceNorm", "LazyInstanceNorm"])
def test_channel_norm_layers(kind, count):
    def draw(rng):
        params = {"affine": rng.random() < 0.5, "track_running_stats": rng.random() < 0.5}
        if "Lazy" not in kind:
            params["num_features"] = rng.choice([2, 2, 2, 3])
        return params, [[*sizes(rng, 0, 1, 1), 2, *[rng.randint(1, 2) for _ in range(count)]]]

    compare("normalization", "torch", f"{kind}{count}d", draw)


ARGUMENTS = {
    "SyncBatchNorm": lambda rng: {"num_features": 4, "track_running_stats": rng.random() < 0.5},
    "GroupNorm": lambda rng: {"num_groups": rng.randint(1, 4), "num_channels": 4, "affine": rng.random() < 0.5},
    "LayerNorm": lambda rng: {"normalized_shape": rng.choice([4, [4], [4, 4]])},
    "RMSNorm": lambda rng: {"normalized_shape": rng.choice([4, [4], [4, 4]])},
    "LocalResponseNorm": lambda rng: {"size": rng.randint(1, 6)},
    "CrossMapLRN2d": lambda rng: {"size": rng.randint(1, 6)},
    "Softmax": lambda rng: {"dim": rng.choice([None, 1, -3])},
    "Softmin": lambda rng: {"dim": rng.choice([None, 1, -3])},
    "LogSoftmax": lambda rng: {"dim": rng.choice([None, 1, -3])},
    "Softmax2d": lambda rng: {},
}


@pytest.mark.parametrize("name", ARGUMENTS)
def test_other_layers(name):
    def draw(rng):
        return ARGUMENTS[name](rng), [rng.choice([[4], [1, 4], [2, 4, 4], [2, 4, 1, 4], [1, 4, 4, 4]])]

    compare("normalization", "torch", name, draw)


@pytest.mark.parametrize("name", ["BatchNorm1d", "SyncBatchNorm", "InstanceNorm1d"])
@pytest.mark.parametrize("eps", [-1.0, 0.0, 1e-5])
@pytest.mark.parametrize("tracks", [False, True])
def test_a_batch_norm_checks_its_eps(name, eps, tracks):
    params = {"num_features": 3, "eps": eps, "track_running_stats": tracks}
    request = {"domain": "torch", "type": name, "params": params, "inputs": [tensor(2, 3, 4)]}
    torch_cases.check(request, outcome(request, None))
