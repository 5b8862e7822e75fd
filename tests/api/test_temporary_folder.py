"""A real server whose temporary folder is missing, read-only or full, and is then mended."""

import os
import resource
import shutil
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest

from api_harness import graph_of, refusal, until
from harness import COMMAND, ROOT, environment, program

MODELS = "/v1/models/infer"
RELU = graph_of("ReLU")
IR = (ROOT / "examples" / "tiny-legacy.xml").read_bytes()
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit another process")


@contextmanager
def missing(server):
    shutil.rmtree(server.temporary)
    yield
    server.temporary.mkdir()


@contextmanager
def read_only(server):
    server.temporary.chmod(0o500)
    yield
    server.temporary.chmod(0o700)


@contextmanager
def without_room(processes):
    """No file of theirs can grow. Filling a real disk would take the right to mount one."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    for process in processes:
        process.rlimit(resource.RLIMIT_FSIZE, (0, before[1]))
    yield
    for process in processes:
        process.rlimit(resource.RLIMIT_FSIZE, before)


def full(server):
    return without_room([psutil.Process(server.process.pid)])


def heeding_permissions():
    """Root may write anywhere, until it gives that right up."""
    return [program("setpriv"), "--bounding-set=-dac_override", "--inh-caps=-all"] if os.geteuid() == 0 else []


@pytest.mark.parametrize(
    ("fault", "code", "cause"),
    [
        (missing, "not_ready", "No such file or directory"),
        (read_only, "not_ready", "Permission denied"),
        pytest.param(full, "busy", "File too large", marks=needs_linux),
    ],
)
def test_uploads_and_readiness_say_why_and_recover(start, fault, code, cause):
    server = start(pool_workers=1, launcher=heeding_permissions())
    http = server.http
    assert http.post(MODELS, json=RELU).status_code == 200
    with fault(server):
        problems = [
            refusal(http.post(MODELS, json=RELU), 503, code),
            refusal(http.post("/v1/models/annotate", files={"model": IR}), 503, code),
            refusal(http.post("/v1/models/diff", files={"old": IR, "new": IR}), 503, code),
            refusal(http.get("/readyz"), 503, "not_ready"),
        ]
        assert all("TMPDIR" in problem["detail"] and cause in problem["detail"] for problem in problems), problems
        assert http.get("/healthz").status_code == 200
        assert http.post("/v1/infer", json={"type": "ReLU", "inputs": [[1]]}).status_code == 200
    assert http.get("/readyz").status_code == http.post(MODELS, json=RELU).status_code == 200
    until(lambda: not list(server.temporary.iterdir()))


def test_no_other_folder_stands_in_for_one_that_is_missing_at_the_start(start):
    server = start(pool_workers=1, prelude="import os; os.rmdir(os.environ['TMPDIR'])")
    refusal(server.http.get("/readyz"), 503, "not_ready")
    refusal(server.http.post(MODELS, json=RELU), 503, "not_ready")
    server.temporary.mkdir()
    assert server.http.get("/readyz").status_code == server.http.post(MODELS, json=RELU).status_code == 200


def test_an_upload_that_vanishes_in_the_queue_is_not_the_clients_fault(start, gate, later):
    server = start(pool_workers=1)
    running = later(server.http.post, MODELS, json=gate.graph)
    gate.waiting()
    queued = later(server.http.post, MODELS, json=RELU)
    until(lambda: "shapeinfer_pool_requests 2.0" in server.http.get("/metrics").text)
    with missing(server):
        gate.open()
        assert running.result().status_code == 200
        assert "TMPDIR" in refusal(queued.result(), 503, "not_ready")["detail"]


@needs_linux
@pytest.mark.parametrize(
    ("route", "file"), [("annotate", "tiny-legacy.xml"), ('reshape?sizes={"H":32,"W":32}', "unet.onnx")]
)
def test_no_room_for_a_download(start, route, file):
    server = start(pool_workers=1, plugins="onnx")
    files = {"model": (ROOT / "examples" / file).read_bytes()}
    assert server.http.post(f"/v1/models/{route}", files=files).status_code == 200
    with without_room(server.children()):
        assert "TMPDIR" in refusal(server.http.post(f"/v1/models/{route}", files=files), 503, "busy")["detail"]
    assert server.http.post(f"/v1/models/{route}", files=files).status_code == 200


def test_several_server_processes_outlive_the_folder_of_their_metrics(start):
    server = start(workers=2, pool_workers=1)
    with missing(server):
        assert "TMPDIR" in refusal(server.http.get("/readyz"), 503, "not_ready")["detail"]
    assert server.http.post(MODELS, json=RELU).status_code == 200
    assert "restart" in refusal(server.http.get("/metrics"), 503, "not_ready")["detail"]
    assert "Exception in ASGI application" not in server.log_text()


def test_several_server_processes_need_the_folder_to_start(tmp_path):
    arguments = ("serve", "--port", 0, "--workers", 2, "--plugins", "")
    with subprocess.Popen(
        [COMMAND, *map(str, arguments)], env=environment(TMPDIR=tmp_path / "none"), stderr=subprocess.PIPE, text=True
    ) as process:
        first_line = process.stderr.readline()
        process.terminate()
    assert first_line == "error: the temporary folder (TMPDIR) can't be written: No such file or directory\n"
