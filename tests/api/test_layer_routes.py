"""Single layers, batches, layouts and the catalog, with good requests and bad ones."""

import json
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

import shapeinfer
from api_harness import refusal

CONVOLUTION = {
    "type": "Convolution",
    "params": {"kernel": 7, "strides": 2, "output": 64},
    "inputs": [["N", 3, "H", 224]],
}
RELU = {"type": "ReLU", "inputs": [[1, 3]]}


def test_a_layer_gives_formulas_and_conditions(client):
    answer = client.post("/v1/infer", json=CONVOLUTION).json()
    assert answer["outputs"] == [{"shape": ["N", 64, "(H - 5)//2", 109], "dtype": None}]
    assert answer["symbols"] == {"N": {"min": 1, "max": None}, "H": {"min": 1, "max": None}}
    assert [condition["expr"] for condition in answer["conditions"]] == ["H >= 7"]
    assert answer["problems"] == []


@pytest.mark.parametrize(
    "content_type",
    [None, "application/x-www-form-urlencoded", "text/plain;charset=UTF-8", "Application/JSON ; a=b", "a/b+json"],
)
def test_json_is_taken_as_clients_label_it(client, content_type):
    headers = {"content-type": content_type} if content_type else {}
    assert client.post("/v1/infer", content=json.dumps(RELU), headers=headers).json()["outputs"][0]["shape"] == [1, 3]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_json_is_taken_as_editors_save_it(client, encoding):
    body = json.dumps(RELU, indent=1).replace("\n", "\r\n").encode(encoding)
    assert client.post("/v1/infer", content=body).json()["outputs"][0]["shape"] == [1, 3]


def test_null_is_an_omitted_field(client):
    request = RELU | dict.fromkeys(["params", "domain", "version", "num_outputs"])
    assert client.post("/v1/infer", json=request).json()["outputs"][0]["shape"] == [1, 3]


BAD_JSON = {
    "empty": b"",
    "cut short": b'{"type": "ReLU"',
    "trailing text": b"{} x",
    "no UTF-8": b'{"type": "\xff"}',
    "half of UTF-16": b"\xff\xfe{",
    "lone surrogate": rb'{"type": "\ud800"}',
    "lone surrogate in a key": rb'{"\udc00": 1}',
    "NaN": b'{"type": "ReLU", "inputs": [[NaN]]}',
    "infinity": b'{"type": "ReLU", "inputs": [[-Infinity]]}',
    "endless number": b'{"type": "ReLU", "inputs": [[%b]]}' % (b"9" * 100_000),
    "deep lists": b"[" * 100_000,
    "deep objects": b'{"a":' * 1000 + b"1" + b"}" * 1000,
}


@pytest.mark.parametrize("path", ["/v1/infer", "/v1/infer/batch", "/v1/layout"])
@pytest.mark.parametrize("fault", BAD_JSON)
def test_bad_json_is_refused(client, path, fault):
    assert "no valid JSON" in refusal(client.post(path, content=BAD_JSON[fault]), 422, "invalid_request")["detail"]


@pytest.mark.parametrize(
    ("body", "status", "code", "words"),
    [
        ("[1]", 422, "invalid_request", "expected a JSON object"),
        ('{"inputs": []}', 422, "invalid_request", "'type' is required"),
        ('{"type": "ReLU", "input": []}', 422, "invalid_request", "did you mean 'inputs'?"),
        ('{"type": "ReLU", "zzz": []}', 422, "invalid_request", "expected type, inputs, params"),
        ('{"type": 5}', 422, "invalid_request", "expected a name"),
        ('{"type": "ReLU", "version": 1e999}', 422, "invalid_request", "version"),
        ('{"type": "Convolutoin"}', 422, "unknown_type", "did you mean 'Convolution'?"),
        ('{"type": "ReLU", "domain": "nope"}', 422, "unknown_domain", "ie"),
        ('{"type": "ReLU", "params": [1]}', 422, "invalid_params", "by name"),
        ('{"type": "Pooling", "params": {"kernel": 2, "stides": 2}}', 422, "invalid_params", "'strides'"),
        ('{"type": "ReLU", "inputs": [1, 3]}', 422, "invalid_inputs", "a list of inputs"),
        ('{"type": "ReLU", "inputs": [[1e999]]}', 422, "invalid_inputs", "inf"),
        (f'{{"type": "ReLU", "inputs": [[{"9" * 4000}]]}}', 413, "too_large", "SHAPEINFER_MAX_DIGITS"),
        ('{"type": "Concat", "inputs": [[1, 2, 28], [1, 2, 27]]}', 422, "shape_mismatch", "27"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_request_says_what_is_wrong(client, body, status, code, words):
    assert words in refusal(client.post("/v1/infer", content=body), status, code)["detail"]


def test_wrong_paths_methods_and_content_types(client):
    assert "did you mean '/v1/infer'?" in refusal(client.post("/v1/infer/"), 404, "not_found")["detail"]
    refusal(client.get("/docs/assets/none.js"), 404, "not_found")
    response = client.get("/v1/infer")
    refusal(response, 405, "method_not_allowed")
    assert response.headers["allow"] == "POST"
    for path in ("/v1/infer", "/v1/models/infer"):
        response = client.post(path, content=b"{}", headers={"content-type": "image/png"})
        assert refusal(response, 415, "unsupported_media_type")["found"] == "image/png"


@pytest.mark.parametrize("repeats", [1, 300], ids=["on the loop", "in the pool"])
def test_a_batch_answers_in_order_past_errors(client, repeats):
    layers = [RELU, {"type": "Nope"}, 7, CONVOLUTION] * repeats
    results = client.post("/v1/infer/batch", json={"layers": layers}).json()["results"]
    alone = [client.post("/v1/infer", json=layer).json() for layer in layers[:4]]
    assert results == [alone[0], {"error": alone[1]}, {"error": alone[2]}, alone[3]] * repeats
    assert [result["error"]["code"] for result in results[1:3]] == ["unknown_type", "invalid_request"]


def test_a_batch_needs_a_list(client):
    assert client.post("/v1/infer/batch", json={"layers": []}).json() == {"results": []}
    assert refusal(client.post("/v1/infer/batch", json={"layers": {}}), 422, "invalid_request")["field"] == "layers"
    assert "'layers'?" in refusal(client.post("/v1/infer/batch", json={"layer": []}), 422, "invalid_request")["detail"]


def test_a_layout(client):
    request = {"shape": [2, 3, 4], "dtype": "float32", "minor_to_major": [0, 1, 2], "index": [1, 2, 3]}
    answer = client.post("/v1/layout", json=request).json()
    assert (answer["bytes"], answer["strides"], answer["offset"]) == (96, [1, 2, 6], 1 + 2 * 2 + 3 * 6)
    refusal(client.post("/v1/layout", json={"dtype": "float32"}), 422, "invalid_request")


def test_a_type_is_described(client):
    described = client.get("/v1/types/ie/convolution").json()
    assert (described["name"], described["kind"], described["plugin"]) == ("Convolution", "window", "builtin")
    assert described["inputs"][0]["optional"] is False
    assert "kernel" in described["params"]["properties"]
    assert "'Convolution'?" in refusal(client.get("/v1/types/ie/Convolutoin"), 404, "unknown_type")["detail"]
    refusal(client.get("/v1/types/nope/ReLU"), 404, "unknown_domain")
    refusal(client.get("/v1/types/ie/ReLU?version=x"), 422, "invalid_request")
    refusal(client.get("/v1/types?domain=nope"), 422, "unknown_domain")
    assert {entry["domain"] for entry in client.get("/v1/types?domain=ie").json()["types"]} == {"ie"}


def test_every_listed_type_has_an_example_that_works(client):
    listed = client.get("/v1/types").json()["types"]
    assert len(listed) == len(shapeinfer.default_registry().rules())
    examples = []
    for entry in listed:
        for version in entry["versions"]:
            described = client.get(f"/v1/types/{entry['domain']}/{entry['name']}?version={version}").json()
            assert described["since"] == version and described["example"], described
            assert not set(described["ignored"]) & set(described["params"].get("properties", ()))
            examples.append(described["example"])
    results = client.post("/v1/infer/batch", json={"layers": examples}).json()["results"]
    assert [(example, result) for example, result in zip(examples, results, strict=True) if "error" in result] == []


def test_a_parameter_model_that_cannot_be_built_names_its_plugin(client_with):
    class Unfinished(shapeinfer.Params):
        size: "Undefined"  # noqa: F821

    class Plugin:
        @shapeinfer.hookimpl
        def shapeinfer_rules(self):
            return [shapeinfer.rule("Odd", domain="acme", params=Unfinished)(lambda ctx, params, x: x)]

    client = client_with(shapeinfer.builtin_registry().with_plugins({"acme": Plugin()}))
    assert "'acme'" in refusal(client.get("/v1/types/acme/Odd"), 500, "plugin_error")["detail"]


def test_an_error_carries_the_field_at_fault(client):
    def place(code, **request):
        error = refusal(client.post("/v1/infer", json=request), 422, code)
        return error["field"], error.get("part")

    assert place("shape_mismatch", type="Concat", inputs=["1x3x27x28", "1x3x28x28"]) == ("inputs.1", None)
    assert place("shape_mismatch", type="nn.Conv2d(3, 8, 11)", inputs=["1x3x9x9"]) == ("params.kernel_size", None)
    assert place("invalid_inputs", type="ReLU", inputs=[{"shape": [2], "value": [1]}]) == ("inputs.0", "value")


def test_other_requests_are_answered_during_a_search(client, monkeypatch):
    begun, answered = Event(), Event()

    def slow_list(*arguments, **options):
        begun.set()
        return {"was_overtaken": answered.wait(30)}

    monkeypatch.setattr("shapeinfer_api.routes.type_list", slow_list)
    with ThreadPoolExecutor(1) as threads:
        search = threads.submit(client.get, "/v1/types?search=conv")
        assert begun.wait(30)
        assert client.get("/healthz").status_code == 200
        answered.set()
        assert search.result().json() == {"was_overtaken": True}


def test_a_search_that_is_too_long_or_cannot_be_read_is_refused(client):
    assert "never closed" in refusal(client.get("/v1/types?search=Linear(4,"), 422, "invalid_request")["detail"]
    assert client.get("/v1/types", params={"search": "q" * 4000}).json() == {"types": []}
    refusal(client.get("/v1/types", params={"search": "q" * 4001}), 422, "invalid_request")
