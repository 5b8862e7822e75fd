"""A real server whose workers are held up, killed, or asked for too much."""

import signal
import socket
import sys
from concurrent.futures import FIRST_COMPLETED, wait

import psutil
import pytest

from api_harness import graph_of, has_ended, refusal, until

MODELS = "/v1/models/infer"
RELU = graph_of("ReLU")


def spin(seconds):
    return {"type": "Spin", "domain": "faulty", "params": {"amount": seconds}, "inputs": [[1]]}


def test_a_full_pool_refuses_models_and_still_answers_the_rest(start, gate, later):
    server = start(pool_workers=1, max_queue=1)
    running = later(server.http.post, MODELS, json=gate.graph)
    gate.waiting()
    (refused,), (queued,) = wait([later(server.http.post, MODELS, json=RELU) for _ in "ab"], 120, FIRST_COMPLETED)
    assert "SHAPEINFER_MAX_QUEUE" in refusal(refused.result(), 503, "busy")["detail"]
    assert refused.result().headers["retry-after"] == "1"
    assert server.http.get("/healthz").status_code == 200
    assert server.http.post("/v1/infer", json={"type": "ReLU", "inputs": [[1]]}).status_code == 200
    assert "shapeinfer_pool_requests 2.0" in server.http.get("/metrics").text
    gate.open()
    assert [running.result().status_code, queued.result().status_code] == [200, 200]
    until(lambda: not list(server.temporary.iterdir()))


def test_a_client_that_leaves_frees_its_place_in_the_queue(start, gate, later):
    server = start(pool_workers=1, max_queue=1)
    running = later(server.http.post, MODELS, json=gate.graph)
    gate.waiting()
    with socket.create_connection(("127.0.0.1", server.port), 120) as impatient:
        impatient.sendall(b"POST /v1/models/infer HTTP/1.1\r\nHost: test\r\nContent-Length: 2\r\n\r\n{}")
        until(lambda: "shapeinfer_pool_requests 2.0" in server.http.get("/metrics").text)
    until(lambda: '"status":499' in server.log_text(), 30)
    assert len(list(server.temporary.iterdir())) == 1
    queued = later(server.http.post, MODELS, json=RELU)
    until(lambda: "shapeinfer_pool_requests 2.0" in server.http.get("/metrics").text)
    gate.open()
    assert [running.result().status_code, queued.result().status_code] == [200, 200]


def test_a_dead_worker_fails_only_its_own_request(start, gate, later):
    server = start(pool_workers=2)
    doomed = later(server.http.post, MODELS, json=gate.graph)
    (victim,) = gate.waiting()
    bystander = later(server.http.post, MODELS, json=gate.graph)
    gate.waiting(2)
    queued = later(server.http.post, MODELS, json=RELU)
    server.kill_child(victim)
    refusal(doomed.result(), 503, "worker_lost")
    assert queued.result().status_code == 200
    gate.open()
    assert bystander.result().status_code == 200

    # Workers that die while idle fail nothing.
    idle = [server.kill_child(child.pid) for child in server.children() if not has_ended(child)]
    until(lambda: all(map(has_ended, idle)))
    assert server.http.post(MODELS, json=RELU).status_code == 200
    assert 'shapeinfer_pool_workers_ended_total{reason="died"} 3.0' in server.http.get("/metrics").text
    assert list(server.temporary.iterdir()) == []


def test_a_hung_worker_is_ended_at_the_deadline(start, gate, later):
    server = start(pool_workers=1, deadline=2)
    hung = later(server.http.post, MODELS, json=gate.graph)
    worker = psutil.Process(gate.waiting()[0])
    assert "SHAPEINFER_DEADLINE" in refusal(hung.result(), 503, "deadline")["detail"]
    until(lambda: has_ended(worker))
    assert server.http.post(MODELS, json=RELU).status_code == 200
    refusal(server.http.post("/v1/infer", json=spin(1000)), 503, "deadline")
    assert list(server.temporary.iterdir()) == []


def test_a_worker_holds_no_connection_of_the_servers(start):
    server = start()
    worker = server.http.post("/v1/infer", json=spin(0)).json()["outputs"][0]["shape"][0]
    assert worker in [child.pid for child in server.children()]
    assert psutil.Process(worker).net_connections("tcp") == []


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_a_worker_has_a_cap_on_memory(start):
    server = start(max_worker_bytes=300 << 20)
    answer = server.http.post(MODELS, json=graph_of("Hog", {"amount": 100 << 20}, domain="faulty")).json()
    assert answer["outputs"]["only:0"]["shape"] == [100 << 20]
    response = server.http.post(MODELS, json=graph_of("Hog", {"amount": 400 << 20}, domain="faulty"))
    assert "SHAPEINFER_MAX_WORKER_BYTES" in refusal(response, 413, "too_large")["detail"]
    assert server.http.post(MODELS, json=RELU).status_code == 200


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_finishes_the_requests_in_flight(start, gate, later, workers):
    server = start(workers=workers)
    running = later(server.http.post, MODELS, json=gate.graph)
    gate.waiting()
    children = server.children()
    server.process.terminate()
    for child in children:  # as a service manager does
        child.terminate()
    until(lambda: "Shutting down" in server.log_text())
    gate.open()
    assert running.result().json()["outputs"]["only:0"]["shape"] == [1, 3]
    assert server.process.wait(60) in (0, -signal.SIGTERM)
    until(lambda: all(map(has_ended, children)))
    assert not is_listening(server.port)
    assert list(server.temporary.iterdir()) == []
    assert [line["status"] for line in server.log() if line["event"] == "request"] == [200]


def test_workers_end_with_a_server_that_is_killed(start):
    server = start(pool_workers=2)
    assert server.http.post(MODELS, json=RELU).status_code == 200
    first, second = server.children()
    server.process.kill()
    until(lambda: has_ended(first) and has_ended(second))


def test_uploads_that_stall_break_off_or_never_end(start):
    server = start(pool_workers=1, max_queue=0, read_timeout=3, max_upload_bytes=5000, max_spooled_bytes=6000)

    def begin(length_header, body):
        connection = socket.create_connection(("127.0.0.1", server.port), 120)
        connection.sendall(b"POST /v1/models/infer HTTP/1.1\r\nHost: test\r\n%b\r\n\r\n%b" % (length_header, body))
        return connection

    with begin(b"Content-Length: 5000", b" " * 4000) as stalled:
        until(lambda: [file for file in server.temporary.glob("*/model") if file.stat().st_size == 4000])
        assert server.http.post(MODELS, json=RELU).status_code == 200  # it holds no place in the pool
        problem = refusal(server.http.post(MODELS, content=b" " * 2001), 503, "busy")
        assert "SHAPEINFER_MAX_SPOOLED_BYTES" in problem["detail"]
        assert stalled.recv(12) == b"HTTP/1.1 408"
    with begin(b"Content-Length: 5000", b" "):
        until(lambda: list(server.temporary.glob("*/model")))
    until(lambda: '"status":499' in server.log_text())
    # Neither body is complete: the refusal comes without waiting for the rest.
    with begin(b"Transfer-Encoding: chunked", b"1389\r\n" + b" " * 5001 + b"\r\n") as endless:
        assert endless.recv(12) == b"HTTP/1.1 413"
    with begin(b"Content-Length: 5001", b"") as announced:
        assert announced.recv(12) == b"HTTP/1.1 413"
    assert list(server.temporary.iterdir()) == []
    refusal(server.http.post(MODELS, content=b"x" * 5000), 422, "unknown_format")  # the disk budget is free again
