"""A model's figures, and when they are incomplete. Expected values are worked out by hand."""

from itertools import product
from types import SimpleNamespace

import pytest

import shapeinfer
from harness import ROOT
from shapeinfer import Dialect, hookimpl, ops
from shapeinfer.dims import evaluate, symbol

N = symbol("N")
ROWS = {"x": {"shape": ["N", 10], "dtype": "float32"}}
acme = Dialect("acme")


@acme.rule("Dense")
def dense(ctx, params, x):
    """Uses `ops`, and states its weight."""
    ctx.count_parameters(10, 7, dtype="float16")
    return ops.linear(ctx, x, 7)


@acme.rule("Silent", kind="product")
def silent(ctx, params, x):
    """Counts nothing."""
    return x.without_value()


@acme.rule("Mix")
def mix(ctx, params, a, b):
    """Has no kind, and combines two matrices."""
    return a.without_value()


@acme.rule("Free", kind="product")
def free(ctx, params, x):
    """Says that it has no work."""
    ctx.count_macs(0)
    return x.without_value()


@acme.rule("Steps", kind="control")
def steps(ctx, params, x):
    """Infers one step for five."""
    with ctx.repeated(5):
        return dense(ctx, params, x)


@pytest.fixture(scope="module")
def registry():
    plugin = SimpleNamespace(shapeinfer_rules=hookimpl(lambda: acme.rules))
    return shapeinfer.builtin_registry().with_plugins({"acme": plugin})


def one_layer(registry, type, *inputs):
    graph = {"inputs": ROWS, "layers": [{"name": "it", "type": f"acme/{type}", "inputs": inputs or ["x"]}]}
    return shapeinfer.load(graph, registry=registry).cost()


@pytest.fixture
def chain(network):
    return network(
        ROWS,
        ("body/wide/fc", "FullyConnected", {"out-size": 100}, "x"),
        ("body/wide/act", "ReLU", {}, "body/wide/fc"),
        ("body/narrow/fc", "FullyConnected", {"out-size": 4}, "body/wide/act"),
        ("head", "FullyConnected", {"out-size": 2}, "body/narrow/fc"),
    )


def test_figures_are_formulas(chain):
    cost = chain.cost()
    assert cost.complete
    assert cost.macs == N * (1000 + 400 + 8)
    assert (cost.parameters, cost.parameter_bytes) == (1100 + 404 + 10, 4 * 1514)
    assert (cost.input_bytes, cost.output_bytes, cost.peak_activation_bytes) == (40 * N, 8 * N, 800 * N)
    assert chain.cost(sizes={"N": 3}).macs == 3 * 1408


def test_modules_come_from_the_names(chain):
    assert [tuple(vars(module).values()) for module in chain.cost().modules] == [
        ("body", 1, (N, 4), 1400 * N, 1504),
        ("body.wide", 2, (N, 100), 1000 * N, 1100),
        ("body.narrow", 2, (N, 4), 400 * N, 404),
        ("head", 1, (N, 2), 8 * N, 10),
    ]
    assert [(module.name, module.parameters) for module in chain.cost(depth=1).modules] == [
        ("body", 1504),
        ("head", 10),
    ]


def test_the_peak_is_that_of_the_summary_at_every_size():
    model = shapeinfer.load(ROOT / "examples" / "unet.json")
    peak = model.cost().peak_activation_bytes
    for sizes in product((1, 3), (16, 48), (16, 160)):
        named = dict(zip("NHW", sizes, strict=True))
        assert evaluate(peak, named) == model.infer(sizes=named).summary().peak_activation_bytes


def test_the_peak_moves_with_the_sizes(network):
    model = network(
        {"a": {"shape": ["N", 100], "dtype": "int8"}, "b": {"shape": ["M", 1], "dtype": "int8"}},
        ("small", "FullyConnected", {"out-size": 1}, "a"),
        ("large", "FullyConnected", {"out-size": 50}, "b"),
    )
    peak = model.cost().peak_activation_bytes
    assert evaluate(peak, {"N": 10, "M": 1}) == 1000 + 1 + 10
    assert evaluate(peak, {"N": 1, "M": 10}) == 1 + 10 + 500


def test_a_rule_that_uses_ops_has_a_cost(registry):
    cost = one_layer(registry, "Dense")
    assert (cost.macs, cost.parameters, cost.parameter_bytes, cost.complete) == (70 * N, 70, 140, True)


def test_a_repeated_step_has_its_weights_once(registry):
    cost = one_layer(registry, "Steps")
    assert (cost.macs, cost.parameters, cost.complete) == (350 * N, 70, True)


@pytest.mark.parametrize(("type", "inputs"), [("Silent", ["x"]), ("Mix", ["x", "x"])])
def test_a_rule_that_may_multiply_must_count(registry, type, inputs):
    cost = one_layer(registry, type, *inputs)
    assert cost.incomplete == ["macs"]
    assert [(p.code, p.message) for p in cost.problems] == [
        ("incomplete_cost", "macs is incomplete: the work of some layers isn't known (it)")
    ]


def test_a_rule_may_count_nothing(registry):
    assert one_layer(registry, "Free").complete


def test_an_unknown_type_leaves_a_lower_bound(network):
    cost = network(ROWS, ("fc", "FullyConnected", {"out-size": 3}, "x"), ("odd", "Mystery", {}, "fc")).cost()
    assert (cost.macs, cost.parameters) == (30 * N, 33)
    assert "input_bytes" not in cost.incomplete
    assert len(cost.incomplete) == 5


def test_a_failed_layer_is_its_one_problem(unet):
    cost = unet.cost([1, 3, 6, 8])
    assert "macs" in cost.incomplete
    assert [problem.code for problem in cost.problems] == ["shape_mismatch"]


def test_bytes_need_a_dtype(network):
    cost = network({"x": [2, 10]}, ("fc", "FullyConnected", {"out-size": 3}, "x")).cost()
    assert (cost.macs, cost.parameters) == (60, 33)
    assert cost.incomplete == ["parameter_bytes", "input_bytes", "output_bytes", "peak_activation_bytes"]


def test_a_legacy_file_has_the_weights_of_its_blobs():
    model = shapeinfer.load(ROOT / "examples" / "tiny-legacy.xml")
    assert model.cost().parameter_bytes == model.infer().summary().parameter_bytes


@pytest.mark.parametrize(
    ("type", "params", "inputs", "macs", "parameters"),
    [
        ("Convolution", {"kernel": 3, "output": 8, "group": 2}, [[1, 4, 5, 5]], 9 * 8 * 2 * 9, 8 * 2 * 9 + 8),
        ("Deconvolution", {"kernel": 2, "strides": 2, "output": 8}, [[1, 4, 5, 5]], 25 * 4 * 8 * 4, 4 * 8 * 4 + 8),
        ("LSTMCell", {"hidden_size": 3}, [[2, 5], [2, 3], [2, 3]], 2 * 12 * 8, 12 * 8 + 12),
        ("PReLU", {}, [[1, 6, 2, 2]], 0, 6),
        ("PReLU", {"channel_shared": 1}, [[1, 6, 2, 2]], 0, 1),
        ("Pooling", {"kernel": 2}, [[1, 6, 2, 2]], 0, 0),
        ("Gemm", {}, [[2, 3], [3, 4]], 24, 0),
        ("Convolution", {"kernel": 3, "output": 8}, [{"shape": None}], None, None),
        ("torch/Conv2d(3, 64, 7, stride=2)", {}, [[1, 3, 224, 224]], 109 * 109 * 64 * 147, 64 * 147 + 64),
        ("torch/LazyLinear(4)", {}, [[2, "N"]], 8 * N, 4 * N + 4),
        ("torch/BatchNorm2d(8)", {}, [[2, 8, 4, 4]], 0, 16),
        ("torch/LSTM(4, 6, 2, bidirectional=True)", {}, [[1, 1, 4]], 48 * 10 + 48 * 18, 48 * 12 + 48 * 20),
        ("torch/Sequential(Linear(4, 3), ReLU(), Linear(3, 2, bias=False))", {}, [[5, 4]], 5 * 18, 21),
    ],
)
def test_one_layer(type, params, inputs, macs, parameters):
    cost = shapeinfer.layer_cost(shapeinfer.infer(type, inputs, params))
    assert (cost.macs, cost.parameters) == (macs, parameters)


def test_a_sequence_has_the_bytes_of_its_parts():
    parts = {"name": "parts", "type": "onnx/SplitToSequence", "inputs": ["x", {"shape": [], "value": 4}]}
    cost = shapeinfer.load({"inputs": ROWS, "layers": [parts]}).cost()
    assert cost.complete
    assert [evaluate(cost.output_bytes, {"N": rows}) for rows in (1, 8, 9)] == [40, 320, 360]


def test_a_tensor_iterator_counts_each_part():
    example = shapeinfer.default_registry().find("TensorIterator").example
    cost = shapeinfer.layer_cost(shapeinfer.infer("TensorIterator", example["inputs"], example["params"]))
    # Ten steps of a GRU with a batch of 2, 4 features and 8 hidden ones.
    assert (cost.macs, cost.parameters) == (10 * 2 * 24 * 12, 24 * 12 + 24)
