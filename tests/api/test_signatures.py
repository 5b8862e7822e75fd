"""Choosing one of a file's entry points over HTTP."""

import lzma

import pytest

from api_harness import refusal
from harness import ROOT

SAVED_MODEL = lzma.decompress((ROOT / "plugins/tensorflow/tests/recorded/tensorflow/tagger.pb.xz").read_bytes())


@pytest.mark.parametrize("place", ["data", "params"])
@pytest.mark.parametrize(("signature", "outputs"), [("", ["best", "tags"]), ("embed", ["vectors"])])
def test_it_is_taken_from_the_form_or_the_query(client, place, signature, outputs):
    answer = client.post("/v1/models/infer", files={"model": SAVED_MODEL}, **{place: {"signature": signature}}).json()
    assert list(answer["outputs"]) == outputs


def test_a_diff_reads_it_of_both_models(client):
    files = {"old": SAVED_MODEL, "new": SAVED_MODEL}
    assert client.post("/v1/models/diff", files=files, data={"signature": "embed"}).json()["compatible"]
    refusal(client.post("/v1/models/diff", files=files, data={"signature": "other"}), 422, "invalid_request")
