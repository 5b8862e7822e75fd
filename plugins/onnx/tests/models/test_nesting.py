"""Bodies in bodies: the work is bounded, and past its budget the answer says what it lacks."""

import onnx
import pytest

import shapeinfer
from shapeinfer.dims import evaluate

GROW = "Concat<axis=0>({0}, x)"
DOUBLE = "Concat<axis=0>({0}, {0})"


def load(nodes, outputs="float[] y"):
    constants = "<int64 three = {3}, bool go = {1}>"
    text = f"g (float[N,2] x, bool flag) => ({outputs}) {constants} {{ {nodes} }}"
    return shapeinfer.load(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> {text}'))


def loops(depth, innermost, carried="x"):
    if depth == 0:
        return innermost.format(carried)
    inner = loops(depth - 1, innermost, f"in{depth}")
    signature = f"(int64 i{depth}, bool on{depth}, in{depth}) => (on{depth}, out{depth})"
    return f"Loop(three, go, {carried}) <body = b {signature} {{ out{depth} = {inner} }}>"


def warnings_of(result):
    return [(problem.code, problem.layer) for problem in result.problems]


def test_eight_loops_in_each_other_have_a_formula():
    result = load(f"y = {loops(8, GROW)}").infer()
    assert (evaluate(result["y"].shape[0], {"N": 5}), result.problems) == (5 + 3**8 * 5, [])


@pytest.mark.parametrize("depth", [9, 20])
def test_a_deeper_nest_is_given_up_and_the_rest_is_exact(depth):
    model = load(f"y = {loops(depth, GROW)} z = {loops(2, GROW)}", "float[] y, float[] z")
    with shapeinfer.Limits(max_expanded_layers=100).in_force():
        result, sizes, cost = model.infer(), model.compile().sizes(), model.cost()
    assert result["y"].shape is None
    assert evaluate(result["z"].shape[0], {"N": 5}) == 5 + 3**2 * 5
    (layer,) = [layer.name for layer in result.layers if layer.outputs == ("y",)]
    assert warnings_of(result) == [("too_complex", layer)]
    assert "nested more than 8 deep" in result.problems[0].message
    assert result.bodies(layer) == [None]  # what was inferred holds only for the first iteration
    assert not sizes.complete and not cost.complete


def test_short_loops_in_each_other_are_unrolled():
    result = load(f"y = {loops(3, DOUBLE)}").infer()
    assert (evaluate(result["y"].shape[0], {"N": 5}), result.problems) == (5 * 2**27, [])


def test_the_body_of_an_unrolled_loop_has_no_single_iterations_sizes():
    result = load(f"y = {loops(1, DOUBLE)}").infer(sizes={"N": 5})
    (body,) = result.bodies("y")
    assert result["y"].shape == (40, 2)
    rows, columns = body["in1"].shape  # 5, 10 and 20 rows
    assert not isinstance(rows, int) and columns == 2


def test_past_its_budget_unrolling_leaves_what_induction_found():
    model = load(f"y = {loops(5, DOUBLE)}")
    with shapeinfer.Limits(max_expanded_layers=10_000).in_force():
        result, again = model.infer(), model.infer()
        assert not model.compile().sizes().complete
    rows, columns = result["y"].shape
    assert str(rows).startswith("_") and columns == 2
    (warning,) = result.problems
    assert warning.code == "too_complex" and "SHAPEINFER_MAX_LOOP_ITERATIONS" in warning.message
    assert again.to_json() == result.to_json()


def test_branches_that_all_fail_are_inferred_once():
    wrong = "Concat<axis=7>(x, x)"
    node = wrong
    for level in range(20):
        then, otherwise = f"t () => (a{level}) {{ a{level} = {node} }}", f"e () => (b{level}) {{ b{level} = {wrong} }}"
        node = f"If(flag) <then_branch = {then}, else_branch = {otherwise}>"
    with shapeinfer.Limits(max_expanded_layers=100).in_force():
        result = load(f"y = {node}").infer()
    assert [(problem.severity, problem.code) for problem in result.problems] == [("error", "invalid_params")]
