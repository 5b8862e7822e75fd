"""A pin names the Reshape, and with its advice onnxruntime gives each sample what the old model gave it."""

import numpy as np
import onnx
import pytest

from .engine import floats, load, proto, run


def model_of(shape, body, targets, weights=None):
    model = proto(f"g (float[{shape}] x) => (float[] y) {{ {body} }}")
    arrays = {name: np.array(target, "int64") for name, target in targets.items()}
    if weights:
        arrays["w"] = floats(*weights)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(array, name) for name, array in arrays.items())
    for node in model.graph.node:
        node.name = node.output[0]
    return model


LINEAR = "a = Reshape(x, a_to) y = MatMul(a, w)"
TWICE = "a = Reshape(x, a_to) r = Relu(a) b = Reshape(r, b_to) y = MatMul(b, w)"
RESIDUAL = "a = Reshape(x, a_to) y = Add(a, x)"


@pytest.mark.parametrize(
    ("shape", "body", "targets", "weights", "sample"),
    [
        ("N,2,3,4", LINEAR, {"a_to": [1, 24]}, (24, 5), (2, 3, 4)),
        ("N,2,3,4", LINEAR, {"a_to": [1, -1]}, (24, 5), (2, 3, 4)),
        ("1,2,3,4", LINEAR, {"a_to": [1, -1]}, (24, 5), (2, 3, 4)),
        ("N,2,H,W", LINEAR, {"a_to": [1, 24]}, (24, 5), (2, 3, 4)),
        ("N,2,H,W", LINEAR, {"a_to": [1, -1]}, (24, 5), (2, 3, 4)),
        ("N,2,H,W", LINEAR, {"a_to": [1, 2, -1]}, (12, 5), (2, 3, 4)),
        ("N,S,16", LINEAR, {"a_to": [1, 16, 4, 4]}, (4, 4), (16, 16)),
        ("N,16,S", LINEAR, {"a_to": [1, 4, 4, 4]}, (4, 4), (16, 4)),
        ("N,S,8", RESIDUAL, {"a_to": [1, -1, 8]}, None, (3, 8)),
        ("N,24", TWICE, {"a_to": [1, 2, 12], "b_to": [1, 24]}, (24, 5), (24,)),
        ("N,24", TWICE, {"a_to": [1, 2, -1], "b_to": [1, -1]}, (24, 5), (24,)),
    ],
)
@pytest.mark.parametrize("concrete", [False, True])
def test_following_the_advice_frees_the_batch(shape, body, targets, weights, sample, concrete):
    old = model_of(shape, body, targets, weights)
    batch = floats(4, *sample)
    inputs = batch.shape if concrete else ("N", *shape.split(",")[1:])
    advice = {f"{pin.layer}_to": pin.freeing_target for pin in load(old).explain("y", inputs).pins}
    assert advice.keys() == targets.keys()
    new = model_of(",".join("?" * batch.ndim), body, advice, weights)
    expected = np.concatenate([run(old, {"x": one[None]})["y"] for one in batch])
    np.testing.assert_allclose(run(new, {"x": batch})["y"], expected, atol=1e-4)


@pytest.mark.parametrize("target", [[2, 24], [2, -1]])
@pytest.mark.parametrize("shape", ["N,2,3,4", "2,2,H,W"])
def test_a_batch_of_two_is_freed(shape, target):
    (pin,) = load(model_of(shape, LINEAR, {"a_to": target}, (24, 5))).explain("y", (5, 2, 3, 4)).pins
    new = model_of("?,2,3,4", LINEAR, {"a_to": pin.freeing_target}, (24, 5))
    assert run(new, {"x": (5, 2, 3, 4)})["y"].shape == (5, 5)


def test_a_batch_on_the_second_axis_stays_there():
    (pin,) = load(model_of("5,N,8", LINEAR, {"a_to": [5, 1, 2, 4]}, (4, 3))).explain("y").pins
    assert pin.freeing_target == (5, -1, 2, 4)


@pytest.mark.parametrize(
    ("shape", "target", "weights"),
    [
        ("N,4,8", [4, 8], (8, 3)),  # `[-1, 8]` would merge the batch with the heads
        ("5,N,8", [1, 5, 8], (8, 3)),  # `[-1, 5, 8]` would mix the samples
        ("1,2,H,W", [1, 24], (24, 3)),  # the weights need the same size
    ],
)
def test_no_target_is_advised_that_would_not_help(shape, target, weights):
    (pin,) = load(model_of(shape, LINEAR, {"a_to": target}, weights)).explain("y").pins
    assert (pin.layer, pin.freeing_target) == ("a", None)


def test_a_size_that_only_the_weights_fix_is_no_pin():
    assert load(model_of("N,2,H,W", LINEAR, {"a_to": [0, -1]}, (24, 5))).explain("y").pins == []
    assert load(model_of("1,2,H,W", LINEAR, {"a_to": [1, -1]}, (24, 5))).explain("y").pins == []


def test_a_reshape_that_needs_nothing_is_not_blamed_for_another():
    model = model_of("N,8", "a = Reshape(x, a_to) y = Reshape(x, y_to)", {"a_to": [1, -1], "y_to": [1, 2, 4]})
    assert [(pin.layer, pin.freeing_target) for pin in load(model).explain("y").pins] == [("y", (-1, 2, 4))]


def test_the_reshape_is_blamed_where_a_zero_copies_nothing():
    body = "a = Reshape<allowzero=1>(x, a_to) y = MatMul(a, w)"
    (pin,) = load(model_of("N,2,H,W", body, {"a_to": [1, -1]}, (24, 5))).explain("y").pins
    assert (pin.layer, pin.freeing_target) == ("a", None)


def test_a_pin_behind_a_class_token_names_the_axis_as_other_answers_do():
    model = model_of("1,4,6", "a = Concat<axis=1>(w, x) y = Reshape(a, y_to)", {"y_to": [1, 5, 2, 3]}, (1, 1, 6))
    (pin,) = load(model).explain("y", (2, 4, 6)).pins
    assert pin.text.startswith("y reshapes to the constant [1, 5, 2, 3], which forces x.shape[0] == 1;")
