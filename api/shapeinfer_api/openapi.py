"""The OpenAPI document. Routes name their schemas, which are built only when the document is asked for."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI
from pydantic import TypeAdapter
from typing_extensions import is_typeddict

from shapeinfer_api import cost_schemas, examples, failures, schemas
from shapeinfer_api.gateway import PROTECTED

_REFERENCE = "#/components/schemas/{model}"
_ERRORS = {
    401: "The token is missing or wrong: `unauthorized`.",
    404: "There is no such type: `unknown_domain`, `unknown_type`, `not_found`.",
    408: "The body stopped arriving: `request_timeout`.",
    413: "A limit was passed: `too_large`. The detail names its setting.",
    415: "The content type is none that this takes: `unsupported_media_type`.",
    422: "The request can't be answered. `code` says why, and `field` where.",
    500: "A fault of a plugin (`plugin_error`) or of the service (`internal_error`).",
    503: "Not now: `busy` or `worker_lost` (both with Retry-After), `deadline`, or `not_ready`.",
}
WORK_ERRORS = (408, 413, 415, 422, 500, 503)


def _schema(described: type) -> dict[str, Any]:
    return {"schema": {"$ref": _REFERENCE.format(model=described.__name__)}}


def _json(described: type, samples: Mapping[str, Any]) -> dict[str, Any]:
    shown = {title: {"summary": title, "value": value} for title, value in samples.items()}
    return {"application/json": _schema(described) | {"examples": shown}}


def answers(described: type | str, *errors: int) -> dict[int | str, dict[str, Any]]:
    """An operation's responses. `described` is the schema of its JSON answer, or the media type of another answer."""
    content = {described: {}} if isinstance(described, str) else {"application/json": _schema(described)}
    return {200: {"description": "The answer.", "content": content}, **{status: _error(status) for status in errors}}


def _error(status: int) -> dict[str, Any]:
    return {"description": _ERRORS[status], "content": {failures.MEDIA_TYPE: _schema(schemas.Error)}}


def json_request(described: type, samples: Mapping[str, Any], *parameters: dict[str, Any]) -> dict[str, Any]:
    request = {"requestBody": {"required": True, "content": _json(described, samples)}}
    return {**request, "parameters": list(parameters)} if parameters else request


def model_request(form: type, *parameters: dict[str, Any]) -> dict[str, Any]:
    content = _json(schemas.Graph, examples.GRAPHS) | {
        "multipart/form-data": _schema(form),
        "application/octet-stream": {"schema": {"type": "string", "format": "binary"}},
    }
    inputs = query("inputs", 'JSON such as {"x": [1, 3, 64, 32]}, in place of the declared inputs.', type="string")
    sizes = query("sizes", 'JSON such as {"batch": 1}: numbers for named sizes, in every input.', type="string")
    signature = query("signature", "The entry point to read, where a file has several.", type="string")
    listed = [inputs, sizes, signature, *parameters]
    return {"requestBody": {"required": True, "content": content}, "parameters": listed}


def form_request(form: type) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {"multipart/form-data": _schema(form)}}}


def query(name: str, description: str, **schema: Any) -> dict[str, Any]:
    return {"name": name, "in": "query", "description": description, "schema": schema}


def complete_document(app: FastAPI, *, has_token: bool) -> None:
    """Make the app's document include the schemas that its routes name, and the token where one is asked for."""
    of_routes = app.openapi

    def document() -> dict[str, Any]:
        if app.openapi_schema is not None and "components" in app.openapi_schema:
            return app.openapi_schema
        whole = of_routes()
        whole["components"] = {"schemas": _components()}
        if has_token:
            _ask_for_token(whole)
        return whole

    app.openapi = document  # type: ignore[method-assign]


def _components() -> dict[str, Any]:
    described = [
        value
        for module in (schemas, cost_schemas)
        for name, value in vars(module).items()
        if not name.startswith("_") and is_typeddict(value) and value.__module__ == module.__name__
    ]
    _, definitions = TypeAdapter.json_schemas(
        [(each, "validation", TypeAdapter(each)) for each in described], ref_template=_REFERENCE
    )
    return dict(definitions["$defs"])


def _ask_for_token(document: dict[str, Any]) -> None:
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for path, operations in document["paths"].items():
        if not path.startswith(PROTECTED):
            continue
        for operation in operations.values():
            operation["security"] = [{"token": []}]
            operation["responses"]["401"] = _error(401)
