"""The costs of ONNX models. Expected values are worked out by hand, or published."""

import onnx
import pytest

import shapeinfer
from harness import SHARED, needs_shared
from shapeinfer.dims import evaluate, symbol

N, T = symbol("N"), symbol("T")
HEADER = '<ir_version: 10, opset_import: ["": 21, "com.microsoft": 1, "local": 1]>'


def parsed(text, **weights):
    """A model with zero weights, each given as its dtype's number and its shape."""
    proto = onnx.parser.parse_model(HEADER + text)
    for name, (dtype, *shape) in weights.items():
        proto.graph.initializer.append(onnx.TensorProto(name=name, data_type=dtype, dims=shape))
    return proto


def load(text, **weights):
    return shapeinfer.load(parsed(text, **weights).SerializeToString())


FLOAT, UINT8, INT8, INT32 = (
    onnx.TensorProto.FLOAT,
    onnx.TensorProto.UINT8,
    onnx.TensorProto.INT8,
    onnx.TensorProto.INT32,
)
SQUARE = (FLOAT, 4, 4)


def loop(count, condition="Identity(go)"):
    return f"""g (float[N,4] x, float[T] t, int64 n) => (float[] y) <int64 none = {{0}}, int64 three = {{3}}> {{
        steps = Size(t)
        y = Loop({count}, , x) <body = b (int64 i, bool go, float[] h) => (bool on, float[] next) {{
            next = MatMul(h, w) on = {condition} }}> }}"""


@pytest.mark.parametrize(("count", "trips"), [("steps", T), ("three", 3), ("none", 0)])
def test_a_loop_counts_by_its_trips(count, trips):
    cost = load(loop(count), w=SQUARE).cost()
    assert (cost.macs, cost.parameters, cost.complete) == (16 * N * trips, 16, True)


def test_unknown_trips_are_named():
    cost = load(loop("n"), w=SQUARE).cost()
    assert "macs" in cost.incomplete
    (trips,) = [name for name, info in cost.symbols.items() if info.cause]
    assert evaluate(cost.macs, {"N": 2, trips: 5}) == 160


@pytest.mark.parametrize("inputs", [None, {"t": [5]}])
def test_a_loop_whose_work_grows(inputs):
    model = load(
        """g (float[1,4] x, float[T] t) => (float[] y, float[] sums) <int64[1] first = {0}> {
        steps = Size(t)
        y, sums = Loop(steps, , x) <body = b (int64 i, bool go, float[] rows) => (bool on, float[] more, float[] sum) {
            mixed = MatMul(rows, w) sum = ReduceSum(mixed, first) more = Concat<axis=0>(rows, x)
            on = Identity(go) }> }""",
        w=SQUARE,
    )
    cost = model.cost(inputs)
    assert cost.complete
    assert evaluate(cost.macs, {"T": 5}) == 16 * (1 + 2 + 3 + 4 + 5)
    # x and the count, the results of 6 and 5 rows, and the last trip's `mixed`. `t` is freed before.
    assert evaluate(cost.peak_activation_bytes, {"T": 5}) == 16 + 8 + 16 * (6 + 5) + 16 * 5


def test_a_scan_counts_each_slice():
    model = load(
        """g (float[N,4] h, float[T,N,4] xs) => (float[] y) {
        y = Scan(h, xs) <num_scan_inputs = 1, body = b (float[] old, float[] x) => (float[] new) {
            mixed = MatMul(x, w) new = Add(old, mixed) }> }""",
        w=SQUARE,
    )
    assert model.cost().macs == 16 * N * T


def branch(test):
    return load(
        f"""g (float[N,4] x, bool flag) => (float[] y) <int64 limit = {{20}}> {{
        count = Size(x) large = Greater(count, limit)
        y = If({test}) <then_branch = a () => (float[] once) {{ once = MatMul(x, w) }},
            else_branch = b () => (float[] twice) {{ half = MatMul(x, w) twice = MatMul(half, v) }}> }}""",
        w=SQUARE,
        v=SQUARE,
    ).cost()


def test_a_branch_on_data_counts_its_dearer_side():
    cost = branch("flag")
    assert (cost.macs, cost.parameters, cost.complete) == (32 * N, 32, True)


def test_a_branch_on_sizes_counts_the_side_that_runs():
    assert [evaluate(branch("large").macs, {"N": rows}) for rows in (5, 6)] == [32 * 5, 16 * 6]


def test_a_function_counts_like_its_layers():
    function = """<domain: "local", opset_import: ["": 21]> Block (x, w) => (y) { h = MatMul(x, w) y = Relu(h) }"""
    called = load(
        "g (float[N,4] x) => (float[] z) { y = local.Block(x, w) z = local.Block(y, w) }" + function, w=SQUARE
    )
    cost = called.cost()
    assert (cost.macs, cost.parameters, cost.peak_activation_bytes) == (32 * N, 16, 32 * N)


def test_an_unknown_type_inside_a_body_is_noticed():
    assert "macs" in load(loop("three").replace("MatMul", "local.Mystery"), w=SQUARE).cost().incomplete


@pytest.mark.parametrize(
    ("dtype", "nodes", "weights"),
    [
        ("float", "y = MatMul(x, w)", {"w": (FLOAT, 32, 8)}),
        ("float", "y = com.microsoft.FusedMatMul<transB=1>(x, w)", {"w": (FLOAT, 8, 32)}),
        ("uint8", "y = MatMulInteger(x, w)", {"w": (INT8, 32, 8)}),
        ("float", "v = DequantizeLinear(w, s) y = MatMul(x, v)", {"w": (INT8, 32, 8), "s": (FLOAT,)}),
        ("uint8", "y = QLinearMatMul(x, s, z, w, s, z, s, z)", {"w": (UINT8, 32, 8), "s": (FLOAT,), "z": (UINT8,)}),
        (
            "float",
            "y = com.microsoft.MatMulNBits<K=32, N=8, bits=4, block_size=32>(x, w, s)",
            {"w": (UINT8, 8, 1, 16), "s": (FLOAT, 8)},
        ),
    ],
)
def test_fused_and_quantized_products_count_like_a_plain_one(dtype, nodes, weights):
    cost = load(f"g ({dtype}[N,32] x) => (y) {{ {nodes} }}", **weights).cost()
    assert (cost.macs, cost.parameters, cost.complete) == (256 * N, 256, True)


def test_shapes_and_factors_are_no_parameters():
    model = load(
        """g (float[N,4] x) => (float[] y) <int64[2] flat = {-1, 1}, float half = {0.5}, float[2] scales = {1, 2}> {
        a = Gemm(x, w, bias) b = Reshape(a, flat) c = Mul(b, half) y = Resize(c, , scales) }""",
        w=(FLOAT, 4, 1),
        bias=(FLOAT, 1),
        unused=SQUARE,
    )
    assert (model.cost().parameters, model.cost().parameter_bytes) == (5, 20)


def test_a_weight_belongs_to_the_module_that_uses_it():
    proto = parsed(
        "g (float[N,4] x) => (float[] z) { v = Transpose(w) y = MatMul(x, v) z = MatMul(y, u) }", w=SQUARE, u=SQUARE
    )
    _, first, second = proto.graph.node
    first.name = "/blocks/blocks.0/fc/MatMul"
    second.metadata_props.add(key="pkg.torch.onnx.name_scopes", value="['', 'blocks.1', 'blocks.1.fc', 'linear']")
    modules = shapeinfer.load(proto).cost().modules
    assert {module.name: module.parameters for module in modules} == {
        "blocks": 32,
        "blocks.0": 16,
        "blocks.0.fc": 16,
        "blocks.1": 16,
        "blocks.1.fc": 16,
    }


@needs_shared("onnx/resnet50.onnx")
def test_resnet50_has_torchvisions_figure():
    cost = shapeinfer.load(SHARED / "cases" / "onnx" / "resnet50.onnx").cost()
    assert cost.complete
    assert evaluate(cost.macs, {"batch": 1, "height": 224, "width": 224}) == 4_089_184_256


def test_a_determinant_is_not_said_to_take_no_work():
    assert load("g (float[4,4] x) => (float y) { y = Det(x) }").cost().to_json()["incomplete"] == ["macs"]
