"""The engine's own answers, with concrete sizes and with a name for every size."""

import json
from pathlib import Path

import pytest

from shapeinfer import PluginError, ShapeInferError, UnknownTypeError, builtin_registry
from shapeinfer.dims import evaluate, holds
from shapeinfer.testing import check_bad_input, check_rule

REGISTRY = builtin_registry()
CASES = {}
for path in sorted(Path(__file__).with_name("cases").glob("*.jsonl")):
    for case in map(json.loads, path.read_text().splitlines()):
        CASES.setdefault(REGISTRY.find(case["request"]["type"]).name, []).append(case)

each_type = pytest.mark.parametrize("name", sorted(CASES))


def answer(infer, request, inputs):
    """The result, or None where the request is refused."""
    try:
        return infer(request["type"], inputs, request["params"], num_outputs=request.get("num_outputs"))
    except (PluginError, UnknownTypeError):
        raise
    except ShapeInferError:
        return None


def with_names(inputs):
    sizes, named = {}, []
    for index, tensor in enumerate(inputs):
        names = {f"d{index}_{axis}": size for axis, size in enumerate(tensor["shape"])}
        keep = "value" in tensor or 0 in tensor["shape"]
        named.append(tensor if keep else list(names))
        sizes |= names
    return named, sizes


def test_every_case_is_loaded():
    assert sum(map(len, CASES.values())) == 967


@each_type
def test_concrete(infer, name):
    for case in CASES[name]:
        result = answer(infer, case["request"], case["request"]["inputs"])
        found = None if result is None else [list(shape) for shape in result.shapes]
        assert found == case["expect"].get("shapes"), case["id"]
        assert result is None or not result.problems, case["id"]


@each_type
def test_symbolic(infer, name):
    for case in CASES[name]:
        inputs, sizes = with_names(case["request"]["inputs"])
        result = answer(infer, case["request"], inputs)
        found = None
        if result is not None and all(holds(condition.predicate, sizes) for condition in result.conditions):
            found = [[evaluate(dim, sizes) for dim in shape] for shape in result.shapes]
        assert found == case["expect"].get("shapes"), case["id"]


@each_type
def test_formulas_hold_at_other_sizes_and_spoilt_cases_are_refused_cleanly(name):
    for case in CASES[name]:
        if "shapes" in case["expect"]:
            check_rule(REGISTRY.find(name), case["request"], tries=8, registry=REGISTRY)
            check_bad_input(REGISTRY.find(name), case["request"], tries=8, registry=REGISTRY)
