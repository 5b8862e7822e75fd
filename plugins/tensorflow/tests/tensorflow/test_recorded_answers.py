"""Answers that TensorFlow 2.22 gave on the CPU, as `make test-engines` records them, and checks of every rule."""

import json
import lzma
from pathlib import Path

import pytest

import shapeinfer
import torch_cases
from shapeinfer.testing import check_bad_input, check_rule
from tensorflow_cases import check_graph

RECORDED = Path(__file__).parents[1] / "recorded" / "tensorflow"
RULES = [rule for rule in shapeinfer.default_registry().rules() if rule.domain == "tensorflow"]
DISTINCT = list({(rule.function.__code__, rule.params): rule for rule in RULES}.values())


@pytest.mark.parametrize("group", ["examples", "draws"])
def test_operations_answer_as_tensorflow_did(group):
    for case in map(json.loads, (RECORDED / f"{group}.jsonl").read_text().splitlines()):
        torch_cases.check(case["request"], case["expect"])


@pytest.mark.parametrize("path", sorted(RECORDED.glob("*.pb.xz")), ids=lambda path: path.name)
def test_graphs_answer_as_tensorflow_did(path):
    truth = json.loads(lzma.decompress(path.with_name(path.name.replace(".pb", ".json")).read_bytes()))
    check_graph(lzma.decompress(path.read_bytes()), truth["runs"], exact=truth["exact"])


def test_every_example_works_without_a_warning_about_its_attributes():
    for rule in RULES:
        assert not [problem for problem in check_rule(rule, tries=0).problems if problem.code == "unknown_param"]


@pytest.mark.parametrize("rule", DISTINCT, ids=lambda rule: rule.name)
def test_formulas_agree_with_numbers_and_bad_input_is_refused(rule):
    check_rule(rule, tries=15)
    check_bad_input(rule, tries=60)
