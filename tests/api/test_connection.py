"""What happens below the application: long headers, clients that stall, and offers of another protocol."""

import json
import socket
from http.client import HTTPResponse

import pytest

from api_harness import LiveServer, until
from harness import ROOT

LIMIT = 2000
RELU = b'{"type": "ReLU", "inputs": [[1, 3]]}'
POST = b"POST /v1/infer HTTP/1.1\r\nHost: test\r\n"
LENGTH = b"Content-Length: %d\r\n\r\n" % len(RELU)
CHUNKED = b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n0\r\n" % (len(RELU), RELU)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with LiveServer(tmp_path_factory.mktemp("connection"), max_header_bytes=LIMIT, read_timeout=2) as server:
        yield server


def connect(server, sent):
    connection = socket.create_connection(("127.0.0.1", server.port), 60)
    connection.sendall(sent)
    return connection


def answer(connection):
    response = HTTPResponse(connection)
    response.begin()
    return response.status, json.loads(response.read())


def test_the_size_of_the_headers(server):
    def head(size):
        return (POST + b"Padding: ").ljust(size - len(LENGTH) - 2, b"a") + b"\r\n" + LENGTH

    with connect(server, head(LIMIT) + RELU) as connection:
        assert answer(connection)[0] == 200
        connection.sendall(head(LIMIT) + RELU)  # each request has the whole limit
        assert answer(connection)[0] == 200
        connection.sendall(head(LIMIT + 1) + RELU)
        status, problem = answer(connection)
    assert (status, problem["code"]) == (431, "too_large")
    assert "SHAPEINFER_MAX_HEADER_BYTES" in problem["detail"]


@pytest.mark.parametrize("start", [b"GET /", POST + b"Long: "], ids=["address", "header"])
def test_a_line_without_end_is_refused_before_its_end(server, start):
    with connect(server, start + b"a" * LIMIT) as connection:
        assert answer(connection)[0] == 431


@pytest.mark.parametrize("sent", [b"hello\r\n\r\n", b"CONNECT test:80 HTTP/1.1\r\nUpgrade: x\r\n\r\n"])
def test_what_is_no_request_gets_a_problem(server, sent):
    with connect(server, sent) as connection:
        status, problem = answer(connection)
    assert (status, problem["code"]) == (400, "invalid_request")


@pytest.mark.parametrize("body", [LENGTH + RELU, CHUNKED + b"\r\n"], ids=["with a length", "chunked"])
def test_an_offer_of_http2_is_passed_over(server, body):
    offer = b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\n"
    with connect(server, b"") as connection:
        for _ in range(2):
            connection.sendall(POST + offer + body)
            assert answer(connection)[1]["outputs"][0]["shape"] == [1, 3]


def test_a_client_that_stops_sending_is_let_go_and_an_idle_one_is_not(server):
    with connect(server, POST + LENGTH + RELU) as idle:
        assert answer(idle)[0] == 200
        for stalled in [connect(server, sent) for sent in (b"", POST, POST + LENGTH)]:
            with stalled:
                status, problem = answer(stalled)
                assert (status, problem["code"], stalled.recv(1)) == (408, "request_timeout", b"")
        idle.sendall(POST + LENGTH + RELU)
        assert answer(idle)[0] == 200


def test_a_download_that_nobody_reads_leaves_no_files(server):
    model = (ROOT / "examples" / "tiny-legacy.xml").read_bytes() + b"\n" * (16 << 20)  # more than sockets hold
    head = b"POST /v1/models/annotate HTTP/1.1\r\nHost: test\r\nContent-Length: %d\r\n\r\n" % len(model)
    with connect(server, head + model) as connection:
        assert connection.recv(12) == b"HTTP/1.1 200"
        assert list(server.temporary.iterdir())
        until(lambda: not list(server.temporary.iterdir()), 60)
    assert len(server.http.post("/v1/models/annotate", content=model).content) == len(model)
