"""Answers that Keras 3.16 gave on TensorFlow's CPU kernels, as `make test-engines` records them."""

import json
from pathlib import Path

import pytest

import keras_cases
import shapeinfer
from shapeinfer.testing import check_bad_input, check_rule

RECORDED = Path(__file__).parent / "recorded"
# Many types share a function and its parameters, and one of them stands for all.
RULES = list({(rule.function, rule.params): rule for rule in shapeinfer.default_registry().rules("keras")}.values())


@pytest.mark.parametrize("path", sorted(RECORDED.glob("*.jsonl")), ids=lambda path: path.stem)
def test_layers_answer_as_keras_did(path):
    for case in map(json.loads, path.read_text().splitlines()):
        keras_cases.check(case["request"], case["expect"])


@pytest.mark.parametrize("path", sorted(RECORDED.glob("*.json")), ids=lambda path: path.stem)
def test_models_answer_as_keras_did(path):
    recorded = json.loads(path.read_text())
    model = shapeinfer.load(json.dumps(recorded["config"]).encode())
    assert model.cost().parameters == recorded["parameters"]
    for inputs, outputs in recorded["runs"]:
        result = model.infer(inputs)
        assert bool(result.problems) == (outputs is None)
        if outputs is not None:
            assert [[list(output.shape), output.dtype] for output in result.outputs.values()] == outputs


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_formulas_agree_with_numbers_and_bad_input_is_refused(rule):
    assert not [problem for problem in check_rule(rule, tries=10).problems if problem.code == "unknown_param"]
    check_bad_input(rule, tries=60)
