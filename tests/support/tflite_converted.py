"""Small models through TensorFlow's converter. Running this file records some, with LiteRT's answers."""

import json
from functools import partial
from random import Random
from tempfile import TemporaryDirectory

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from tflite_engine import RECORDED, run


def _convert(function, shape, mode="float"):
    traced = tf.function(function, autograph=False).get_concrete_function(tf.TensorSpec(shape, name="x"))
    converter = tf.lite.TFLiteConverter.from_concrete_functions([traced])
    if mode in ("dynamic_range", "float16", "int8"):
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if mode == "float16":
        converter.target_spec.supported_types = [tf.float16]
    if mode == "int8":
        sample = np.random.default_rng(0).random([size or 8 for size in shape], np.float32)
        converter.representative_dataset = lambda: [[sample]]
        converter.inference_input_type = converter.inference_output_type = tf.int8
    if mode == "flex":
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS, tf.lite.OpsSet.SELECT_TF_OPS]
    return converter.convert()


def unet(mode):
    x = keras.Input((None, None, 3))
    skip = layers.Conv2D(16, 3, padding="same", dilation_rate=2, activation="relu")(x)
    y = layers.SeparableConv2D(8, 3, padding="same")(layers.MaxPooling2D()(skip))
    y = layers.Concatenate()([layers.Conv2DTranspose(16, 3, 2, padding="same")(y), skip])
    model = keras.Model(x, [y, layers.Dense(40)(layers.GlobalAveragePooling2D()(y))])
    return _convert(model.__call__, x.shape, mode)


def attention(mode):
    x = keras.Input((None, 8))
    y = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 4)(x, x))
    return _convert(keras.Model(x, layers.Conv1D(4, 3, strides=2, padding="causal")(y)).__call__, x.shape, mode)


def recurrent(mode, batch=None):
    x = keras.Input((None if mode == "flex" else 5, 3), batch)
    y = layers.Bidirectional(layers.LSTM(4, return_sequences=True))(x)
    return _convert(keras.Model(x, [y, layers.GRU(2)(y)]).__call__, x.shape, mode)


def control_flow():
    def function(x):
        _, grown = tf.while_loop(
            lambda i, _: i < tf.shape(x)[1],
            lambda i, rows: (i + 1, tf.concat([rows, x[:, i : i + 1]], 1)),
            (0, x),
            shape_invariants=(tf.TensorShape([]), tf.TensorShape([None, None, 4])),
        )
        return tf.cond(tf.shape(x)[1] > 4, lambda: grown[:, ::2], lambda: tf.tile(grown, [2, 1, 1]))

    return _convert(function, [None, None, 4])


def computed_sizes(mode):
    def function(x):
        size = tf.cast(tf.cast(tf.shape(x)[1:3], tf.float32) * 1.5, tf.int32)
        spare = tf.maximum(tf.shape(x)[1] - 5, 0)
        frames = tf.signal.stft(tf.reshape(x, [1, -1]), 8, 4)
        return tf.image.resize(x, size), tf.zeros([spare + 1, 2]), tf.abs(frames)

    return _convert(function, [1, None, None, 4], mode)


def signatures():
    spec = [tf.TensorSpec([None, 4], name="x")]
    module = tf.Module()
    module.double = tf.function(lambda x: tf.concat([x, x], 0), spec)
    module.sum = tf.function(lambda x: tf.reduce_sum(x, 1), spec)
    with TemporaryDirectory() as folder:
        tf.saved_model.save(module, folder, {"double": module.double, "sum": module.sum})
        return tf.lite.TFLiteConverter.from_saved_model(folder, signature_keys=["double", "sum"]).convert()


MODELS = {
    **{f"unet_{mode}": partial(unet, mode) for mode in ("float", "dynamic_range", "float16", "int8")},
    **{f"attention_{mode}": partial(attention, mode) for mode in ("float", "int8")},
    **{f"computed_sizes_{mode}": partial(computed_sizes, mode) for mode in ("float", "float16")},
    "recurrent": partial(recurrent, "float", 2),
    "control_flow": control_flow,
}


def runs_of_model(data):
    (detail,) = tf.lite.Interpreter(model_content=data).get_input_details()
    rng = Random(0)
    runs = []
    for _ in range(10):
        shape = [rng.choice((2, 3, 4, 6, 10)) if size < 0 else int(size) for size in detail["shape_signature"]]
        inputs = {detail["name"]: shape}
        runs.append((inputs, run(data, inputs)))
    return runs


if __name__ == "__main__":
    for name in ("unet_int8", "control_flow"):
        data = MODELS[name]()
        (RECORDED / f"{name}.tflite").write_bytes(data)
        (RECORDED / f"{name}.json").write_text(json.dumps(runs_of_model(data)) + "\n")
    # LiteRT's package can't run Flex operators, so the tests work this one's shapes out by hand.
    (RECORDED / "flex_recurrent.tflite").write_bytes(recurrent("flex"))
    (RECORDED / "signatures.tflite").write_bytes(signatures())
