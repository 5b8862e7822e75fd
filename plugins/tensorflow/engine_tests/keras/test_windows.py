"""Convolutions, pools and other layers with spatial axes, beside real Keras."""

import pytest

from keras_engine import compare, sizes, some, spoiled, tensor

FORMATS = ["channels_last"] * 3 + ["channels_first"]
RANKS = (1, 2, 3)


def per_axis(rng, count, low, high):
    return rng.randint(low, high) if rng.random() < 0.5 else [rng.randint(low, high) for _ in range(count)]


def images(rng, count, params, channels, least=1):
    batch, spatial = rng.randint(1, 2), [rng.randint(least, 8) for _ in range(count)]
    if params.get("data_format") == "channels_first":
        return [batch, channels, *spatial]
    return [batch, *spatial, channels]


def window(rng, count):
    params = some(rng, padding=["valid", "same"], data_format=FORMATS)
    roll = rng.random()
    if roll < 0.5:
        params["strides"] = per_axis(rng, count, 1, 3)
    if 0.45 < roll < 0.7:
        params["dilation_rate"] = per_axis(rng, count, 1, 2)
    return params


def transposed_window(rng, count):
    """TensorFlow's CPU kernels have neither dilations nor channels first."""
    return some(rng, padding=["valid", "same"], strides=[per_axis(rng, count, 1, 3)])


def built_for(rng, params, shape):
    """Now and then, build a layer for any size first, as a model does."""
    if rng.random() < 0.5:
        return params
    axis = 1 if params.get("data_format") == "channels_first" else len(shape) - 1
    channels = shape[axis] if rng.random() < 0.9 else 2
    return params | {"build_config": {"input_shape": [channels if at == axis else None for at in range(len(shape))]}}


CONVOLUTIONS = [
    *[(f"Conv{count}D{suffix}", count) for count in RANKS for suffix in ("", "Transpose")],
    *[(f"{kind}Conv{count}D", count) for count in (1, 2) for kind in ("Depthwise", "Separable")],
]


@pytest.mark.parametrize(("type", "count"), CONVOLUTIONS)
def test_convolutions(type, count):
    def draw(rng):
        params = (transposed_window if type.endswith("Transpose") else window)(rng, count)
        params["kernel_size"] = per_axis(rng, count, 1, 4)
        params |= some(rng, use_bias=[False], activation=["relu", "glu"], dtype=["float32", "float64"])
        if not type.startswith("Depthwise"):
            params["filters"] = rng.choice([2, 4, 5])
        if type.endswith("Transpose"):
            params |= some(rng, output_padding=[0, 1, per_axis(rng, count, 0, 1)])
        elif not type.startswith("Conv"):
            params |= some(rng, depth_multiplier=[2, 3])
        elif rng.random() < 0.3:
            params |= some(rng, groups=[2], padding=["causal"])
        shape = images(rng, count, params, rng.choice([2, 3, 4]))
        return built_for(rng, params, shape), [tensor(*spoiled(rng, shape, 0.1))]

    compare("windows", type, draw)


@pytest.mark.parametrize("type", ["Conv1D", "Conv2D"])
def test_a_convolution_takes_what_a_pool_has_emptied(type):
    def draw(rng):
        count = int(type[4])
        params = {"filters": 2, "kernel_size": per_axis(rng, count, 1, 3), "strides": per_axis(rng, count, 1, 2)}
        params |= some(rng, padding=["same"]) | {"build_config": {"input_shape": [*[None] * (count + 1), 3]}}
        return params, [tensor(2, *[rng.choice([0, 1, 2, 5]) for _ in range(count)], 3)]

    compare("empty_windows", type, draw)


@pytest.mark.parametrize("count", RANKS)
@pytest.mark.parametrize("kind", ["Max", "Average", "GlobalMax", "GlobalAverage", "AdaptiveMax", "AdaptiveAverage"])
def test_pools(kind, count):
    def draw(rng):
        params = some(rng, data_format=FORMATS)
        if kind.startswith("Global"):
            params |= some(rng, keepdims=[True])
        elif kind.startswith("Adaptive"):
            params["output_size"] = per_axis(rng, count, 1, 5)
        else:
            params |= some(rng, strides=[per_axis(rng, count, 1, 3)], padding=["same"])
            params["pool_size"] = per_axis(rng, count, 1, 4)
        return params, [tensor(*spoiled(rng, images(rng, count, params, 3)))]

    compare("windows", f"{kind}Pooling{count}D", draw)


@pytest.mark.parametrize("count", RANKS)
@pytest.mark.parametrize("kind", ["ZeroPadding", "Cropping", "UpSampling", "SpatialDropout"])
def test_margins_and_factors(kind, count):
    def draw(rng):
        params = some(rng, data_format=FORMATS) if count > 1 or kind == "ZeroPadding" else {}
        pairs = [[rng.randint(0, 2), rng.randint(0, 2)] for _ in range(count)]
        margins = [1, pairs[0], pairs if count > 1 else 0, sizes(rng, count, 2)]
        if kind == "SpatialDropout":
            params["rate"] = 0.2
        elif kind == "UpSampling":
            params |= some(rng, size=[3 if count == 1 else per_axis(rng, count, 1, 3)])
            params |= some(rng, interpolation=["bilinear", "bicubic"]) if count == 2 else {}
        else:
            params |= some(rng, **{"cropping" if kind == "Cropping" else "padding": margins})
        shape = spoiled(rng, images(rng, count, params, 3, least=3))
        return params, [tensor(*shape, dtype=rng.choice(["float32", "float16", "int32"]))]

    compare("windows", f"{kind}{count}D", draw)


@pytest.mark.parametrize("count", RANKS)
def test_convolutional_lstm(count):
    def draw(rng):
        params = window(rng, count) | {"filters": 2, "kernel_size": per_axis(rng, count, 1, 3)}
        params |= some(rng, return_sequences=[True], return_state=[True], use_bias=[False])
        if rng.random() < 0.8:
            params.pop("data_format", None)  # each such call is compiled, which is slow
        batch, *sample = images(rng, count, params, 3, least=2)
        return params, [tensor(*spoiled(rng, [batch, 2, *sample]))]

    compare("windows", f"ConvLSTM{count}D", draw)


@pytest.mark.parametrize("name", ["conv", "depthwise_conv", "separable_conv", "conv_transpose"])
def test_convolutions_with_a_kernel_input(name):
    def draw(rng):
        count = rng.choice([1, 2])
        params = (transposed_window if name == "conv_transpose" else window)(rng, count)
        channels = [2, 3] if name == "conv_transpose" else [3, 2]
        inputs = [tensor(*images(rng, count, params, rng.choice([3] * 8 + [4]), least=2))]
        inputs.append(tensor(*sizes(rng, count, 3), *channels))
        return params, [*inputs, tensor(*[1] * count, 6, 5)] if name == "separable_conv" else inputs

    compare("windows", f"ops.{name}", draw)


@pytest.mark.parametrize("name", ["max_pool", "average_pool", "adaptive_max_pool", "adaptive_average_pool"])
def test_pools_of_any_rank(name):
    def draw(rng):
        count = rng.choice(RANKS)
        params = some(rng, data_format=FORMATS)
        if name.startswith("adaptive"):
            params["output_size"] = per_axis(rng, count, 1, 4)
        else:
            params |= some(rng, strides=[2], padding=["same"]) | {"pool_size": per_axis(rng, count, 1, 3)}
        return params, [tensor(*images(rng, count, params, 3))]

    compare("windows", f"ops.{name}", draw)
