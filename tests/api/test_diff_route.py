"""`POST /v1/models/diff`."""

import json

import pytest

from harness import ROOT, cli

UNET = (ROOT / "examples" / "unet.json").read_bytes()
LIMITED = UNET.replace(b'"N"', b'"batch:1..8"')
PATH = "/v1/models/diff"


def test_it_answers_what_the_command_prints(client, tmp_path):
    saved = client.post("/v1/models/infer", files={"model": UNET}).content
    answer = client.post(PATH, files={"old": saved, "new": LIMITED, "new_weights": b""})
    assert answer.status_code == 200
    assert answer.json()["compatible"] is False
    assert answer.json()["differences"][0]["example"]["sizes"]["N"] == 9
    (tmp_path / "old").write_bytes(saved)
    (tmp_path / "new").write_bytes(LIMITED)
    status, out, _ = cli("diff", tmp_path / "old", tmp_path / "new", "--json")
    assert (status, json.loads(out)) == (1, answer.json())


@pytest.mark.parametrize("fields", [{"sizes": '{"N": 8}'}, {"inputs": "[4, 3, 32, 32]"}])
def test_inputs_and_sizes_narrow_it(client, fields):
    assert client.post(PATH, files={"old": UNET, "new": LIMITED}, data=fields).json()["compatible"] is True


@pytest.mark.parametrize(
    ("sent", "status", "field"),
    [
        ({"files": {"old": UNET}}, 422, "new"),
        ({"files": {"model": UNET}}, 422, "model"),
        ({"files": {"old": b"no model", "new": UNET}}, 422, "old"),
        ({"files": {"old": UNET, "new": UNET}, "data": {"sizes": '{"M": 1}'}}, 422, "sizes"),
        ({"json": {}}, 415, None),
    ],
)
def test_a_wrong_request_names_its_field(client, sent, status, field):
    answer = client.post(PATH, **sent)
    assert (answer.status_code, answer.json().get("field")) == (status, field)
