"""`diff` where the data decides sizes, or where not all is known."""

import numpy as np
import onnx.parser
import pytest

import shapeinfer

from .engine import proto, run


def model(body, outputs="float[?] a, float[?] b", batch="N"):
    header = '<ir_version: 8, opset_import: ["": 17]>'
    return onnx.parser.parse_model(f"{header} g (float[{batch}] x, bool[{batch}] keep) => ({outputs}) {{ {body} }}")


TIED = "a = Compress<axis=0>(x, keep) b = Relu(a)"


def test_sizes_from_the_data_are_noted_and_pass():
    answer = shapeinfer.diff(model(TIED), model("c = Compress<axis=0>(x, keep) a = Abs(c) b = Neg(c)", batch="B"))
    assert (answer.compatible, answer.differences) == (True, [])
    assert answer.notes == ["the sizes that depend on the data in both, of a and b"]


@pytest.mark.parametrize(
    "body",
    [
        "a = Compress<axis=0>(x, keep) drop = Not(keep) b = Compress<axis=0>(x, drop)",
        "a = Compress<axis=0>(x, keep) b = Concat<axis=0>(a, a)",
        "a = Relu(x) b = Relu(x)",
    ],
)
def test_another_relation_between_them_is_undecided(body):
    assert shapeinfer.diff(model(TIED), model(body)).compatible is None


def test_an_unknown_rank_passes_only_for_the_same_layers():
    old = model("a = Squeeze(x)", "float[] a")
    assert shapeinfer.diff(old, model("a = Squeeze(x)", "float[] a", batch="B")).compatible is True
    (difference,) = shapeinfer.diff(old, model("a = Relu(x)", "float[] a")).differences
    assert difference.breaks is not False


def test_a_sequence_is_compared_by_its_elements():
    old = model("a = SequenceConstruct(x, x)", "seq(float[]) a")
    assert shapeinfer.diff(old, model("y = Abs(x) a = SequenceConstruct(y, x)", "seq(float[]) a", "B")).compatible
    assert not shapeinfer.diff(old, model("a = SequenceConstruct(x, x, x)", "seq(float[]) a")).compatible


def test_an_input_that_gains_a_default_is_not_called_breaking():
    text = '<ir_version: 8, opset_import: ["": 17]> g (float[N] x, float[1] b) => (float[N] y) %s { y = Add(x, b) }'
    old, new = (onnx.parser.parse_model(text % default) for default in ("", "<float[1] b = {0}>"))
    assert shapeinfer.diff(old, new).compatible is None


def reshaping(inputs, body):
    """The target's length is open, so nothing is known of the output."""
    return proto(f"g ({inputs}, int64[K] s, bool c) => (float[] y) {{ {body} }}")


A_B, B_A = "float[N] a, float[M] b", "float[M] b, float[N] a"
BRANCHES = """y = If(c) <
    then_branch = t () => (float[] p) {{ both = Concat<axis=0>(a, b) p = Reshape(both, s) }},
    else_branch = e () => (float[] q) {{ q = Reshape({}, s) }}>"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (reshaping(A_B, "y = Reshape(a, s)"), reshaping(B_A, "y = Reshape(b, s)")),
        (reshaping(A_B, BRANCHES.format("a")), reshaping(A_B, BRANCHES.format("b"))),
    ],
    ids=["input", "captured"],
)
def test_layers_that_read_another_tensor_are_not_the_same(old, new):
    feeds = {"a": np.zeros(6, "float32"), "b": np.zeros(4, "float32"), "s": np.array([2, -1]), "c": np.array(False)}
    assert (run(old, feeds)["y"].shape, run(new, feeds)["y"].shape) == ((2, 3), (2, 2))
    assert shapeinfer.diff(old, new).compatible is None


def test_the_same_layers_under_another_opset_are_not_taken_to_be_the_same():
    """One rule serves Dropout from opset 7 to 11, though the mask's dtype changes on the way."""
    text = "g (float[N] x, int64[K] s) => (float[] y) { a = Dropout(x) y = Reshape(a, s) }"
    assert shapeinfer.diff(proto(text, opset=9), proto(text, opset=9, ir=9)).compatible is True
    assert shapeinfer.diff(proto(text, opset=9), proto(text, opset=10)).compatible is None
