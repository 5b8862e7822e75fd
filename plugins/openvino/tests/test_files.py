"""Reading an IR, and writing it again."""

import gzip
import json
import lzma
import subprocess
import sys

import pytest

import shapeinfer
from harness import SHARED, needs_shared
from shapeinfer import InvalidRequestError, UnreadableModelError
from shapeinfer.dialect import constant, typed

REAL = SHARED / "cases" / "ir-modern"


@pytest.fixture
def tiled(one_layer_ir):
    def files(shape=(1, 3)):
        xml, weights = one_layer_ir(
            "Tile", 1, {}, [{"shape": shape and list(shape), "dtype": "float32"}, constant([2, 5])]
        )
        return xml.replace(b"UNSPECIFIED", b"FP32"), weights

    return files


@pytest.fixture
def on_disk(tiled, tmp_path):
    for suffix, content in zip((".xml", ".bin"), tiled(["?", 3]), strict=True):
        (tmp_path / "model").with_suffix(suffix).write_bytes(content)
    return tmp_path / "model.xml"


@pytest.mark.parametrize(
    ("written", "bounds"),
    [
        ("?", (1, None)),
        ("-1", (1, None)),
        ("2..8", (2, 8)),
        ("..8", (1, 8)),
        ("0..8", (0, 8)),
        ("3..", (3, None)),
        ("3..-1", (3, None)),
    ],
)
def test_dynamic_dims(tiled, written, bounds):
    result = shapeinfer.load(*tiled([written, 3])).infer()
    assert str(result["it"].shape) == "(2*x0_0, 15)"
    assert (result.symbols["x0_0"].min, result.symbols["x0_0"].max) == bounds


def test_unknown_rank(tiled):
    model = shapeinfer.load(*tiled(None))
    assert model.infer()["it"][:2] == (None, "float32")
    assert model.infer(("1..8", 3))["it"].shape[1] == 15


def test_port_names_are_aliases(tiled):
    xml, weights = tiled()
    xml = xml.replace(b'<port id="0" precision', b'<port id="0" names="pixels,a\\,b" precision', 1)
    xml = xml.replace(b'<port id="2"', b'<port id="2" names="tiles"')
    result = shapeinfer.load(xml, weights).infer({"a,b": (4, 1)})
    assert result["pixels"].shape == (4, 1)
    assert result["tiles"].shape == result["y"].shape == (8, 5)
    assert (result.format, list(result.inputs), list(result.outputs)) == ("openvino", ["x0"], ["it:0"])


@pytest.mark.parametrize(("weights", "said"), [(None, "wasn't given"), (b"short", "cut short")])
def test_missing_weights_are_said(tiled, weights, said):
    xml = tiled()[0].replace(b'"2" precision="FP32"/>', b'"2"><dim>2</dim><dim>15</dim></port>')
    model = shapeinfer.load(xml, weights)
    assert (model.infer().problems[0].code, said in model.infer().problems[0].message) == ("missing_weights", True)
    assert model.infer()["it"].shape == (2, 15)  # as the file declares
    assert not any(isinstance(size, int) for size in model.infer((2, 3))["it"].shape)


def test_a_missing_bin_is_one_warning_and_a_longer_one_is_suspected(tiled):
    xml, weights = tiled()
    assert [problem.code for problem in shapeinfer.load(xml).infer().problems] == ["missing_weights"]
    assert [problem.code for problem in shapeinfer.load(xml, weights + bytes(100)).infer().problems] == [
        "suspect_weights"
    ]


def test_layers_may_share_a_name(tiled):
    xml, weights = tiled()
    assert shapeinfer.load(xml.replace(b'name="it"', b'name="x0"'), weights).infer()["x0#2"].shape == (2, 15)


@pytest.mark.parametrize("opset", ["opset99", "extension"])
def test_a_namesake_from_another_opset_is_unknown(tiled, opset):
    xml, weights = tiled()
    result = shapeinfer.load(
        xml.replace(b'"Tile" version="opset1"', f'"Tile" version="{opset}"'.encode()), weights
    ).infer()
    assert result["it"].shape is None
    assert [(problem.severity, problem.code) for problem in result.problems] == [("warning", "unknown_type")]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('version="11"', 'version="12"', "expected 10 or 11"),
        ('shape="1,3"', 'shape="1,N"', "layer 'x0': its shape: expected a size"),
        ('shape="1,3"', 'shape="8..1,3"', "expected a size"),
        ('shape="2"', 'shape="?"', "a constant needs fixed sizes"),
        ('size="16"', 'size="8"', "takes 16 bytes"),
        ('offset="0"', 'offset="-8"', "offset -8"),
        ('offset="0"', "", "'offset'"),
        ('<edge from-layer="1" from-port="0" to-layer="2" to-port="1"/>', "", "no edge runs to its input port 1"),
        ('type="Tile" version="opset1"', 'type="Loop" version="opset5"', "it has no <body>"),
        ("<net", '<!DOCTYPE net [<!ENTITY a "b">]><net', "entities"),
    ],
)
def test_broken_files_are_refused(tiled, old, new, said):
    xml, weights = tiled()
    assert old.encode() in xml
    with pytest.raises(UnreadableModelError, match=said):
        shapeinfer.load(xml.replace(old.encode(), new.encode()), weights)


def test_a_huge_constant_is_not_read(one_layer_ir):
    xml, weights = one_layer_ir("Convert", 1, {"destination_type": "f32"}, [constant([1])])
    xml = xml.replace(b'shape="1"', b'shape="%d"' % 2**40).replace(b'size="8"', b'size="%d"' % 2**43)
    assert shapeinfer.load(xml, weights).infer()["it"] == ((2**40,), "float32", None, None)


@pytest.mark.parametrize(
    ("given", "loaded", "output"),
    [
        ((4, 7), "[4,7]", "[8,35]"),
        (("N", "2..8"), "[?,2..8]", "[?,10..40]"),
        ((2, 2, 2), "[2,2,2]", "[2,4,10]"),
        ((), "[]", "[2,5]"),
        ({"shape": None}, "[...]", "[...]"),
        (None, "[?,3]", "[?,15]"),
    ],
)
def test_openvino_loads_what_we_write(core, on_disk, tmp_path, given, loaded, output):
    model, target = shapeinfer.load(on_disk), tmp_path / "other.xml"
    model.save(target, model.infer(given))
    theirs = core.read_model(target)
    assert (str(theirs.input().partial_shape), str(theirs.output().partial_shape)) == (loaded, output)
    assert not shapeinfer.load(target).infer().problems


def test_a_new_dtype_is_written(core, on_disk):
    model = shapeinfer.load(on_disk)
    model.save(on_disk, model.infer({"x0": typed("int32", 1, 3)}))
    assert core.read_model(on_disk).output().element_type.get_type_name() == "i32"
    assert b'<port id="2" precision="I32"><dim>2</dim><dim>15</dim></port>' in on_disk.read_bytes()


def test_another_bin_is_never_replaced(on_disk, tmp_path):
    model = shapeinfer.load(on_disk)
    (tmp_path / "other.bin").write_bytes(b"precious")
    for name, said in (("other.xml", "not this model's .bin"), ("model.bin", "name of an .xml file")):
        with pytest.raises(InvalidRequestError, match=said):
            model.save(tmp_path / name, model.infer())
    assert (tmp_path / "other.bin").read_bytes() == b"precious"
    assert not (tmp_path / "other.xml").exists()
    for _ in range(2):  # the second time, an equal .bin is there
        model.save(tmp_path / "third.xml", model.infer())
    assert (tmp_path / "third.bin").read_bytes() == (tmp_path / "model.bin").read_bytes()


def test_reading_needs_neither_openvino_nor_numpy(on_disk):
    script = "import sys, shapeinfer; m = shapeinfer.load(sys.argv[1]); m.annotate(m.infer()); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script, on_disk], capture_output=True, text=True, check=True)
    assert not {"openvino", "numpy"} & set(loaded.stdout.split())


@needs_shared("ir-modern")
@pytest.mark.parametrize("name", ["scripted_loop", "lstm_seq2seq", "llama_kv_dynamo", "face-detection-adas-0001-int8"])
def test_real_model_at_another_size(core, name):
    xml, weights = (lzma.decompress((REAL / f"{name}.{suffix}.xz").read_bytes()) for suffix in ("xml", "bin"))
    run = json.loads(gzip.decompress((REAL / f"{name}.truth.json.gz").read_bytes()))["runs"][-1]
    model = shapeinfer.load(xml, weights)
    result = model.infer(run["inputs"])
    assert not result.problems
    assert {tensor: list(result[tensor].shape) for tensor in run["shapes"]} == run["shapes"]
    theirs = core.read_model(model.annotate(result), weights)
    shapes = {
        f"{op.friendly_name}:{out.get_index()}": out.partial_shape for op in theirs.get_ops() for out in op.outputs()
    }
    assert {tensor: list(shapes[tensor].to_shape()) for tensor in run["shapes"]} == run["shapes"]


def test_a_port_name_wins_over_the_name_of_its_layer(one_layer_ir):
    """OpenVINO's converter calls a layer from ONNX after its last output."""
    xml, weights = one_layer_ir("VariadicSplit", 1, {}, [typed("float32", 7), constant(0), constant([2, 5])], outputs=2)
    xml = xml.replace(b'<port id="3" ', b'<port id="3" names="head" ')
    result = shapeinfer.load(xml.replace(b'<port id="4" ', b'<port id="4" names="it" '), weights).infer()
    assert [result[name].shape for name in ("head", "it", "it:0", "it:1")] == [(2,), (5,), (2,), (5,)]
    assert list(result.select(["it"])) == ["it:1"]
