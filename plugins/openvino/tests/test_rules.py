"""Every rule's formulas against its own numbers, and its manners with bad input."""

import pytest

import shapeinfer
from harness import every_rule
from shapeinfer.dims import evaluate, holds
from shapeinfer.testing import check_bad_input, check_rule


@pytest.mark.parametrize("rule", every_rule("openvino"), ids=lambda rule: f"{rule.name}-{rule.since}")
def test_rule(rule):
    answer = check_rule(rule, tries=20)
    assert rule.summary.endswith(".")
    assert not answer.problems
    assert None not in answer.shapes
    check_bad_input(rule, tries=60)


def reshaped(shape, target):
    return shapeinfer.infer("Reshape", [shape, {"value": target}], {"special_zero": True}, domain="openvino")


# What OpenVINO's shape inference and its CPU both gave.
@pytest.mark.parametrize(
    ("shape", "target", "expected"),
    [
        ([1, 0, 4], [0, 0, -1, 2], (1, 0, 2, 2)),
        ([0, 4], [0, -1], (0, 4)),
        ([0, 4], [0, 0, -1], (0, 4, 1)),
        ([0, 4], [-1, 0], (0, 4)),
        ([4, 0], [0, -1], (4, 0)),
        ([0, 0, 4], [0, -1], (0, 0)),
        ([0, 6, 0], [0, -1, 4], (0, 0, 4)),
    ],
)
def test_reshape_cancels_the_sizes_that_it_copies(shape, target, expected):
    assert reshaped(shape, target).shapes == (expected,)
    sizes = {f"d{axis}": size for axis, size in enumerate(shape)}
    symbolic = reshaped([f"{name}:0.." for name in sizes], target)
    assert all(holds(condition.predicate, sizes) for condition in symbolic.conditions)
    assert tuple(evaluate(size, sizes) for size in symbolic.shapes[0]) == expected


def test_the_other_sizes_of_an_empty_tensor_must_still_divide():
    with pytest.raises(shapeinfer.ShapeMismatchError):
        reshaped([1, 0, 4], [0, 0, -1, 3])


@pytest.mark.parametrize("mask", [[1, 1], [1, 0, 1], [0, 0, 1, 1]])
def test_a_second_ellipsis_is_refused_wherever_it_is(mask):
    inputs = [[4, 5, 6], {"value": [0, 1]}, {"value": [2, 3]}]
    assert shapeinfer.infer("StridedSlice", inputs, {"ellipsis_mask": [0, 0, 1]}, domain="openvino").shapes == (
        (2, 2, 6),
    )
    with pytest.raises(shapeinfer.InvalidParamsError, match="one ellipsis at most"):
        shapeinfer.infer("StridedSlice", inputs, {"ellipsis_mask": mask}, domain="openvino")
