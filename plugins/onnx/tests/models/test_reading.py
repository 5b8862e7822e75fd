"""The reader: encodings, names, constants, functions, and files that are damaged or hostile."""

import codecs
import os
import random
import subprocess
import sys
import tracemalloc
from contextlib import suppress
from dataclasses import replace

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import shapeinfer
from shapeinfer import TooLargeError, UnknownFormatError, UnreadableModelError
from shapeinfer_onnx.files import operators

from .engine import assert_agrees, load, proto, written
from .test_recorded import EDGES

RESHAPE = "g (float[N,6] x) => (float[] y) <int64[2] target = {-1, 3}> { y = Reshape(x, target) }"


@pytest.fixture
def limits():
    before = shapeinfer.get_limits()
    yield lambda **changes: shapeinfer.set_limits(replace(before, **changes))
    shapeinfer.set_limits(before)


def as_text(encoding):
    return onnx.serialization.registry.get(encoding).serialize_proto(proto(RESHAPE)).decode()


@pytest.mark.parametrize("encoding", ["onnxtxt", "textproto", "json"])
@pytest.mark.parametrize("charset", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "utf-32-le"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_text_encodings(encoding, charset, newline):
    model = shapeinfer.load(f"\n{as_text(encoding)}".replace("\n", newline).encode(charset))
    assert model.format == "onnx"
    assert written(model.infer()["y"]) == ["2*N", 3]


@pytest.mark.parametrize("newline", ["\n", "\r"])
def test_text_with_comments_and_no_header(newline):
    assert written(shapeinfer.load(f"# a note{newline}{RESHAPE}".encode()).infer()["y"]) == ["2*N", 3]


@pytest.mark.parametrize("encoding", ["onnxtxt", "textproto", "json"])
def test_broken_text_says_so(encoding):
    with pytest.raises(UnreadableModelError, match="can't be parsed"):
        shapeinfer.load(as_text(encoding).rstrip()[:-12].encode() + b"@")


def test_a_file_that_is_cut_short():
    with pytest.raises(UnreadableModelError, match="cut short"):
        shapeinfer.load(proto(RESHAPE).SerializeToString()[:40])


@pytest.mark.parametrize("data", [b"\x08\x01\x12\x03abc", b"\n\x05conv1", b"B: not a model", codecs.BOM_UTF16_LE])
def test_other_files_are_not_claimed(data):
    with pytest.raises(UnknownFormatError):
        shapeinfer.load(data)


def test_deeply_nested_text_is_refused():
    with pytest.raises(UnreadableModelError, match="nested too deeply"):
        shapeinfer.load(f"<ir_version: 8> g ({'seq(' * 200_000}".encode())


def test_nothing_heavy_is_imported_before_a_file_is_read():
    code = """
import sys, shapeinfer
shapeinfer.infer("Relu", [[1]], domain="onnx")
try: shapeinfer.load(b"something else")
except shapeinfer.UnknownFormatError: print(sorted({"onnx", "numpy", "google.protobuf"} & set(sys.modules)))"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def test_dims_without_a_plain_name():
    dims = [-1, None, "batch size", "0", "past", "past + 1", 0]
    graph = helper.make_graph([], "g", [helper.make_tensor_value_info("x", 1, dims)], [])
    result = load(helper.make_model(graph)).infer()
    assert written(result["x"]) == ["x_0", "x_1", "batch_size", "dim_0", "past", "past + 1", 0]
    assert result.symbols["batch_size"].original == "batch size"


def test_every_layer_gets_its_own_name():
    text = 'g (float[2] x) => (d) { ["n"] a = Neg(x) ["n"] b = Neg(a) c = Neg(b) ["c"] d = Neg(c) }'
    assert [layer.name for layer in load(text).infer().layers] == ["x", "n", "n_1", "c_2", "c"]


def test_names_that_are_no_utf8():
    data = proto('g (float[2] x) => (y) { ["node#"] "mid#" = Neg(x) y = Neg("mid#") }').SerializeToString()
    model = shapeinfer.load(data.replace(b"#", b"\xe9"))
    result = model.infer()
    assert result["mid\\xe9"].shape == (2,)
    assert shapeinfer.load(model.annotate(result)).infer()["y"].shape == (2,)


def test_a_body_tells_a_name_from_the_same_with_a_port():
    branch = 't () => (out) { a = Concat<axis=0>(x, x) out = Identity("a:0") }'
    text = (
        f'g (float[2] x, bool c) => (y) {{ "a:0" = Neg(x) y = If(c) <then_branch = {branch}, else_branch = {branch}> }}'
    )
    assert load(text).infer()["y"].shape == (2,)


@pytest.mark.parametrize(
    ("nodes", "message"),
    [("y = Neg(z)", "nothing produces"), ("y = Neg(x) y = Abs(x)", "two tensors"), ("y = Neg(z) z = Neg(y)", "cycle")],
)
def test_broken_edges(nodes, message):
    with pytest.raises(UnreadableModelError, match=message):
        load(f"g (float[2] x) => (y) {{ {nodes} }}")


def test_an_initializer_that_is_an_input_is_a_default():
    model = load("g (float[N,6] x, int64[2] target = {-1, 3}) => (float[] y) { y = Reshape(x, target) }")
    assert model.input_names == ("x",)
    assert written(model.infer()["y"]) == ["2*N", 3]
    assert written(model.infer({"target": {"value": [2, -1]}})["y"]) == [2, "3*N"]


@pytest.mark.parametrize("indices", [[1, 2], [[1], [2]]])
def test_a_sparse_initializer(indices):
    model = proto("g (float[N,6] x) => (float[] y) { y = Reshape(x, target) }")
    parts = numpy_helper.from_array(np.array([2, 3]), "target"), numpy_helper.from_array(np.array(indices))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(*parts, [3]))
    assert written(load(model).infer()["y"]) == ["N", 2, 3]


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "uint64", "float16", "float32", "float64", "bool"])
@pytest.mark.parametrize("raw", [False, True])
def test_small_constants_have_values(dtype, raw):
    array = np.array([1, 0, 7]).astype(dtype)
    model = proto("g () => (k) {}")
    number = helper.np_dtype_to_tensor_dtype(array.dtype)
    model.graph.initializer.append(helper.make_tensor("k", number, [3], array.tobytes() if raw else array, raw))
    assert load(model).infer()["k"][:3] == ((3,), dtype, tuple(array.tolist()))


def test_a_constant_with_too_few_elements_has_no_value():
    model = proto(RESHAPE)
    del model.graph.initializer[0].int64_data[1]
    assert [problem.code for problem in load(model).infer().problems] == ["missing_value"]


def test_a_tensor_where_a_number_belongs():
    result = load("g (float[2,3] x) => (y) { y = Flatten<axis = int64 {1}>(x) }").infer()
    assert [problem.code for problem in result.problems] == ["invalid_params"]


def test_a_long_list_of_split_sizes_is_read():
    model = proto(f"g (float[N] x) => (y0) {{ {', '.join(f'y{i}' for i in range(300))} = Split(x, sizes) }}")
    model.graph.initializer.append(numpy_helper.from_array(np.arange(300), "sizes"))
    assert load(model).infer()["y299"].shape == (299,)


def with_external_target(folder, location, **entries):
    model = proto(RESHAPE)
    target = model.graph.initializer[0]
    target.ClearField("int64_data")
    target.data_location = onnx.TensorProto.EXTERNAL
    for key, value in {"location": location, "offset": "8", **entries}.items():
        target.external_data.add(key=key, value=value)
    (folder / "m.onnx").write_bytes(model.SerializeToString())
    return folder / "m.onnx"


@pytest.fixture
def folder(tmp_path):
    """A model's folder, with the same data inside and outside it."""
    (tmp_path / "model/sub").mkdir(parents=True)
    for name in ("outside.data", "model/sub/inside.data"):
        (tmp_path / name).write_bytes(np.array([0, -1, 3]).tobytes())
    (tmp_path / "model/link.data").symlink_to(tmp_path / "outside.data")
    (tmp_path / "model/up").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "model/pipe")
    return tmp_path / "model"


def test_external_data_is_read_from_a_path_only(folder, monkeypatch):
    path = with_external_target(folder, "sub/inside.data", length="16")
    monkeypatch.chdir(folder)
    assert shapeinfer.load(path.read_bytes()).infer()["target"].value is None
    model = shapeinfer.load("m.onnx")
    monkeypatch.chdir(folder.parent)
    assert written(model.infer()["y"]) == ["2*N", 3]


@pytest.mark.parametrize(
    "location",
    ["absent", "../outside.data", "{}/outside.data", "link.data", "up/outside.data", "pipe", "sub", "", "\0"],
)
def test_external_data_that_is_not_read(folder, location):
    result = shapeinfer.load(with_external_target(folder, location.format(folder.parent))).infer()
    assert result["target"].value is None
    assert [problem.code for problem in result.problems] == ["missing_value"]


def test_absent_external_data_is_named(folder):
    path = with_external_target(folder, "absent.data")
    model = onnx.load(path, load_external_data=False)
    model.graph.node[0].input[1] = "copy"
    model.graph.node.insert(0, onnx.helper.make_node("Abs", ["target"], ["copy"]))
    (folder / "indirect.onnx").write_bytes(model.SerializeToString())
    for file in (path, path.read_bytes(), folder / "indirect.onnx"):
        (problem,) = shapeinfer.load(file).infer().problems
        assert "the external data 'absent.data'" in problem.message


def test_external_data_that_changed_is_not_read(folder):
    path = with_external_target(folder, "sub/inside.data")
    unread, read = shapeinfer.load(path), shapeinfer.load(path)
    result = read.infer()
    (folder / "sub/inside.data").write_bytes(np.array([0, -1, 2, 0]).tobytes())
    assert [problem.code for problem in unread.infer().problems] == ["unreadable_model"]
    with pytest.raises(UnreadableModelError, match="has changed"):
        read.save(folder.parent / "out.onnx", result)


def test_external_data_in_a_hub_cache(folder):
    snapshot, blobs = folder / "snapshots/main/onnx", folder / "blobs"
    snapshot.mkdir(parents=True)
    blobs.mkdir()
    (snapshot / "m.onnx").symlink_to(with_external_target(blobs, "m.data"))
    (snapshot / "m.data").symlink_to((folder / "sub/inside.data").rename(blobs / "0123"))
    model = shapeinfer.load(snapshot / "m.onnx")
    assert written(model.infer()["y"]) == ["2*N", 3]
    model.save(folder.parent / "out.onnx", model.infer())
    assert written(shapeinfer.load(folder.parent / "out.onnx").infer()["y"]) == ["2*N", 3]


@pytest.mark.parametrize("entries", [{"offset": "-8"}, {"offset": "9" * 30}, {"offset": "x"}, {"length": "8"}])
def test_external_data_at_a_wrong_place(folder, entries):
    assert shapeinfer.load(with_external_target(folder, "sub/inside.data", **entries)).infer()["target"].value is None


def delimited(number, size):
    groups = [size >> shift & 127 for shift in range(0, 35, 7)]
    return bytes([number << 3 | 2, *[group | 128 for group in groups[:-1]], groups[-1]])


def test_a_file_over_2_gb_is_read_without_its_weights(tmp_path):
    size = 3 << 30
    tensor = onnx.TensorProto(name="w", data_type=1, dims=[6, size // 24]).SerializeToString() + delimited(9, size)
    graph = delimited(5, len(tensor) + size) + tensor
    with (tmp_path / "m.onnx").open("wb") as file:
        file.write(proto("g (float[N,6] x) => (y) { y = MatMul(x, w) }").SerializeToString())
        file.write(delimited(7, len(graph) + size) + graph)
        file.truncate(file.tell() + size)  # a hole, which takes no room on disk
    load(RESHAPE)
    tracemalloc.start()
    model = shapeinfer.load(tmp_path / "m.onnx")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 << 20
    assert written(model.infer()["y"]) == ["N", size // 24]
    with pytest.raises(TooLargeError, match="external data"):
        model.annotate(model.infer())


def test_small_constants_survive_beside_large_weights():
    model = proto(RESHAPE)
    weights = numpy_helper.from_array(np.zeros((3, 1 << 20), "float32"))
    model.graph.node.extend(
        [helper.make_node("Constant", [], ["w"], value=weights), helper.make_node("MatMul", ["y", "w"], ["z"])]
    )
    assert written(load(model).infer()["z"]) == ["2*N", 1 << 20]


FUNCTION = '<domain: "local", opset_import: ["" : 18, "local" : 1]{}>'


def test_function_attributes_reach_into_bodies():
    branch = "t () => (out) { out = Concat<axis: int = @axis>(a, a) }"
    nodes = f"c = Constant<value = bool {{1}}>() b = If(c) <then_branch = {branch}, else_branch = {branch}>"
    function = f"twice <axis: int = 0> (a) => (b) {{ {nodes} }}"
    graph = "g (float[N,M] x) => (float[] y, float[] z) { y = local.twice(x) z = local.twice<axis=1>(x) }"
    assert_agrees(f"{graph} {FUNCTION.format('')} {function}", (2, 3))


def test_function_overloads_and_omitted_inputs():
    graph = "g (float[N] x) => (float[] y, float[] z) { y = local.f:same(x) z = local.f:double(x) }"
    same = FUNCTION.format(', overload: "same"') + "f (a, low) => (b) { b = Clip(a, low) }"
    double = FUNCTION.format(', overload: "double"') + "f (a) => (b) { b = Concat<axis=0>(a, a) }"
    assert_agrees(f"{graph} {same} {double}", (3,))


def test_recursion_is_refused():
    functions = [f"{FUNCTION.format('')} {a} (a) => (b) {{ b = local.{b}(a) }}" for a, b in ("fh", "hf")]
    with pytest.raises(UnreadableModelError, match="'f' calls 'h' calls 'f'"):
        load(f"g (float[N] x) => (y) {{ y = local.f(x) }} {' '.join(functions)}")


def chain_of_functions(depth, body):
    nodes = [body.replace("NEXT", f"local.f{level + 1}") for level in range(depth - 1)] + ["b = Neg(a)"]
    functions = [f"{FUNCTION.format('')} f{level} (a) => (b) {{ {own} }}" for level, own in enumerate(nodes)]
    return f"g (float[N] x) => (y) {{ y = local.f0(x) }} {' '.join(functions)}"


def test_the_limit_on_nesting(limits):
    limits(max_nesting=5)
    assert written(load(chain_of_functions(5, "b = NEXT(a)")).infer()["y"]) == ["N"]
    for depth in (6, 3000):
        with pytest.raises(TooLargeError, match="SHAPEINFER_MAX_NESTING"):
            load(chain_of_functions(depth, "b = NEXT(a)"))


def test_the_limit_on_expansion():
    assert written(load(chain_of_functions(15, "c = NEXT(a) b = NEXT(c)")).infer()["y"]) == ["N"]
    with pytest.raises(TooLargeError, match="SHAPEINFER_MAX_EXPANDED_LAYERS"):
        load(chain_of_functions(30, "c = NEXT(a) b = NEXT(c)"))


def test_an_unknown_operator_takes_the_declared_shape():
    result = load("g (float[2] x) => (y) <float[5] a> { a = local.Mystery(x) y = Concat<axis=0>(a, x) }").infer()
    assert result["y"].shape == (7,)
    assert [problem.code for problem in result.problems] == ["unknown_type"]


@pytest.fixture
def rules_of_opset_12(monkeypatch):
    """As if the installed onnx were newer than the rules."""
    monkeypatch.setitem(operators.KNOWN_OPSETS, "onnx", 12)
    old = [rule for rule in shapeinfer.default_registry().rules("onnx") if rule.since <= 12]

    class Plugin:
        @shapeinfer.hookimpl
        def shapeinfer_rules(self):
            return old

        shapeinfer_formats = staticmethod(sys.modules["shapeinfer_onnx"].shapeinfer_formats)

    return shapeinfer.builtin_registry().with_plugins({"old": Plugin()})


def test_a_newer_operator_goes_through_its_function(rules_of_opset_12):
    data = proto("g (float[N,3] x) => (y) { y = Mish(x) }").SerializeToString()
    result = shapeinfer.load(data, registry=rules_of_opset_12).infer()
    assert written(result["y"]) == ["N", 3]
    assert not any(problem.layer == "y" for problem in result.problems)


def test_a_newer_version_goes_through_onnx(rules_of_opset_12):
    data = proto("g (float[N,3] x) => (y) { y = Transpose(x) }", opset=21).SerializeToString()
    result = shapeinfer.load(data, registry=rules_of_opset_12).infer()
    assert written(result["y"]) == [3, "N"]
    assert "onnx's own inference is used" in result.problems[0].message


def test_an_opset_from_the_future_is_a_warning():
    result = load(RESHAPE, opset=999).infer()
    assert written(result["y"]) == ["2*N", 3]
    assert [problem.code for problem in result.problems] == ["unknown_version"]


@pytest.mark.parametrize("path", EDGES, ids=lambda path: path.stem)
def test_damaged_files_raise_only_our_errors(path):
    rng = random.Random(0)
    for original in (path.read_bytes(), onnx.parser.parse_model(path.read_text()).SerializeToString()):
        for _ in range(25):
            data = bytearray(original)
            data[rng.randrange(len(data))] = rng.choice([0, 1, 2, 7, 255, rng.choice(original)])
            with suppress(UnreadableModelError, UnknownFormatError, TooLargeError):
                problems = shapeinfer.load(data).infer().to_json()["problems"]
                assert "plugin_error" not in [problem["code"] for problem in problems]
