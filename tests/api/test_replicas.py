"""Two real servers behind real nginx, with the commands and the configuration of docs/deployment.md."""

import re
import socket
import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import count

import httpx2
import pytest
from playwright.sync_api import expect

from api_harness import LiveServer, until
from chromium import PROGRAMS, launch
from harness import ROOT, program

PAGE = (ROOT / "docs" / "deployment.md").read_text()
IR = (ROOT / "examples" / "tiny-legacy.xml").read_bytes()
UNET = (ROOT / "examples" / "unet.onnx").read_bytes()
TEMPORARY_PATHS = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
CLIENTS = 8


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def nginx(folder, ports):
    """Runs the page's configuration with these ports in place of its own, and gives the port of nginx."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    ports = ports | {"8080": port}
    (shown,) = re.findall(r"```nginx\n(.*?)```", PAGE, re.DOTALL)
    site = re.sub(r"(?<=127\.0\.0\.1:)\d+", lambda found: str(ports[found[0]]), shown)
    paths = "".join(f"{kind}_temp_path {kind};\n" for kind in TEMPORARY_PATHS)
    # Without a master process it stays the user that it is, root too, and so can write to the test's folder.
    frame = "daemon off;\nmaster_process off;\npid nginx.pid;\nevents {}\n"
    (folder / "nginx.conf").write_text(f"{frame}http {{\naccess_log off;\n{paths}{site}}}\n")
    command = [program("nginx", "/usr/sbin/nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    with subprocess.Popen(command) as process:
        try:
            until(lambda: process.poll() is not None or is_listening(port))
            assert process.poll() is None
            yield port
        finally:
            process.terminate()


class Deployment:
    def __init__(self, stack, folders, plugins):
        program("nginx", "/usr/sbin/nginx")
        self._stack, self._folders, self._plugins = stack, folders, plugins
        shown = dict(re.findall(r"^shapeinfer serve --port (\d+) --root-path (\S+)$", PAGE, re.MULTILINE))
        (self._prefix,) = set(shown.values())
        self.replicas = [self.start_replica(0) for _ in shown]
        ports = {name: replica.port for name, replica in zip(shown, self.replicas, strict=True)}
        self.url = f"http://127.0.0.1:{stack.enter_context(nginx(folders.mktemp('nginx'), ports))}{self._prefix}"
        self.http = stack.enter_context(httpx2.Client(base_url=self.url, timeout=120, trust_env=False))

    def start_replica(self, port):
        settings = {"port": port, "root_path": self._prefix, "plugins": self._plugins, "pool_workers": 1}
        return self._stack.enter_context(LiveServer(self._folders.mktemp("replica"), **settings))


@pytest.fixture
def deploy(tmp_path_factory):
    with ExitStack() as stack:
        yield lambda plugins: Deployment(stack, tmp_path_factory, plugins)


def ask_layer(http, size):
    layer = {"type": "Convolution", "params": {"kernel": 3, "output": 8}, "inputs": [[1, 3, size + 2, 5]]}
    answer = http.post("/v1/infer", json=layer).raise_for_status().json()
    assert answer["outputs"][0]["shape"] == [1, 8, size, 3]


def upload_onnx(http, size):
    form = {"files": {"model": UNET}, "data": {"inputs": f"[{size}, 3, 32, 16]"}}
    answer = http.post("/v1/models/infer", **form).raise_for_status().json()
    assert answer["outputs"]["y"]["shape"] == [size, 2, 32, 16]


def upload_and_download(http, size):
    """It is larger than nginx takes by default, and than it holds in memory."""
    form = {"files": {"model": IR + b" " * 2_000_000}, "data": {"inputs": f"[{size}, 3, 128, 96]"}}
    annotated = http.post("/v1/models/annotate", **form).raise_for_status().text
    assert re.findall(r"<dim>(\d+)", annotated)[-4:] == [str(size), "8", "32", "24"]


def routes_answered(replica):
    return Counter(line["route"] for line in replica.log() if line["event"] == "request" and line["status"] == 200)


def test_no_request_is_lost_while_the_replicas_stop_in_turn(deploy):
    deployment = deploy("onnx")
    first, second = deployment.replicas
    sizes, enough = count(1), threading.Event()

    def client():
        answered = 0
        while not enough.is_set():
            for ask in (ask_layer, upload_onnx, ask_layer, upload_and_download, ask_layer):
                ask(deployment.http, next(sizes))
                answered += 1
        return answered

    def wait_for_work_of(replica):
        """Until it has answered each kind of request ten more times, or a client has failed."""
        before = routes_answered(replica)

        def has_worked():
            since = routes_answered(replica) - before
            return len(since) == 3 and min(since.values()) >= 10

        until(lambda: has_worked() or any(each.done() for each in clients))

    def stop(replica):
        replica.process.terminate()
        replica.process.wait(120)

    with ThreadPoolExecutor(CLIENTS) as threads:
        clients = [threads.submit(client) for _ in range(CLIENTS)]
        try:
            wait_for_work_of(first)
            wait_for_work_of(second)
            stop(first)
            wait_for_work_of(second)
            restarted = deployment.start_replica(first.port)
            stop(second)
            wait_for_work_of(restarted)
        finally:
            enough.set()
    answered = sum(each.result() for each in clients)
    assert answered == next(sizes) - 1
    assert list(first.temporary.iterdir()) == list(second.temporary.iterdir()) == []


def test_the_request_of_a_replica_that_is_killed_goes_to_the_other(deploy, gate, later):
    deployment = deploy("faulty")
    running = later(deployment.http.post, "/v1/models/infer", json=gate.graph)
    (worker,) = gate.waiting()
    (victim,) = [replica for replica in deployment.replicas if worker in [each.pid for each in replica.children()]]
    victim.process.kill()
    until(lambda: running.done() or len(gate.waiting()) == 2)
    gate.open()
    assert running.result().raise_for_status().json()["outputs"]["only:0"]["shape"] == [1, 3]


def test_the_page_and_the_reference_work_under_the_prefix(deploy):
    with launch(program(*PROGRAMS)) as browser:
        url = deploy("onnx").url
        tabs, statuses = browser.new_context(), {}
        page = tabs.new_page()
        tabs.on("response", lambda response: statuses.update({response.url: response.status}))
        with page.expect_response(lambda response: response.url.startswith(f"{url}/v1/infer")) as layer:
            page.goto(f"{url}#layer?type=ReLU&shape.0=4,5")  # nginx adds the slash
        assert layer.value.json()["outputs"][0]["shape"] == [4, 5]
        with page.expect_response(lambda response: response.url.startswith(f"{url}/v1/models/infer")) as model:
            page.goto(f"{url}/#model?example=ir")
        assert model.value.json()["format"] == "ir-legacy"

        with tabs.expect_page() as opened:
            page.get_by_role("link", name="API", exact=True).click()
        reference = opened.value
        reference.get_by_text("/healthz").click()
        reference.get_by_role("button", name="Execute").click()
        expect(reference.locator(".live-responses-table")).to_contain_text('"ok"', timeout=30_000)
    assert {f"{url}/docs", f"{url}/openapi.json", f"{url}/healthz"} <= statuses.keys()
    asked = {address: status for address, status in statuses.items() if address.startswith("http")}
    assert {address: status for address, status in asked.items() if status >= 400 or not address.startswith(url)} == {}
