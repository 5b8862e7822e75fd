"""The published legacy models, where they are at hand. Their own ports are the truth."""

import lzma
import re
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import pytest

import shapeinfer
from shapeinfer.dims import evaluate, holds, names_in

CASES = Path(__file__).parents[3] / "shared/cases/ir-legacy"
SKIP = pytest.param(None, marks=pytest.mark.skip(reason="the published models aren't at hand"))
pytestmark = pytest.mark.parametrize(
    "name", sorted(p.name.removesuffix(".xml.xz") for p in CASES.glob("*.xml.xz")) or [SKIP]
)


def files(name):
    weights = CASES / f"{name}.bin.xz"
    xml = lzma.decompress((CASES / f"{name}.xml.xz").read_bytes())
    return xml, lzma.decompress(weights.read_bytes()) if weights.exists() else None


@cache
def model_of(name):
    return shapeinfer.load(*files(name), registry=shapeinfer.builtin_registry())


def declared(xml):
    return {
        f"{layer.get('name')}:{index}": tuple(int(dim.text) for dim in port.findall("dim"))
        for layer in ElementTree.fromstring(xml).findall("layers/layer")
        for index, port in enumerate(layer.findall("output/port"))
    }


def varied(model):
    """The input of the highest rank; its shape with names for batch, height and width; other sizes for these."""
    name, tensor = max(model.infer().inputs.items(), key=lambda item: item[1].rank)
    n, *middle, h, w = tensor.shape
    sizes = [(n, h, w), (n + 2, h, w), (n, h * 2, w + 32), (n, h + 1, w + 7), (n + 1, max(h - 3, 1), w // 2), (n, 1, 2)]
    return name, lambda n, h, w: (n, *middle, h, w), sizes


def test_the_declared_shapes_come_back_without_noise(name):
    xml, weights = files(name)
    model = model_of(name)
    result = model.infer()
    assert {tensor: found.shape for tensor, found in result.tensors.items()} == declared(xml)
    assert {problem.code for problem in result.problems} <= (set() if weights else {"missing_weights", "missing_value"})
    assert model.annotate(result) == xml


def test_formulas_agree_with_concrete_inference(name):
    model = model_of(name)
    input, shape, sizes = varied(model)
    symbolic = model.infer({input: shape("N", "H", "W")})
    assert symbolic.ok
    for size in sizes:
        concrete, values = model.infer({input: shape(*size)}), dict(zip("NHW", size, strict=True))
        conditions = [condition.predicate for condition in symbolic.conditions]
        decided = [condition for condition in conditions if names_in(condition) <= values.keys()]
        fits = all(holds(condition, values) for condition in decided)
        # Without its .bin a model has sizes that we can't name, and conditions on them.
        assert fits == concrete.ok or (fits and decided != conditions), size
        for tensor, found in concrete.tensors.items() if concrete.ok else ():
            for formula, number in zip(symbolic[tensor].shape or (), found.shape or (), strict=True):
                if isinstance(number, int) and names_in(formula) <= values.keys():
                    assert evaluate(formula, values) == number, (tensor, size)
                else:
                    assert any(problem.code == "missing_weights" for problem in symbolic.problems), (tensor, size)


def test_a_reshaped_file_reads_back_the_same(name):
    xml, weights = files(name)
    model = model_of(name)
    input, shape, sizes = varied(model)
    results = [model.infer({input: shape(*size)}) for size in sizes[:3]]
    result = [each for each in results if each.ok and not each.symbols][-1]
    written = model.annotate(result)
    again = shapeinfer.load(written, weights, registry=shapeinfer.builtin_registry()).infer()
    shapes = {tensor: found.shape for tensor, found in result.tensors.items()}
    assert declared(written) == shapes == {tensor: found.shape for tensor, found in again.tensors.items()}
    assert "declared_differs" not in {problem.code for problem in again.problems}
    assert re.sub(rb"<dim>\d+", b"", written) == re.sub(rb"<dim>\d+", b"", xml)
