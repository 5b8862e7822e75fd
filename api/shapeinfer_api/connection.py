"""uvicorn's fast HTTP protocol, with the guards that it lacks and that no application can add.

Left alone, it gathers headers without limit, waits for ever for a client that neither sends nor reads, and drops the
body of a request that offers HTTP/2, as Java's client does by default.
"""

from __future__ import annotations

import asyncio
from typing import Any

import httptools
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from shapeinfer_api import failures, wire
from shapeinfer_api.failures import Failure, setting, too_large
from shapeinfer_api.settings import Settings


class Connection(HttpToolsProtocol):
    def __init__(self, *, settings: Settings, **options: Any) -> None:
        super().__init__(**options)
        self._settings = settings
        self._header_bytes = 0  # received since the parser last gave whole headers or a part of a body
        self._has_sent = False  # whether the client sent anything since the last check
        self._unread_bytes = 0  # of our answer, that the client had yet to read at the last check

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        # One timer for the connection, since one for each request would cost as much as its inference.
        self._next_check = self.loop.call_later(self._settings.read_timeout, self._check_progress)

    def connection_lost(self, exc: Exception | None) -> None:
        self._next_check.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        self._has_sent = True
        self._header_bytes += len(data)
        while data:
            try:
                self.parser.feed_data(data)
                break
            except httptools.HttpParserUpgrade as upgrade:
                data = self._decline_upgrade(data[upgrade.args[0] :])
            except httptools.HttpParserError:
                self._refuse(Failure("invalid_request", "the request is no valid HTTP"), 400)
                break
        if self._header_bytes > self._settings.max_header_bytes:
            self._refuse_headers()

    def on_headers_complete(self) -> None:
        received, self._header_bytes = self._header_bytes, 0
        limit = self._settings.max_header_bytes
        # The bytes received may include the start of the body, so measure the headers themselves before refusing.
        if received > limit and len(self._head(self.headers)) > limit:
            self._refuse_headers()
            raise ConnectionAbortedError  # stops the parser
        if not self.parser.should_upgrade():
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def resume_writing(self) -> None:
        self._unread_bytes = 0
        super().resume_writing()

    def _head(self, headers: list[tuple[bytes, bytes]]) -> bytes:
        """The current request up to its body."""
        first = b"%b %b HTTP/%b" % (self.parser.get_method(), self.url, self.parser.get_http_version().encode())
        return b"\r\n".join([first, *map(b": ".join, headers), b"", b""])

    def _decline_upgrade(self, rest: bytes) -> bytes:
        """The parser has stopped before the body. This gives the request without its offer, for a new parser."""
        plain = [header for header in self.headers if header[0] != b"upgrade"]
        if self.parser.get_method() == b"CONNECT" or len(plain) == len(self.headers):
            self._refuse(Failure("invalid_request", "this service is no proxy"), 400)
            return b""
        head = self._head(plain)
        self.parser = httptools.HttpRequestParser(self)
        return head + rest

    def _check_progress(self) -> None:
        """End the connection if the client has been holding it up since the last check."""
        seconds = self._settings.read_timeout
        self._next_check = self.loop.call_later(seconds, self._check_progress)
        unread = self.transport.get_write_buffer_size()
        is_idle = self.timeout_keep_alive_task is not None  # between requests, which uvicorn times itself
        awaits_bytes = self.cycle is None or self.cycle.response_complete or self.cycle.more_body
        owes_request = awaits_bytes and not is_idle
        if unread and unread == self._unread_bytes:
            self.transport.abort()
        elif owes_request and not (unread or self._has_sent or self.flow.read_paused):
            detail = f"the request paused for over {seconds:g} s {setting('read_timeout')}"
            self._refuse(Failure("request_timeout", detail), 408)
        self._unread_bytes = unread
        self._has_sent = self.flow.read_paused  # while we don't read, the silence isn't the client's fault

    def _refuse_headers(self) -> None:
        what = "the size in bytes of the address and headers"
        self._refuse(too_large(what, "max_header_bytes", self._settings.max_header_bytes), 431)

    def _refuse(self, failure: Failure, status: int) -> None:
        if self.transport.is_closing():
            return
        if self.cycle is None or self.cycle.response_complete or not self.cycle.response_started:
            failure.status = status
            body = wire.encode(failure.to_json())
            headers = f"content-type: {failures.MEDIA_TYPE}\r\ncontent-length: {len(body)}\r\nconnection: close\r\n\r\n"
            self.transport.write(STATUS_LINE[status] + headers.encode() + body)
        self.transport.close()
