"""Every rule's formulas against its own numbers, and its manners with bad input."""

import pytest

from shapeinfer import default_registry
from shapeinfer.testing import check_bad_input, check_rule

RULES = default_registry().rules("openvino")


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: f"{rule.name}-{rule.since}")
def test_rule(rule):
    answer = check_rule(rule, tries=20)
    assert rule.summary.endswith(".")
    assert not answer.problems
    assert None not in answer.shapes
    check_bad_input(rule, tries=60)
