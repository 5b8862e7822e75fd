import json
from pathlib import Path

import pytest

import shapeinfer
from harness import every_rule
from shapeinfer.testing import check_bad_input, check_rule

# Each answer is what JAX 0.10.2 gave.
JAX_CASES = [json.loads(line) for line in Path(__file__).with_name("jax-cases.jsonl").read_text().splitlines()]


def shapes(type, inputs, **params):
    return shapeinfer.infer(type, inputs, params, domain="xla").shapes


@pytest.mark.parametrize("case", JAX_CASES, ids=lambda case: case["id"])
def test_agrees_with_jax(case):
    rule = shapeinfer.default_registry().find(case["request"]["type"], "xla")
    if case["expect"].get("error"):
        with pytest.raises(shapeinfer.ShapeMismatchError):
            check_rule(rule, case["request"])
    else:
        assert check_rule(rule, case["request"], tries=8).shapes == tuple(map(tuple, case["expect"]["shapes"]))


@pytest.mark.parametrize("rule", every_rule("xla"), ids=lambda rule: rule.name)
def test_formulas_and_bad_input(rule):
    check_rule(rule)
    check_bad_input(rule)


@pytest.mark.parametrize(
    "numbers",
    [
        "[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]",
        ["NHWC", "HWIO", "NHWC"],
        "NHWC,HWIO,NHWC",
        [[0, 3, 1, 2], [3, 2, 0, 1], [0, 3, 1, 2]],
    ],
)
def test_each_spelling_of_the_dimension_numbers(numbers):
    # StableHLO's own example.
    params = {"dimension_numbers": numbers, "window_strides": 4, "lhs_dilation": 2, "window_reversal": [False, True]}
    assert shapes("convolution", [[1, 4, 4, 1], [3, 3, 1, 1]], **params) == ((1, 2, 2, 1),)


def test_a_window_larger_than_its_input_gives_an_empty_result():
    assert shapes("convolution", [[1, 1, 4], [1, 1, 3]], padding=[[-1, -1]]) == ((1, 1, 0),)
    answer = shapeinfer.infer("convolution", [["N", 1, "W"], [1, 1, 3]], domain="xla")
    assert (str(answer.shapes[0][2]), answer.conditions) == ("max(W - 2, 0)", [])


def test_an_empty_input_is_not_dilated():
    assert shapes("convolution", [[1, 1, 0], [1, 1, 1]], lhs_dilation=3, padding="1,1") == ((1, 1, 2),)
    assert shapes("convolution", [[1, 1, 0], [1, 1, 0]]) == ((1, 1, 0),)


def test_reduce_window_gives_a_result_for_each_operand():
    # StableHLO's own example, with two operands.
    params = {"window_dimensions": [2, 1], "window_strides": [4, 1], "padding": [[2, 1], [0, 0]]}
    params |= {"base_dilations": [2, 1], "window_dilations": [3, 1]}
    assert shapes("reduce_window", [[3, 2], [3, 2], [], []], **params) == ((2, 2), (2, 2))
    with pytest.raises(shapeinfer.InvalidInputsError, match="expected 2, found 1"):
        shapes("reduce_window", [[3, 2], [3, 2], []], **params)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"dimension_numbers": ["NHWC", "HWIO", "NHHC"]}, "each of N, C, H, W once in NHHC"),
        ({"feature_group_count": 2, "batch_group_count": 2}, "at most one"),
        ({"padding": "SAME", "lhs_dilation": 2}, "pairs of numbers"),
        ({"strides": 2}, "did you mean 'window_strides'"),
    ],
)
def test_wrong_parameters_are_refused_when_the_layer_is_built(params, message):
    with pytest.raises(shapeinfer.InvalidParamsError, match=message):
        shapeinfer.layer("convolution", params, domain="xla")
