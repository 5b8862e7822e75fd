"""Models as forms and as bodies."""

import json
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

import shapeinfer
from api_harness import graph_of, refusal
from shapeinfer.graph import Format, GraphBuilder

IR = (Path(__file__).parents[2] / "examples" / "tiny-legacy.xml").read_bytes()
SKIP = {
    "inputs": {"x": {"shape": ["N", 3, "H", 32], "dtype": "float32"}},
    "layers": [
        {
            "name": "down",
            "type": "Pooling",
            "params": {"kernel": 2, "strides": 2, "rounding_type": "ceil"},
            "inputs": ["x"],
        },
        {"name": "up", "type": "Deconvolution", "params": {"kernel": 2, "strides": 2, "output": 5}, "inputs": ["down"]},
        {"name": "join", "type": "Concat", "params": {"axis": 1}, "inputs": ["x", "up"]},
    ],
}
FORM = {"content-type": "multipart/form-data; boundary=b"}


def form(*parts):
    head = b'--b\r\nContent-Disposition: form-data; name="%b"\r\n\r\n%b\r\n'
    return b"".join(head % part for part in parts) + b"--b--\r\n"


@pytest.fixture(autouse=True)
def no_file_is_left(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    yield
    assert list(tmp_path.iterdir()) == []


def test_every_way_to_send_a_model_gives_one_answer(client):
    text, inputs = json.dumps(SKIP).encode(), '{"x": [2, 3, 8, 32]}'
    ways = [
        {"json": SKIP, "params": {"inputs": inputs}},
        {"content": text, "params": {"inputs": inputs}, "headers": {"content-type": "application/octet-stream"}},
        {"files": {"model": ("../../net.ONNX", text)}, "data": {"inputs": inputs}},
        {"files": {"inputs": ("in.json", inputs.encode("utf-16")), "weights": ("", b""), "model": ("m", text)}},
        {"content": form((b"model", text), (b"inputs", inputs.encode())), "headers": FORM},
    ]
    answers = [client.post("/v1/models/infer", **way).json() for way in ways]
    assert answers[0]["outputs"] == {"join:0": {"shape": [2, 8, 8, 32], "dtype": "float32"}}
    assert answers == [answers[0]] * len(ways)


def test_query_parameters_choose_the_answers_parts(client):
    plain = client.post("/v1/models/infer", json=SKIP).json()
    assert list(plain["tensors"]) == ["x", "down:0", "up:0", "join:0"]
    assert not {"layers", "summary", "suggestions"} & set(plain)
    query = {"tensors": ["do*", "up"], "layers": "true", "summary": "true", "inputs": "[1, 3, 2, 32]"}
    answer = client.post("/v1/models/infer", json=SKIP, params=query).json()
    assert list(answer["tensors"]) == ["down:0", "up:0"]
    assert answer["layers"][-1]["inputs"] == ["x", "up:0"]
    assert answer["summary"]["largest_tensor"] == {"name": "join:0", "bytes": 8 * 2 * 32 * 4}
    assert client.post("/v1/models/infer?tensors=", json=SKIP).json()["tensors"] == {}


def test_a_failed_layer_is_a_problem_with_a_size_that_works(client):
    response = client.post("/v1/models/infer", json=SKIP, params={"inputs": '{"x": [1, 3, 9, 32]}'})
    assert response.status_code == 200
    assert [(p["layer"], p["code"]) for p in response.json()["problems"]] == [("join", "shape_mismatch")]
    assert response.json()["suggestions"][0]["inputs"]["x"][2] in (8, 10)


def test_sizes(client):
    rule = client.post("/v1/models/sizes", json=SKIP).json()["sizes"]["H"]
    assert (rule["min"], rule["max"], rule["period"], rule["residues"]) == (2, None, 2, [0])


def test_explain_takes_its_tensor_from_the_query_or_the_form(client):
    answer = client.post("/v1/models/explain?tensor=down", json=SKIP).json()
    assert [step["layer"] for step in answer["dims"][3]["steps"]] == ["x", "down"]
    files = {"model": json.dumps(SKIP).encode()}
    assert client.post("/v1/models/explain", files=files, data={"tensor": "down"}).json() == answer
    assert refusal(client.post("/v1/models/explain", json=SKIP), 422, "invalid_request")["field"] == "tensor"


def test_annotate_gives_the_file_with_new_dims_and_a_harmless_name(client):
    files = {"model": ("../a;\u00e9 <b>.xml", IR)}
    response = client.post("/v1/models/annotate", files=files, data={"inputs": "[2, 3, 128, 32]"})
    port = ElementTree.fromstring(response.content).find(".//layer[@name='pool']/output/port")
    assert [int(dim.text) for dim in port] == [2, 8, 32, 8]
    assert response.headers["content-disposition"] == 'attachment; filename="a____b_.annotated.xml"'
    refusal(client.post("/v1/models/annotate", files=files, data={"inputs": "[2, 3]"}), 422, "invalid_inputs")


@pytest.mark.parametrize(
    ("query", "body", "code", "words"),
    [
        ("", form((b"inputs", b"{}")), "invalid_request", "'model' is required"),
        ("", form((b"modle", IR)), "invalid_request", "did you mean 'model'?"),
        ("", form((b"model", IR), (b"model", IR)), "invalid_request", "twice"),
        ("?inputs=[1]", form((b"model", IR), (b"inputs", b"[2]")), "invalid_request", "twice"),
        ("", form((b"model", IR), (b"inputs", b"{x}")), "invalid_request", "'inputs' is no valid JSON"),
        ("", form((b"model", IR), (b"inputs", b'{"imag": [1]}')), "invalid_inputs", "image"),
        ("", form((b"model", IR))[:-9], "invalid_request", "cut short"),
        ("", b"--b\r\nno header\r\n\r\n\r\n--b--\r\n", "invalid_request", "no valid multipart"),
        ("", form((b"x" * 20_000, b"")), "invalid_request", ""),
        ("", form((b"model", b"")), "unreadable_model", "empty"),
        ("", form((b"model", IR[:900])), "unreadable_model", "XML"),
        ("", form((b"model", b"a poem")), "unknown_format", ""),
        ("?tensor=a", form((b"model", IR)), "invalid_request", "did you mean 'tensors'?"),
        ("?layers=maybe", form((b"model", IR)), "invalid_request", "true or false"),
    ],
    ids=range(14),
)
def test_a_bad_upload_says_what_is_wrong(client, query, body, code, words):
    response = client.post(f"/v1/models/infer{query}", content=body, headers=FORM)
    assert words in refusal(response, 422, code)["detail"]


def test_a_form_needs_its_boundary(client):
    response = client.post("/v1/models/infer", content=b"x", headers={"content-type": "multipart/form-data"})
    assert "boundary" in refusal(response, 422, "invalid_request")["detail"]


def test_a_path_is_content_and_never_opened(client, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "net.xml"
    path.write_bytes(IR)
    response = client.post("/v1/models/infer", content=form((b"model", bytes(path))), headers=FORM)
    refusal(response, 422, "unknown_format")


def test_xml_entities_are_refused(client):
    body = IR.replace(b"<net ", b'<!DOCTYPE net [<!ENTITY e "tiny">]><net ').replace(b'"conv"', b'"&e;"')
    refusal(client.post("/v1/models/infer", files={"model": body}), 422, "unreadable_model")


def test_a_reader_gets_the_bytes_and_no_path(client_with):
    weights = bytes(range(256)) * 2000 + b"\r\n--"

    def read(source, registry):
        assert source.path is None and source.weights.read() == weights
        builder = GraphBuilder(registry)
        builder.add_input("half of a pair: \ud800", [len(source.data), len(source.weights)])
        return builder.build()

    class Plugin:
        @shapeinfer.hookimpl
        def shapeinfer_formats(self):
            return [Format(name="probe", detect=lambda source: source.data.read() == b"probe", read=read)]

    client = client_with(shapeinfer.builtin_registry().with_plugins({"probe": Plugin()}))
    answer = client.post("/v1/models/infer", files={"model": b"probe", "weights": weights}).json()
    assert answer["inputs"] == {"half of a pair: \ud800": {"shape": [5, len(weights)], "dtype": None}}


def test_names_come_back_as_they_were_sent(client):
    name = '<script>\x1b[31m"\r\n\u202e\u5c64'
    graph = graph_of("ReLU")
    graph["layers"][0]["name"] = name
    response = client.post("/v1/models/infer", json=graph)
    assert list(response.json()["outputs"]) == [f"{name}:0"]
    assert b"\x1b" not in response.content and response.headers["x-content-type-options"] == "nosniff"


def test_a_name_in_place_of_the_file_says_how_to_send_it(client):
    response = client.post("/v1/models/infer", files={"model": (None, "models/unet.onnx")})
    assert "-F model=@FILE" in refusal(response, 422, "unknown_format")["detail"]


def test_sizes_by_name_in_a_form(client):
    def post(route, sizes):
        return client.post(f"/v1/models/{route}", files={"model": json.dumps(SKIP).encode()}, data={"sizes": sizes})

    example = post("sizes", "").json()["example"]
    assert post("infer", json.dumps(example)).json()["outputs"]["join:0"]["shape"] == [2, 8, 224, 32]
    assert refusal(post("infer", '{"n": 1}'), 422, "invalid_inputs")["expected"] == ["N", "H"]
    assert "'sizes'" in refusal(post("infer", "N=1"), 422, "invalid_request")["detail"]


def test_sizes_by_name_in_an_annotated_file(client):
    data = {"inputs": '["N", 3, 64, 64]', "sizes": '{"N": 5}'}
    annotated = client.post("/v1/models/annotate", files={"model": IR}, data=data).content
    assert shapeinfer.load(annotated).infer()["image"].shape == (5, 3, 64, 64)


def test_details_come_only_on_request(client):
    assert "details" not in client.post("/v1/models/infer", json=SKIP).json()
    details = client.post("/v1/models/infer?details=true&tensors=", json=SKIP).json()["details"]
    assert details["layers"][-1]["attributes"] == {"axis": "1"}
    assert details["tensors"]["join:0"]["shape"] == ["N", 8, "H", 32]
