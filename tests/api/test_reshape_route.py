"""`POST /v1/models/reshape`."""

import pytest

import shapeinfer
from api_harness import refusal
from harness import ROOT, cli

PATCHES = ROOT / "examples" / "patches.onnxtxt"
FILES = {"model": ("patches.onnxtxt", PATCHES.read_bytes())}
PATH = "/v1/models/reshape"


def test_it_gives_the_file_and_the_changes_that_the_command_does(client, tmp_path):
    printed = cli("reshape", PATCHES, "-i", "N,3,32,32", "-o", tmp_path / "new.onnx", "--json").json
    form = {"inputs": '["N", 3, 32, 32]'}
    response = client.post(PATH, files=FILES, data=form)
    assert response.headers["content-disposition"] == 'attachment; filename="patches.reshaped.onnx"'
    assert response.content == (tmp_path / "new.onnx").read_bytes()
    listed = client.post(f"{PATH}?changes=true", files=FILES, data=form)
    assert (listed.headers["content-type"], listed.json()) == ("application/json", printed)


@pytest.mark.parametrize("fold", ["true", "false"])
def test_fold(client, fold):
    dynamic = shapeinfer.load(PATCHES).reshape(["N", 3, 32, 32]).to_bytes()
    response = client.post(PATH, params={"fold": fold}, files={"model": dynamic}, data={"sizes": '{"N": 2}'})
    assert (
        client.post(PATH, files={"model": dynamic}, data={"sizes": '{"N": 2}', "fold": fold}).content
        == response.content
    )
    result = shapeinfer.load(response.content).infer()
    assert result["y"].shape == (2, 65, 3)
    assert ("Shape" in {layer.type for layer in result.layers}) == (fold == "false")


def test_refusals(client):
    response = client.post(PATH, files=FILES, data={"inputs": "[1, 4, 32, 32]"})
    refusal(response, 422, "cannot_reshape")
    assert response.json()["layer"] in ("flatten", "concat")
    refusal(client.post(PATH, files={"model": (ROOT / "examples" / "unet.json").read_bytes()}), 422, "cannot_reshape")
    refusal(client.post(f"{PATH}?fold=perhaps", files=FILES), 422, "invalid_request")
