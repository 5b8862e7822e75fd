"""Whole models, saved and in memory, beside real calls of them."""

import keras
import numpy as np
import pytest
from keras import layers, ops

import keras_engine
import shapeinfer
from shapeinfer.dims import evaluate, holds

pytestmark = pytest.mark.filterwarnings("ignore")


def masked_text():
    source, target = (keras.Input((None,), dtype="int32", name=name) for name in ("source", "target"))
    embedding = layers.Embedding(20, 8, mask_zero=True)
    encoded, *states = layers.Bidirectional(layers.GRU(4, return_sequences=True, return_state=True))(embedding(source))
    decoded = layers.GRU(8, return_sequences=True)(embedding(target), initial_state=layers.Concatenate()(states))
    attended = layers.MultiHeadAttention(2, 4)(embedding(target), embedding(source), use_causal_mask=True)
    mixed = layers.Add()([layers.Attention()([decoded, encoded]), attended])
    outputs = {"words": layers.TimeDistributed(layers.Dense(20))(mixed), "mean": layers.GlobalAveragePooling1D()(mixed)}
    return keras.Model({"target": target, "source": source}, outputs), [{"source": (2, 5), "target": (2, 3)}]


def video():
    frame = keras.Input((None, None, 3))
    features = layers.GlobalAveragePooling2D()(layers.Conv2D(4, 3, strides=2)(frame))
    head = keras.Sequential([layers.Dense(3, activation=layers.PReLU()), layers.Dropout(0.1)])
    clip = keras.Input((None, None, None, 3), name="clip")
    steps = layers.TimeDistributed(head)(layers.TimeDistributed(keras.Model(frame, features))(clip))
    output = layers.RNN([layers.LSTMCell(4), layers.GRUCell(2)])(steps)
    return keras.Model(clip, output), [{"clip": (2, 3, 9, 6, 3)}, {"clip": (1, 2, 2, 6, 3)}]


def shared_between_models():
    shared = layers.Dense(4, name="shared")

    def tower(name):
        x = keras.Input((4,), name=f"{name}_input")
        y = layers.Dense(4, name="own")(shared(x))
        return keras.Model({"features": x}, {"z": y, "a": y[:, :1]}, name=name)

    x = keras.Input((4,), name="x")
    left, right = tower("left"), tower("right")
    outputs = right({"features": left({"features": left({"features": x})["z"]})["z"]})
    return keras.Model(x, [outputs["a"], outputs["z"], shared(x)]), [{"x": (3, 4)}]


def mixed_precision_with_constants():
    image = keras.Input((None, None, 3), name="image", dtype="uint8")
    x = (ops.cast(image, "float32") - np.array([1, 2, 3], "float32")) / 255
    x = layers.SeparableConv2D(8, 3, dtype="mixed_float16")(layers.RandomFlip()(x))
    x = keras.activations.relu(layers.MaxPooling2D(3, 2, dtype="mixed_float16")(x), max_value=6)
    first, _, last = ops.split(ops.silu(1 - x), [2, 6], axis=-1)
    x = ops.take(first * last, [1, 0, 1], axis=-1)
    runs = [{"image": (2, 12, 9, 3)}, {"image": (1, 4, 9, 3)}, {"image": (1, 1, 9, 3)}]
    return keras.Model(image, [x, ops.argmax(x, -1)]), runs


def sequential_with_states():
    model = keras.Sequential([keras.Input((None, 3), name="x"), layers.Conv1D(4, 3), layers.LSTM(2, return_state=True)])
    return model, [{"x": (2, 6, 3)}, {"x": (2, 2, 3)}]


MODELS = [masked_text, video, shared_between_models, mixed_precision_with_constants, sequential_with_states]


def real_outputs(model, inputs):
    arrays = {x.name: np.ones(inputs[x.name], x.dtype) for x in model.inputs}
    try:
        outputs = keras.tree.flatten(model(arrays if len(arrays) > 1 else next(iter(arrays.values()))))
    except keras_engine.REFUSALS:
        return None
    return [(tuple(output.shape), output.dtype.name) for output in outputs]


@pytest.mark.parametrize("make", MODELS)
def test_a_model_gives_what_its_calls_do(make, tmp_path):
    keras.backend.clear_session()
    model, runs = make()
    model.save(tmp_path / "model.keras")
    expected = [real_outputs(model, inputs) for inputs in runs]
    assert expected[0]
    for loaded in (shapeinfer.load(tmp_path / "model.keras"), shapeinfer.load(model)):
        assert loaded.cost().parameters == model.count_params()
        symbolic = loaded.infer()
        assert not symbolic.problems
        for inputs, outputs in zip(runs, expected, strict=True):
            result = loaded.infer(inputs)
            pairs = [
                pair for name, shape in inputs.items() for pair in zip(symbolic.inputs[name].shape, shape, strict=True)
            ]
            sizes = {str(dim): size for dim, size in pairs}
            assert all(holds(condition.predicate, sizes) for condition in symbolic.conditions) == bool(outputs)
            assert bool(result.problems) != bool(outputs)
            if outputs:
                assert [(output.shape, output.dtype) for output in result.outputs.values()] == outputs
                formulas = [tuple(evaluate(dim, sizes) for dim in output.shape) for output in symbolic.outputs.values()]
                assert formulas == [shape for shape, _ in outputs]
    keras_engine.record_model(make.__name__, tmp_path / "model.keras", model.count_params(), runs, expected)


def test_a_lambda_is_an_unknown_type_with_the_shape_that_keras_noted():
    x = keras.Input((6,))
    model = keras.Model(x, layers.Dense(2)(layers.Lambda(lambda x: x[:, :3], output_shape=(3,), name="first")(x)))
    result = shapeinfer.load(model).infer()
    assert [(problem.code, problem.layer) for problem in result.problems] == [("unknown_type", "first")]
    assert result["first"].shape[1] == 3


def test_a_subclassed_model_is_refused():
    class Doubler(keras.Model):
        def call(self, x):
            return 2 * x

    for given in (Doubler(), Doubler().to_json().encode()):
        with pytest.raises(shapeinfer.UnreadableModelError, match="'Doubler' is no Sequential or Functional model"):
            shapeinfer.load(given)


def test_an_h5_file_is_told_how_to_convert(tmp_path):
    keras.Sequential([keras.Input((3,)), layers.Dense(2)]).save(tmp_path / "model.h5")
    with pytest.raises(shapeinfer.UnknownFormatError, match="load_model"):
        shapeinfer.load(tmp_path / "model.h5")
    keras.saving.load_model(tmp_path / "model.h5", compile=False).save(tmp_path / "model.keras")
    assert shapeinfer.load(tmp_path / "model.keras").cost().parameters == 8
