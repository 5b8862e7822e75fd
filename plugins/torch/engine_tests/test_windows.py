"""Convolutions, pools, pads, patches, resizing, shuffles and signals beside PyTorch."""

import re

import pytest

import shapeinfer
from torch_engine import compare, tensor


def numbers(rng, count, low, high):
    return [rng.randint(low, high) for _ in range(count)]


def image(rng, count, channels=2):
    """Mostly a batch; now and then unbatched, or of a wrong rank."""
    outer = rng.choice([[2], [2], [2], [1], [], [1, 2]])
    return tensor(*outer, channels, *numbers(rng, count, 2, 9))


def spatial_rank(name):
    found = re.search(r"(\d)d", name)
    return int(found[1]) if found else 2


def each(pattern):
    rules = [rule for rule in shapeinfer.default_registry().rules() if rule.plugin == "torch"]
    types = [(rule.domain, rule.name) for rule in rules if re.fullmatch(pattern, rule.name)]
    assert types
    return pytest.mark.parametrize(("domain", "name"), types)


@each(r"(Lazy)?Conv(Transpose)?\dd|conv(_transpose)?\dd|_?convolution")
def test_convolution(domain, name):
    count = spatial_rank(name)

    def draw(rng):
        groups, kernel = rng.choice([1, 2]), numbers(rng, count, 1, 3)
        params = {"stride": numbers(rng, count, 1, 2), "dilation": numbers(rng, count, 1, 2), "groups": groups}
        transposed = "ranspose" in name or (name.endswith("convolution") and rng.random() < 0.5)
        params["padding"] = numbers(rng, count, 0, 1)
        if transposed:
            # PyTorch's backends disagree on an output size of 0, which a kernel of 1 could give here.
            kernel = numbers(rng, count, 2, 3)
        if transposed or name.endswith("convolution"):
            params["output_padding"] = numbers(rng, count, 0, 1)
        x = image(rng, count, rng.choice([4, 4, 4, 4, 3]))
        if name == "_convolution":
            params |= dict.fromkeys(["benchmark", "deterministic", "cudnn_enabled", "allow_tf32"], False)
        if name.endswith("convolution"):
            params["transposed"] = transposed
            x = tensor(2, *x["shape"][-3:])
        if domain == "aten":
            return params, [x, tensor(4, 4 // groups, *kernel), tensor(4)]
        if not transposed:
            params["padding_mode"] = rng.choice(["zeros", "reflect", "replicate", "circular"])
            params["padding"] = rng.choice([params["padding"], 3, "same", "valid"])
        if "Lazy" not in name:
            params["in_channels"] = 4
        return params | {"out_channels": 6, "kernel_size": kernel}, [x]

    compare("convolution", domain, name, draw)


@each(r"(Max|Avg|LP)Pool\dd|(max|avg)_pool\dd(_with_indices)?")
def test_pool(domain, name):
    count = spatial_rank(name)

    def draw(rng):
        params = {"kernel_size": numbers(rng, count, 2, 4), "ceil_mode": rng.random() < 0.5}
        if rng.random() < 0.7:
            params["stride"] = numbers(rng, count, 1, 3)
        if "LP" in name:
            params |= {"norm_type": 2, "kernel_size": rng.randint(1, 4)}
        else:
            params["padding"] = [rng.choice([0, 0, 1, 1, 2])] * count
        if "max" in name.lower():
            params["dilation"] = numbers(rng, count, 1, 2)
        return params, [image(rng, count)]

    compare("pooling", domain, name, draw)


@each(r"Adaptive...Pool\dd|_?adaptive_..._pool\dd|FractionalMaxPool\dd|fractional_max_pool\dd")
def test_pool_to_sizes(domain, name):
    count = spatial_rank(name)

    def draw(rng):
        params, inputs = {"output_size": numbers(rng, count, 1, 3)}, [image(rng, count)]
        if "ractional" in name:
            params["kernel_size"] = numbers(rng, count, 1, 2)
        if "fractional" in name:
            inputs.append(tensor(2, 2, count))
        return params, inputs

    compare("pooling", domain, name, draw)


@each(r"MaxUnpool\dd|max_unpool2d")
def test_unpool(domain, name):
    count = spatial_rank(name)

    def draw(rng):
        x = image(rng, count)
        params = {"kernel_size": numbers(rng, count, 2, 3), "stride": rng.randint(1, 3), "padding": rng.randint(0, 1)}
        if domain == "aten":
            params = {"output_size": numbers(rng, count, 1, 9)}
        return params, [x, x | {"dtype": "int64"}]

    compare("pooling", domain, name, draw)


@each(r"\w+Pad\dd|re\w+_pad\dd|pad|constant_pad_nd")
def test_padding(domain, name):
    count = spatial_rank(name)

    def draw(rng):
        pads = numbers(rng, 2 * count, 0 if "Circular" in name else -2, 3)
        params = {"pad" if name in ("pad", "constant_pad_nd") else "padding": pads}
        if name == "pad":
            params["mode"] = rng.choice(["constant", "reflect", "replicate"])
        if "Constant" in name:
            params["value"] = 0.5
        return params, [image(rng, count)]

    compare("padding", domain, name, draw)


@each(r"Upsampl\w+|_?upsample_[\w.]+")
def test_resizing(domain, name):
    count = spatial_rank(name)

    def draw(rng):
        sizes, scales = numbers(rng, count, 1, 9), [rng.choice([0.25, 0.5, 1.5, 2.0]) for _ in range(count)]
        if domain == "torch":
            params = rng.choice([{"size": sizes}, {"scale_factor": scales}])
        elif name.endswith(".vec") and rng.random() < 0.5:
            params = {"output_size": None, "scale_factors": scales}
        elif name.endswith(".vec"):
            params = {"output_size": sizes, "scale_factors": None}
        else:
            params = {"output_size": sizes}
        if name == "Upsample":
            params["mode"] = rng.choice(["nearest", "area", "bilinear", "bicubic", "linear"])
        if domain == "aten" and "nearest" not in name:
            params["align_corners"] = False
        return params, [image(rng, count)]

    compare("resizing", domain, name, draw)


@each(r"grid_sampler(_\dd)?|affine_grid_generator")
def test_grids(domain, name):
    count = spatial_rank(name)

    def draw(rng):
        sizes, batch = numbers(rng, count, 1, 5), rng.choice([2, 2, 2, 3])
        if name == "affine_grid_generator":
            return {"size": [2, 3, *sizes], "align_corners": False}, [tensor(batch, 2, 3)]
        params = {"interpolation_mode": 0, "padding_mode": 0, "align_corners": False}
        return params, [tensor(2, 3, *numbers(rng, count, 1, 5)), tensor(batch, *sizes, count)]

    compare("resizing", domain, name, draw)


@each(r"Unfold|Fold|im2col|col2im|unfold")
def test_patches(domain, name):
    def draw(rng):
        if name == "unfold":
            return {"dimension": rng.randint(-4, 4), "size": rng.randint(0, 4), "step": 2}, [image(rng, 2)]
        params = {"kernel_size": [2, 3], "dilation": [1, 1], "padding": [1, 0], "stride": numbers(rng, 2, 1, 2)}
        if name in ("Unfold", "im2col"):
            return params, [image(rng, 2)]
        windows = (4 // params["stride"][0]) * (2 // params["stride"][1])
        return params | {"output_size": [3, 4]}, [tensor(2, 12, rng.choice([windows, windows, 3]))]

    compare("patches", domain, name, draw)


@each(r"(Pixel|Channel|pixel_|(native_)?channel_)(Un|un)?[sS]huffle")
def test_shuffles(domain, name):
    (argument,) = shapeinfer.default_registry().find(name, domain).params.model_fields
    compare("shuffles", domain, name, lambda rng: ({argument: rng.randint(1, 3)}, [image(rng, 2, 8)]))


@each(r"fft_i?[rh]?fft[2n]?")
def test_fft(domain, name):
    def draw(rng):
        if name.endswith("fft"):
            params = {"n": rng.choice([None, 0, 5, 8]), "dim": rng.randint(-3, 3)}
        else:
            params = {"s": rng.choice([None, [4, 5], [-1, 6], [3]])}
        return params, [tensor(*numbers(rng, 3, 1, 6), dtype=rng.choice(["float32", "float64", "complex64", "int64"]))]

    compare("signals", domain, name, draw)


@each(r"_fft_[rc]2[rc]")
def test_fft_kernels(domain, name):
    def draw(rng):
        shape, dim = numbers(rng, 3, 1, 6), rng.choice([[2], [1], [1, 2], [2, 0]])
        params = {"dim": dim, "normalization": 0}
        if name == "_fft_r2c":
            return params | {"onesided": rng.random() < 0.5}, [tensor(*shape, dtype=rng.choice(["float32", "float64"]))]
        if name == "_fft_c2r":
            params["last_dim_size"] = max(2 * shape[dim[-1]] - rng.randint(1, 2), 1)
        else:
            params["forward"] = True
        return params, [tensor(*shape, dtype=rng.choice(["complex64", "complex128"]))]

    compare("signals", domain, name, draw)


@each(r"stft(\.center)?|istft")
def test_stft(domain, name):
    def draw(rng):
        n_fft = rng.randint(6, 9)
        params = {"n_fft": n_fft, "hop_length": rng.choice([None, 3]), "onesided": rng.choice([None, True, False])}
        params["return_complex"] = rng.random() < 0.4
        if name != "stft":
            params["center"] = rng.random() < 0.5
        if name == "istft":
            return params, [tensor(2, rng.choice([n_fft, n_fft // 2 + 1]), rng.randint(2, 5), dtype="complex64")]
        return params, [tensor(2, rng.randint(3, 30), dtype=rng.choice(["float32", "complex64"]))]

    compare("signals", domain, name, draw)


@each(r"fft_r?fftfreq")
def test_frequencies(domain, name):
    compare("signals", domain, name, lambda rng: ({"n": rng.randint(1, 9), "dtype": "float64"}, []))
