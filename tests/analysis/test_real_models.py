"""At random sizes, a program, concrete inference and the stated rule agree."""

import lzma
import os
import random

import pytest

import shapeinfer
from harness import shared_cases
from shapeinfer.dims import evaluate, holds

MODELS = [*shared_cases("ir-*/*.xml.xz"), *shared_cases("onnx*/*.onnx")]
TRIES = int(os.environ.get("MODEL_TRIES", "6"))


def load(path):
    if path.suffix == ".onnx":
        return shapeinfer.load(path)
    weights = path.with_name(path.name.replace(".xml", ".bin"))
    return shapeinfer.load(*(lzma.decompress(file.read_bytes()) for file in (path, weights) if file.exists()))


def with_names(inputs):
    """A fixed image input gets a symbolic batch, height and width."""
    name, tensor = next(iter(inputs.items()))
    fixed = all(isinstance(size, int) for tensor in inputs.values() for size in tensor.shape or ())
    return {name: ("N", tensor.shape[1], "H", "W")} if fixed and tensor.rank == 4 else None


def random_sizes(stated, rng, valid):
    sizes = {}
    for name, rule in stated.sizes.items():
        options = [n for n in range(rule.min, rule.min + 300) if rule.accepts(n)] if valid else range(1, 600)
        sizes[name] = rng.choice(options[: rng.choice([2, 40, 600])])
    if valid and {"total", "past", "seq"} <= sizes.keys():
        sizes["total"] = sizes["past"] + sizes["seq"]
    return sizes


def exact(tensors):
    return {name: t[:2] for name, t in tensors.items() if t.shape and all(isinstance(size, int) for size in t.shape)}


@pytest.mark.parametrize("path", MODELS)
def test_program_inference_and_rule_agree(path):
    model, rng = load(path), random.Random(path.name)
    program = model.compile(with_names(model.infer().inputs))
    stated = program.sizes()
    for attempt in range(TRIES):
        sizes = random_sizes(stated, rng, valid=attempt % 2 == 0)
        inputs = {name: [evaluate(dim, sizes) for dim in t.shape] for name, t in stated.inputs.items() if t.rank}
        concrete = model.infer(inputs)
        accepted = all(rule.accepts(sizes[name]) for name, rule in stated.sizes.items())
        accepted = accepted and all(holds(condition.predicate, sizes) for condition in stated.joint)
        assert accepted == concrete.ok or (accepted and not stated.complete), sizes
        if concrete.ok:
            answer = program(sizes)
            assert exact(answer.tensors) == exact(concrete.tensors), sizes
            assert exact({name: answer[name] for name in concrete.outputs}) == exact(concrete.outputs), sizes
        else:
            first = next(problem for problem in concrete.problems if problem.severity == "error")
            with pytest.raises(shapeinfer.ShapeInferError) as caught:
                program(sizes)
            assert (caught.value.code, caught.value.layer) == (first.code, first.layer)
            assert all(model.infer(nearest.inputs).ok for nearest in concrete.suggestions)
