"""The published legacy models, where they are at hand. Their own ports are the truth."""

import lzma
import re
from functools import cache
from xml.etree import ElementTree

import pytest

import shapeinfer
from harness import shared_cases
from shapeinfer.dims import evaluate, holds, names_in

pytestmark = pytest.mark.parametrize("path", shared_cases("ir-legacy/*.xml.xz"))


def files(path):
    weights = path.with_name(path.name.replace(".xml", ".bin"))
    xml = lzma.decompress(path.read_bytes())
    return xml, lzma.decompress(weights.read_bytes()) if weights.exists() else None


@cache
def model_of(path):
    return shapeinfer.load(*files(path), registry=shapeinfer.builtin_registry())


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


def test_the_declared_shapes_come_back_without_noise(path):
    xml, weights = files(path)
    model = model_of(path)
    result = model.infer()
    assert {tensor: found.shape for tensor, found in result.tensors.items()} == declared(xml)
    assert {problem.code for problem in result.problems} <= (set() if weights else {"missing_weights", "missing_value"})
    assert model.annotate(result) == xml


def test_formulas_agree_with_concrete_inference(path):
    model = model_of(path)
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


def test_a_reshaped_file_reads_back_the_same(path):
    xml, weights = files(path)
    model = model_of(path)
    input, shape, sizes = varied(model)
    results = [model.infer({input: shape(*size)}) for size in sizes[:3]]
    result = [each for each in results if each.ok and not each.symbols][-1]
    written = model.annotate(result)
    again = shapeinfer.load(written, weights, registry=shapeinfer.builtin_registry()).infer()
    shapes = {tensor: found.shape for tensor, found in result.tensors.items()}
    assert declared(written) == shapes == {tensor: found.shape for tensor, found in again.tensors.items()}
    assert "declared_differs" not in {problem.code for problem in again.problems}
    assert re.sub(rb"<dim>\d+", b"", written) == re.sub(rb"<dim>\d+", b"", xml)
