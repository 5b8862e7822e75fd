"""Whole models as onnxruntime's own tools write them: each tensor, at several sizes, against a real run."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper, parser
from onnxruntime import quantization

import shapeinfer

from .real_runs.comparison import compare
from .real_runs.single_node import run

NETWORK = """
<ir_version: 10, opset_import: ["": 17]>
network (float[N, 3, H, W] x) => (float[N, 10] y) {
    a = Conv<pads = [1, 1, 1, 1], strides = [2, 2]>(x, first)
    b = Relu(a)
    c = Conv<pads = [1, 1, 1, 1]>(b, second)
    d = Add(b, c)
    e = Sigmoid(d)
    f = Mul(d, e)
    g = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(f)
    h = LeakyRelu(g)
    i = Concat<axis = 1>(g, h)
    j = AveragePool<kernel_shape = [3, 3], pads = [1, 1, 1, 1], strides = [2, 2]>(i)
    k = GlobalAveragePool(j)
    l = Flatten(k)
    m = Gemm(l, hidden, bias)
    n = Relu(m)
    o = MatMul(n, last)
    y = Softmax(o)
}"""
WEIGHTS = {"first": (16, 3, 3, 3), "second": (16, 16, 3, 3), "hidden": (32, 8), "bias": (8,), "last": (8, 10)}
SIZES = [{"N": 1, "H": 32, "W": 32}, {"N": 3, "H": 17, "W": 6}]

# The least that passes for GPT-2: it gives every token the same score, and a cache of the right shape.
DECODER = """
decoder (int32[b, s] input_ids, int32[b, s] position_ids, int32[b, t] attention_mask, float[2, b, 1, p, 4] past_0)
    => (float[b, s, 9] logits, float[2, b, 1, t, 4] present_0)
    <int64[1] one = {1}, int64[1] two = {2}, int64[1] four = {4}, int64[1] nine = {9}> {
    tokens = Shape(input_ids)
    scores = Concat<axis = 0>(tokens, nine)
    logits = ConstantOfShape(scores)
    batch = Shape<end = 1>(attention_mask)
    total = Shape<start = 1>(attention_mask)
    cache = Concat<axis = 0>(two, batch, one, total, four)
    present_0 = ConstantOfShape(cache)
}"""


def _image(sizes):
    return np.random.default_rng(0).random((sizes["N"], 3, sizes["H"], sizes["W"]), np.float32)


def _optimize(source, target, level):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, f"ORT_ENABLE_{level}")
    options.optimized_model_filepath = str(target)
    options.log_severity_level = 4
    onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])


def _quantize(source, target, format):
    batches = iter([{"x": _image(SIZES[0])}])
    reader = SimpleNamespace(get_next=lambda: next(batches, None))
    format, unsigned = quantization.QuantFormat[format], quantization.QuantType.QUInt8
    quantization.quantize_static(source, target, reader, quant_format=format, activation_type=unsigned)


def _quantize_and_optimize(source, target):
    _quantize(source, source, "QDQ")
    _optimize(source, target, "ALL")


def _quantize_dynamically(source, target):
    quantization.quantize_dynamic(source, source, weight_type=quantization.QuantType.QUInt8)
    _optimize(source, target, "EXTENDED")


def assert_every_tensor_fits(model, runs):
    result = shapeinfer.load(model.SerializeToString()).infer()
    assert not result.problems
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for node in model.graph.node for name in node.output)
    steps, tally = [SimpleNamespace(node=node) for node in model.graph.node], Counter()
    for sizes, feeds in runs:
        assert compare(result, steps, run(model.SerializeToString(), feeds), sizes, tally) is None
    return tally


@pytest.mark.parametrize(
    "tool",
    [
        pytest.param(lambda source, target: _optimize(source, target, "EXTENDED"), id="fused"),
        pytest.param(lambda source, target: _optimize(source, target, "ALL"), id="blocked"),
        pytest.param(lambda source, target: _quantize(source, target, "QOperator"), id="quantized"),
        pytest.param(_quantize_and_optimize, id="quantized and channels-last"),
        pytest.param(_quantize_dynamically, id="quantized dynamically"),
    ],
)
def test_a_rewritten_network_is_exact(tool, tmp_path):
    model, numbers = parser.parse_model(NETWORK), np.random.default_rng(0)
    for name, shape in WEIGHTS.items():
        model.graph.initializer.append(numpy_helper.from_array(numbers.random(shape, np.float32) - 0.5, name))
    onnx.save(model, tmp_path / "plain.onnx")
    tool(tmp_path / "plain.onnx", tmp_path / "rewritten.onnx")
    model = onnx.load(tmp_path / "rewritten.onnx")
    assert any(node.domain.startswith("com.microsoft") for node in model.graph.node)
    assert not assert_every_tensor_fits(model, [(sizes, {"x": _image(sizes)}) for sizes in SIZES])["vague"]


@pytest.mark.parametrize(
    ("type", "inputs", "outputs"),
    [
        ("GreedySearch", ["longest"], ["texts"]),
        ("Sampling", ["longest"], ["texts"]),
        ("BeamSearch", ["longest", "shortest", "beams", "returned", "penalty"], ["texts", "scores"]),
    ],
)
def test_generated_texts_are_padded_to_the_longest_length(type, inputs, outputs):
    model = parser.parse_model("""
        <ir_version: 10, opset_import: ["": 17, "com.microsoft": 1]>
        search (int32[N, S] prompt) => ()
        <int32[1] longest = {12}, int32[1] shortest = {1}, int32[1] beams = {3}, int32[1] returned = {2},
         float[1] penalty = {1}> {}""")
    options = {"decoder": parser.parse_graph(DECODER), "eos_token_id": 0, "pad_token_id": 0, "model_type": 0}
    model.graph.node.append(
        onnx.helper.make_node(type, ["prompt", *inputs], outputs, domain="com.microsoft", **options)
    )
    runs = [({"N": n, "S": s}, {"prompt": np.ones((n, s), np.int32)}) for n, s in [(1, 1), (4, 5)]]
    assert not assert_every_tensor_fits(model, runs)["vague"]
