"""`shapeinfer layer`, `layout` and `types`."""

import json
import shlex

import pytest

import shapeinfer
from harness import cli
from shapeinfer.cli.arguments import layer_command, parse_params, parse_tensor

CONVOLUTION = ("-p", "kernel=7,7", "-p", "strides=2", "-p", "output=64")


def test_formulas_and_conditions():
    status, out, err = cli("layer", "Convolution", "N,3,H,224", *CONVOLUTION)
    assert (status, err) == (0, "")
    assert out.startswith("[N, 64, (H - 5)//2, 109]\n\nconditions\n  H >= 7  the kernel must fit")


@pytest.mark.parametrize(
    "shape",
    ["1,3,224,224", "1x3x224x224", "[1, 3, 224, 224]", "(1,3,224,224)", " 1 3 224 224", '{"shape": [1,3,224,224]}'],
)
def test_spellings_of_a_shape(shape):
    assert cli("layer", "convolution", shape, *CONVOLUTION).out == "[1, 64, 109, 109]\n"


@pytest.mark.parametrize(
    ("text", "tensor"),
    [
        ("2,3:FP16", {"shape": [2, 3], "dtype": "float16"}),
        ("N:1..8,3", {"shape": ["N", 3], "dtype": None}),
        ("3,N:1..8:f32", {"shape": [3, "N"], "dtype": "float32"}),
        ("[]", {"shape": [], "dtype": None}),
        ("...:int8", {"shape": None, "dtype": "int8"}),
        ("@4,-1", {"shape": [2], "dtype": None, "value": [4, -1]}),
        ("@4", {"shape": [1], "dtype": None, "value": [4]}),
        ("@", {"shape": [0], "dtype": None, "value": []}),
        ("[]:int64@-4", {"shape": [], "dtype": "int64", "value": [-4]}),
        (":f32@[0.5, 25e-2]", {"shape": [2], "dtype": "float32", "value": [0.5, 0.25]}),
        ("1,2@max(A, B),2*A", {"shape": [1, 2], "dtype": None, "value": ["max(A, B)", "2*A"]}),
    ],
)
def test_dtype_and_value(text, tensor):
    assert cli("layer", "Identity", text, "--domain", "onnx", "--json").json["outputs"] == [tensor]


@pytest.mark.parametrize("arguments", [["-1,3,-1"], ["-1x3x-1", "--strict"], ["--", "-1,3,-1"]])
def test_a_negative_number_is_no_flag(arguments):
    answer = cli("layer", "--json", "ReLU", *arguments).json
    first, _, last = answer["outputs"][0]["shape"]
    assert answer["outputs"][0]["shape"][1] == 3
    assert list(answer["symbols"]) == [first, last]


def test_a_negative_parameter():
    assert cli("layer", "Concat", "2,3", "2,4", "-p", "axis=-1", "-d", "onnx").out == "[2, 7]\n"


@pytest.mark.parametrize("omitted", ["-", "none", "null"])
def test_an_omitted_input(omitted):
    assert cli("layer", "Resize", "1,3,8,8", omitted, ":f32@1,1,2,0.5", "-d", "onnx").out == "[1, 3, 16, 4]\n"


def test_version_and_number_of_outputs():
    assert cli("layer", "Squeeze", "1,3,1", "-p", "axes=0", "-d", "onnx", "--version", 11).out == "[3, 1]\n"
    assert cli("layer", "Split", "6,2", "-d", "onnx", "--version", 13, "--num-outputs", 3).out == "[2, 2]\n" * 3


def test_a_size_without_a_formula_is_explained():
    out = cli("layer", "NonZero", "4,5", "-d", "onnx").out
    assert out == "[2, _1]  int64\n\nsymbols\n  _1  0 to 20  depends on the data\n"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["Concat", "1,3,28,28", "1,3,27,28"], 1, "input 1 has height 27, but input 0 has 28"),
        (["Convolutoin", "1,3,8,8"], 1, "did you mean 'Convolution'?"),
        (["Pooling", "1,3,8,8", "-p", "kernel=2", "-p", "stides=2"], 1, "did you mean 'strides'?"),
        (["ReLU"], 1, "wrong number of inputs"),
        (["ReLU", "1,3:flaot32"], 1, "did you mean 'float32'?"),
        (["ReLU", "1,3", "-p", "slope"], 2, "NAME=VALUE"),
        (["ReLU", "1,3", "-p", "a=1", "-p", "a=2"], 2, "given twice"),
        (["ReLU", ""], 2, "[] for a scalar"),
        (["ReLU", '{"shape": [1'], 2, "no valid JSON"),
        (["ReLU", "1,3", "--version", "-1"], 2, "at least 0"),
        (["ReLU", "1,3", "--jsno"], 2, "No such option"),
        ([], 2, "Missing argument"),
    ],
)
def test_errors(arguments, status, message):
    done = cli("layer", *arguments)
    assert (done.status, done.out) == (status, "")
    assert message in done.err


def test_a_warning_fails_only_when_strict():
    arguments = ("layer", "ReLU", "2,3", "-p", "colour=red")
    assert (cli(*arguments).status, cli(*arguments, "--strict").status) == (0, 1)
    assert "warning: ReLU: unknown parameter 'colour'" in cli(*arguments).out


@pytest.mark.parametrize("command", [["layer", "ReLU"], ["layout"]])
def test_limits_come_from_the_environment(command, monkeypatch):
    monkeypatch.setenv("SHAPEINFER_MAX_RANK", "3")
    assert cli(*command, "1,1,1").status == 0
    assert "SHAPEINFER_MAX_RANK" in cli(*command, "1,1,1,1").err
    monkeypatch.setenv("SHAPEINFER_MAX_RANK", "many")
    assert cli(*command, "1") == (2, "", "error: SHAPEINFER_MAX_RANK: expected an integer, found 'many'\n")


def test_layout():
    out = cli("layout", "N,C,H,W:f16", "--minor-to-major", "1,3,2,0", "--index", "0,1,0,0").out
    assert "strides         [C*H*W, 1, C*W, C]\noffset          1\n\nconditions\n  C >= 2" in out
    answer = cli("layout", "3x5", "--dtype", "int4", "--minor-to-major", "-2,-1", "--json").json
    assert (answer["elements"], answer["bytes"], answer["strides"]) == (15, 8, [1, 3])
    assert cli("layout", "3,5", "--minor-to-major", "0,0").status == cli("layout", "-").status == 2


def test_types_lists_every_type():
    lines = cli("types").out.splitlines()[1:]
    rules = shapeinfer.default_registry().rules()
    assert [line.split()[:2] for line in lines] == [[rule.domain, rule.name] for rule in rules]
    assert {line.split()[0] for line in cli("types", "-d", "xla").out.splitlines()[1:]} == {"xla"}


@pytest.mark.parametrize(
    ("arguments", "title"),
    [
        (["reshape"], "ie/Reshape"),
        (["onnx/reshape"], "onnx/Reshape"),
        (["Reshape", "-d", "openvino"], "openvino/Reshape"),
        (["dot_general"], "xla/dot_general"),
    ],
)
def test_types_finds_a_type(arguments, title):
    assert cli("types", *arguments).out.startswith(f"{title}: ")


def test_types_describes_parameters():
    rows = [" ".join(line.split()) for line in cli("types", "Convolution").out.splitlines()]
    assert "strides integer >= 1, or a list of them 1" in rows
    assert any(row.startswith("output integer >= 1 required") for row in rows)


@pytest.mark.parametrize(
    ("arguments", "message"), [(["dot_generl"], "'dot_general'?"), (["-d", "onx"], "'onnx'?"), (["xla/ReLU"], "ie")]
)
def test_types_suggests(arguments, message):
    done = cli("types", *arguments)
    assert (done.status, message in done.err) == (2, True)


def test_the_example_command_of_every_type_asks_what_its_example_does():
    for rule in shapeinfer.default_registry().rules():
        request = {"type": rule.name, "domain": rule.domain, **json.loads(json.dumps(rule.example))}
        words = shlex.split(layer_command(request))[3:]
        count = len(request.setdefault("inputs", []))
        params = [word for before, word in zip(words[count:], words[count + 1 :], strict=False) if before == "-p"]
        typed = request | {"inputs": list(map(parse_tensor, words[:count])), "params": parse_params(params)}
        assert shapeinfer.infer(**typed).to_json() == shapeinfer.infer(**request).to_json(), rule
