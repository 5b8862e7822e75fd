"""Answers that PyTorch 2.13 gave on the CPU, as `make test-engines` records them, and checks of every rule."""

import json
from pathlib import Path

import pytest

import shapeinfer
import torch_cases
from shapeinfer.testing import check_bad_input, check_rule

RULES = [rule for rule in shapeinfer.default_registry().rules() if rule.plugin == "torch"]


@pytest.mark.parametrize("path", sorted(Path(__file__).parent.glob("recorded/*.jsonl")), ids=lambda path: path.stem)
def test_we_answer_as_pytorch_did(path):
    for case in map(json.loads, path.read_text().splitlines()):
        torch_cases.check(case["request"], case["expect"])


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: f"{rule.domain}/{rule.name}")
def test_formulas_agree_with_numbers_and_bad_input_is_refused(rule):
    assert not [problem for problem in check_rule(rule, tries=20).problems if problem.code == "unknown_param"]
    check_bad_input(rule, tries=80)
