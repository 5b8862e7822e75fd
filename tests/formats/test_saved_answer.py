"""Saved answers, as the old side of `diff`."""

import json

import pytest

import shapeinfer
from harness import ROOT

UNET = ROOT / "examples" / "unet.json"
ANSWER = shapeinfer.load(UNET).infer().to_json()


def test_an_answer_of_the_first_release():
    assert shapeinfer.diff(ROOT / "tests" / "formats" / "fixtures" / "answer-v1.json", UNET).differences == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_as_shells_and_formatters_save_it(encoding):
    text = json.dumps(ANSWER, indent=2, sort_keys=True).replace("\n", "\r\n")
    assert shapeinfer.diff(text.encode(encoding), UNET).differences == []


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (json.dumps(ANSWER)[:300].encode(), "OLD: the file is no valid JSON"),
        ({key: value for key, value in ANSWER.items() if key != "conditions"}, "'conditions': field required"),
        (ANSWER | {"symbols": {}}, "'N' is not among its symbols"),
        (ANSWER | {"conditions": [{"expr": "H +"}]}, "is no formula"),
        (ANSWER | {"symbols": {"N": {"min": 2, "max": 1}}}, "is empty"),
        (ANSWER | {"outputs": {"y": {"shape": [1.5], "dtype": None}}}, "outputs.y.shape.0"),
        ({"status": 422, "code": "unreadable_model", "detail": "can't read it"}, "is an error"),
    ],
)
def test_a_damaged_answer_is_refused(saved, message):
    with pytest.raises(shapeinfer.UnreadableModelError, match=message):
        shapeinfer.diff(saved, UNET)


def test_only_old_may_be_an_answer():
    with pytest.raises(shapeinfer.InvalidRequestError, match="NEW: expected a model"):
        shapeinfer.diff(UNET, ANSWER)


def test_sizes_that_it_does_not_cover_are_refused():
    with pytest.raises(shapeinfer.InvalidInputsError, match="OLD doesn't cover"):
        shapeinfer.diff(ANSWER, UNET, sizes={"N": 0})
