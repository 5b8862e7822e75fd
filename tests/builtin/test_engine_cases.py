"""The engine's own answers, with concrete sizes and with a name for every size."""

import json
from pathlib import Path

import pytest

from shapeinfer import ShapeInferError, ShapeMismatchError, builtin_registry
from shapeinfer.dims import evaluate, holds
from shapeinfer.testing import check_bad_input, check_rule

REGISTRY = builtin_registry()
FOLDER = Path(__file__).with_name("cases")
REFUSALS = json.loads((FOLDER / "refusals.json").read_text())
CODES = {id: code for code, ids in REFUSALS.items() for id in ids}
CASES = {}
for path in sorted(FOLDER.glob("*.jsonl")):
    for case in map(json.loads, path.read_text().splitlines()):
        CASES.setdefault(REGISTRY.find(case["request"]["type"]).name, []).append(case)

each_type = pytest.mark.parametrize("name", sorted(CASES))


def expected(case):
    """The engine's shapes, or the code for the fault that it refused."""
    return CODES[case["id"]] if case["expect"].get("error") else case["expect"]["shapes"]


def answer(infer, case, inputs, sizes):
    """Our shapes at these sizes of the inputs' names, or the code of our refusal."""
    request = case["request"]
    try:
        result = infer(request["type"], inputs, request["params"], num_outputs=request.get("num_outputs"))
    except ShapeInferError as error:
        return error.code
    if not all(holds(condition.predicate, sizes) for condition in result.conditions):
        return ShapeMismatchError.code
    # The cases lean on defaults, and test which of two parameters counts.
    assert {problem.code for problem in result.problems} <= {"default_differs", "unknown_param"}, case["id"]
    assert not any("unknown parameter" in problem.message for problem in result.problems), case["id"]
    return [[evaluate(dim, sizes) for dim in shape] for shape in result.shapes]


def with_names(inputs):
    sizes, named = {}, []
    for index, tensor in enumerate(inputs):
        names = {f"d{index}_{axis}": size for axis, size in enumerate(tensor["shape"])}
        keep = "value" in tensor or 0 in tensor["shape"]
        named.append(tensor if keep else list(names))
        sizes |= names
    return named, sizes


def test_every_type_has_cases():
    """CASES has found a rule for each of the engine's types. Two have no recorded cases, and are tested elsewhere."""
    assert {rule.name for rule in REGISTRY.rules("ie")} - CASES.keys() == {"SparseFillEmptyRows", "TensorIterator"}


def test_only_refused_cases_have_a_code():
    assert CODES.keys() == {case["id"] for cases in CASES.values() for case in cases if case["expect"].get("error")}


@each_type
def test_concrete(infer, name):
    for case in CASES[name]:
        assert answer(infer, case, case["request"]["inputs"], {}) == expected(case), case["id"]


@each_type
def test_symbolic(infer, name):
    for case in CASES[name]:
        inputs, sizes = with_names(case["request"]["inputs"])
        assert answer(infer, case, inputs, sizes) == expected(case), case["id"]


@each_type
def test_formulas_hold_at_other_sizes_and_spoilt_cases_are_refused_cleanly(name):
    for case in CASES[name]:
        if "shapes" in case["expect"]:
            check_rule(REGISTRY.find(name), case["request"], tries=8, registry=REGISTRY)
            check_bad_input(REGISTRY.find(name), case["request"], tries=8, registry=REGISTRY)
