"""The OpenAPI document against a real server: its own examples, and requests that Schemathesis makes up.

HYPOTHESIS_EXAMPLES sets how many of those each operation gets.
"""

import os

import pytest
import schemathesis
from hypothesis import given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from api_harness import LiveServer

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
POSTS = ["infer", "infer/batch", "layout", "models/infer", "models/sizes", "models/explain", "models/annotate"]
POSTS += ["models/cost"]
GETS = ["/v1/types", "/v1/types/{domain}/{name}", "/v1/plugins", "/healthz", "/readyz", "/metrics"]
FORMS = ["models/diff"]  # they take no JSON
ONNX_ONLY = ["models/reshape"]  # it refuses the examples, which are JSON graphs
OPERATIONS = [(f"/v1/{path}", "POST") for path in POSTS + FORMS + ONNX_ONLY] + [(path, "GET") for path in GETS]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with LiveServer(tmp_path_factory.mktemp("openapi"), plugins="onnx") as made:
        yield made


@pytest.fixture(scope="module")
def schema(server):
    return schemathesis.openapi.from_dict(server.http.get("/openapi.json").json())


def test_the_document_is_valid_and_complete(schema):
    schema.validate()
    paths = schema.raw_schema["paths"]
    assert sorted((path, method.upper()) for path in paths for method in paths[path]) == sorted(OPERATIONS)


@pytest.mark.parametrize("path", [f"/v1/{path}" for path in POSTS if path != "models/annotate"])
def test_the_examples_work_and_their_answers_fit_the_schema(server, schema, path):
    operation = schema.raw_schema["paths"][path]["post"]
    shown = {each["name"]: each["example"] for each in operation.get("parameters", ()) if "example" in each}
    names = {each["name"] for each in operation.get("parameters", ())}
    queries = [shown]
    if "inputs" in names:  # at a size that fails, and with every optional part
        queries.append(
            shown | {"inputs": "[1, 3, 9, 32]"} | dict.fromkeys(names & {"layers", "summary", "details"}, "true")
        )
    for example in operation["requestBody"]["content"]["application/json"]["examples"].values():
        for query in queries:
            case = schema[path]["POST"].Case(body=example["value"], query=query, media_type="application/json")
            assert case.call_and_validate(base_url=server.url, checks=CHECKS).status_code == 200


@pytest.mark.parametrize(("path", "method"), OPERATIONS)
def test_made_up_requests_get_no_500_and_no_answer_outside_the_schema(server, schema, path, method):
    operation = schema[path][method]
    cases = operation.as_strategy()
    if method == "POST":
        cases |= operation.as_strategy(generation_mode=schemathesis.GenerationMode.NEGATIVE)

    @settings(max_examples=int(os.environ.get("HYPOTHESIS_EXAMPLES", 20)))
    @given(cases)
    def check(case):
        case.call_and_validate(base_url=server.url, checks=CHECKS)

    check()
