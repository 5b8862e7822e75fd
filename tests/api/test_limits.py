"""Both sides of every limit. Those of the core are tried in a server with a cap on its memory and CPU time."""

import json
import sys

import pytest

import shapeinfer
from api_harness import LiveServer, graph_of, refusal

LAYER, MODEL = "/v1/infer", "/v1/models/infer"
DEFAULTS = shapeinfer.Limits()
SMALLER = {"max_layers": 500, "max_expanded_layers": 2000}  # reaching their defaults would take minutes
CAPS = "import resource as r; r.setrlimit(r.RLIMIT_CPU, (60, 60))"
if sys.platform == "linux":
    CAPS += "; r.setrlimit(r.RLIMIT_AS, (2 << 30, 2 << 30))"
needs_onnx = pytest.mark.skipif("onnx" not in shapeinfer.default_registry().domains, reason="no ONNX plugin")


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    with LiveServer(tmp_path_factory.mktemp("capped"), prelude=CAPS, plugins="onnx", **SMALLER) as server:
        yield server.http


def relu(*dims):
    return {"type": "ReLU", "inputs": [list(dims)]}


def chain(length):
    return [{"name": f"l{n}", "type": "ReLU", "inputs": [f"l{n - 1}" if n else "x"]} for n in range(length)]


def iterator(layers):
    params = {
        "body": {"inputs": ["x"], "layers": layers},
        "input_map": [{"input": 0, "to": "x", "axis": 0}],
        "output_map": [{"from": layers[-1]["name"], "axis": 0}],
    }
    return {"name": "loop", "type": "TensorIterator", "params": params, "inputs": ["x"]}


def nested(depth):
    layers = chain(1)
    for _ in range(depth):
        layers = [iterator(layers)]
    return {"inputs": {"x": [1, 3]}, "layers": layers}


def expanding(count):
    """Loops of 9 layers and one with the rest. Each pass through a body counts as a layer too."""
    lengths = [9] * (count // 10 - 1) + [9 + count % 10]
    return {"inputs": {"x": [1]}, "layers": [iterator(chain(n)) | {"name": f"loop{i}"} for i, n in enumerate(lengths)]}


CASES = [
    ("max_rank", LAYER, lambda n: relu(*[1] * n)),
    ("max_rank", MODEL, lambda n: graph_of("ReLU", shape=[1] * n)),
    ("max_rank", "/v1/layout", lambda n: {"shape": [1] * n}),
    ("max_digits", LAYER, lambda n: relu(int("9" * n))),
    ("max_digits", LAYER, lambda n: relu("N + " + "9" * n)),
    ("max_digits", MODEL, lambda n: graph_of("ReLU", shape=[int("9" * n)])),
    ("max_expression_length", LAYER, lambda n: relu("N" + " " * (n - 3) + "+1")),
    ("max_expression_depth", LAYER, lambda n: relu("(" * n + "N" + ")" * n)),
    ("max_tensors_per_layer", LAYER, lambda n: {"type": "Concat", "params": {"axis": 0}, "inputs": [[1]] * n}),
    ("max_tensors_per_layer", LAYER, lambda n: {"type": "Split", "inputs": [[1, n]], "params": {"out_sizes": [1] * n}}),
    ("max_layers", MODEL, lambda n: {"inputs": {"x": [1]}, "layers": chain(n)}),
    ("max_nesting", MODEL, nested),
    ("max_expanded_layers", MODEL, expanding),
]


@pytest.mark.parametrize(("name", "path", "build"), CASES, ids=[f"{name} {path}" for name, path, _ in CASES])
def test_the_limits_of_the_core(capped, name, path, build):
    limit = SMALLER.get(name, getattr(DEFAULTS, name))
    within = capped.post(path, json=build(limit))
    assert (within.status_code, within.json().get("problems", [])) == (200, []), within.text[:500]
    assert f"SHAPEINFER_{name.upper()}" in refusal(capped.post(path, json=build(limit + 1)), 413, "too_large")["detail"]


@needs_onnx
def test_a_value_past_its_limit_is_dropped_and_the_shape_stays(capped):
    for size, value in [(256, list(range(256))), (257, None)]:
        request = {"type": "Range", "domain": "onnx", "inputs": [{"value": v, "dtype": "int64"} for v in (0, size, 1)]}
        (output,) = capped.post(LAYER, json=request).json()["outputs"]
        assert (output["shape"], output.get("value")) == ([size], value)


HUGE = 10**15
ONE = {"value": [1], "dtype": "int64"}


@needs_onnx
@pytest.mark.parametrize(
    ("type", "inputs", "shape"),
    [
        ("ConstantOfShape", [{"value": [HUGE, 1000]}], [HUGE, 1000]),
        ("ConstantOfShape", [{"value": [HUGE, 0]}], [HUGE, 0]),
        ("Range", [{"value": v, "dtype": "int64"} for v in (0, HUGE, 1)], [HUGE]),
        ("Tile", [ONE, {"value": [HUGE]}], [HUGE]),
        ("Tile", [{"shape": [0], "value": [], "dtype": "int64"}, {"value": [HUGE]}], [0]),
        ("Expand", [ONE, {"value": [HUGE, 7]}], [HUGE, 7]),
    ],
)
def test_huge_tensors_are_never_built(capped, type, inputs, shape):
    answer = capped.post(LAYER, json={"type": type, "domain": "onnx", "inputs": inputs}).json()
    assert answer["outputs"][0]["shape"] == shape


@needs_onnx
@pytest.mark.parametrize("type", ["ConstantOfShape", "Expand", "Reshape"])
def test_a_huge_rank_is_never_built(capped, type):
    inputs = [*([] if type == "ConstantOfShape" else [[1]]), {"shape": [HUGE], "dtype": "int64"}]
    answer = capped.post(LAYER, json={"type": type, "domain": "onnx", "inputs": inputs}).json()
    assert answer["outputs"][0]["shape"] is None


@needs_onnx
def test_a_loop_past_its_limit_is_not_unrolled(capped):
    from onnx import TensorProto, helper

    def doubled_length(trips):
        """A loop that doubles a tensor has no formula: only unrolling tells its length."""
        value, integer, boolean = helper.make_tensor_value_info, TensorProto.INT64, TensorProto.BOOL
        body = helper.make_graph(
            [helper.make_node("Concat", ["a", "a"], ["b"], axis=0)],
            "body",
            [value("i", integer, []), value("on", boolean, []), value("a", TensorProto.FLOAT, [None])],
            [value("on", boolean, []), value("b", TensorProto.FLOAT, [None])],
        )
        graph = helper.make_graph(
            [helper.make_node("Loop", ["trips", "", "x"], ["y"], body=body)],
            "doubling",
            [value("x", TensorProto.FLOAT, [1])],
            [value("y", TensorProto.FLOAT, None)],
            [helper.make_tensor("trips", integer, [], [trips])],
        )
        answer = capped.post(MODEL, content=helper.make_model(graph).SerializeToString()).json()
        assert answer.get("problems") == [], answer
        return answer["outputs"]["y"]["shape"][0]

    assert doubled_length(DEFAULTS.max_loop_iterations) == 2**DEFAULTS.max_loop_iterations
    assert doubled_length(DEFAULTS.max_loop_iterations + 1).startswith("_")
    assert doubled_length(HUGE).startswith("_")


def padded(document, size):
    return json.dumps(document).encode().ljust(size)


@pytest.mark.parametrize("streamed", [False, True], ids=["length declared", "streamed"])
@pytest.mark.parametrize(
    ("name", "path", "document"),
    [
        ("max_request_bytes", LAYER, relu(1)),
        ("max_request_bytes", "/v1/infer/batch", {"layers": []}),
        ("max_upload_bytes", MODEL, graph_of("ReLU")),
        ("max_spooled_bytes", MODEL, graph_of("ReLU")),
    ],
)
def test_the_size_of_a_body(client_with, name, path, document, streamed):
    client = client_with(**{name: 3000})

    def post(size):
        body = padded(document, size)
        return client.post(path, content=iter([body[:100], body[100:]]) if streamed else body)

    assert post(3000).status_code == 200
    assert f"SHAPEINFER_{name.upper()}" in refusal(post(3001), 413, "too_large")["detail"]


def test_the_size_of_a_text_field(client_with):
    client = client_with(max_request_bytes=100)
    files = {"model": padded(graph_of("ReLU"), 1000)}
    assert client.post(MODEL, files=files | {"inputs": padded({}, 100)}).status_code == 200
    refusal(client.post(MODEL, files=files | {"inputs": padded({}, 101)}), 413, "too_large")


def test_the_length_of_a_batch(client_with):
    client = client_with(max_batch=3)
    assert len(client.post("/v1/infer/batch", json={"layers": [relu(1)] * 3}).json()["results"]) == 3
    problem = refusal(client.post("/v1/infer/batch", json={"layers": [relu(1)] * 4}), 413, "too_large")
    assert "SHAPEINFER_MAX_BATCH" in problem["detail"] and problem["found"] == 4


def test_the_size_of_an_answer(client, client_with):
    size = len(client.post(MODEL, json=graph_of("ReLU")).content)
    assert client_with(max_answer_bytes=size).post(MODEL, json=graph_of("ReLU")).status_code == 200
    response = client_with(max_answer_bytes=size - 1).post(MODEL, json=graph_of("ReLU"))
    assert "SHAPEINFER_MAX_ANSWER_BYTES" in refusal(response, 413, "too_large")["detail"]


def test_two_applications_in_one_process_keep_their_own_limits(client_with):
    narrow, wide = client_with(max_rank=3), client_with(max_rank=100)
    # A layer is answered on the event loop, and a model in the pool.
    for route, request in ((LAYER, lambda n: relu(*[1] * n)), (MODEL, lambda n: graph_of("ReLU", shape=[1] * n))):
        for client, limit in ((narrow, 3), (wide, 100), (narrow, 3)):
            assert client.post(route, json=request(limit)).status_code == 200
            refused = refusal(client.post(route, json=request(limit + 1)), 413, "too_large")
            assert refused["expected"] == f"at most {limit}"
    assert shapeinfer.get_limits() == DEFAULTS


def test_an_application_ignores_the_limits_of_its_host(client_with):
    with shapeinfer.Limits(max_rank=1).in_force():
        client = client_with()
        assert client.post(LAYER, json=relu(1, 3)).status_code == 200
        assert client.post(MODEL, json=graph_of("ReLU", shape=[1, 3])).status_code == 200
