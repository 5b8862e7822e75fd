"""Every rule's formulas against its own numbers, and its manners with bad input."""

import pytest

from harness import every_rule
from shapeinfer.testing import check_bad_input, check_rule


@pytest.mark.parametrize("rule", every_rule("openvino"), ids=lambda rule: f"{rule.name}-{rule.since}")
def test_rule(rule):
    answer = check_rule(rule, tries=20)
    assert rule.summary.endswith(".")
    assert not answer.problems
    assert None not in answer.shapes
    check_bad_input(rule, tries=60)
