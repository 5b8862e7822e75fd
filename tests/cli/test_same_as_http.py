"""`--json` prints what the service answers, and `serve` takes its settings."""

import json

import pytest

from harness import COMMAND, ROOT, cli, serving
from shapeinfer_api import Settings

FILE = "graph.json"  # holds the body of the request
SIZES = 'sizes={"N":1,"H":100,"W":32}'
GRAPH = json.loads((ROOT / "examples" / "unet.json").read_text())
ODD, EVEN = ({**GRAPH, "inputs": {"x": {"shape": [1, 3, size, 32], "dtype": "float32"}}} for size in (100, 96))


@pytest.fixture(scope="module")
def server():
    with serving() as server:
        yield server


@pytest.mark.parametrize(
    ("arguments", "path", "body"),
    [
        (["layer", "Concat", "N,3", "M,4"], "/v1/infer", {"type": "Concat", "inputs": [["N", 3], ["M", 4]]}),
        (["layer", "Concat", "1,3", "2,4"], "/v1/infer", {"type": "Concat", "inputs": [[1, 3], [2, 4]]}),
        (["layer", "Conact", "1,3"], "/v1/infer", {"type": "Conact", "inputs": [[1, 3]]}),
        (["layout", "N,3:f16", "--steps", "2"], "/v1/layout", {"shape": ["N", 3], "dtype": "f16", "steps": [2]}),
        (["model", FILE], "/v1/models/infer", GRAPH),
        (["model", FILE], "/v1/models/infer", ODD),
        (["model", FILE, "-t", "up*", "-t", "x"], "/v1/models/infer?tensors=up*&tensors=x", GRAPH),
        (["model", FILE, "-t", ""], "/v1/models/infer?tensors=", GRAPH),
        (["model", FILE, "--summary", "--layers"], "/v1/models/infer?summary=true&layers=true", EVEN),
        (["sizes", FILE], "/v1/models/sizes", GRAPH),
        (["model", FILE, "--size", "N=1, H=100", "--size", "W=32"], f"/v1/models/infer?{SIZES}", GRAPH),
        (["sizes", FILE, "--size", "N=1"], '/v1/models/sizes?sizes={"N":1}', GRAPH),
        (["explain", FILE, "skip3", "--size", "N=1,H=100,W=32"], f"/v1/models/explain?tensor=skip3&{SIZES}", GRAPH),
        (["explain", FILE, "skip3"], "/v1/models/explain?tensor=skip3", ODD),
        (["types"], "/v1/types", None),
        (["types", "-d", "xla"], "/v1/types?domain=xla", None),
        (["types", "--search", "max pooling"], "/v1/types?search=max+pooling", None),
        (["types", "-s", "Linear(4, 2)", "-d", "torch"], "/v1/types?search=Linear(4,+2)&domain=torch", None),
        (["types", "-s", "Linaer(4)"], "/v1/types?search=Linaer(4)", None),
        (["types", "pooling"], "/v1/types/ie/Pooling", None),
        (["types", "onnx/Squeeze", "--version", "11"], "/v1/types/onnx/Squeeze?version=11", None),
        (["plugins"], "/v1/plugins", None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_json_is_the_http_answer(server, arguments, path, body, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / FILE).write_text(json.dumps(body))
    answer = server.ask(path, body)[1]
    assert answer.get("code") in (None, "shape_mismatch", "unknown_type")
    assert cli(*arguments, "--json").json == answer


def test_every_setting_has_a_flag():
    words = cli("serve", "--help").out.split()
    assert [name for name in Settings.model_fields if f"--{name.replace('_', '-')}" not in words] == []


def test_a_flag_wins_over_its_variable_and_leaves_the_others():
    variables = {"SHAPEINFER_MAX_RANK": 9, "SHAPEINFER_MAX_BATCH": 1}
    with serving(COMMAND, "serve", "--max-rank", "2", "--no-access-log", **variables) as server:
        two, three = ({"type": "ReLU", "inputs": [[1] * rank]} for rank in (2, 3))
        assert [server.ask("/v1/infer", layer)[0] for layer in (two, three)] == [200, 413]
        assert server.ask("/v1/infer/batch", {"layers": [two, two]})[0] == 413


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--port", "http"], "error: --port: expected an integer, found 'http'"),
        (["--workers", "-1"], "error: --workers: expected at least 1, found '-1'"),
        (["--prot", "1"], "--port"),
    ],
)
def test_a_wrong_setting(arguments, message):
    done = cli("serve", *arguments)
    assert (done.status, message in done.err) == (2, True)
