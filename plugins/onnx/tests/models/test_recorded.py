"""Models against shapes that onnxruntime 1.32 gave: small edge cases, and real exports where those are at hand."""

import gzip
import json
from pathlib import Path

import pytest

import shapeinfer
from harness import shared_cases

from .engine import admits, assert_fits, sizes_at

EDGES = sorted(Path(__file__).with_name("edges").glob("*.onnxtxt"))


def check(path, truth, *, has_formulas=True):
    model = shapeinfer.load(path)
    symbolic = model.infer()
    assert symbolic.ok
    by_data = set(truth["data_dependent"])
    for run in truth["runs"]:
        concrete, sizes = model.infer(run["inputs"]), sizes_at(symbolic, run["inputs"])
        assert concrete.ok
        named = all(sizes.values())  # a name is at least 1
        assert not named or admits(symbolic, sizes)
        for name, shape in run["shapes"].items():
            assert concrete[name].dtype == symbolic[name].dtype == truth["dtypes"][name]
            assert_fits(concrete, name, shape, {}, exact=name not in by_data)
            one_rank = all(len(other["shapes"][name]) == len(shape) for other in truth["runs"])
            if named:
                assert_fits(symbolic, name, shape, sizes, exact=has_formulas and one_rank and name not in by_data)
    for run in truth.get("invalid", ()):
        assert not model.infer(run["inputs"]).ok
        assert not admits(symbolic, sizes_at(symbolic, run["inputs"]))
    return symbolic


@pytest.mark.parametrize("path", EDGES, ids=lambda path: path.stem)
def test_edge_case(path):
    check(path, json.loads(path.with_suffix(".json").read_text()))


@pytest.mark.parametrize("path", shared_cases("onnx/*.onnx"))
def test_real_export(path):
    truth = json.loads(gzip.decompress(path.with_suffix(".truth.json.gz").read_bytes()))
    # Faster R-CNN resizes by a float32 ratio of its sizes, which no integer formula follows.
    result = check(path, truth, has_formulas=path.stem != "fasterrcnn")
    assert result.problems == []
    assert len(result.conditions) <= 8


def test_the_example_unet_needs_multiples_of_16():
    result = shapeinfer.load(Path(__file__).parents[4] / "examples/unet.onnx").infer()
    assert result["y"].to_json() == {"shape": ["N", 2, "H", "W"], "dtype": "float32"}
    for size in range(1, 70):
        assert admits(result, {"N": 1, "H": size, "W": 32}) == (size % 16 == 0)
