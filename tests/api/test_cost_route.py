"""`POST /v1/models/cost`, and the cost of single layers."""

import pytest
from pydantic import TypeAdapter

from harness import ROOT, cli
from shapeinfer_api.cost_schemas import CostAnswer

FILE = ROOT / "examples" / "unet.json"
PATH = "/v1/models/cost"
BUDGET = {"sizes": '{"H": 32, "W": 32}', "largest": "N", "max_bytes": "1GiB", "depth": "1"}
LINEAR = {"type": "FullyConnected", "params": {"out-size": 3}, "inputs": [["N", 4]]}


@pytest.mark.parametrize("place", ["data", "params"])
def test_it_answers_what_the_command_prints(client, place):
    answer = client.post(PATH, files={"model": FILE.read_bytes()}, **{place: BUDGET}).json()
    flags = ("--size", "H=32,W=32", "--largest", "N", "--max-bytes", "1GiB", "--depth", "1")
    assert answer == cli("cost", FILE, "--json", *flags).json
    assert TypeAdapter(CostAnswer).validate_python(answer, strict=True) == answer
    assert answer["largest"] > 1


def test_a_form_may_send_its_fields_empty(client):
    answer = client.post(PATH, files={"model": FILE.read_bytes()}, data=dict.fromkeys(BUDGET, "")).json()
    assert answer["complete"]
    assert "largest" not in answer


@pytest.mark.parametrize(("field", "text"), [("depth", "deep"), ("max_bytes", "lots"), ("largest", "batch")])
def test_a_wrong_field_is_named(client, field, text):
    answer = client.post(PATH, files={"model": FILE.read_bytes()}, data=BUDGET | {field: text})
    assert (answer.status_code, answer.json()["field"]) == (422, field)


def test_a_layer_has_its_cost_on_request(client):
    plain = client.post("/v1/infer", json=LINEAR).json()
    with_cost = client.post("/v1/infer?cost=true", json=LINEAR).json()
    assert with_cost == plain | {"macs": "12*N", "parameters": 15}
    assert "macs" not in plain
    assert client.post("/v1/infer/batch?cost=true", json={"layers": [LINEAR]}).json() == {"results": [with_cost]}
    assert client.post("/v1/infer?cost=maybe", json=LINEAR).status_code == 422


def test_a_large_request_has_it_too(client):
    """It is answered in another process."""
    assert client.post("/v1/infer?cost=true", json=LINEAR | {"inputs": [["N" * 150, 4]]}).json()["parameters"] == 15
