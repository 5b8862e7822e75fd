"""A model request's body, streamed into a temporary folder that is always removed."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import aclosing, contextmanager
from pathlib import Path

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.types import Receive, Scope

from shapeinfer_api import wire
from shapeinfer_api.failures import Failure, setting, too_large
from shapeinfer_api.settings import Settings
from shapeinfer_api.storage import own_folder, storing

_MODEL_FIELDS = ("model", "weights")
_RAW_TYPES = ("application/octet-stream", "application/xml", "text/xml", "application/x-protobuf")
_MAX_PART_HEADER_BYTES = 16_384
# The parser walks some input byte by byte in Python, so other requests get a turn after each slice.
_SLICE_BYTES = 1 << 16


class Upload:
    """The parts of one request. Files are named by their field, never by the client."""

    def __init__(
        self, folder: Path, file_fields: Collection[str], text_fields: Collection[str], settings: Settings
    ) -> None:
        self.files: dict[str, Path] = {}
        self.texts: dict[str, bytearray] = {}
        self.filename = ""
        self.size = 0
        self._folder, self._settings = folder, settings
        self.file_fields = file_fields
        self._fields = (*file_fields, *text_fields)
        self._field = ""
        self._unwritten = bytearray()

    def begin(self, field: str, filename: str = "") -> None:
        self.write_out()
        wire.check_names([field], self._fields, "form field")
        if field in self.files or field in self.texts:
            raise Failure("invalid_request", f"the field {field!r} is given twice", field=field)
        self._field = field
        if field in self.file_fields:
            self.files[field] = self._folder / field
            self.files[field].touch()
        else:
            self.texts[field] = bytearray()
        if field == "model":
            self.filename = filename

    def add(self, data: bytes) -> None:
        if self._field in self.files:
            self._unwritten += data
            return
        self.texts[self._field] += data
        if len(self.texts[self._field]) > (limit := self._settings.max_request_bytes):
            raise too_large(f"the size in bytes of the field {self._field!r}", "max_request_bytes", limit)

    def write_out(self) -> None:
        """The file is open only for the moment, so that slow uploads don't use up the process's descriptors."""
        if self._unwritten:
            with self.files[self._field].open("ab") as file:
                file.write(self._unwritten)
            self._unwritten.clear()


class _Form:
    """Feeds the parts of multipart/form-data to an upload."""

    def __init__(self, content_type: bytes, upload: Upload) -> None:
        boundary = parse_options_header(content_type)[1].get(b"boundary")
        if not boundary:
            raise Failure("invalid_request", "the content type multipart/form-data names no boundary")
        self.complete = False
        self._upload = upload
        self._headers = bytearray()
        self.parser = MultipartParser(
            boundary,
            {
                "on_header_field": self._on_header,
                "on_header_value": self._on_header,
                "on_header_end": lambda: self._headers.extend(b"\n"),
                "on_headers_finished": self._on_headers_finished,
                "on_part_data": lambda data, start, end: upload.add(data[start:end]),
                "on_end": self._on_end,
            },
        )

    def _on_header(self, data: bytes, start: int, end: int) -> None:
        self._headers += data[start:end]
        if len(self._headers) > _MAX_PART_HEADER_BYTES:
            raise Failure("invalid_request", f"a form field's headers are longer than {_MAX_PART_HEADER_BYTES} bytes")

    def _on_headers_finished(self) -> None:
        lines = bytes(self._headers).split(b"\n")
        self._headers.clear()
        disposition = next((line for line in lines if line.lower().startswith(b"content-disposition")), b"")
        options = parse_options_header(disposition)[1]
        name, filename = (options.get(key, b"").decode(errors="replace") for key in (b"name", b"filename"))
        self._upload.begin(name, filename)

    def _on_end(self) -> None:
        self.complete = True


class Spool:
    """All uploads of one server process, which share a budget of disk space."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._size = 0

    @contextmanager
    def upload(self, text_fields: Collection[str], file_fields: Collection[str] = _MODEL_FIELDS) -> Iterator[Upload]:
        with own_folder() as folder:
            upload = Upload(folder, file_fields, text_fields, self._settings)
            try:
                yield upload
            finally:
                self._size -= upload.size

    async def fill(self, upload: Upload, scope: Scope, receive: Receive) -> None:
        """Read a form, or a body that is the model itself."""
        media = wire.media_type(scope)
        async with aclosing(wire.chunks(scope, receive, self._settings, "max_upload_bytes")) as body:
            with storing():
                if media == "multipart/form-data":
                    await self._fill_from_form(upload, wire.header(scope, b"content-type"), body)
                elif "model" not in upload.file_fields:
                    raise wire.unsupported(media, "multipart/form-data")
                elif wire.is_json(media) or media in _RAW_TYPES:
                    upload.begin("model")
                    async for chunk in body:
                        self._charge(upload, len(chunk))
                        upload.add(chunk)
                        upload.write_out()
                else:
                    raise wire.unsupported(media, "multipart/form-data, application/json or application/octet-stream")

    async def _fill_from_form(self, upload: Upload, content_type: bytes, body: AsyncIterator[bytes]) -> None:
        try:
            form = _Form(content_type, upload)
            async for chunk in body:
                self._charge(upload, len(chunk))
                for start in range(0, len(chunk), _SLICE_BYTES):
                    form.parser.write(chunk[start : start + _SLICE_BYTES])
                    await asyncio.sleep(0)
                upload.write_out()
        except (FormParserError, ValueError):
            raise Failure("invalid_request", "the body is no valid multipart/form-data") from None
        if not form.complete:
            raise Failure("invalid_request", "the form is cut short: it ends before its closing boundary")

    def _charge(self, upload: Upload, size: int) -> None:
        upload.size += size
        self._size += size
        limit = self._settings.max_spooled_bytes
        if upload.size > limit:
            raise too_large("the body's size in bytes", "max_spooled_bytes", limit)
        if self._size > limit:
            raise Failure("busy", f"the uploads in progress fill {limit} bytes {setting('max_spooled_bytes')}")
