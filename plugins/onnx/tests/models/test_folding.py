"""`reshape(fold=True)`: the folded model gives the same numbers in onnxruntime, without reading sizes."""

import json

import numpy as np
import onnx
import pytest

from shapeinfer_onnx.files.traversal import nodes_in

from .engine import load, proto, run
from .test_annotating import assert_same_outputs
from .test_recorded import EDGES

HEADS = """g (float[N, S, 8] x) => (float[?, ?, ?, ?] y)
    <int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, float[1] bias = {0.5}, float[1] spare = {1}>
{
    shape = Shape(x)
    leading = Slice(shape, zero, two)
    width = Gather(shape, two)
    heads = Add(one, one)
    head = Div(width, heads)
    target = Concat <axis = 0> (leading, heads, head)
    split = Reshape(x, target)
    doubled = Add(bias, bias)
    y = Add(split, doubled)
    unread = Relu(x)
}"""
BRANCH = """g (float[N, M] x, bool flag) => (float[?, ?] y, float[?, ?] same, int64[2] sizes)
    <int64 zero = {0}, int64 two = {2}, int64[2] pairs = {-1, 2}>
{
    shape = Shape(x)
    n = Gather(shape, zero)
    even = Mod(n, two)
    is_even = Equal(even, zero)
    y, same, sizes = If (%s) <
        then_branch = a () => (float[?, ?] t, float[?, ?] t, int64[2] s) <float one = {1}> {
            [twin] later = Add(x, one)
            s = Shape(later)
            t = Reshape(later, s)
        },
        else_branch = b () => (float[?, ?] e, float[?, ?] f, int64[2] s) {
            e = Neg(x)
            f = Abs(x)
            s = Add(shape, shape)
        }>
    [twin] later = Relu(x)
    %s
}"""


def folded(model, inputs=None, **options):
    reshaped = load(model).reshape(inputs, fold=True, **options)
    new = onnx.ModelProto.FromString(reshaped.to_bytes())
    onnx.checker.check_model(new)
    return new, reshaped


def types(model):
    return [node.op_type for node in nodes_in(model.graph.node)]


def test_only_what_the_sizes_decide_is_folded():
    new, reshaped = folded(proto(HEADS), sizes={"N": 2, "S": 3})
    assert [node.output[0] for node in new.graph.node] == ["split", "doubled", "y", "unread"]
    assert [tensor.name for tensor in new.graph.initializer] == ["bias", "spare", "target"]
    assert reshaped.changes[0] == "input x is now [2, 3, 8]"
    assert reshaped.changes[-1] == "target is now the constant [2, 3, 2, 4]"
    assert len(reshaped.changes) == 7
    assert_same_outputs(proto(HEADS), new, {"x": (2, 3, 8)})


def test_with_names_left_the_constant_part_is_folded():
    new, reshaped = folded(proto(HEADS))
    assert types(new) == ["Shape", "Slice", "Add", "Concat", "Reshape", "Add", "Add", "Relu"]
    assert "head is now the constant [4]" in reshaped.changes
    assert reshaped.problems == []
    assert_same_outputs(proto(HEADS), new, {"x": (5, 7, 8)})


def test_folding_twice_changes_nothing():
    once, _ = folded(proto(HEADS), [2, 3, 8])
    twice, reshaped = folded(once)
    assert (reshaped.changes, twice) == ([], once)


@pytest.mark.parametrize(("n", "kept"), [(4, ["Add", "Reshape", "Identity"]), (3, ["Neg", "Abs"])])
def test_an_if_becomes_the_branch_that_the_sizes_choose(n, kept):
    original = proto(BRANCH % ("is_even", ""))
    new, _ = folded(original, {"x": [n, 5]})
    assert types(new) == ["Constant", *kept, "Relu"]
    outputs = run(new, {"x": (n, 5), "flag": np.array(True)})
    x = run(proto("g (float[N, M] x) => (float[N, M] y) { y = Identity(x) }"), {"x": (n, 5)})["y"]
    np.testing.assert_array_equal(outputs["y"], x + 1 if n == 4 else -x)
    np.testing.assert_array_equal(outputs["same"], x + 1 if n == 4 else abs(x))
    assert outputs["sizes"].tolist() == ([4, 5] if n == 4 else [6, 10])


def test_a_later_layers_condition_decides_an_if():
    assert "If" in types(folded(proto(BRANCH % ("is_even", "")), {"x": ["N", 5]})[0])
    assert "If" not in types(folded(proto(BRANCH % ("is_even", "paired = Reshape(x, pairs)")), {"x": ["N", 1]})[0])


def test_what_is_folded_holds_for_an_empty_input_too():
    original = proto("""g (float[past, 2] cache, float[1, 2] x) => (float[?, 2] y, int64[1] last)
        <int64[1] zero = {0}, int64[1] one = {1}>
    {
        past = Shape <end = 1> (cache)
        last = Min(past, one)
        has_past = Greater(past, zero)
        y = If (has_past) <
            then_branch = a () => (float[?, 2] t) { t = Concat <axis = 0> (cache, x) },
            else_branch = b () => (float[?, 2] e) { e = Neg(x) }>
    }""")
    new, _ = folded(original)
    for past in (0, 3):
        assert_same_outputs(original, new, {"cache": (past, 2), "x": (1, 2)})
    assert types(folded(original, {"cache": ["past:2..", 2]})[0]) == ["Constant", "Concat"]


def test_an_if_that_data_decides_stays_and_is_folded_inside():
    original = proto(
        (BRANCH % ("flag", ""))
        .replace("[twin] later = Relu(x)", "")
        .replace("t, float[?, ?] t", "t, float[?, ?] later")
    )
    new, reshaped = folded(original, {"x": [2, 5]})
    assert types(new) == ["If", "Constant", "Add", "Reshape", "Constant", "Neg", "Abs"]
    assert reshaped.problems == []
    for flag in (True, False):
        assert_same_outputs(original, new, {"x": (2, 5), "flag": np.array(flag)})


def test_an_if_that_data_decides_stays_where_one_branch_fails():
    new, reshaped = folded(
        proto(BRANCH.replace("Reshape(later, s)", "Reshape(later, pairs)") % ("flag", "")), {"x": [3, 5]}
    )
    assert "If" in types(new)
    assert "would fail" in reshaped.problems[0].message


def test_a_function_is_inlined_only_where_something_in_it_folds():
    original = proto("""g (float[N, 4] x) => (float[?] y) {
            a = local.Outer <alpha = 0.5> (x)
            b = local.Outer <alpha = 0.25> (a)
            y = local.Plain(b)
        }
        <domain: "local", opset_import: ["" : 18, "local" : 1]>
        Outer <alpha> (v) => (w) { a = LeakyRelu <alpha: float = @alpha> (v)  w = local.Flat(a) }
        <domain: "local", opset_import: ["" : 18]>
        Flat (v) => (w) { n = Size(v)  k = Constant <value_ints = [0]> ()  t = Unsqueeze(n, k)  w = Reshape(v, t) }
        <domain: "local", opset_import: ["" : 18]>
        Plain (v) => (w) { w = Neg(v) }""")
    new, _ = folded(original, [3, 4])
    assert types(new) == ["LeakyRelu", "Reshape", "LeakyRelu", "Reshape", "Plain"]
    assert [function.name for function in new.functions] == ["Plain"]
    assert_same_outputs(original, new, {"x": (3, 4)})
    assert folded(original)[1].changes == []


@pytest.mark.parametrize(
    "layer",
    [
        """y = Loop (one, "", x) <body = b (int64 i, bool c, float[?, ?] v) => (bool d, float[?, ?] w)
            { d = Identity(c)  s = Shape(v)  w = Reshape(v, s) }>""",
        "y = Scan (x) <num_scan_inputs = 1, body = b (float[?] v) => (float[?] w) { s = Shape(v)  w = Reshape(v, s) }>",
        "found = NonZero(x)  s = Shape(found)  y = ConstantOfShape(s)",
    ],
)
def test_a_size_that_is_still_read_is_a_warning(layer):
    original = proto(f"g (float[N, 3] x) => (float[?, ?] y) <int64 one = {{1}}> {{ {layer} }}")
    new, reshaped = folded(original, [1, 3])
    assert [problem.code for problem in reshaped.problems] == ["not_folded"]
    assert types(new) == types(original)
    assert_same_outputs(original, new, {"x": (1, 3)})


def test_an_old_ir_version_lists_its_constants_as_inputs():
    text = """g (float[N, 3] x, int64[1] first) => (float[?] y) <int64[1] first = {0}>
        { s = Shape(x)  n = Gather(s, first)  y = ConstantOfShape(n) }"""
    new, _ = folded(proto(text, opset=9, ir=3), [400, 3])
    assert [value.name for value in new.graph.input] == ["x", "n"]
    assert run(new, {"x": (400, 3)})["y"].shape == (400,)


@pytest.mark.parametrize("path", EDGES, ids=lambda path: path.stem)
def test_edge_cases_run_as_before(path):
    original = onnx.parser.parse_model(path.read_text())
    for case in json.loads(path.with_suffix(".json").read_text())["runs"][:2]:
        new, reshaped = folded(original, case["inputs"])
        assert_same_outputs(original, new, {name: tuple(shape) for name, shape in case["inputs"].items()})
        assert not {"Shape", "Size"} & set(types(new)) or reshaped.problems[-1].code == "not_folded"
