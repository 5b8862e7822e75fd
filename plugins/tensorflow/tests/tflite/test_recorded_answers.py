"""The rules against what LiteRT gave. To record that, run tests/support/tflite_engine.py and tflite_converted.py."""

import json
from pathlib import Path

import pytest

from shapeinfer.testing import check_bad_input, check_rule
from shapeinfer_tensorflow.dialects import tflite
from tflite_cases import CASES, check_runs, file_of_case

RECORDED = Path(__file__).parent / "recorded"
RUNS = dict(map(json.loads, (RECORDED / "operators.jsonl").read_text().splitlines()))


@pytest.mark.parametrize("name", CASES)
def test_an_operator_agrees_with_litert(name):
    check_runs(file_of_case(name), RUNS[name])


@pytest.mark.parametrize("name", ["unet_int8", "control_flow"])
def test_a_converted_model_agrees_with_litert(name):
    check_runs((RECORDED / f"{name}.tflite").read_bytes(), json.loads((RECORDED / f"{name}.json").read_text()))


@pytest.mark.parametrize("rule", tflite.rules, ids=lambda rule: rule.name)
def test_a_rule_is_consistent_and_refuses_bad_input_cleanly(rule):
    check_rule(rule)
    check_bad_input(rule)
