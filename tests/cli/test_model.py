"""`shapeinfer model`, `sizes` and `explain`."""

import shutil

import pytest

from harness import ROOT, cli
from small_models import RESHAPING_BIN, RESHAPING_IR

UNET, LEGACY = ROOT / "examples" / "unet.json", ROOT / "examples" / "tiny-legacy.xml"
POOL = ("pool", "Pooling", ["x"], {"kernel": 2, "strides": 2})


def test_the_table(graph_file):
    path = graph_file({"x": {"shape": [1, 3, 32, 32], "dtype": "f32"}}, POOL, ("act", "ReLU", ["pool"]))
    status, out, err = cli("model", path)
    assert (status, err) == (0, "")
    assert out.startswith(
        "layer  type     shape           dtype     bytes\n"
        "x      Input    [1, 3, 32, 32]  float32  12,288\n"
        "pool   Pooling  [1, 3, 16, 16]  float32   3,072\n"
        "act    ReLU     [1, 3, 16, 16]  float32   3,072\n"
        "\noutputs\n  act:0  [1, 3, 16, 16]  float32\n"
        "\nmemory\n"
    )


def test_a_tensor_is_named_where_its_layer_does_not_tell(graph_file):
    path = graph_file({"x": [4, 6]}, ("both", "Split", ["x"], {"axis": 1, "out_sizes": [2, 4]}))
    assert cli("model", path).out.splitlines()[:4] == [
        "layer  type   shape   tensor",
        "x      Input  [4, 6]",
        "both   Split  [4, 2]",
        "both   Split  [4, 4]  both:1",
    ]


def test_constants_are_listed_on_request(tmp_path):
    path = tmp_path / "add.onnxtxt"
    path.write_text(
        '<ir_version: 8, opset_import: ["": 18]>'
        "g (float[2] x) => (float[2] y) <float[2] bias = {1, 2}> {y = Add(x, bias)}"
    )
    assert "bias" not in cli("model", path).out.partition("memory")[0]
    assert "bias" in cli("model", path, "--constants").out.partition("memory")[0]
    assert "bias" in cli("model", path, "-t", "b*").out.partition("memory")[0]


def test_the_filter():
    def listed(*patterns):
        table = cli("model", UNET, *(f"--tensors={pattern}" for pattern in patterns)).out.partition("outputs")[0]
        return [line.split()[0] for line in table.splitlines()[1:] if line]

    assert listed("pool*", "x") == ["x", "pool1", "pool2", "pool3", "pool4"]
    assert listed("") == []
    assert cli("model", UNET, "-t", "zebra*").out.startswith("no tensor matches zebra*\n")
    misspelt = cli("model", UNET, "-t", "botom")
    assert (misspelt.status, "bottom" in misspelt.err) == (2, True)


@pytest.mark.parametrize(
    "given", ["x=1,3,32,48", "1x3x32x48", "x = [1, 3, 32, 48]", "x:0=(1,3,32,48)", 'x={"shape": [1,3,32,48]}']
)
def test_spellings_of_an_input(given):
    assert cli("model", UNET, "--input", given, "--json").json["outputs"]["mask"]["shape"] == [1, 2, 32, 48]


@pytest.mark.parametrize("name", ["input:0", "tower/in put", "a=b", "-1", "вход", "a@b"])
def test_odd_input_names(name, graph_file):
    path = graph_file({name: [1], "other": [1]}, ("act", "ReLU", [name]))
    answer = cli("model", path, "-i", f"{name}=-1,(2 if N == 1 else 3):f16", "-i", "other=N", "--json").json
    assert (answer["tensors"]["act:0"]["shape"][1], answer["inputs"][name]["dtype"]) == (
        "2 if N == 1 else 3",
        "float16",
    )


def test_weights_beside_a_model_that_is_no_ir_get_a_warning(tmp_path):
    (weights := tmp_path / "net.bin").write_bytes(RESHAPING_BIN)
    (ir := tmp_path / "other.xml").write_bytes(RESHAPING_IR)
    for command in (["model", UNET, "--weights"], ["diff", UNET, UNET, "--new-weights"]):
        done = cli(*command, str(weights), "--json")
        assert (done.status, done.out) == (0, cli(*command[:-1], "--json").out)
        assert "net.bin isn't used: only an IR has a .bin" in done.err
    done = cli("model", str(ir), "--weights", str(weights))
    assert (done.status, done.err) == (0, "")


def test_an_input_with_a_value(graph_file):
    path = graph_file({"x": [4, 6], "target": [2]}, ("flat", "Reshape", ["x", "target"]))
    assert cli("model", path, "-i", "target=@-1,3", "--json").json["tensors"]["flat:0"]["shape"] == [8, 3]


@pytest.mark.parametrize("command", [["model"], ["sizes"], ["explain", "mask"]])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-i", "image=1,3,32,32"], "its inputs are 'x'"),
        (["-i", "x=1,3,32,32", "-i", "x=1,3,16,16"], "given twice"),
        (["-i", "1,3", "-i", "2,3"], "need names"),
        (["-i", "x="], "expected a shape"),
        (["-i", "x=none"], "can't be omitted"),
        (["-i", "x=1,3,2.5,4"], "expected a size"),
        (["--weights", "absent.bin"], "can't read"),
    ],
)
def test_a_wrong_call(command, arguments, message):
    done = cli(command[0], UNET, *command[1:], *arguments)
    assert (done.status, done.out) == (2, "")
    assert message in done.err


@pytest.mark.parametrize("content", [None, "folder", b"", b"\x00\xff" * 40, b'{"layers": [', b"<net version='5'>"])
def test_an_unreadable_file(content, tmp_path):
    path = tmp_path / "model.onnx"
    if content is not None:
        path.mkdir() if content == "folder" else path.write_bytes(content)
    done = cli("model", path)
    assert (done.status, done.out, done.err[:7], done.err.count("\n")) == (2, "", "error: ", 1)
    assert cli("model", path, "--json").json["code"] in ("unreadable_model", "unknown_format")


def test_an_error_comes_with_the_nearest_sizes():
    status, out, _ = cli("model", UNET, "-i", "1,3,100,128")
    assert status == 1
    assert "\nproblems\n  error: skip3: Concat: input 1 has height 24, but input 0 has 25" in out
    assert out.endswith("100 doesn't fit; 96 and 112 do\n")
    assert "memory" not in out


@pytest.mark.parametrize("command", [["model"], ["sizes"], ["explain", "odd"]])
def test_a_warning_fails_only_when_strict(command, graph_file):
    arguments = (command[0], graph_file({"x": ["N"]}, ("odd", "Mystery", ["x"])), *command[1:])
    assert (cli(*arguments).status, cli(*arguments, "--strict").status) == (0, 1)
    assert "Mystery" in cli(*arguments).out


def test_nothing_is_cut_and_one_long_row_widens_no_other(graph_file):
    name, shape = "n" * 300, [f"dimension_{index}" for index in range(40)]
    layers = [(f"act{index}", "ReLU", ["x"]) for index in range(20_000)]
    lines = cli("model", graph_file({"x": [2], "wide": shape}, *layers, (name, "ReLU", ["wide"]))).out.splitlines()
    assert "act19999  ReLU   [2]" in lines
    assert f"{name}  ReLU   [{', '.join(shape)}]" in lines


def test_wide_characters_keep_the_columns(graph_file):
    lines = cli("model", graph_file({"x": [2]}, ("畳み込み", "ReLU", ["x"]))).out.splitlines()
    assert lines[1:3] == ["x         Input  [2]", "畳み込み  ReLU   [2]"]


def test_output(tmp_path):
    written = tmp_path / "out.xml"
    declared = next(iter(cli("model", LEGACY, "--json").json["inputs"].values()))["shape"]
    larger = [5, *declared[1:]]
    assert cli("model", LEGACY, "-i", larger, "--output", written).status == 0
    answer = cli("model", written, "--json").json
    assert (next(iter(answer["inputs"].values()))["shape"], answer["problems"]) == (larger, [])


def test_a_failure_leaves_the_old_output_whole(tmp_path):
    model = shutil.copy(LEGACY, tmp_path / "model.xml")
    failed = cli("model", model, "-i", "1,3", "-o", model)
    assert (failed.status, "not written" in failed.err) == (1, True)
    assert cli("model", model, "-o", tmp_path / "absent" / "out.xml").status == 2
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [LEGACY.read_bytes()]


def test_sizes(graph_file):
    status, out, _ = cli("sizes", UNET)
    assert (status, "H: a multiple of 16" in out, "W: a multiple of 16" in out) == (0, True, True)
    fixed = graph_file({"x": [1, 3, 32, 32]}, ("conv", "Convolution", ["x"], {"kernel": 5, "output": 8}))
    assert "S: at least 5" in cli("sizes", fixed, "-i", "1,3,S,S").out
    never = cli("sizes", fixed, "-i", "1,3,S,4")
    assert (never.status, "conv" in never.out) == (1, True)


def test_explain():
    status, out, _ = cli("explain", UNET, "down3")
    assert (status, "pool1" in out, "pool2" in out, "pool3" in out) == (0, True, True, False)
    assert cli("explain", UNET, "skip3", "-i", "1,3,100,128").status == 1
    assert cli("explain", UNET, "zebra").status == 2


@pytest.mark.parametrize(("shape", "pinned"), [("N,8", ["N"]), ("N,2*M", []), ("1,8", []), ("N,8*N", ["N"])])
def test_writing_a_pinned_size_as_dynamic_is_a_warning(shape, pinned, tmp_path):
    pytest.importorskip("shapeinfer_onnx")
    path, out = tmp_path / "m.onnxtxt", tmp_path / "out.onnx"
    path.write_text("""<ir_version: 9, opset_import: ["": 19]>
        g (float[N,8] x) => (float[] y) <int64[1] to = {8}> { y = Reshape(x, to) }""")
    done = cli("model", path, "-i", shape, "-o", out, "--strict", "--json")
    assert [(p["code"], p["message"].split()[0]) for p in done.json["problems"]] == [("pinned_size", n) for n in pinned]
    assert (done.status, out.exists()) == (len(pinned), True)
    assert ("works only where it is 1" in cli("model", path, "-i", shape, "-o", out).out) == bool(pinned)
    assert cli("model", path, "-i", shape, "--strict").status == 0


def test_the_example_of_sizes_can_be_pasted():
    flag = cli("sizes", UNET).out.split()[-2:]
    done = cli("model", UNET, *flag, "--json")
    assert (flag[0], done.status, done.json["outputs"]["mask"]["shape"]) == ("--size", 0, [2, 2, 224, 224])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("64", "expected sizes as NAME=NUMBER"),
        ("", "expected sizes as NAME=NUMBER"),
        ("H=64,H=32", "the size 'H' is given twice"),
        ("H=tall", "H: expected a whole number of at least 0, found 'tall'"),
        ("height=64", "its sizes are N, H, W"),
    ],
)
def test_sizes_that_are_refused(text, message):
    done = cli("model", UNET, "--size", text)
    assert (done.status, done.out, message in done.err) == (2, "", True)


def test_a_hint_points_to_size(graph_file):
    path = graph_file({"a": ["N", 4], "b": ["N", 4]}, ("sum", "Add", ["a", "b"]))
    done = cli("model", path, "--input", "a=3,4", "--strict")
    assert done.status == 0
    assert done.out.endswith("N is still open in other inputs; --size N=3 sets it in all\n")


def test_many_equal_outputs_share_a_row(graph_file):
    path = graph_file({"x": [1, 3, 8, 8]}, POOL, *((f"y{index}", "ReLU", ["x"]) for index in range(20)))
    rows = [" ".join(line.split()) for line in cli("model", path, "--tensors", "").out.splitlines()]
    assert rows[:3] == ["outputs", "pool:0 [1, 3, 4, 4]", "y0:0 ... y19:0 (20 outputs) [1, 3, 8, 8]"]
