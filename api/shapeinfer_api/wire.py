"""JSON, request bodies and named fields, as they come and go over HTTP."""

from __future__ import annotations

import asyncio
import json
from collections.abc import AsyncGenerator, Collection, Iterable
from typing import Any

from pydantic_core import from_json, to_json
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope

from shapeinfer.errors import check_keys, quote, shorten
from shapeinfer_api.failures import Failure, setting, too_large
from shapeinfer_api.settings import Settings

# What clients send JSON as when nobody tells them otherwise: `curl -d` calls it a form, and `fetch` plain text.
_JSON_TYPES = frozenset({"application/json", "", "application/x-www-form-urlencoded", "text/plain"})


def decode(data: bytes, what: str = "the body") -> Any:
    """Strict JSON: no NaN, lone surrogate or endless nesting. It may be in any of Unicode's forms."""
    try:
        return from_json(data.decode(json.detect_encoding(data)), allow_inf_nan=False, cache_strings="keys")
    except ValueError as error:
        reason = shorten(str(error)) if data.strip() else "it is empty"
        raise Failure("invalid_request", f"{what} is no valid JSON: {reason}", expected="JSON") from None


def encode(value: Any) -> bytes:
    try:
        return to_json(value, inf_nan_mode="strings")
    except ValueError:  # a name from a file may hold a lone surrogate, which only an escape can carry
        return json.dumps(value, separators=(",", ":")).encode()


def header(scope: Scope, name: bytes) -> bytes:
    for key, value in scope["headers"]:
        if key == name:
            return value  # type: ignore[no-any-return]
    return b""


def media_type(scope: Scope) -> str:
    return header(scope, b"content-type").partition(b";")[0].strip().lower().decode("latin-1")


def is_json(media: str) -> bool:
    return media in _JSON_TYPES or media.endswith("+json")


def unsupported(media: str, expected: str) -> Failure:
    detail = f"expected the content type {expected}, found {quote(media)}"
    return Failure("unsupported_media_type", detail, expected=expected, found=shorten(media))


async def json_body(scope: Scope, receive: Receive, settings: Settings) -> bytes:
    """The whole of a body that is meant to be JSON."""
    if not is_json(media := media_type(scope)):
        raise unsupported(media, "application/json")
    _check_declared_length(scope, "max_request_bytes", settings.max_request_bytes)
    message = await receive()
    if message["type"] == "http.disconnect":
        raise ClientDisconnect
    body: bytes = message.get("body", b"")
    if len(body) > settings.max_request_bytes:
        raise _too_long("max_request_bytes", settings.max_request_bytes)
    if not message.get("more_body"):
        return body
    # Most bodies come in one message, which spares them the timer that `chunks` sets for each.
    rest = [chunk async for chunk in chunks(scope, receive, settings, "max_request_bytes", len(body))]
    return b"".join([body, *rest])


async def chunks(
    scope: Scope, receive: Receive, settings: Settings, limit_name: str, size: int = 0
) -> AsyncGenerator[bytes, None]:
    """The body as it arrives, refused as soon as it is too long or too slow. `size` bytes were read before."""
    limit = getattr(settings, limit_name)
    _check_declared_length(scope, limit_name, limit)
    while True:
        try:
            async with asyncio.timeout(settings.read_timeout):
                message = await receive()
        except TimeoutError:
            detail = f"the body paused for over {settings.read_timeout:g} s {setting('read_timeout')}"
            raise Failure("request_timeout", detail) from None
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunk = message.get("body", b"")
        size += len(chunk)
        if size > limit:
            raise _too_long(limit_name, limit)
        yield chunk
        if not message.get("more_body"):
            return


def _check_declared_length(scope: Scope, limit_name: str, limit: int) -> None:
    declared = header(scope, b"content-length")
    if declared.isdigit() and len(declared) < 30 and int(declared) > limit:
        raise _too_long(limit_name, limit, int(declared))


def _too_long(limit_name: str, limit: int, found: int | None = None) -> Failure:
    return too_large("the body's size in bytes", limit_name, limit, found)


def check_names(given: Iterable[str], known: Collection[str], what: str = "field") -> None:
    check_keys(given, known, _unknown_name, what=what)


def _unknown_name(detail: str, *, expected: list[str], found: str) -> Failure:
    name = shorten(found)
    return Failure("invalid_request", detail, expected=expected, found=name, field=name)


def check_object(given: Any, schema: Any) -> None:
    """Check a request's keys against one of the TypedDicts in `schemas`. The core checks the values."""
    if type(given) is not dict:
        detail = f"expected a JSON object with {' and '.join(sorted(schema.__required_keys__))}, found {quote(given)}"
        raise Failure("invalid_request", detail, expected="an object", found=quote(given))
    check_names(given, schema.__annotations__)
    for name in schema.__required_keys__:
        if name not in given:
            raise missing(name)


def missing(name: str) -> Failure:
    return Failure("invalid_request", f"the field {name!r} is required", expected=name, field=name)
