"""Sizes that come of values computed from other sizes, against onnxruntime with and without its optimizations."""

import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest

from shapeinfer.dims import evaluate, is_vague
from shapeinfer_onnx.installed import has_faulty_reference

from .engine import assert_agrees, assert_fits, load, proto

CONSTANTS = """<int64 zero = {0}, int64 one = {1}, int64[1] v0 = {0}, int64[1] v1 = {1}, int64[1] v2 = {2},
    int64[2] row = {1, -1}, int64[2] column = {-1, 1}, int64[1] flat = {-1}, float f1 = {1}, float f2 = {2},
    float half = {0.5}, float f7 = {7}, float f100 = {100}, int64 i100 = {100}, float16 h08 = {14950},
    float16 h3 = {16896}, int64[2,2] mix = {1, 2, 0, 3}, float[2,2] fmix = {1, 2, 0, 3},
    float[2,2] halves = {0.5, 0.25, 0, 1.5}, float[2,2] tenths = {0.1, 0.2, 0.3, 0.7}>"""
SIZES = [(1, 1), (5, 3), (3, 5), (7, 7), (41, 8), (16, 64), (49, 2), (480, 1), (2, 2051)]


def graph(nodes):
    """`nodes` make `v` of the input's sizes, which are `s` as integers and `f` as floats. It sizes the output."""
    return f"""g (float[H,W] x) => (float[?] y) {CONSTANTS} {{
        s = Shape(x) f = Cast<to=1>(s) {nodes} whole = Cast<to=7>(v) sizes = Reshape(whole, flat)
        total = ReduceSum(sizes) y = ConstantOfShape(total) }}"""


def sessions(source):
    for level in ("ORT_DISABLE_ALL", "ORT_ENABLE_ALL"):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, level)
        yield onnxruntime.InferenceSession(source.SerializeToString(), options)


def compared(nodes, sizes=SIZES):
    """The symbolic answer and the concrete ones, each checked against both sessions, and against the program."""
    source = proto(graph(nodes))
    model, engines = load(source), list(sessions(source))
    symbolic, program = model.infer(), model.compile()
    answers = []
    for shape in sizes:
        concrete, named = model.infer(shape), dict(zip("HW", shape, strict=True))
        for engine in engines:
            (output,) = engine.run(None, {"x": np.zeros(shape, "float32")})
            assert_fits(concrete, "y", output.shape, {}, exact=False)
            assert_fits(symbolic, "y", output.shape, named, exact=False)
        assert str(program(named)["y"].shape) == str(concrete["y"].shape)
        answers.append(concrete)
    return symbolic, answers


def is_exact(result):
    return not is_vague(result["y"].shape[0])


@pytest.mark.parametrize(
    "nodes",
    [
        "i = ArgMin(s) v = Gather(s, i)",
        "i = ArgMax<select_last_index=1>(f) v = Mul(i, s)",
        "t = Concat<axis=0>(s, v2, s) u = Slice(t, v1, flat) i = ArgMax<keepdims=0>(u) v = Gather(u, i)",
        "r = Reshape(s, row) m = Mul(r, mix) v = ArgMin<axis=1>(m)",
        "i = Mod(s, v2) j = Sub(i, v1) v = Gather(s, j)",
        "v, i = TopK(s, v1)",
        "t = Concat<axis=0>(s, v2) u, i = TopK<largest=0>(t, v2) v = Mul(u, i)",
        "m = Mul(s, mix) u, i = TopK<axis=0>(m, v1) v = Add(u, i)",
        "v = MatMul(s, mix)",
        "c = Reshape(f, column) v = MatMul(fmix, c)",
        "v = ReduceMean(s)",
        "v = ReduceMean(f)",
        "d = Sub(s, i100) v = ReduceL1(d)",
        "p = Slice(f, v0, v1) v = ReduceL2(p)",
        "p = Slice(s, v0, v1) v = ReduceSumSquare(p)",
        "v = Mean(f, f2)",
        "p = Slice(s, v0, v1) v = Pow(p, f2)",
        "p = Slice(f, v0, v1) q = Pow(p, f2) v = Pow(q, half)",
        "p = Slice(s, v0, v1) t = Add(p, v2) q = Mul(t, t) g = Cast<to=1>(q) v = Sqrt(g)",
        "d = Div(s, v2) e = Sub(d, i100) t = ReduceSum(e) q = Mul(t, t) g = Cast<to=11>(q) v = Sqrt(g)",
        "t = Add(f, f7) q = Mul(t, t) v = Div(q, t)",
        "t = Mul(f, f7) u = Mul(f, f2) r = Div(t, u) v = Mul(r, f)",
        "area = ReduceProd(f) v = Div(area, f)",
    ],
)
def test_a_plain_formula_is_given(nodes):
    symbolic, answers = compared(nodes)
    assert is_exact(symbolic)
    assert all(map(is_exact, answers))
    assert model_is_complete(nodes)


def model_is_complete(nodes):
    return load(graph(nodes)).compile().sizes().complete


def test_the_shorter_side_is_a_minimum():
    assert str(load(graph("i = ArgMin(s) v = Gather(s, i)")).infer()["y"].shape) == "(min(H, W),)"


@pytest.mark.parametrize(
    "nodes",
    [
        "e = Add(f, half) l = Log(e) v = Mul(l, f7)",
        "e = Add(f, half) l = Log(e) c = Concat<axis=0>(l, f) v = Ceil(c)",
        "e = Add(f, half) l = Log(e) v = CastLike(l, x)",
        "d = Div(f, f100) t = Sin(d) u = Abs(t) v = Mul(u, f7)",
        "m = Mul(s, mix) v = Trilu<upper=0>(m)",
        'v = Einsum<equation="i,ij->j">(s, mix)',
        "r = Reshape(f, row) v = Gemm<alpha=0.5>(r, fmix, f)",
        "v = MatMul(f, halves)",
        "v = ReduceL2(s)",
        "m = Mul(s, mix) t = Trilu(m) v = NonZero(t)",
        "m = Mul(s, mix) v, a, b, c = Unique(m)",
        "v = Pow(s, half)",
    ],
)
def test_other_operators_have_their_value_at_concrete_sizes(nodes):
    symbolic, answers = compared(nodes)
    assert all(map(is_exact, answers))
    assert not is_exact(symbolic)
    assert not model_is_complete(nodes)


@pytest.mark.parametrize(
    "nodes",
    [
        "h = Cast<to=10>(s) m = Mul(h, h08) v = Floor(m)",
        "h = Cast<to=10>(f) d = Div(h, h3) m = Mul(d, h3) v = Ceil(m)",
        "h = Cast<to=10>(s) m = Add(h, h08) v = Cast<to=1>(m)",
        "b = Cast<to=16>(f) v = Cast<to=1>(b)",
        "r = Div(f1, f) v = Mul(r, f)",
        "r = Div(f1, f) same = Identity(r) v = Mul(f, same)",
        "r = Div(one, s) v = Mul(r, i100)",
        "l = Log(f) two = Log(f2) d = Div(l, two) a = Abs(d) v = Ceil(a)",
    ],
)
def test_where_the_engine_has_several_answers_the_size_gets_a_name(nodes):
    _, answers = compared(nodes)
    vague = [answer for answer in answers if not is_exact(answer)]
    assert vague
    assert all(info.cause == "rounding" for answer in vague for info in answer.symbols.values())


def test_a_float_that_is_far_from_a_whole_number_is_exact_in_any_precision():
    _, (answer,) = compared("h = Cast<to=10>(s) m = Mul(h, h08) v = Floor(m)", [(101, 7)])
    assert answer["y"].shape == (85,)


def test_an_integer_power_is_computed_in_float64():
    text = "g (uint8[N] x) => (int64[1] y) <float e = {2}> { s = Shape(x) y = Pow(s, e) }"
    assert load(text).infer((4097,))["y"].value == (16785409,)


def test_an_exact_ratio_scales_exactly():
    text = """g (float[1,1,H,W] x) => (float[] y) <int64[4] k = {1, 1, 2, 3}> {
        s = Shape(x) wanted = Mul(s, k) a = Cast<to=1>(wanted) b = Cast<to=1>(s) r = Div(a, b) y = Resize(x, "", r) }"""
    result = assert_agrees(text, (1, 1, 41, 7), (1, 1, 1, 100))
    assert [evaluate(size, {"H": 5, "W": 6}) for size in result["y"].shape] == [1, 1, 10, 18]


def test_an_evaluated_index_is_checked():
    model = load(graph("m = Mul(s, mix) t = Trilu(m) table = Range(zero, i100, one) v = Gather(table, t)"))
    assert model.infer((3, 33)).ok
    assert not model.infer((3, 34)).ok
    assert not model.compile().sizes().complete


def test_a_value_passes_through_a_branch_and_a_long_chain():
    chain = " ".join(f"n{index + 1} = Neg(n{index})" for index in range(2000))
    branch = "then_branch = a () => (int64[] p) { p = Trilu(n2000) }, else_branch = b () => (int64[] q) { q = Abs(m) }"
    nodes = f"m = Mul(s, mix) n0 = Trilu(m) {chain} c = ReduceMin(n0) go = Less(c, one) v = If<{branch}>(go)"
    _, answers = compared(nodes, [(5, 3)])
    assert is_exact(answers[0])


def test_the_reference_evaluator_is_loaded_only_for_a_value_that_is_needed():
    text = """<ir_version: 10, opset_import: ["" : 18]> g (float[2] x) => (float[] y) <int64[2,2] m = {1, 2, 3, 4}> {
        s = Shape(x) n = Mul(m, s) t = Trilu(n) u = Add(t, t) f = Cast<to=1>(u) y = Mul(x, f) }"""
    script = f"""
import sys, shapeinfer
assert "onnx" not in sys.modules
result = shapeinfer.load({text!r}.encode()).infer()
result.to_json()
assert "onnx.reference" not in sys.modules
assert result["u"].value == (4, 8, 0, 16)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def floats(*shape, low=-9, high=9):
    return lambda random: random.uniform(low, high, shape).astype("float32")


def integers(*shape, low=-9, high=9, dtype="int64"):
    return lambda random: random.integers(low, high, shape).astype(dtype)


def fixed(value, dtype="int64"):
    return lambda random: np.array(value, dtype)


ANY_FLOAT = """Asinh Atan Celu Cos Cosh Elu Erf Exp Gelu HardSigmoid HardSwish Hardmax IsInf IsNaN LeakyRelu LogSoftmax
    LpNormalization Mish ReduceLogSumExp Selu Sigmoid Sin Sinh Softmax Softplus Softsign Tan Tanh ThresholdedRelu"""
EVALUATED = [
    *[(name, {}, [floats(2, 6, low=-limit, high=limit)]) for name in ANY_FLOAT.split() for limit in (2, 40)],
    *[(name, {}, [floats(6, low=-1, high=1)]) for name in ("Acos", "Asin", "Atanh")],
    *[(name, {}, [floats(6, low=1, high=5000)]) for name in ("Acosh", "Log", "ReduceLogSum", "Sin", "Cos", "Tan")],
    *[("Pad", {"mode": mode}, [integers(3, 3), fixed([1, 0, 2, 1])]) for mode in ("edge", "reflect", "wrap")],
    *[("DepthToSpace", {"blocksize": 2, "mode": mode}, [floats(1, 8, 1, 2)]) for mode in ("DCR", "CRD")],
    ("SpaceToDepth", {"blocksize": 2}, [floats(1, 2, 2, 4)]),
    ("LpNormalization", {"p": 1, "axis": 0}, [floats(3, 2)]),
    ("CenterCropPad", {}, [integers(5, 2), fixed([2, 5])]),
    ("Compress", {"axis": 1}, [integers(2, 3), fixed([1, 0, 1], "bool")]),
    ("Conv", {"pads": [1, 0]}, [floats(1, 2, 5), floats(2, 2, 3), floats(2)]),
    ("CumSum", {"exclusive": 1, "reverse": 1}, [integers(2, 3), fixed(1)]),
    ("CumSum", {}, [floats(3, 3), fixed(0)]),
    ("Einsum", {"equation": "ij,kj"}, [integers(2, 3), integers(2, 3)]),
    ("EyeLike", {"k": 1}, [integers(2, 3)]),
    ("GatherElements", {"axis": 1}, [integers(2, 3), integers(2, 2, low=-3, high=3)]),
    ("GatherND", {}, [integers(2, 3), integers(4, 2, low=-2, high=2)]),
    ("Gemm", {"alpha": -0.3, "beta": 2.0, "transB": 1}, [floats(2, 4), floats(3, 4), floats(3)]),
    ("GlobalMaxPool", {}, [floats(1, 2, 3, 2)]),
    ("MatMul", {}, [floats(2, 2, 4), floats(2, 4, 3)]),
    ("MatMul", {}, [integers(2, 2, 4), integers(2, 4, 3)]),
    ("MatMulInteger", {}, [integers(2, 3, low=0, high=256, dtype="uint8"), integers(3, 2, low=0, dtype="uint8")]),
    ("NonZero", {}, [fixed([[0, 3], [1, 1]])]),
    ("OneHot", {"axis": 0}, [integers(3, low=-4, high=4), fixed(4), fixed([2, 7])]),
    ("PRelu", {}, [floats(2, 3), floats(3)]),
    ("ReduceL2", {}, [integers(2, 3, high=5000)]),
    ("ReverseSequence", {}, [integers(3, 2), fixed([2, 3])]),
    ("ScatterElements", {"axis": 1, "reduction": "add"}, [integers(1, 3), fixed([[-1, 2]]), integers(1, 2)]),
    ("ScatterND", {"reduction": "max"}, [integers(3, 2), fixed([[2], [0]]), integers(2, 2)]),
    ("Shrink", {"bias": 1.5}, [floats(6)]),
    ("Trilu", {"upper": 0}, [integers(3, 4), fixed(1)]),
    *[("Unique", {"sorted": order}, [integers(8, low=0, high=5)]) for order in (0, 1)],
    ("Unique", {"axis": 0}, [integers(5, 2, low=0, high=2)]),
    ("Range", {}, [floats(low=0, high=1), floats(low=2, high=4), floats(low=0.2, high=1)]),
    # What the reference of onnx 1.19 gets wrong.
    ("CenterCropPad", {}, [integers(3, 3), fixed([3, 1])]),
    ("Conv", {"auto_pad": "SAME_UPPER", "strides": [2]}, [floats(1, 1, 6), floats(1, 1, 3)]),
    ("GlobalMaxPool", {}, [floats(1, 2, 2, 2, 2)]),
    ("LogSoftmax", {}, [fixed([[0, 200]], "float32")]),
    ("OneHot", {}, [fixed([5, -6]), fixed(4), fixed([0, 1])]),
    ("ReduceLogSum", {"noop_with_empty_axes": 1}, [floats(4, low=1)]),
    ("ScatterElements", {"reduction": "mul"}, [integers(3, low=2), fixed([0, 2]), integers(2, low=2)]),
    ("ScatterND", {"reduction": "max"}, [integers(2, 2), fixed([[0, 1]]), integers(1)]),
    ("Softplus", {}, [fixed([100], "float32")]),
    ("Unique", {"sorted": 0}, [fixed([[3, 1], [2, 1]])]),
]  # fmt: skip


@pytest.mark.parametrize(("name", "attributes", "makers"), EVALUATED, ids=[case[0] for case in EVALUATED])
def test_an_evaluated_value_is_the_engines_or_bounds_it(name, attributes, makers):
    random = np.random.default_rng(0)
    outputs = ["y", "first", "inverse", "counts"] if name == "Unique" else ["y"]
    for _ in range(4):
        constants = [onnx.numpy_helper.from_array(make(random), f"in{index}") for index, make in enumerate(makers)]
        node = onnx.helper.make_node(name, [constant.name for constant in constants], outputs, **attributes)
        declared = [onnx.ValueInfoProto(name=output) for output in outputs]
        source = onnx.helper.make_model(
            onnx.helper.make_graph([node], "g", [], declared, constants),
            ir_version=10,
            opset_imports=[onnx.helper.make_opsetid("", 20)],
        )
        result = load(source).infer()
        for output, array in zip(outputs, next(sessions(source)).run(None, {}), strict=True):
            elements = result[output].value or [None] * array.size
            for element, truth in zip(elements, array.ravel().tolist(), strict=True):
                if element is None and has_faulty_reference(name, attributes):
                    continue  # with an older onnx, nothing is claimed
                low, high = getattr(element, "bounds", (element, element))
                assert low <= truth <= high
