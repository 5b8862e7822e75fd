"""Layers without spatial axes, beside real Keras."""

import keras
import pytest

import shapeinfer
from keras_engine import compare, inner, sizes, some, spoiled, tensor
from shapeinfer_tensorflow.keras.layers.nested import ACTIVATIONS

POLICIES = ["float32", "float64", "mixed_float16"]
DTYPES = ["float32"] * 4 + ["float16", "float64", "int32"]
RATE = {"rate": 0.2}


def axis(rng, rank):
    """Mostly one that the tensor has."""
    return rng.randint(-rank, rank - 1) if rng.random() < 0.9 else rank


def axes(rng, rank):
    return axis(rng, rank) if rng.random() < 0.6 or rank < 2 else rng.sample(range(rank), 2)


def reshape_target(rng, shape):
    target = [*rng.sample(shape[1:], len(shape) - 1), 1]
    target[rng.randrange(len(target))] = rng.choice([-1, -1, 2])
    return {"target_shape": target}


def statistics(rng, shape):
    values = rng.choice([0.5, [0.5] * shape[-1], [0.5, 0.5]])
    return some(rng, axis=[None, 1, [1, 2]]) | rng.choice([{}, {"mean": values, "variance": values}])


# Each layer of one input, with its arguments for an input of some shape.
LAYERS = {
    "Activation": lambda rng, shape: {"activation": rng.choice([*ACTIVATIONS, "glu", "glu", inner("PReLU")])},
    "ActivityRegularization": lambda rng, shape: {"l2": 0.1},
    "AlphaDropout": lambda rng, shape: RATE,
    "BatchNormalization": lambda rng, shape: some(
        rng, axis=[axis(rng, len(shape))], center=[False], scale=[False], renorm=[True]
    ),
    "Dense": lambda rng, shape: {"units": 4} | some(rng, use_bias=[False], activation=["glu"], lora_rank=[2]),
    "Dropout": lambda rng, shape: {"rate": rng.choice([0.2, 0.2, 1.5])},
    "ELU": lambda rng, shape: {},
    "Embedding": lambda rng, shape: {"input_dim": 7, "output_dim": 3} | some(rng, mask_zero=[True], lora_rank=[2]),
    "Flatten": lambda rng, shape: some(rng, data_format=["channels_first"]),
    "GaussianDropout": lambda rng, shape: RATE,
    "GaussianNoise": lambda rng, shape: {"stddev": rng.choice([0.2, 0.2, 1.5])},
    "GroupNormalization": lambda rng, shape: (
        {"groups": rng.choice([1, 2, -1])} | some(rng, axis=[axis(rng, len(shape))], scale=[False])
    ),
    "Identity": lambda rng, shape: {},
    "LayerNormalization": lambda rng, shape: some(rng, axis=[axes(rng, len(shape))], center=[False], scale=[False]),
    "LeakyReLU": lambda rng, shape: some(rng, negative_slope=[0.1, -1]),
    "Masking": lambda rng, shape: {},
    "Normalization": statistics,
    "PReLU": lambda rng, shape: some(rng, shared_axes=[[1], [1, 2], 1]),
    "Permute": lambda rng, shape: {"dims": rng.sample(range(1, len(shape)), len(shape) - 1)},
    "RMSNormalization": lambda rng, shape: some(rng, axis=[axes(rng, len(shape))]),
    "ReLU": lambda rng, shape: some(rng, max_value=[6, -1]),
    "RepeatVector": lambda rng, shape: {"n": 3},
    "Rescaling": lambda rng, shape: {"scale": rng.choice([0.5, [1, 2, 3]])},
    "Reshape": reshape_target,
    "ReversibleEmbedding": lambda rng, shape: (
        {"input_dim": 7, "output_dim": shape[-1]} | some(rng, tie_weights=[False], reverse=[True])
    ),
    "Softmax": lambda rng, shape: some(rng, axis=[axes(rng, len(shape))]),
    "SpectralNormalization": lambda rng, shape: {
        "layer": rng.choice([inner("Dense", units=3), inner("Conv1D", filters=4, kernel_size=1), inner("ReLU")])
    },
    "TernaryDense": lambda rng, shape: {"units": 4} | some(rng, use_bias=[False]),
    "UnitNormalization": lambda rng, shape: some(rng, axis=[axes(rng, len(shape))]),
}
BUILT_FOR_A_SHAPE = (
    "BatchNormalization",
    "Dense",
    "LayerNormalization",
    "GroupNormalization",
    "Normalization",
    "PReLU",
    "RMSNormalization",
)


@pytest.mark.parametrize("type", LAYERS)
def test_layers_of_one_input(type):
    def draw(rng):
        shape = sizes(rng, rng.choice([1, 2, 2, 3, 3, 4]), 4)
        params = LAYERS[type](rng, shape) | some(rng, dtype=POLICIES)
        if type in BUILT_FOR_A_SHAPE and rng.random() < 0.4:
            params["build_config"] = {"input_shape": spoiled(rng, shape, 0.4)}
        return params, [tensor(*shape, dtype=rng.choice(DTYPES))]

    compare("layers", type, draw)


def test_einsum_dense():
    forms = [
        ("ab,bc->ac", 2, [5], "c"),
        ("abc,cd->abd", 3, [None, 5], "d"),
        ("abc,cd->abd", 3, [2, 5], "bd"),
        ("abc,cde->abde", 3, [None, 2, 5], "de"),
        ("abcd,cde->abe", 4, [None, 5], "e"),
        ("abc,bd->adc", 3, [5, None], "d"),
        ("abc,bcd->abd", 3, [2, 5], "d"),
        ("...x,xy->...y", 4, 5, "y"),
        ("...xy,yz->...xz", 3, [None, 5], "z"),
        ("ab...,bc->ac...", 4, [5], "c"),
    ]

    def draw(rng):
        equation, rank, output_shape, bias_axes = rng.choice(forms)
        params = {"equation": equation, "output_shape": output_shape} | some(rng, bias_axes=[bias_axes])
        shape = sizes(rng, rank, 3)
        if rng.random() < 0.3:
            params["build_config"] = {"input_shape": shape}
        return params, [tensor(*spoiled(rng, shape, 0.3))]

    compare("layers", "EinsumDense", draw)


@pytest.mark.parametrize("type", ["Add", "Subtract", "Multiply", "Average", "Maximum", "Minimum", "Concatenate"])
def test_merges(type):
    def draw(rng):
        shape = sizes(rng, rng.randint(1, 4), 3)
        shapes = [spoiled(rng, shape, 0.3) for _ in range(rng.choice([1, 2, 2, 2, 3]))]
        params = some(rng, axis=[axis(rng, len(shape))]) if type == "Concatenate" else {}
        if rng.random() < 0.3:
            params["build_config"] = {"input_shape": [[None] * len(own) for own in shapes]}
        return params, [tensor(*own, dtype=rng.choice(DTYPES)) for own in shapes]

    compare("layers", type, draw)


def test_dot():
    def draw(rng):
        shapes = [spoiled(rng, [2, *[3] * rng.randint(1, 3)], 0.4) for _ in range(2)]
        params = {"axes": rng.choice([1, -1, 2, [axis(rng, len(shape)) for shape in shapes]])}
        return params | some(rng, normalize=[True]), [tensor(*shape) for shape in shapes]

    compare("layers", "Dot", draw)


INNER_LAYERS = [
    inner("Dense", units=3),
    inner("Conv1D", filters=2, kernel_size=2),
    inner("GlobalAveragePooling1D"),
    inner("GRU", units=2),
    inner("Flatten"),
    inner("MaxPooling1D"),
]


def test_time_distributed():
    def draw(rng):
        return {"layer": rng.choice(INNER_LAYERS)}, [tensor(*spoiled(rng, sizes(rng, 4, 4), 0.3))]

    compare("layers", "TimeDistributed", draw)


@pytest.mark.parametrize("type", ["Sequential", "Pipeline"])
def test_chains(type):
    def draw(rng):
        return {"layers": rng.sample(INNER_LAYERS, 2)}, [tensor(*sizes(rng, 3, 4))]

    compare("layers", type, draw)


def test_every_class_has_a_rule():
    classes = {name for name, value in vars(keras.layers).items() if isinstance(value, type)}
    abstract = {"InputSpec", "Layer", "Wrapper"}
    code = {"FlaxLayer", "JaxLayer", "Lambda", "TFSMLayer", "TorchModuleWrapper"}
    assert {name for name in classes if not shapeinfer.default_registry().versions(name, "keras")} == abstract | code


def test_every_activation_of_one_argument_is_known():
    names = {name for name, value in vars(keras.activations).items() if callable(value)}
    assert names - set(ACTIVATIONS) == {"get", "serialize", "deserialize", "threshold"}
