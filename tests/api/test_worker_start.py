"""How pool workers come to be: warm, without a fork, and with the server's registry."""

import json
import lzma
import os
import re
import signal
import sys
import threading
import time
import types

import psutil
import pytest
from fastapi.testclient import TestClient

import shapeinfer
import torch_programs
from api_harness import PLUGIN_FOLDER, graph_of, has_ended, refusal, until
from harness import COMMAND, ROOT, run
from shapeinfer import PluginError, hookimpl, rule
from shapeinfer_api import Settings, create_app

MODELS = "/v1/models/infer"
RELU = graph_of("ReLU")
UNET = (ROOT / "examples" / "unet.onnx").read_bytes()
IR = (ROOT / "examples" / "tiny-legacy.xml").read_bytes()
# Only ONNX's own evaluator can tell the size.
EVALUATED = b"""<ir_version: 9, opset_import: ["": 19]> g () => (float[] y) <float[1] c = {0}> {
    one = Cosh(c) size = Cast<to=7>(one) y = ConstantOfShape(size) }"""


def files_of_every_format():
    recorded = ROOT / "plugins" / "tensorflow" / "tests"
    relu = torch_programs.node("y", "relu.default", self="x")
    return [
        UNET,
        EVALUATED,
        IR,
        json.dumps(RELU).encode(),
        b"""<net version="11"><layers><layer id="0" name="x" type="Parameter" version="opset1">
            <data shape="1,3" element_type="f32"/><output><port id="0"/></output></layer></layers><edges/></net>""",
        torch_programs.archive(torch_programs.program({"x": torch_programs.stored("s0", 4)}, relu)),
        json.dumps(json.loads((recorded / "keras/recorded/video.json").read_text())["config"]).encode(),
        lzma.decompress((recorded / "recorded/tensorflow/calls_v2.pb.xz").read_bytes()),
        lzma.decompress((recorded / "recorded/tensorflow/tagger.pb.xz").read_bytes()),
        (recorded / "tflite/recorded/flex_recurrent.tflite").read_bytes(),
    ]


def test_nothing_is_left_to_import_once_the_server_is_ready(start, monkeypatch):
    files = files_of_every_format()
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")  # each process logs its imports
    server = start(pool_workers=1, plugins=None)
    at_start = len(server.log_text())
    requests = [(route, {"model": file}) for file in files for route in ("infer", "sizes", "cost")]
    requests += [("annotate", {"model": file}) for file in (UNET, IR)]
    requests += [("explain?tensor=y", {"model": UNET}), ("diff", {"old": UNET, "new": UNET})]
    requests += [('reshape?fold=1&sizes={"H":32,"W":32}', {"model": UNET})]
    for route, form in requests:
        response = server.http.post(f"/v1/models/{route}", files=form)
        assert response.status_code == 200, response.text
    layer = {"type": "onnx/Cosh", "inputs": [{"value": [0.0], "dtype": "float32"}]}
    assert server.http.post("/v1/infer", json=layer).status_code == 200
    for each in shapeinfer.default_registry().rules():
        if each.stoppable and each.example:
            layer = {"type": each.name, "domain": each.domain, **each.example}
            assert server.http.post("/v1/infer?cost=true", json=layer).status_code == 200, layer
    assert "| shapeinfer_api" in re.sub(" +", " ", server.log_text()[:at_start])
    imported = re.findall(r"^import time:.*\| +(\S+)$", server.log_text()[at_start:], re.MULTILINE)
    small = {*sys.stdlib_module_names, "anyio", "defusedxml", "sniffio"}
    assert [name for name in imported if name.partition(".")[0] not in small] == []


def test_the_server_leaves_the_readers_to_its_workers():
    code = "import sys, shapeinfer_api; shapeinfer_api.create_app(); print(*sys.modules)"
    imported = run(sys.executable, "-c", code, SHAPEINFER_PLUGINS="onnx").stdout.split()
    assert "shapeinfer_onnx.standard.convolution" in imported
    assert not {"onnx", "numpy", "shapeinfer_onnx.files.reader"} & set(imported)


def test_half_a_second_is_enough_for_a_small_onnx_model(start, gate):
    server = start(pool_workers=1, deadline=0.5, plugins="faulty,onnx")
    for _ in ("the first worker", "the one that replaces it"):
        answer = server.http.post(MODELS, content=UNET).json()
        assert answer.get("outputs") == {"y": {"shape": ["N", 2, "H", "W"], "dtype": "float32"}}, answer
        refusal(server.http.post(MODELS, json=gate.graph), 503, "deadline")


def test_the_server_never_forks(start):
    server = start(pool_workers=1, prelude="import os; os.register_at_fork(before=lambda: os.write(2, b'forking'))")
    assert server.http.post(MODELS, json=RELU).status_code == 200
    (worker,) = server.children()
    worker.kill()
    until(lambda: has_ended(worker))
    assert server.http.post(MODELS, json=RELU).status_code == 200
    assert "forking" not in server.log_text()


def with_plugin(hook):
    """A registry with a plugin that exists only in this process's memory."""
    plugin = types.SimpleNamespace(shapeinfer_rules=hookimpl(hook))
    return shapeinfer.builtin_registry().with_plugins({"acme": plugin})


def test_a_workers_start_does_not_count_towards_the_deadline(client_with):
    def slow_rules():
        time.sleep(1.5)
        return [rule("Hang", domain="acme")(lambda ctx, params, x: time.sleep(100))]

    client = client_with(with_plugin(slow_rules), pool_workers=1, deadline=1)
    refusal(client.post(MODELS, json=graph_of("Hang", domain="acme")), 503, "deadline")
    assert client.post(MODELS, json=RELU).status_code == 200


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells a worker its size")
def test_a_worker_that_has_grown_by_a_gibibyte_is_replaced(client_with):
    kept = []

    def keep(ctx, params, x):
        kept.append(bytes(600 << 20))  # never touched, so it takes only address space
        return x.with_shape([len(kept)])

    client = client_with(with_plugin(lambda: [rule("Keep", domain="acme")(keep)]), pool_workers=1)
    answers = [client.post(MODELS, json=graph_of("Keep", domain="acme")).json() for _ in range(3)]
    assert [answer["outputs"]["only:0"]["shape"] for answer in answers] == [[1], [2], [1]]
    assert 'shapeinfer_pool_workers_ended_total{reason="grown"} 1.0' in client.get("/metrics").text


def test_a_worker_that_cannot_start_fails_readiness_until_it_can(client_with, tmp_path):
    table = tmp_path / "table"
    table.touch()

    def rules():
        table.read_text()
        return [rule("Exit", domain="acme")(lambda ctx, params, x: os._exit(1))]

    client = client_with(with_plugin(rules), pool_workers=1)
    table.unlink()
    refusal(client.post(MODELS, json=graph_of("Exit", domain="acme")), 503, "worker_lost")
    assert "'acme'" in refusal(client.post(MODELS, json=RELU), 503, "not_ready")["detail"]
    assert "'acme'" in refusal(client.get("/readyz"), 503, "not_ready")["detail"]
    table.touch()
    until(lambda: client.get("/readyz").status_code == 200)
    assert client.post(MODELS, json=RELU).status_code == 200


def test_a_worker_that_hangs_in_its_start_ends_by_itself_and_fails_readiness(client_with, tmp_path):
    """No request waits for it, just as none does once the server has been killed."""
    hang = tmp_path / "hang"

    def rules():
        if hang.exists():
            if signal.alarm(0):
                signal.alarm(1)  # its time is nearly up
            time.sleep(1000)
        return [rule("Exit", domain="acme")(lambda ctx, params, x: os._exit(1))]

    client = client_with(with_plugin(rules), pool_workers=1)
    hang.touch()
    refusal(client.post(MODELS, json=graph_of("Exit", domain="acme")), 503, "worker_lost")
    until(lambda: client.get("/readyz").status_code == 503)


# It has no `if __name__ == "__main__"`, so no worker may run it again. Its rule prints, as a careless one does.
SCRIPT = """
import functools, sys
from fastapi.testclient import TestClient
import shapeinfer
from shapeinfer import Params, hookimpl, rule, rules_in
from shapeinfer_api import Settings, create_app

class RepeatParams(Params):
    times: int

@functools.cache
def factorial(number):
    return number * factorial(number - 1) if number else 1

@rule("Repeat", domain="acme")
def repeat(ctx, params: RepeatParams, x):
    print("repeating")
    return {output}

@hookimpl
def shapeinfer_rules():
    return {rules}

class Plugin:
    @hookimpl
    def shapeinfer_rules(self):
        return {rules}

registry = shapeinfer.default_registry().with_plugins(dict(acme={plugin}))
{afterwards}
with TestClient(create_app(Settings(pool_workers=1), registry)) as client:
    layer = dict(name="y", type="Repeat", domain="acme", params=dict(times=3), inputs=["x"])
    answer = client.post("/v1/models/infer", json=dict(inputs=dict(x=["N"]), layers=[layer])).json()
print(answer["outputs"]["y:0"]["shape"])
"""
USUAL = {
    "output": "x.with_shape([x.shape[0] * params.times])",
    "rules": "[repeat]",
    "plugin": "sys.modules[__name__]",
    "afterwards": "",
}
SCRIPTS = {
    "an object": {"plugin": "Plugin()"},
    "rules_in": {"rules": "rules_in(sys.modules[__name__])"},
    "rules_in of an object": {"plugin": "Plugin()", "rules": "rules_in(sys.modules[__name__])"},
    "a cached function": {"output": "x.with_shape([x.shape[0] * factorial(params.times) // 2])"},
    "its own registry": {"output": "registry.find('ReLU')(ctx, Params(), x.with_shape([3 * x.shape[0]]))"},
    "a name used again": {"afterwards": "repeat = rule('Repeat', domain='acme')(lambda ctx, params, x: x)"},
}


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_plugin_of_the_main_script_reaches_the_workers(tmp_path, script):
    (tmp_path / "script.py").write_text(SCRIPT.format_map(USUAL | SCRIPTS[script]))
    done = run(sys.executable, tmp_path / "script.py", SHAPEINFER_PLUGINS="xla")
    assert done.stdout.splitlines()[-1] == "['3*N']"


def test_a_registry_that_cannot_be_pickled_is_refused():
    lock = threading.Lock()

    def rules():
        with lock:
            return []

    with pytest.raises(PluginError, match=r"can't reach the pool's workers: .*lock.*module that can be imported"):
        create_app(Settings(), with_plugin(rules))


def test_a_registry_that_the_workers_cannot_build_is_refused_at_the_start(monkeypatch):
    module = types.ModuleType("made_up")
    module.shapeinfer_rules = hookimpl(lambda: rule("Same", domain="acme")(lambda ctx, params, x: x))
    monkeypatch.setitem(sys.modules, "made_up", module)
    app = create_app(Settings(pool_workers=2), shapeinfer.builtin_registry().with_plugins({"acme": module}))
    before = set(psutil.Process().children())
    with pytest.raises(PluginError, match=r"can't reach the pool's workers: .*'made_up'"), TestClient(app):
        pass
    assert set(psutil.Process().children()) <= before


def test_without_a_lifespan_the_first_request_starts_the_workers():
    before = set(psutil.Process().children())
    client = TestClient(create_app(Settings(pool_workers=1), shapeinfer.builtin_registry()))
    assert client.get("/readyz").status_code == 200
    (worker,) = set(psutil.Process().children()) - before
    assert client.post(MODELS, json=RELU).status_code == 200
    worker.kill()


# Only a pool worker runs with `python -P`, so a server loads this plugin and its pool does not.
ONLY_IN_THE_SERVER = """
import sys
assert not sys.flags.safe_path
from faulty_plugin import shapeinfer_rules
"""


@pytest.mark.parametrize("workers", [1, 2])
def test_a_server_whose_pool_cannot_start_ends_with_a_failure(tmp_path, workers):
    (tmp_path / "picky.py").write_text(ONLY_IN_THE_SERVER)
    distribution = tmp_path / "picky-1.0.dist-info"
    distribution.mkdir()
    (distribution / "METADATA").write_text("Metadata-Version: 2.1\nName: picky\nVersion: 1.0\n")
    (distribution / "entry_points.txt").write_text("[shapeinfer]\npicky = picky\n")
    flags = ("--port", 0, "--workers", workers, "--pool-workers", 1, "--plugins", "picky")
    path = os.pathsep.join([str(tmp_path), str(PLUGIN_FOLDER)])
    done = run(COMMAND, "serve", *flags, check=False, PYTHONPATH=path, TMPDIR=tmp_path)
    assert "the service can't start" in done.stderr
    assert done.returncode == 3
    assert not list(tmp_path.glob("shapeinfer-*"))
