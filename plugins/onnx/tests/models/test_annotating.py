"""Writing shapes into a model: it stays valid, runs as before, and no file is lost."""

import json

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import shapeinfer
from harness import shared_cases
from shapeinfer_onnx.installed import RELEASE

from .engine import load, proto, run
from .test_recorded import EDGES


def annotated(model, inputs=None):
    loaded = load(model)
    return onnx.ModelProto.FromString(loaded.annotate(loaded.infer(inputs)))


def declared(graph):
    values = [*graph.input, *graph.value_info, *graph.output]
    dims = {value.name: value.type.tensor_type.shape.dim for value in values}
    return {
        name: [d.dim_value if d.HasField("dim_value") else d.dim_param or None for d in dims[name]] for name in dims
    }


def assert_same_outputs(first, second, feeds):
    for a, b in zip(run(first, feeds).values(), run(second, feeds).values(), strict=True):
        np.testing.assert_array_equal(a, b)


@pytest.mark.parametrize("path", EDGES, ids=lambda path: path.stem)
def test_edge_cases_run_as_before(path):
    original = onnx.parser.parse_model(path.read_text())
    symbolic = annotated(original)
    for case in json.loads(path.with_suffix(".json").read_text())["runs"][:3]:
        feeds = {name: tuple(shape) for name, shape in case["inputs"].items()}
        fixed = annotated(original, feeds)
        for model in (symbolic, fixed):
            assert_same_outputs(original, model, feeds)
        if path.stem != "unsorted-nodes":
            onnx.checker.check_model(fixed, full_check=True)


@pytest.mark.parametrize("path", shared_cases("onnx/*.onnx", max_bytes=400_000))
def test_real_exports_read_back_the_same(path):
    model = shapeinfer.load(path)
    result = model.infer()
    data = model.annotate(result)
    shapes = declared(onnx.ModelProto.FromString(data).graph)
    answer = result.to_json()
    computed = [name for layer in result.layers if layer.type != "Initializer" for name in layer.outputs]
    differing = [name for name in computed if shapes[name] != (answer["tensors"][name]["shape"] or [])]
    # An empty mask broadcasts with a single token, so four of these sizes need their general form.
    assert len(differing) == (4 if path.stem == "llama_kv_dynamo" else 0)
    general = result.allowing_zero().to_json()["tensors"]
    assert all(shapes[name][-1] == general[name]["shape"][-1] for name in differing)
    assert shapeinfer.load(data).infer().to_json() == answer


STALE = "g (float[N,6] x) => (float[1,12] y) <float[1,6] a> { a = Neg(x) y = Concat<axis=1>(a, a) }"


def test_formulas_replace_stale_sizes():
    assert declared(annotated(STALE).graph) == {"x": ["N", 6], "a": ["N", 6], "y": ["N", 12]}
    assert declared(annotated(STALE, {"x": (2, "W")}).graph) == {"x": [2, "W"], "a": [2, "W"], "y": [2, "2*W"]}


def test_notes_on_values_are_kept():
    model = proto(STALE)
    model.graph.value_info[0].doc_string = "a note"
    model.graph.input[0].type.tensor_type.shape.dim[0].denotation = "DATA_BATCH"
    graph = annotated(model, {"x": (2, 6)}).graph
    assert graph.value_info[0].doc_string == "a note"
    assert graph.input[0].type.tensor_type.shape.dim[0].denotation == "DATA_BATCH"


def test_sizes_that_cant_be_told_are_opened_when_inputs_change():
    text = "g (float[2] x) => (float[5] y) <float[5] a> { a = local.Mystery(x) y = Neg(a) }"
    assert declared(annotated(text).graph) == {"x": [2], "a": [5], "y": [5]}
    model = annotated(text, {"x": (3,)})
    assert declared(model.graph)["y"] == [None]
    assert not model.graph.value_info[0].type.tensor_type.HasField("shape")
    onnx.checker.check_model(model)


def test_stale_sizes_in_a_branch_are_replaced():
    branch = "t () => (float[2] out) <float[2] mid> { mid = Neg(x) out = Abs(mid) }"
    text = f"g (float[2] x, bool c) => (float[2] y) {{ y = If(c) <then_branch = {branch}, else_branch = {branch}> }}"
    model = annotated(text, {"x": (5,)})
    onnx.checker.check_model(model, full_check=True)
    assert declared(model.graph.node[0].attribute[0].g) == {"mid": [5], "out": [5]}
    assert run(model, {"x": (5,), "c": np.array(True)})["y"].shape == (5,)


def test_a_branch_output_without_a_name():
    branch = "t () => (float[2] out) { out = Neg(x) }"
    model = proto(f"g (float[2] x, bool c) => (y) {{ y = If(c) <then_branch = {branch}, else_branch = {branch}> }}")
    model.graph.node[0].attribute[0].g.output[0].name = ""
    assert declared(annotated(model).graph)["x"] == [2]


def test_stale_sizes_in_a_loop_are_opened():
    ports = "(int64 i, bool on, float[2] a) => (bool more, float[2] b)"
    body = f"body {ports} <float[2] mid> {{ more = Identity(on) mid = Neg(a) b = Abs(mid) }}"
    text = f'g (float[2] x) => (float[2] y) <int64 n = {{3}}> {{ y = Loop(n, "", x) <body = {body}> }}'
    model = annotated(text, {"x": (5,)})
    onnx.checker.check_model(model, full_check=True)
    assert declared(model.graph.node[0].attribute[0].g) == {
        "i": [],
        "on": [],
        "a": [None],
        "mid": [],
        "more": [],
        "b": [None],
    }
    assert run(model, {"x": (5,)})["y"].shape == (5,)


@pytest.mark.parametrize("inputs", [None, {"x": (2, 6)}])
def test_a_branch_that_is_never_taken_stays_loadable(inputs):
    text = """g (float[N,6] x) => (float[?,?] y) <int64[2] rest = {0, -1}, int64[1] one = {1}> {
        target = Abs(rest) full = Shape(x) sizes = Max(full, target) a = Reshape(x, sizes)
        dims = Shape(a) width = Gather(dims, one) test = Equal(width, one)
        y = If(test) <then_branch = t () => (float[] p) { p = Squeeze(a, one) },
                      else_branch = e () => (float[] q) { q = Identity(a) }> }"""
    onnx.checker.check_model(proto(text), full_check=True)
    model = annotated(text, inputs)
    onnx.checker.check_model(model, full_check=True)
    assert_same_outputs(proto(text), model, {"x": (2, 6)})


def test_new_input_sizes_that_onnx_would_refuse_for_a_branch_never_taken():
    text = """g (float[2,W] x) => (float[?,?] y) <int64[1] one = {1}> {
        dims = Shape(x) width = Gather(dims, one) test = Equal(width, one)
        y = If(test) <then_branch = t () => (float[] p) { p = Squeeze(x, one) },
                      else_branch = e () => (float[] q) { q = Identity(x) }> }"""
    model = annotated(text, {"x": (2, 6)})
    assert declared(model.graph)["x"] == [2, "6"]
    assert_same_outputs(proto(text), model, {"x": (2, 6)})


def test_an_empty_loop_keeps_its_outputs_shape():
    body = "b (int64 i, bool on) => (bool more, float[2,3] item) { more = Identity(on) item = Reshape(x, s) }"
    text = f'g (float[6] x, int64[2] s, int64 n) => (float[T,2,3] y) {{ y = Loop(n, "") <body = {body}> }}'
    model = annotated(text, {"s": {"value": [2, 3]}})
    assert_same_outputs(proto(text), model, {"x": (6,), "s": np.array([2, 3]), "n": np.array(0)})


def test_a_size_that_onnx_disputes_is_written_as_text():
    pool = "MaxPool<kernel_shape=[1], strides=[2], ceil_mode=1>"
    original = proto(f"g (float[1,1,4] x) => (float[?,?,?] y) {{ a = {pool}(x) y = Neg(a) }}")
    onnx.checker.check_model(original, full_check=True)
    model = annotated(original)
    onnx.checker.check_model(model, full_check=True)
    assert run(model, {"x": (1, 1, 4)})["y"].shape == (1, 1, 2)
    assert declared(model.graph)["y"] == [1, 1, "2"]


def test_a_replaced_default_is_refused():
    text = "g (float[6] x, int64[2] target = {-1, 3}) => (float[?,?] y) { y = Reshape(x, target) }"
    assert declared(annotated(text).graph)["y"] == [2, 3]
    with pytest.raises(shapeinfer.InvalidRequestError, match="default"):
        annotated(text, {"target": {"value": [1, 6]}})


@pytest.mark.filterwarnings("ignore:The onnxtxt format")
@pytest.mark.parametrize("suffix", [".onnx", ".onnxtxt", ".textproto", ".json"])
def test_the_suffix_chooses_the_encoding(tmp_path, suffix):
    model = load(STALE)
    if suffix == ".onnxtxt" and RELEASE < (1, 22):
        with pytest.raises(shapeinfer.InvalidRequestError, match="upgrade onnx"):
            model.save(tmp_path / "m.onnxtxt", model.infer())
        return
    model.save(tmp_path / f"m{suffix}", model.infer({"x": ("N", "W")}))
    assert declared(onnx.load(tmp_path / f"m{suffix}").graph)["y"] == ["N", "2*W"]


@pytest.fixture
def path(tmp_path):
    """A model with external weights, and an empty folder `out` beside its own."""
    (tmp_path / "in").mkdir()
    (tmp_path / "out").mkdir()
    model = proto("g (float[N,64] x) => (float[?,?] y) { y = MatMul(x, w) }")
    model.graph.initializer.append(numpy_helper.from_array(np.eye(64, 8, dtype="float32"), "w"))
    onnx.save(model, tmp_path / "in/m.onnx", save_as_external_data=True, location="m.data")
    return tmp_path / "in/m.onnx"


def save(path, destination):
    model = shapeinfer.load(path)
    model.save(destination, model.infer())
    onnx.checker.check_model(destination, full_check=True)
    assert_same_outputs(path, destination, {"x": (2, 64)})
    return sorted(file.name for file in destination.parent.iterdir())


def test_external_data_is_shared_in_the_same_folder(path):
    assert save(path, path.with_name("new.onnx")) == ["m.data", "m.onnx", "new.onnx"]
    assert save(path, path) == ["m.data", "m.onnx", "new.onnx"]


def test_external_data_is_copied_to_another_folder_once(path):
    for _ in range(2):
        assert save(path, path.parent.parent / "out/new.onnx") == ["m.data", "new.onnx"]


def test_another_file_of_that_name_is_left_alone(path):
    other = path.parent.parent / "out/m.data"
    other.write_bytes(b"someone's weights")
    for _ in range(2):
        assert save(path, other.with_name("new.onnx")) == ["m.data", "new.onnx", "new.onnx.1.data"]
    assert other.read_bytes() == b"someone's weights"


def test_the_model_is_not_saved_over_its_data(path):
    before = path.with_name("m.data").read_bytes()
    with pytest.raises(shapeinfer.InvalidRequestError, match="keeps its external data there"):
        save(path, path.with_name("m.data"))
    assert path.with_name("m.data").read_bytes() == before


def test_data_outside_the_folder_is_not_copied(path):
    data = path.with_name("m.data")
    data.symlink_to(data.rename(path.parent.parent / "elsewhere"))
    with pytest.raises(shapeinfer.InvalidRequestError, match="links out"):
        save(path, path.parent.parent / "out/new.onnx")
    assert not list((path.parent.parent / "out").iterdir())


def test_absent_data_stays_referenced(path):
    path.with_name("m.data").unlink()
    model, destination = shapeinfer.load(path), path.parent.parent / "out/new.onnx"
    model.save(destination, model.infer())
    assert onnx.load(destination, load_external_data=False).graph.initializer[0].external_data[0].value == "m.data"


LAST_ROW = """g (float[P,4] past) => (int64[2] y) <int64[1] start = {-1}, int64[1] end = {9223372036854775807}> {
    last = Slice(past, start, end)
    y = Shape(last)
}"""
FIRST_STEP = """g (float[P,4] past) => (int64[2] y) <int64[1] zero = {0}, float[1,1] one = {1}> {
    length = Shape<end=1>(past)
    cached = Greater(length, zero)
    step = If(cached) <
        then_branch = a () => (float[?,?] p) { p = Neg(one) },
        else_branch = b () => (float[?,?] q) { q = Concat<axis=0>(one, one, one) }>
    y = Shape(step)
}"""


@pytest.mark.parametrize("text", [LAST_ROW, FIRST_STEP], ids=["slice", "if"])
@pytest.mark.parametrize("length", [0, 1, 3])
def test_an_empty_cache_runs_as_before(text, length):
    assert_same_outputs(proto(text), annotated(text), {"past": (length, 4)})


def test_sizes_that_differ_only_when_empty_are_declared_apart():
    text = """g (float[P,4] past, float[1,4] new) => (float[?,4] a, float[?,4] b)
        <int64[1] start = {-1}, int64[1] end = {9223372036854775807}> {
        last = Slice(past, start, end)
        a = Concat<axis=0>(past, last)
        b = Concat<axis=0>(past, new)
    }"""
    shapes = declared(annotated(text).graph)
    assert (shapes["a"], shapes["b"]) == (["P + min(P, 1)", 4], ["P + 1", 4])


def test_text_that_would_lose_sparse_weights_is_refused(tmp_path):
    model = proto("g (float[N,4] x) => (float[N,4] y) { y = Add(x, w) }")
    values, indices = numpy_helper.from_array(np.ones(1, "float32"), "w"), numpy_helper.from_array(np.array([2]))
    model.graph.sparse_initializer.append(onnx.helper.make_sparse_tensor(values, indices, [4]))
    loaded = load(model)
    with pytest.raises(shapeinfer.InvalidRequestError, match="sparse"):
        loaded.save(tmp_path / "out.onnxtxt", loaded.infer())
    assert not list(tmp_path.iterdir())
