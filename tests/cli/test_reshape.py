"""`shapeinfer reshape`."""

import pytest

import shapeinfer
from harness import ROOT, cli

PATCHES = ROOT / "examples" / "patches.onnxtxt"


def test_it_writes_the_model_and_lists_the_changes(tmp_path):
    status, out, _ = cli("reshape", PATCHES, "-i", "x=N,3,32,32", "-o", tmp_path / "free.onnx")
    assert status == 0
    assert "input x is now [N, 3, 32, 32]" in out
    assert "flatten now reshapes to" in out
    answer = cli("reshape", tmp_path / "free.onnx", "--size", "N=4", "--fold", "-o", tmp_path / "four.onnx", "--json")
    assert answer.json["outputs"]["y"]["shape"] == [4, 65, 3]
    result = shapeinfer.load(tmp_path / "four.onnx").infer()
    assert result["y"].shape == (4, 65, 3)
    assert "Shape" not in {layer.type for layer in result.layers}


@pytest.mark.parametrize(
    ("arguments", "status", "code"),
    [
        ([PATCHES, "-i", "1,4,32,32"], 1, "cannot_reshape"),
        ([ROOT / "examples" / "unet.json"], 1, "cannot_reshape"),
        ([PATCHES, "-i", "z=1"], 2, "invalid_inputs"),
        ([ROOT / "examples" / "absent.onnx"], 2, "unreadable_model"),
    ],
)
def test_a_refusal_leaves_the_output_alone(tmp_path, arguments, status, code):
    output = tmp_path / "out.onnx"
    output.write_bytes(b"old")
    answer = cli("reshape", *arguments, "-o", output, "--json")
    assert (answer[0], answer.json["code"]) == (status, code)
    assert (output.read_bytes(), list(tmp_path.iterdir())) == (b"old", [output])


def test_a_refused_size_points_to_it():
    status, out, _ = cli("model", PATCHES, "-i", "4,3,32,32")
    assert status == 1
    assert "`shapeinfer reshape` with the same inputs" in out
