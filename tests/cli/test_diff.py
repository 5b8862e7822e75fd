"""`shapeinfer diff`."""

import lzma

import pytest

from harness import ROOT, SHARED, cli, needs_shared, shared_cases

UNET = ROOT / "examples" / "unet.json"
# Their answers leave a rank or a value unknown, and so would fit other models too.
UNDECIDED_BY_ANSWER = ("squeeze-no-axes", "declared-size-for-runtime-target", "loop-no-turn-stale-body")


def test_exit_statuses(graph_file, tmp_path):
    assert cli("diff", UNET, UNET) == (0, "No difference: NEW can take the place of OLD.\n", "")
    assert cli("diff", UNET, ROOT / "examples" / "tiny-legacy.xml").status == 1
    status, _, err = cli("diff", tmp_path / "absent.json", UNET)
    assert status == 2
    assert err.startswith("error: OLD: can't read")

    old = graph_file({"x": ["N"]}, ("y", "ReLU", ["x"])).rename(tmp_path / "old.json")
    status, out, _ = cli("diff", old, graph_file({"x": ["N"]}, ("y", "MyLayer", ["x"])))
    assert (status, out.splitlines()[0]) == (1, "Can't be decided:")


@pytest.mark.parametrize("path", shared_cases("onnx*/*.onnx", max_bytes=40_000) + shared_cases("reported/*.onnx"))
def test_a_model_passes_against_itself_and_its_saved_answer(path, tmp_path):
    saved = tmp_path / "contract.json"
    saved.write_text(cli("model", path, "--json").out)
    assert cli("diff", path, path).status == 0
    assert cli("diff", saved, path).status == (1 if path.stem in UNDECIDED_BY_ANSWER else 0)


def test_an_answer_with_an_unknown_type_vouches_for_no_model(graph_file, tmp_path):
    saved = tmp_path / "contract.json"
    saved.write_text(cli("model", graph_file({"x": ["N"]}, ("y", "MyLayer", ["x"], {"repeat": 1})), "--json").out)
    status, out, _ = cli("diff", saved, graph_file({"x": ["N"]}, ("y", "MyLayer", ["x"], {"repeat": 2})))
    assert (status, out.splitlines()[0]) == (1, "Can't be decided:")
    assert "the old model's file" in out


@needs_shared("onnx, ir-modern and torch-programs")
def test_conversions(tmp_path):
    for packed in ("ir-modern/unet.xml", "ir-modern/unet.bin", "torch-programs/unet.pt2"):
        (tmp_path / packed.split("/")[1]).write_bytes(lzma.decompress((SHARED / "cases" / f"{packed}.xz").read_bytes()))
    program, onnx, ir = tmp_path / "unet.pt2", SHARED / "cases" / "onnx" / "unet.onnx", tmp_path / "unet.xml"
    assert [cli("diff", *pair).status for pair in ((program, onnx), (onnx, ir), (ir, onnx))] == [0, 0, 0]
    status, out, _ = cli("diff", onnx, program)  # it was exported for heights from 32
    assert status == 1
    assert "NEW needs height >= 32" in out
