"""Nodes that are written alike are taken apart once. Each must still get an answer of its own."""

import pytest
from onnx import helper

from shapeinfer import TooLargeError
from shapeinfer.limits import Limits

from .engine import assert_agrees, load, proto, written


def test_alike_nodes_differ_by_attributes_and_by_their_number_of_outputs():
    assert_agrees(
        """g (float[N,6] x) => (float[] a, float[] b, float[] c, float[] d, float[] e, float[] f) {
            a = Concat<axis=0>(x, x)  b = Concat<axis=1>(x, x)  c = Concat<axis=0>(a, x, x)
            d, d2 = Split<axis=1>(x)  e, e2, e3 = Split<axis=1>(x)  f, f2 = Split<axis=1>(b)
        }""",
        (5, 6),
        opset=13,
    )


def test_alike_nodes_in_a_function_follow_each_call():
    assert_agrees(
        """g (float[N,6] x) => (float[] a, float[] b) { a = local.Twice<along=0>(x)  b = local.Twice<along=1>(x) }
        <domain: "local", opset_import: ["": 18]>
        Twice<along>(x) => (z) { y = Concat<axis: int = @along>(x, x)  z = Concat<axis: int = @along>(y, y) }""",
        (5, 6),
    )


def test_each_repeat_has_its_own_warning_and_error():
    result = load(
        """g (float[N,6] x) => (float[] b, float[] d) {
            a = Relu<slope=2>(x)  b = Relu<slope=2>(a)  c = Concat(x, x)  d = Concat(x, x)
        }"""
    ).infer()
    assert [(problem.layer, problem.code) for problem in result.problems] == [
        ("a", "unknown_param"),
        ("b", "unknown_param"),
        ("c", "invalid_params"),
        ("d", "invalid_params"),
    ]


def test_a_repeat_names_its_own_module():
    model = proto("g (float[2,3] x, float[4] y) => (float[] b) { a = Add(x, x)  b = Add(a, y) }")
    for node, module in zip(model.graph.node, ("first", "second"), strict=True):
        helper.set_metadata_props(node, {"pkg.torch.onnx.name_scopes": f"['', '{module}', 'add']"})
    (problem,) = load(model).infer().problems
    assert problem.message.endswith("in module second")


def test_a_constant_with_an_input_is_no_repeat_of_a_constant():
    result = load(
        "g (float[2] x) => (int64[] b) { a = Constant<value_ints=[1, 2]>()  b = Constant<value_ints=[1, 2]>(x) }"
    ).infer()
    assert written(result["a"]) == [2]
    assert [(problem.layer, problem.code) for problem in result.problems] == [("b", "invalid_inputs")]


def test_the_nodes_of_alike_bodies_all_count():
    branch = (
        "If(c) <then_branch = t () => (float[] u) { u = Relu(x) }, else_branch = e () => (float[] v) { v = Abs(x) }>"
    )
    text = f"g (bool c, float[2] x) => (float[] a, float[] b) {{ a = {branch}  b = {branch} }}"
    with Limits(max_layers=5).in_force(), pytest.raises(TooLargeError, match="layers is 6"):
        load(text)
