"""What every request passes through: its id, the token, the answer to any failure, metrics and the log.

It is plain ASGI, and answers `POST /v1/infer` itself, since routing would cost more than the inference.
"""

from __future__ import annotations

import hashlib
import hmac
import re
import secrets
from itertools import count
from time import perf_counter

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from shapeinfer_api import failures, jobs, wire
from shapeinfer_api.failures import Failure, failure_of
from shapeinfer_api.service import Service

_HOT_ROUTE = "/v1/infer"
PROTECTED = ("/v1/", "/metrics")
_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"})
_REQUEST_ID = re.compile(rb"[A-Za-z0-9._:=-]{1,128}")
_JSON = (b"content-type", b"application/json")
_NO_SNIFFING = (b"x-content-type-options", b"nosniff")
_CLIENT_LEFT = 499  # as nginx logs it


class Gateway:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service = app, service
        token = service.settings.token
        self._token_digest = None if token is None else hashlib.sha256(token.encode()).digest()
        self._id_prefix = secrets.token_hex(6).encode()
        self._numbers = count(1)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        began = perf_counter()
        service = self._service
        request_id = wire.header(scope, b"x-request-id")
        if not request_id or not _REQUEST_ID.fullmatch(request_id):
            request_id = b"%b-%x" % (self._id_prefix, next(self._numbers))
        reply = _Reply(send, request_id)
        method, path = scope["method"], scope["path"]
        below_root = path.removeprefix(scope.get("root_path", ""))
        hot = below_root == _HOT_ROUTE and method == "POST"
        code, trace = "", None
        try:
            if self._token_digest and (below_root.startswith(PROTECTED) or path.startswith(PROTECTED)):
                _check_token(scope, self._token_digest)
            if hot:
                await reply.whole(200, [_JSON], await service.answer_layers(jobs.infer_layer, scope, receive))
            else:
                await self._app(scope, receive, reply.send)
        except ClientDisconnect:
            reply.status = _CLIENT_LEFT
        except Exception as error:
            failure = failure_of(error)
            code, trace = failure.code, failure.trace
            await reply.fail(failure)
        seconds = perf_counter() - began
        route = _HOT_ROUTE if hot else getattr(scope.get("route"), "path_format", "other")
        service.metrics.record(route, reply.status, code, seconds)
        if service.settings.access_log or reply.status >= 500:
            method = method if method in _METHODS else "other"
            service.log.record(request_id.decode(), method, route, reply.status, code, seconds, trace)


class _Reply:
    """Adds our headers to an answer, and remembers its status."""

    __slots__ = ("_request_id", "_send", "status")

    def __init__(self, send: Send, request_id: bytes) -> None:
        self._send, self._request_id = send, request_id
        self.status = 0

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            message["headers"] = [*message.get("headers", ()), (b"x-request-id", self._request_id), _NO_SNIFFING]
        await self._send(message)

    async def whole(self, status: int, headers: list[tuple[bytes, bytes]], body: bytes) -> None:
        self.status = status
        headers += (b"content-length", b"%d" % len(body)), (b"x-request-id", self._request_id), _NO_SNIFFING
        await self._send({"type": "http.response.start", "status": status, "headers": headers})
        await self._send({"type": "http.response.body", "body": body})

    async def fail(self, failure: Failure) -> None:
        if self.status:  # too late to tell the client, whose connection the server will close
            self.status = failure.status
            return
        headers = {"content-type": failures.MEDIA_TYPE, **failure.headers}
        raw = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
        await self.whole(failure.status, raw, wire.encode(failure.to_json()))


def _check_token(scope: Scope, expected_digest: bytes) -> None:
    scheme, _, token = wire.header(scope, b"authorization").partition(b" ")
    # Digests have one length, so the time that comparing takes doesn't even give the token's length away.
    if not hmac.compare_digest(hashlib.sha256(token.strip()).digest(), expected_digest) or scheme.lower() != b"bearer":
        raise Failure("unauthorized", "expected the header 'Authorization: Bearer TOKEN' with this service's token")
