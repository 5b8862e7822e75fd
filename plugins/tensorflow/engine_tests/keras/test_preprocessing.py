"""Layers for images, audio, text and categories, beside real Keras."""

import inspect

import keras
import pytest

from keras_engine import compare, sizes, some, spoiled, tensor

IMAGE_LAYERS = [
    name for name, value in vars(keras.layers).items() if ".image_preprocessing." in getattr(value, "__module__", "")
]
REQUIRED = {"height": 5, "width": 4, "max_number": 3}
MODES = ["int", "one_hot", "multi_hot", "count"]


@pytest.mark.parametrize("type", IMAGE_LAYERS)
def test_image_layers(type):
    arguments = inspect.signature(getattr(keras.layers, type)).parameters.values()
    names = [one.name for one in arguments if one.default is one.empty and one.kind is not one.VAR_KEYWORD]

    def draw(rng):
        params = {name: REQUIRED.get(name, 1) for name in names}
        params |= some(rng, hue_factor=[0.1]) if type == "RandomColorJitter" else {}
        params |= some(rng, training=[False]) if type == "RandomCrop" else {}
        # Equalizing with the usual 256 bins takes seconds, and two layers do that in training.
        params |= {"bins": 2} if type == "Equalization" else {}
        params |= {"training": False} if type in ("AugMix", "RandAugment") else {}
        channels = rng.choice([3, 3, 1, 4])
        shape = [*rng.choice([[2], [2], []]), rng.randint(8, 9), 8, channels]
        return params, [tensor(*(shape if rng.random() < 0.9 else shape[:2]))]

    compare("preprocessing", type, draw)


def test_mel_spectrogram():
    def draw(rng):
        params = {"fft_length": rng.choice([8, 9, 16]), "sequence_stride": rng.randint(1, 5), "num_mel_bins": 3}
        return params | some(rng, sequence_length=[5, 8]), [tensor(*sizes(rng, rng.randint(0, 1)), rng.randint(3, 30))]

    compare("preprocessing", "MelSpectrogram", draw)


def test_stft_spectrogram():
    def draw(rng):
        params = {"frame_length": rng.choice([6, 8]), "window": None}
        params |= some(rng, mode=["real", "stft", "psd"], frame_step=[1, 3], fft_length=[8, 16], padding=["same"])
        params |= some(rng, expand_dims=[True], data_format=["channels_last", "channels_first"])
        sample = [rng.randint(5, 20), 2]
        return params, [tensor(2, *(sample[::-1] if params.get("data_format") == "channels_first" else sample))]

    compare("preprocessing", "STFTSpectrogram", draw)


def lookup(rng, vocabulary):
    params = {"vocabulary": vocabulary, "output_mode": rng.choice(MODES)} | some(rng, num_oov_indices=[2])
    return params | rng.choice([{}, {"max_tokens": 9, "pad_to_max_tokens": True}])


def text_vectorization(rng):
    params = {"vocabulary": ["a", "b", "c"]} | some(rng, split=["character", None])
    return params | rng.choice(
        [{}, {"output_sequence_length": 4}, {"output_mode": "count"}, {"output_mode": "multi_hot"}]
    )


ENCODERS = {
    "CategoryEncoding": ("int32", lambda rng: {"num_tokens": 4} | some(rng, output_mode=MODES)),
    "Discretization": ("float32", lambda rng: {"bin_boundaries": [0.0, 1.0]} | some(rng, output_mode=MODES)),
    "Hashing": ("string", lambda rng: {"num_bins": 4, "output_mode": rng.choice(MODES)}),
    "IntegerLookup": ("int64", lambda rng: lookup(rng, [4, 5, 6])),
    "StringLookup": ("string", lambda rng: lookup(rng, ["a", "b", "c"])),
    "TextVectorization": ("string", text_vectorization),
}


@pytest.mark.parametrize("type", ENCODERS)
def test_encoders(type):
    dtype, arguments = ENCODERS[type]
    most = 2 if type == "TextVectorization" else 3  # of more axes it makes ragged tensors

    def draw(rng):
        return arguments(rng), [tensor(*sizes(rng, rng.randint(1, most), 2), dtype=dtype)]

    compare("preprocessing", type, draw)


def test_hashed_crossing():
    def draw(rng):
        shape = rng.choice([[3], [3, 1]])
        inputs = [tensor(*spoiled(rng, shape), dtype="int32") for _ in range(2)]
        return {"num_bins": 5} | some(rng, output_mode=["one_hot"]), inputs

    compare("preprocessing", "HashedCrossing", draw)
