"""Inputs that once raised a stray exception, or took seconds. `python -m fuzz` looks for more."""

import pytest

import shapeinfer
from shapeinfer import InvalidInputsError, ShapeMismatchError, TooLargeError, UnreadableModelError, infer
from shapeinfer.dims import evaluate, holds, parse
from shapeinfer.graph import GraphBuilder


def test_a_relation_that_leads_from_a_divisor_back_to_its_division():
    result = infer("Add", [["P//S + P//3 + S", 6], ["M:5..", "W"]], domain="onnx")
    assert [evaluate(size, {"P": 6, "S": 2, "M": 7, "W": 1}) for size in result.shapes[0]] == [7, 6]


def test_a_maximum_of_many_operands_keeps_each_of_them():
    ones = {f"A{index}": 1 for index in range(100)}
    ((size,),) = infer("ReLU", [[f"max({', '.join(ones)})"]]).shapes
    assert {evaluate(size, ones | {name: 7}) for name in ones} == {7}


def test_brackets_around_a_shape_are_limited():
    assert infer("ReLU", ["[" * 30 + "2, 3" + "]" * 30]).shapes == ((2, 3),)
    with pytest.raises(TooLargeError, match="SHAPEINFER_MAX_EXPRESSION_DEPTH"):
        infer("ReLU", ["[" * 100 + "2, 3" + "]" * 100])


def test_conditions_that_make_a_size_negative_are_no_fault_of_the_rule():
    first = ["(0 if S > 4 else 8) - H", "-3 if N > W else S"]
    second = ["(S - H if S * -2 == 6 else 9 // H) % W % W", "(min(S, -3) + S) // (P + W)", 8]
    with pytest.raises(ShapeMismatchError):
        infer("Add", [first, second], domain="onnx")


@pytest.mark.parametrize("add", ["add_input", "add_constant"])
def test_an_input_or_a_constant_needs_a_name(add):
    with pytest.raises(UnreadableModelError, match="needs a name"):
        getattr(GraphBuilder(shapeinfer.builtin_registry()), add)("", shapeinfer.Tensor((2,)))


@pytest.mark.parametrize("grid", [[], [2], [2, 0]])
def test_a_grid_of_too_low_a_rank(grid):
    with pytest.raises(InvalidInputsError, match="the grid"):
        infer("GridSample", [{"shape": None}, grid], domain="onnx")


@pytest.mark.parametrize(
    ("type", "domain", "rest"), [("Split", "onnx", [[2000]]), ("VariadicSplit", "openvino", [{"value": 0}, [2000]])]
)
def test_a_split_into_thousands_of_unknown_parts_does_not_add_them_up(type, domain, rest):
    result = infer(type, [[5000, 3], *rest], domain=domain, num_outputs=2000)
    assert [shape[1] for shape in result.shapes] == [3] * 2000
    assert {(info.min, info.max) for info in result.symbols.values()} == {(0, 5000)}


def test_a_negative_length_of_the_past():
    inputs = [[2, 1, 64]] * 3 + [None] * 2 + [[2, 2, 9, 32]] * 2 + [{"value": [-3]}]
    params = {"num_heads": 2, "past_present_share_buffer": 1}
    with pytest.raises(ShapeMismatchError, match="can't be negative: found -3"):
        infer("DecoderMaskedMultiHeadAttention", inputs, params, domain="com.microsoft")


def test_no_suggestion_comes_of_an_input_that_divides_by_zero():
    layer = {"name": "y", "type": "Permute", "params": {"order": [5]}, "inputs": ["x"]}
    model = shapeinfer.load({"inputs": {"x": ["N", "M"]}, "layers": [layer]})
    result = model.infer({"x": [1, "7 // (N - 1)"]})
    assert not result.ok
    assert result.suggestions == []


def test_the_limit_on_digits_holds_for_what_an_expression_comes_to():
    assert shapeinfer.layout([f"{10**20} * {10**19}"]).elements == 10**39
    with pytest.raises(TooLargeError, match="SHAPEINFER_MAX_DIGITS"):
        shapeinfer.layout([f"{10**20} * {10**20}"])


def test_a_divisor_that_is_too_complex_to_compare_with_zero():
    with pytest.raises(InvalidInputsError, match="too complex"):
        infer("ReLU", [[f"min(W * (9 % N), W // P % (W // {10**39} // {10**39}))"]])


def test_many_conditions_on_one_name_all_hold():
    holes = range(3, 403, 2)
    result = infer("Concat", [[f"7 // (N - {hole}) + 8"] for hole in holes], {"axis": 0})
    assert {f"N != {hole}" for hole in holes} <= {condition.expr for condition in result.conditions}
    refused = [n for n in range(1, 410) if not all(holds(each.predicate, {"N": n}) for each in result.conditions)]
    assert refused == list(holes)


def test_a_formula_is_printed_though_another_spelling_of_it_is_too_large():
    (output,) = infer("ReLU", [[f"H // {10**39} + {10**39} * P"]]).to_json()["outputs"]
    assert evaluate(parse(output["shape"][0]), {"H": 3 * 10**39, "P": 2}) == 3 + 2 * 10**39
