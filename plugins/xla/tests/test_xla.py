import json
from pathlib import Path

import pytest

import shapeinfer
from harness import every_rule
from shapeinfer.dialect import typed
from shapeinfer.dims import holds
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


@pytest.mark.parametrize(("size", "padding"), [(4, "VALID"), (4, "SAME"), (0, 0), (0, 1)])
def test_an_empty_kernel_is_refused(size, padding):
    # JAX 0.10.2 traces these, and then fails to compile them.
    with pytest.raises(shapeinfer.ShapeMismatchError, match="kernel can't be empty"):
        shapes("convolution", [[1, 1, size], [1, 1, 0]], padding=padding)


# What JAX 0.10.2 gave for a kernel of 1. None is an error.
@pytest.mark.parametrize(
    ("size", "pads", "dilation", "convolved", "reduced"),
    [
        (4, [-4, 0], 1, 0, 0),
        (4, [-5, 0], 1, None, 0),
        (4, [-3, -3], 1, None, 0),
        (4, [-6, 4], 1, 2, 2),
        (4, [-7, 0], 2, 0, 0),
        (4, [-8, 0], 2, None, 0),
        (0, [-1, 0], 1, None, 0),
        (0, [-1, 3], 1, 2, 2),
    ],
)
def test_only_a_convolution_limits_negative_padding(size, pads, dilation, convolved, reduced):
    assert shapes("reduce_window", [[size]], window_dimensions=1, padding=[pads], base_dilation=dilation) == (
        (reduced,),
    )
    layer = shapeinfer.layer("convolution", {"padding": [pads], "lhs_dilation": dilation}, domain="xla")
    conditions = layer.infer([1, 1, "W:0.."], [1, 1, 1]).conditions
    assert all(holds(condition.predicate, {"W": size}) for condition in conditions) == (convolved is not None)
    if convolved is None:
        with pytest.raises(shapeinfer.ShapeMismatchError, match="negative padding"):
            layer.shapes([1, 1, size], [1, 1, 1])
    else:
        assert layer.shapes([1, 1, size], [1, 1, 1]) == ((1, 1, convolved),)


def product_dtype(lhs, rhs):
    params = {"lhs_contracting_dimensions": [1], "rhs_contracting_dimensions": [0]}
    return shapeinfer.infer("dot_general", [typed(lhs, 2, 3), typed(rhs, 3, 4)], params, domain="xla").outputs[0].dtype


# JAX 0.10.2 gave the second of each pair, in either order.
@pytest.mark.parametrize(
    ("lower", "higher"),
    [
        ("bfloat16", "float32"),
        ("float16", "bfloat16"),
        ("uint8", "int8"),
        ("int32", "uint64"),
        ("uint64", "int64"),
        ("bool", "uint8"),
        ("int64", "float8_e4m3fn"),
        ("float8_e4m3fn", "float8_e5m2"),
        ("float64", "complex64"),
    ],
)
def test_a_product_has_the_dtype_of_higher_precision(lower, higher):
    assert product_dtype(lower, higher) == product_dtype(higher, lower) == higher


def test_a_product_of_equally_precise_dtypes_is_refused():
    with pytest.raises(shapeinfer.InvalidInputsError, match="no common dtype"):
        product_dtype("float8_e5m2", "float8_e5m2fnuz")


# What XLA's parser of HLO text inferred. JAX refuses them.
@pytest.mark.parametrize(("lhs", "rhs"), [("bfloat16", "float32"), ("float16", "bfloat16"), ("uint8", "int8")])
def test_a_convolution_of_two_dtypes_is_reported(lhs, rhs):
    answer = shapeinfer.infer("convolution", [typed(lhs, 1, 1, 4), typed(rhs, 1, 1, 2)], domain="xla")
    assert (answer.outputs[0].dtype, [problem.code for problem in answer.problems]) == (rhs, ["ambiguous"])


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
