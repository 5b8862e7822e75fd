"""Settings, the token, CORS, probes, logs and metrics."""

import dataclasses
import re
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families
from pydantic import ValidationError

import shapeinfer
from api_harness import graph_of, refusal, until
from shapeinfer_api import Settings, create_app

RELU = {"type": "ReLU", "inputs": [[1, 3]]}


def test_arguments_win_over_variables(monkeypatch):
    monkeypatch.setenv("SHAPEINFER_PORT", "81")
    monkeypatch.setenv("SHAPEINFER_MAX_RANK", "5")
    settings = Settings(port=82)
    assert (settings.host, settings.port, settings.max_rank) == ("127.0.0.1", 82, 5)


def test_every_limit_of_the_core_is_a_setting():
    assert dataclasses.asdict(shapeinfer.Limits()).items() <= Settings().model_dump().items()


def test_every_setting_is_documented():
    page = (Path(__file__).parents[2] / "docs" / "deployment.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name}`" not in page] == []
    assert all(field.description for field in Settings.model_fields.values())


def test_an_empty_token_is_an_error_and_a_token_is_never_shown():
    with pytest.raises(ValidationError):
        Settings(token="")
    assert "sesame" not in repr(Settings(token="sesame"))


def test_the_settings_load_no_web_framework():
    code = "import sys, shapeinfer_api; print({'fastapi', 'uvicorn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_token_guards_all_but_probes_and_docs(client_with):
    client = client_with(token="sesame")
    document = client.get("/openapi.json").json()
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            response = client.request(method, path)
            assert (response.status_code == 401) == ("security" in operation) == (path not in ("/healthz", "/readyz"))
    for wrong in (b"Bearer sesam", b"Bearer sesame2", b"Bearer", b"Basic sesame", b"sesame", "Bearer \u00e9".encode()):
        response = client.post("/v1/infer", json=RELU, headers={"authorization": wrong})
        refusal(response, 401, "unauthorized")
        assert response.headers["www-authenticate"] == "Bearer"
    for right in ("Bearer sesame", "bearer  sesame"):
        assert client.post("/v1/infer", json=RELU, headers={"authorization": right}).status_code == 200


def test_the_app_works_below_a_prefix():
    outer = FastAPI()
    outer.mount("/shapes", create_app(Settings(token="sesame"), shapeinfer.builtin_registry()))
    client = TestClient(outer)
    refusal(client.get("/shapes/v1/types"), 401, "unauthorized")
    assert client.post("/shapes/v1/infer", json=RELU, headers={"authorization": "Bearer sesame"}).status_code == 200
    assert "/shapes/openapi.json" in client.get("/shapes/docs").text


def test_cors_is_off_unless_set(client, client_with):
    allow, page = "access-control-allow-origin", {"origin": "https://a.example"}
    assert allow not in client.post("/v1/infer", json=RELU, headers=page).headers
    shared = client_with(cors_origins="https://a.example/, https://b.example", token="sesame")
    asking = {"access-control-request-method": "POST", "access-control-request-headers": "authorization"}
    assert shared.options("/v1/infer", headers=page | asking).headers[allow] == "https://a.example"
    assert shared.post("/v1/infer", json=RELU, headers=page).headers[allow] == "https://a.example"
    assert allow not in shared.post("/v1/infer", json=RELU, headers={"origin": "https://c.example"}).headers


def test_a_failed_plugin_fails_readiness_and_nothing_else(client_with):
    assert client_with().get("/readyz").json() == {"status": "ok"}
    client = client_with(shapeinfer.builtin_registry().with_plugins({"hollow": object()}))
    assert "hollow" in refusal(client.get("/readyz"), 503, "not_ready")["detail"]
    assert [plugin["status"] for plugin in client.get("/v1/plugins").json()["plugins"]] == ["loaded", "failed"]
    assert client.head("/healthz").status_code == client.post("/v1/infer", json=RELU).status_code == 200


def test_the_docs_page_needs_no_other_host(client):
    page = client.get("/docs").text
    assert "://" not in page
    assets = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert [client.get(asset).status_code for asset in assets] == [200] * 3


def test_a_request_id_is_kept_only_where_it_is_plain(client):
    def answered(given):
        return client.get("/nowhere", headers={"x-request-id": given}).headers["x-request-id"]

    assert answered("trace-17") == "trace-17"
    made = [answered(given) for given in ("", 'a"b', "a b", "a\\", "x" * 129)]
    assert len(set(made)) == 5 and all(re.fullmatch(r"[0-9a-f-]+", each) for each in made)


def test_the_log_is_json_and_holds_no_content(start):
    server = start(token="secret-token")
    http = server.http
    http.headers["authorization"] = "Bearer secret-token"
    responses = [
        http.post("/v1/infer", json={"type": "secret\x1b[31m\n"}),
        http.post("/v1/infer", json={"type": "Raise", "domain": "faulty", "inputs": [["secret"]]}),
        http.post("/v1/models/infer?tensors=secret*", json=graph_of("ReLU", shape=["secret"])),
        http.post("/v1/models/infer", content=b"secret", headers={"content-type": "multipart/form-data; boundary=b"}),
        http.get("/v1/types/secret/secret"),
        http.get("/secret%0A%22"),
    ]
    assert "'faulty'" in refusal(responses[1], 500, "plugin_error")["detail"]
    until(lambda: server.log_text().count('"event":"request"') == len(responses))
    lines = [line for line in server.log() if line["event"] == "request"]
    assert [(line["request_id"], line["status"]) for line in lines] == [
        (response.headers["x-request-id"], response.status_code) for response in responses
    ]
    assert [line["route"] for line in lines[-2:]] == ["/v1/types/{domain}/{name}", "other"]
    assert lines[1]["trace"][-1] == "RuntimeError" and "faulty_plugin.py" in lines[1]["trace"][-2]
    assert "secret" not in server.log_text()


def test_our_own_fault_is_a_problem_without_its_message(client_with, monkeypatch, capsys):
    monkeypatch.setattr("shapeinfer_api.routes.plugin_list", lambda registry: {}["secret"])
    response = client_with().get("/v1/plugins")
    refusal(response, 500, "internal_error")
    logged = capsys.readouterr().err
    assert "KeyError" in logged and response.headers["x-request-id"] in logged
    assert "secret" not in logged + response.text


def test_metrics_add_up_over_workers_and_have_bounded_labels(start):
    server = start(workers=2, max_rank=2)
    fresh = {"connection": "close"}
    processes, sent = set(), 0
    spin = {"type": "Spin", "domain": "faulty", "params": {"amount": 0}, "inputs": [[1]]}

    def both_have_answered():
        nonlocal sent
        sent += 1
        # Each process numbers its requests after a prefix of its own.
        processes.add(server.http.post("/v1/infer", json=spin, headers=fresh).headers["x-request-id"].split("-")[0])
        return len(processes) == 2

    until(both_have_answered)
    for number in range(10):
        server.http.get(f"/odd/{number}", headers=fresh)
        server.http.get(f"/v1/types/ie/Odd{number}", headers=fresh)
    refusal(server.http.post("/v1/infer", json={"type": "ReLU", "inputs": [[1, 1, 1]]}), 413, "too_large")

    def counts(http: httpx2.Client):
        families = text_string_to_metric_families(http.get("/metrics", headers=fresh).text)
        samples = [s for family in families for s in family.samples if s.name == "shapeinfer_requests_total"]
        return {(s.labels["route"], s.labels["code"]): s.value for s in samples if s.labels["route"] != "/metrics"}

    expected = {
        ("/v1/infer", ""): sent,
        ("/v1/infer", "too_large"): 1,
        ("other", "not_found"): 10,
        ("/v1/types/{domain}/{name}", "unknown_type"): 10,
    }
    until(lambda: counts(server.http) == expected, 20)  # a request is counted just after its answer is sent
    assert [counts(server.http) for _ in range(4)] == [expected] * 4
