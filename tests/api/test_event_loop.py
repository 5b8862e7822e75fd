"""Which layers a real server answers on its event loop, and that no rule is the worse for it."""

import json
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection

import psutil
import pytest

from api_harness import refusal, until


def layer(type, domain, *inputs, **params):
    return {"type": type, "domain": domain, "params": params, "inputs": list(inputs) or [["N"]]}


def size_in(result):
    return result["outputs"][0]["shape"][0]


def size_from(server, request):
    return size_in(server.http.post("/v1/infer", json=request).json())


def names(count, prefix="n"):
    return [[f"{prefix}{index}"] for index in range(count)]


def connections(stack, server, count):
    """So many connections, each of which the server has accepted and answered once."""
    clients = [stack.enter_context(closing(HTTPConnection("127.0.0.1", server.port, 120))) for _ in range(count)]
    for client in clients:
        client.request("GET", "/healthz")
        client.getresponse().read()
    return clients


@contextmanager
def suspended(server):
    """The server finds all that is sent meanwhile waiting at once."""
    process = psutil.Process(server.process.pid)
    process.suspend()
    try:
        yield
    finally:
        process.resume()


@pytest.mark.parametrize("domain", ["plain", "quick"])
def test_a_table_that_is_filled_on_first_use_is_whole(start, domain):
    server = start(pool_workers=1)
    assert [size_from(server, layer("Table", domain)) for _ in range(3)] == [300] * 3


@pytest.mark.parametrize("domain", ["plain", "quick", "stoppable"])
def test_a_rule_that_catches_everything_gives_no_wrong_answer(start, domain):
    assert size_from(start(pool_workers=1), layer("Forgiving", domain, amount=0.001)) == 1


def alone(gate):
    return "/v1/infer", gate


def in_a_batch(gate):
    return "/v1/infer/batch?cost=true", {"layers": [layer("ReLU", "ie"), gate]}


def in_a_sequential(gate):
    inner = {"type": "Gate", "params": gate["params"]}
    return "/v1/infer", layer("Sequential", "torch", layers=[inner])


def in_a_body(gate):
    body = {"inputs": [], "layers": [gate | {"name": "y", "inputs": ["x"]}], "outputs": ["y"]}
    body["layers"].insert(0, {"name": "x", "type": "Constant", "domain": "onnx", "params": {"value_ints": [1]}})
    return "/v1/infer", layer("If", "onnx", {"shape": [], "dtype": "bool"}, then_branch=body, else_branch=body)


@pytest.mark.parametrize(
    ("domain", "placed"),
    [
        ("faulty", alone),
        ("plain", alone),
        ("quick", alone),
        ("plain", in_a_batch),
        ("plain", in_a_sequential),
        ("plain", in_a_body),
    ],
)
def test_a_rule_that_hangs_stalls_only_its_own_request(start, gate, later, domain, placed):
    server = start(plugins="faulty,onnx,torch", pool_workers=1)
    route, request = placed(layer("Gate", domain, **gate.graph["layers"][0]["params"]))
    hung = later(server.http.post, route, json=request)
    try:
        assert gate.waiting() != [server.process.pid]
        assert server.http.get("/healthz").status_code == 200
        assert size_from(server, layer("ReLU", "ie", [5])) == 5
    finally:
        gate.open()
    assert hung.result().status_code == 200


def test_costly_layers_leave_the_event_loop(start):
    server = start(pool_workers=1)

    def is_on_the_loop(request):
        return size_from(server, request) == server.process.pid

    assert not is_on_the_loop(layer("Where", "quick", [3]))
    assert is_on_the_loop(layer("Where", "stoppable", [3]))
    assert not is_on_the_loop(layer("Where", "stoppable", *names(40)))
    assert is_on_the_loop(layer("Spin", "stoppable", [letter * 99 for letter in "abc"], amount=0))
    assert not is_on_the_loop(layer("Spin", "stoppable", [letter * 100 for letter in "abc"], amount=0))
    batch = {"layers": [layer("Spin", "stoppable", [1], amount=0.005)] * 60}
    results = server.http.post("/v1/infer/batch", json=batch).json()["results"]
    assert len(results) == 60 and server.process.pid not in map(size_in, results)


def test_many_outputs_leave_the_event_loop(start, gate, later):
    server = start(pool_workers=1, max_queue=0, plugins="faulty,onnx")
    held = later(server.http.post, "/v1/models/infer", json=gate.graph)
    gate.waiting()
    split = layer("Split", "onnx", [20_000]) | {"version": 13}
    assert size_from(server, split | {"num_outputs": 2}) == 10_000
    refusal(server.http.post("/v1/infer", json=split | {"num_outputs": 20_000}), 503, "busy")
    gate.open()
    assert held.result().status_code == 200
    assert len(server.http.post("/v1/infer", json=split | {"num_outputs": 20_000}).json()["outputs"]) == 20_000


def test_costly_requests_at_once_share_the_event_loops_time(start, tmp_path):
    """One of them fits the loop, with 12 layers of a millisecond each. All 32 would keep it for 384."""
    server = start(pool_workers=1)
    body = json.dumps({"layers": [layer("Tally", "stoppable", [1], folder=str(tmp_path))] * 12})
    with ExitStack() as stack:
        clients = connections(stack, server, 32)
        with suspended(server):
            for client in clients:
                client.request("POST", "/v1/infer/batch", body)
        assert [len(json.load(client.getresponse())["results"]) for client in clients] == [12] * 32
    assert 12 <= (tmp_path / f"{server.process.pid}.tally").stat().st_size <= 384 // 2


def test_a_probe_overtakes_costly_requests_that_are_refused(start, gate, later):
    server = start(pool_workers=1, max_queue=0, plugins="faulty,onnx")
    later(server.http.post, "/v1/models/infer", json=gate.graph)
    gate.waiting()
    with ExitStack() as stack:
        clients = connections(stack, server, 32)
        probe = stack.enter_context(closing(HTTPConnection("127.0.0.1", server.port, 120)))
        with suspended(server):
            for number, client in enumerate(clients):
                client.request("POST", "/v1/infer", json.dumps(layer("Sum", "onnx", *names(30, f"r{number}_"))))
            probe.request("GET", "/healthz")
        assert [client.getresponse().status for client in (probe, *clients)] == [200] + [503] * 32
    gate.open()

    def routes():
        found = [line["route"] for line in server.log() if line["event"] == "request"][32:]
        return len(found) >= 33 and found

    assert until(routes).index("/healthz") <= 8
