"""`Model.reshape` around its plan: what is asked, what is verified, and how the new model is saved."""

import os

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import shapeinfer
from harness import ROOT
from shapeinfer import CannotReshapeError, InvalidInputsError, InvalidRequestError, reshaping
from shapeinfer.analysis.plan import Plan
from shapeinfer.dims import symbol
from shapeinfer.edits import AxisSize, SetTarget

from .engine import floats, load, proto, run
from .test_annotating import declared

PATCHES = ROOT / "examples" / "patches.onnxtxt"
FLATTEN = "g (float[%s, 2, 3] x) => (float[1, 6] y) <int64[2] t = {1, 6}> { [flat] y = Reshape(x, t) }"


def parsed(reshaped):
    model = onnx.ModelProto.FromString(reshaped.to_bytes())
    onnx.checker.check_model(model, full_check=True)
    return model


def patches(x):
    """What the example computes."""
    n, channels, height, width = x.shape
    pooled = x.reshape(n, channels, height // 4, 4, width // 4, 4).mean((3, 5))
    token = np.broadcast_to(np.float32([0.1, 0.2, 0.3]), (n, 1, 3))
    return np.concatenate([token, pooled.reshape(n, channels, -1).transpose(0, 2, 1)], 1)


def with_plan(monkeypatch, *edits, batch=1):
    monkeypatch.setattr(reshaping, "plan_freeing", lambda graph, specs: Plan(edits, {"N": batch, "axis_0": batch}))


def linear(width):
    model = proto(f"""g (float[1, 2, {width // 2}] x) => (float[1, {width}] y) <int64[2] t = {{1, {width}}}>
        {{ flat = Reshape(x, t)  y = MatMul(flat, w) }}""")
    model.graph.initializer.append(numpy_helper.from_array(floats(width, width), "w"))
    return model


def assert_is_linear(path, width):
    onnx.checker.check_model(path, full_check=True)
    got = run(path, {"x": (3, 2, width // 2)})["y"]
    np.testing.assert_allclose(got, floats(3, width) @ floats(width, width), atol=1e-3)


def test_names_give_a_dynamic_model_that_is_annotated():
    model = parsed(shapeinfer.load(PATCHES).reshape(["N", 3, "H", "W"]))
    assert declared(model.graph)["tokens"] == ["N", "(H//4)*(W//4)", 3]
    for shape in [(1, 3, 32, 32), (3, 3, 8, 20)]:
        np.testing.assert_allclose(run(model, {"x": shape})["y"], patches(floats(*shape)), atol=1e-6)


@pytest.mark.parametrize(
    "request_", [{"inputs": [4, 3, 16, 8]}, {"inputs": ["N", 3, "2*W", "W"], "sizes": {"N": 4, "W": 8}}]
)
def test_numbers_give_a_static_model_that_reads_no_size(request_):
    model = parsed(shapeinfer.load(PATCHES).reshape(**request_))
    assert "Shape" not in {node.op_type for node in model.graph.node}
    assert declared(model.graph)["y"] == [4, 9, 3]
    np.testing.assert_allclose(run(model, {"x": (4, 3, 16, 8)})["y"], patches(floats(4, 3, 16, 8)), atol=1e-6)


@pytest.mark.parametrize("inputs", [None, [5, 2, 3]])
def test_a_declared_name_that_a_layer_pins_is_freed(inputs):
    model = parsed(load(FLATTEN % "N").reshape(inputs))
    np.testing.assert_array_equal(run(model, {"x": (5, 2, 3)})["y"], floats(5, 6))


@pytest.mark.parametrize("batch", [0, "N:0.."])
def test_an_empty_batch(batch):
    model = parsed(load(FLATTEN % 1).reshape([batch, 2, 3]))
    assert run(model, {"x": (0, 2, 3)})["y"].shape == (0, 6)


def test_a_name_that_follows_from_the_given_sizes_is_only_a_warning():
    text = "g (float[A, 4] a, float[B, 4] b) => (float[?, 8] y) { y = Concat <axis = 1> (a, b) }"
    reshaped = load(text).reshape(sizes={"A": 3})
    assert reshaped.changes == ["input a is now [3, 4]"]
    assert [problem.code for problem in reshaped.problems] == ["pinned_size"]


def test_a_size_that_a_dynamic_model_refuses_is_declined():
    with pytest.raises(CannotReshapeError) as raised:
        shapeinfer.load(ROOT / "examples" / "unet.onnx").reshape([1, 3, 100, 128])
    assert raised.value.layer.startswith("skip")


@pytest.mark.parametrize(
    ("inputs", "error", "words"),
    [
        ([1, 6], CannotReshapeError, "has 3 axes"),
        ({"x": {"shape": None}}, CannotReshapeError, "an unknown rank"),
        ({"x": {"shape": [1, 2, 3], "dtype": "int8"}}, InvalidInputsError, "dtype stays float32"),
        ({"x": {"shape": [1, 2, 3], "value": [0] * 6}}, InvalidInputsError, "found a value"),
        ([2**62, 2, 3], InvalidInputsError, "more elements than 64 bits"),
        ({"z": [1]}, InvalidInputsError, "no input 'z'"),
    ],
)
def test_only_sizes_can_change(inputs, error, words):
    with pytest.raises(error, match=words):
        load(FLATTEN % 1).reshape(inputs)


@pytest.mark.parametrize("name", ["unet.json", "tiny-legacy.xml"])
def test_other_formats_are_refused(name):
    with pytest.raises(CannotReshapeError, match="format can't be rewritten: export the model to ONNX"):
        shapeinfer.load(ROOT / "examples" / name).reshape()


@pytest.mark.parametrize(
    ("inputs", "edits", "words"),
    [
        (["N", 2, 3], [], "it works only where N is 1"),
        ([4, 2, 3], [], "it fails at the asked sizes"),
        (["N", 2, 3], [SetTarget("flat", (-1, 3))], r"at the old sizes, .* 'y' float32\[2, 3\], not float32\[1, 6\]"),
        (["N", 2, 3], [SetTarget("flat", (0, 7))], "it fails with the new sizes as names"),
        (["N", 2, 3], [SetTarget("flat", (symbol("K"), 6))], "no input's axis is K alone"),
    ],
)
def test_a_faulty_plan_is_caught(monkeypatch, inputs, edits, words):
    with_plan(monkeypatch, *edits)
    with pytest.raises(CannotReshapeError, match=words) as raised:
        load(FLATTEN % 1).reshape(inputs)
    assert raised.value.layer == "flat"


def test_a_plan_for_other_old_sizes_is_caught(monkeypatch):
    with_plan(monkeypatch, SetTarget("flat", (0, 6)), batch=2)
    with pytest.raises(CannotReshapeError, match="axis 0 of input 'x' is 1 in the file"):
        load(FLATTEN % 1).reshape(["N", 2, 3])


def test_a_layer_without_a_rule_is_not_trusted(monkeypatch):
    with_plan(monkeypatch)
    model = load("g (float[1, 3] x) => (float[1, 3] y) { a = local.Odd(x)  y = Relu(a) }")
    with pytest.raises(CannotReshapeError, match="layer 'a'"):
        model.reshape(["N", 3])


def test_what_only_computed_an_old_target_is_removed(monkeypatch):
    with_plan(monkeypatch, SetTarget("y", (symbol("n"), 6), {"n": AxisSize("r", 0)}))
    text = """g (float[1, 2, 3] x) => (float[1, 6] y) <int64[1] a = {1}, int64[1] b = {6}>
        { r = Relu(x)  t = Concat <axis = 0> (a, b)  y = Reshape(r, t)  unread = Neg(x) }"""
    reshaped = load(text).reshape([4, 2, 3])
    assert reshaped.changes[1:] == ["y now reshapes to [4, 6]", "t is removed, since nothing reads it any more"]
    model = parsed(reshaped)
    assert [node.op_type for node in model.graph.node] == ["Relu", "Reshape", "Neg"]
    assert [numpy_helper.to_array(tensor).tolist() for tensor in model.graph.initializer] == [[4, 6]]


def test_a_model_that_the_checker_refuses_is_not_written():
    with pytest.raises(CannotReshapeError, match=r"would not pass onnx\.checker: .*Odd"):
        load("g (float[N, 3] x) => (float[N, 3] y) { y = Odd(x) }").reshape([2, 3])


def test_a_model_is_saved_over_its_own_file_with_its_weights(tmp_path):
    path = tmp_path / "model.onnx"
    onnx.save(linear(300), path)
    shapeinfer.load(path).reshape(["N", 2, 150]).save(path)
    assert_is_linear(path, 300)


def test_external_data_stays_external(tmp_path):
    old, beside, elsewhere = tmp_path / "old.onnx", tmp_path / "new.onnx", tmp_path / "other" / "new.onnx"
    elsewhere.parent.mkdir()
    onnx.save(linear(300), old, save_as_external_data=True, location="weights.bin")
    reshaped = shapeinfer.load(old).reshape(["N", 2, 150])
    for path in (beside, elsewhere):
        reshaped.save(path)
        assert path.stat().st_size < 1000
        assert_is_linear(path, 300)
    with pytest.raises(InvalidRequestError, match="keeps its external data there"):
        reshaped.save(tmp_path / "weights.bin")


def test_a_failed_write_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "model.onnx"
    onnx.save(linear(300), path)
    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(InvalidRequestError, match="No space left"):
        shapeinfer.load(path).reshape(["N", 2, 150]).save(path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


@pytest.mark.parametrize(
    ("text", "inputs", "has_hint"),
    [
        (FLATTEN % 1, [4, 2, 3], True),
        (FLATTEN % 1, ["N", 2, 3], True),
        (FLATTEN % "N", None, True),
        (FLATTEN % 1, None, False),
        (FLATTEN % 1, [4, 6, 1, 1], False),
        ("g (float[1, 3] x) => (float[1, 1] y) <float[3, 1] w = {1, 2, 3}> { y = MatMul(x, w) }", [1, 4], False),
    ],
)
def test_answers_point_to_reshape_only_where_it_works(text, inputs, has_hint):
    model = load(text)
    hint = "Sizes are baked into flat. `shapeinfer reshape` with the same inputs writes a model that takes them."
    assert model.infer(inputs).to_json().get("hints", []) == [hint] * has_hint
    assert (hint in str(model.explain("y", inputs))) == has_hint
    assert (hint in str(model.compile(inputs).sizes())) == has_hint


def test_an_input_with_more_axes_than_declared_gets_an_answer_and_no_hint():
    model = load("g (float[N] x, float[N] y) => (float[] z) { z = Add(x, y) }")
    answer = model.infer({"x": ["A", "B"]}).to_json()
    assert answer["conditions"]
    assert "hints" not in answer
