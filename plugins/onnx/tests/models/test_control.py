"""If, Loop and Scan, against onnxruntime."""

import numpy as np
import pytest

import shapeinfer
from harness import every_rule
from shapeinfer import testing

from .engine import assert_agrees, load, proto, run, written

SIZES = [(1, 3), (2, 3), (3, 1), (7, 2), (100, 2)]
CONSTANTS = "<int64 zero = {0}, int64 one = {1}, int64 two = {2}, int64 last = {-1}, bool go = {1}, float nil = {0}>"


def model(outputs, nodes):
    """A graph of `x`, whose sizes are at hand as `n` and `m`."""
    results = ", ".join(f"float[] {name}" for name in outputs.split())
    sizes = "dims = Shape(x) n = Gather(dims, zero) m = Gather(dims, one)"
    return f"g (float[N,M] x) => ({results}) {CONSTANTS} {{ {sizes} {nodes} }}"


def branches(test, then, otherwise):
    return f"If({test}) <then_branch = t () => (a) {{ {then} }}, else_branch = e () => (b) {{ {otherwise} }}>"


def loop(inputs, carried, outputs, nodes):
    names = "".join(f", {name}" for name in carried.split())
    return f"Loop({inputs}) <body = body (int64 i, bool on{names}) => ({', '.join(outputs.split())}) {{ {nodes} }}>"


CONTROL_RULES = [rule for rule in every_rule("onnx") if rule.kind in ("control", "sequence")]
BY_DATA = "total = ReduceSum<keepdims=0>(x) test = Greater(total, nil)"


@pytest.mark.parametrize("rule", CONTROL_RULES, ids=repr)
def test_rule_alone(rule):
    assert testing.check_rule(rule).problems == []
    testing.check_bad_input(rule, tries=120)
    assert "properties" in rule.params.model_json_schema()


def test_a_branch_needs_its_conditions_only_where_it_runs():
    nodes = "test = Greater(n, two) y = " + branches("test", "a = MatMul(x, x)", "b = Identity(x)")
    assert_agrees(model("y", nodes), *SIZES, (4, 4))


def test_a_branch_that_cant_run_rules_out_its_sizes():
    broken = "s = Constant<value_ints=[5]>() k = Constant<value_floats=[1.0, 2.0]>() r = Reshape(k, s) a = Add(x, r)"
    result = load(model("y", "test = Greater(n, two) y = " + branches("test", broken, "b = Neg(x)"))).infer()
    assert [c.expr for c in result.conditions] == ["N <= 2"]
    assert written(result["y"]) == ["N", "M"]


def test_branches_that_data_chooses_keep_what_they_share():
    nodes = f"{BY_DATA} y = " + branches("test", "a = Neg(x)", "b = Concat<axis=0>(x, x)")
    result = assert_agrees(model("y", nodes), *SIZES, vague=["y"])
    assert written(result["y"])[1] == "M"


def test_two_broken_branches_are_an_error():
    nodes = f"{BY_DATA} y = " + branches("test", "a = MatMul(x, x)", "b = MatMul(x, x)")
    assert not load(model("y", nodes)).infer({"x": (2, 3)}).ok


def test_a_shape_passes_through_a_branch():
    chosen = branches("test", "a = Identity(dims)", "b = Add(dims, one)")
    assert_agrees(model("y", f"test = Greater(n, m) s = {chosen} y = ConstantOfShape(s)"), *SIZES)


def test_a_carried_value_grows():
    body = "more = Identity(on) next = Concat<axis=0>(acc, x)"
    result = assert_agrees(model("y", "y = " + loop("m, go, x", "acc", "more next", body)), *SIZES)
    assert written(result["y"])[1] == "M"


def test_a_carried_value_that_doubles_is_unrolled():
    text = model(
        "y", "y = " + loop('m, "", x', "acc", "more next", "more = Identity(on) next = Concat<axis=0>(acc, acc)")
    )
    assert_agrees(text, *SIZES, vague=["y"])
    assert load(text).infer({"x": (3, 5)})["y"].shape == (96, 5)


def test_a_while_loop_counts_to_a_size():
    body = "next = Add(k, two) more = Less(next, n) item = Identity(x)"
    assert_agrees(model("y", "end, y = " + loop('"", go, zero', "k", "more next item", body)), *SIZES)


def test_a_loop_that_data_stops_is_bounded():
    result = assert_agrees(
        model("y", "y = " + loop("two, go", "", "test item", f"{BY_DATA} item = Identity(x)")), *SIZES, vague=["y"]
    )
    trips = result.symbols[written(result["y"])[0]]
    assert (trips.min, trips.max, trips.cause) == (1, 2, "data")


def test_a_loop_that_never_runs():
    body = "more = Identity(on) next = Concat<axis=0>(acc, x) item = Identity(x)"
    text = model("y z", "k = Sub(n, one) y, z = " + loop("k, go, x", "acc", "more next item", body))
    assert_agrees(text, *SIZES, vague=["z"])
    assert written(load(text).infer()["z"]) == ["N - 1", "N if N >= 2 else 0", "M if N >= 2 else 0"]


def test_loops_nest():
    inner = loop("m, go, acc", "inner", "again longer", "again = Identity(go) longer = Concat<axis=1>(inner, x)")
    inner = inner.replace("int64 i, bool on", "int64 j, bool running")
    outer = loop("n, go, x", "acc", "more next", f"more = Identity(on) next = {inner}")
    assert_agrees(model("y", f"y = {outer}"), *SIZES)


def test_a_counter_that_is_declared_as_a_vector():
    body = "b (int64[1] i, bool on) => (bool more, item) { more = Identity(on) item = Gather(x, i) }"
    assert_agrees(model("y", f"y = Loop(n, go) <body = {body}>"), *SIZES)


def test_an_index_in_a_loop_must_fit():
    assert_agrees(model("y", "y = " + loop("m, go", "", "more row", "more = Identity(on) row = Gather(x, i)")), *SIZES)


def test_a_loop_fills_a_sequence():
    body = "more = Identity(on) row = Gather(x, i) next = SequenceInsert(acc, row)"
    filled = loop("n, go, empty", "acc", "more next", body)
    nodes = f"empty = SequenceEmpty() rows = {filled} y = ConcatFromSequence<axis=1, new_axis=1>(rows)"
    assert_agrees(model("y z", nodes + " z = ConcatFromSequence<axis=0>(rows)"), *SIZES)


def test_a_loop_fills_a_sequence_with_tensors_that_grow():
    body = (
        "more = Identity(on) top = SequenceAt(acc, last) new = Concat<axis=0>(top, x) next = SequenceInsert(acc, new)"
    )
    filled = loop("m, go, first", "acc", "more next", body)
    text = model(
        "y z",
        f"first = SequenceConstruct(x) all = {filled} y = ConcatFromSequence<axis=0>(all) z = SequenceAt(all, last)",
    )
    result = assert_agrees(text, *SIZES, (1, 70), vague=["y", "z"])
    assert written(result["y"])[1] == "M"
    assert load(text).infer({"x": (2, 3)})["y"].shape == (2 + 4 + 6 + 8, 3)


def test_scan_axes():
    body = "b (state, column) => (next, item) { next = Add(state, column) item = Concat<axis=0>(next, next) }"
    scan = f"Scan<num_scan_inputs=1, scan_input_axes=[-1], scan_output_axes=[1], body = {body}>(start, x)"
    assert_agrees(model("y z", f"start = Gather<axis=1>(x, zero) y, z = {scan}"), *SIZES)


def test_scan_inputs_have_one_length():
    scan = "Scan<num_scan_inputs=2, scan_input_axes=[0, 1], body = b (p, q) => (item) { item = Neg(p) }>(x, x)"
    assert_agrees(model("y", f"y = {scan}"), *SIZES, (4, 4))


def test_a_scan_state_cant_grow():
    scan = "Scan<num_scan_inputs=1, body = b (state, row) => (next) { next = Concat<axis=0>(state, row) }>(start, x)"
    (problem,) = load(model("y", f"start = Gather(x, zero) y = {scan}")).infer({"x": (2, 3)}).problems
    assert "a state must keep its shape" in problem.message


def test_scan_of_opset_8_has_a_batch():
    body = "b (float[2] s, float[2] e) => (float[2] next, float[2] item) { next = Add(s, e) item = Neg(next) }"
    scan = f'Scan<num_scan_inputs=1, body = {body}>("", start, x)'
    text = f"g (float[B,2] start, float[B,T,2] x) => (float[] y, float[] z) {{ y, z = {scan} }}"
    assert_agrees(text, {"start": (3, 2), "x": (3, 5, 2)}, {"start": (1, 2), "x": (1, 1, 2)}, opset=8)


def test_a_trip_count_that_is_an_input():
    text = (
        "g (float[N] x, int64 count) => (float[] y) { y = "
        + loop('count, ""', "", "more item", "more = Identity(on) item = Neg(x)")
        + "}"
    )
    assert [problem.code for problem in load(text).infer().problems] == ["missing_value"]
    ran = run(proto(text), {"x": (3,), "count": np.array(500)})["y"]
    assert load(text).infer({"x": (3,), "count": {"value": 500}})["y"].shape == ran.shape


def test_a_body_as_json():
    step = {"name": "next", "domain": "onnx", "type": "Concat", "params": {"axis": 0}, "inputs": ["acc", "row"]}
    body = {"inputs": ["i", "on", "acc", "row"], "layers": [step], "outputs": ["on", "next", "row"]}
    inputs = [{"value": "T"}, None, ["N", 4], [2, 4]]
    result = shapeinfer.infer("Loop", inputs, {"body": body}, domain="onnx")
    assert list(map(written, result.outputs)) == [["N + 2*T", 4], [2, 4]]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"inputs": ["i", "on"], "layers": []}, "'outputs'"),
        ({"inputs": ["i", "on"], "layers": [], "outputs": ["nowhere"]}, "nothing produces"),
        ({"inputs": ["i"], "layers": [], "outputs": ["i"]}, "a counter, a condition and 0 carried values"),
    ],
)
def test_a_wrong_body_is_refused(body, message):
    with pytest.raises(shapeinfer.ShapeInferError, match=message):
        shapeinfer.infer("Loop", [{"value": 3}], {"body": body}, domain="onnx")


def test_a_loop_that_may_not_run_promises_no_undeclared_number():
    text = """g (float[N,M] x) => (float[] rows)
        <int64 zero = {0}, int64 one = {1}, int64[1] a = {0}, int64[1] b = {1}> {
        dims = Shape(x)
        length = Gather(dims, zero)
        trips = Sub(length, one)
        rows = Loop(trips, "") <body = step (int64 i, bool on) => (bool again, float[] row) {
            again = Identity(on)
            row = Slice(x, a, b)
        }>
    }"""
    assert_agrees(text, (1, 3), (2, 3), (4, 2), vague=["rows"])
    assert load(text).compile()({"N": 3, "M": 2})["rows"].shape == (2, 1, 2)


def test_a_loop_that_data_may_skip_promises_no_undeclared_number():
    text = """g (float[4,3] x, int64 trips) => (float[] rows) {
        rows = Loop(trips, "") <body = step (int64 i, bool on) => (bool again, float[] row) {
            again = Identity(on)
            row = Neg(x)
        }>
    }"""
    result = load(text).infer()
    bounds = [(result.symbols[str(size)].min, result.symbols[str(size)].max) for size in result["rows"].shape]
    assert bounds == [(0, None), (0, 4), (0, 3)]


def test_a_stale_declaration_behind_an_unknown_operator_pins_nothing():
    text = """g (float[N,3] x) => (float[] y) <float[1,3] odd> {
        odd = Mystery(x)
        y = Concat<axis=1>(x, odd)
    }"""
    assert load(text).compile().sizes().sizes["N"].text == "any size"


def test_a_tensor_is_found_by_its_nodes_name():
    assert load("g (float[2] x) => (float[] y) { [twice] y = Concat<axis=0>(x, x) }").infer()["twice"].shape == (4,)
