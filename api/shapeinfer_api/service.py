"""Decides where each request's work is done: on the event loop, or in the pool."""

from __future__ import annotations

import re
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager
from functools import partial
from typing import Any
from urllib.parse import parse_qs

from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from shapeinfer import PluginError, Registry
from shapeinfer.errors import quote
from shapeinfer_api import diff, jobs, storage, wire
from shapeinfer_api.failures import Failure
from shapeinfer_api.jobs import Engine, Job, ModelRequest
from shapeinfer_api.logs import RequestLog
from shapeinfer_api.loop_time import LoopTime
from shapeinfer_api.metrics import Metrics
from shapeinfer_api.pool import Pool
from shapeinfer_api.settings import Settings, limits_of
from shapeinfer_api.uploads import Spool, Upload
from shapeinfer_api.warming import warm_up

_SMALL_BYTES = 16_384  # larger bodies go straight to the pool
# A body with a very long word goes to the pool too. The library's caches count entries, not bytes, so long names
# swell them, and only a pool worker can be replaced when it has grown. To find such a word quickly, every letter
# becomes an "a". So does the backslash, since JSON may escape any letter.
_LONG_WORD = b"a" * 100
_WORDS_AS_A = re.sub(rb"[\w\\]", b"a", bytes(range(256)))
_DOWNLOAD_CHUNK_BYTES = 1 << 18
_TEXT_FIELDS = ("inputs", "sizes", "signature")  # every model route takes them, in the form or in the query
_OPTIONS_IN_FORM = ("tensor", "fold")  # the other options are taken only from the query
_FLAGS = {"true": True, "1": True, "yes": True, "": True, "false": False, "0": False, "no": False}


class Service:
    """What one server process holds. Nothing of a request outlives its answer."""

    def __init__(self, settings: Settings, registry: Registry | None) -> None:
        self.settings = settings
        self.registry = registry or jobs.installed_registry(settings)
        self.metrics = Metrics()
        self.log = RequestLog()
        self._engine = Engine(settings, self.registry)
        self._limits = limits_of(settings)
        self._pool = Pool(self._engine, self.metrics)
        self._spool = Spool(settings)
        self._loop_time = LoopTime()
        warm_up(self.registry)

    @asynccontextmanager
    async def lifespan(self, app: Any) -> AsyncIterator[None]:
        try:
            await self._start_pool()
            yield
        finally:
            self._pool.close()
            self.log.flush()

    async def _start_pool(self) -> None:
        try:
            await self._pool.get_ready()
        except Failure as failure:
            raise PluginError(f"the service can't start: {failure.detail}") from None

    async def check_ready(self) -> None:
        if failed := [plugin.name for plugin in self.registry.plugins if plugin.status == "failed"]:
            raise Failure("not_ready", f"plugins failed to load: {', '.join(failed)}; /v1/plugins says why")
        storage.check_writable()
        await self._pool.get_ready()

    async def answer_json(self, job: Job[bytes], scope: Scope, receive: Receive) -> bytes:
        body = await wire.json_body(scope, receive, self.settings)
        if len(body) <= _SMALL_BYTES and _LONG_WORD not in body.translate(_WORDS_AS_A):
            with self._limits.in_force():
                answer = await self._loop_time.attempt(job, self._engine, body)
            if answer is not None:
                return answer
        return await self._pool.run(job, body, receive)

    async def answer_layers(self, job: Callable[..., bytes], scope: Scope, receive: Receive) -> bytes:
        """`answer_json`, for a job that heeds the query parameter `cost`."""
        if scope["query_string"] and has_flag(scope, "cost"):
            job = partial(job, cost=True)
        return await self.answer_json(job, scope, receive)

    async def answer_model(
        self,
        job: Job[ModelRequest],
        scope: Scope,
        receive: Receive,
        options: Collection[str] = (),
        fields: Collection[str] = (),
    ) -> bytes:
        """The job heeds `inputs`, `sizes`, the query parameters in `options`, and the text `fields` of its own."""
        async with self._model_request(scope, receive, options, fields) as (request, _):
            return await self._pool.run(job, request, receive)

    async def answer_diff(self, scope: Scope, receive: Receive) -> bytes:
        query = _query(scope)
        wire.check_names(query, _TEXT_FIELDS, "query parameter")
        self._pool.check_room()
        with self._spool.upload(_TEXT_FIELDS, diff.FILE_FIELDS) as upload:
            await self._spool.fill(upload, scope, receive)
            for field in ("old", "new"):
                if field not in upload.files:
                    raise wire.missing(field)
            inputs, sizes = _text(query, upload, "inputs").strip(), _text(query, upload, "sizes").strip()
            request = diff.DiffRequest(upload.files, inputs, sizes, _string(query, upload, "signature") or None)
            return await self._pool.run(diff.diff_models, request, receive)

    async def send_download(self, download: Download, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._model_request(scope, receive, download.options) as (request, upload):
            suffix = f".{download.word}{(await self._pool.run(download.job, request, receive)).decode()}"
            headers = {
                "content-disposition": f'attachment; filename="{_download_name(upload.filename, suffix)}"',
                "content-length": str(request.download.stat().st_size),
            }
            with request.download.open("rb") as file:
                chunks = iter(lambda: file.read(_DOWNLOAD_CHUNK_BYTES), b"")
                await StreamingResponse(chunks, 200, headers, "application/octet-stream")(scope, receive, send)

    @asynccontextmanager
    async def _model_request(
        self, scope: Scope, receive: Receive, options: Collection[str], fields: Collection[str] = ()
    ) -> AsyncIterator[tuple[ModelRequest, Upload]]:
        query = _query(scope)
        wire.check_names(query, (*_TEXT_FIELDS, *options, *fields), "query parameter")
        layers, summary, details = _flag(query, "layers"), _flag(query, "summary"), _flag(query, "details")
        # Refuse before the upload, which would be in vain. No place is held meanwhile, since an upload may be slow.
        self._pool.check_room()
        in_form = (*_TEXT_FIELDS, *fields, *(name for name in _OPTIONS_IN_FORM if name in options))
        with self._spool.upload(in_form) as upload:
            await self._spool.fill(upload, scope, receive)
            if "model" not in upload.files:
                raise wire.missing("model")
            inputs, tensor = _text(query, upload, "inputs"), _text(query, upload, "tensor")
            if "tensor" in options and not tensor:
                raise wire.missing("tensor")
            weights = upload.files.get("weights")
            texts = {field: _string(query, upload, field) for field in fields}
            request = ModelRequest(
                model=upload.files["model"],
                weights=weights if weights and weights.stat().st_size else None,  # a form sends its empty fields too
                inputs=inputs if inputs.strip() else None,
                tensor=tensor.decode(errors="replace"),
                tensors=query.get("tensors"),
                layers=layers,
                summary=summary,
                details=details,
                sizes=_text(query, upload, "sizes").strip() or None,
                signature=_string(query, upload, "signature") or None,
                fold=_form_flag(query, upload, "fold"),
                fields={field: text for field, text in texts.items() if text},
            )
            yield request, upload


class Download(Response):
    """Does the request's work while it is sent, so that the temporary folder lasts exactly as long as the download.

    The `job` writes the request's `download` and gives its suffix. `word` goes into the file's name.
    """

    def __init__(self, service: Service, job: Job[ModelRequest], word: str, options: Collection[str] = ()) -> None:
        super().__init__()
        self.job = job
        self.word = word
        self.options = options
        self._service = service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._service.send_download(self, scope, receive, send)


def has_flag(scope: Scope, name: str) -> bool:
    return _flag(_query(scope), name)


def _query(scope: Scope) -> dict[str, list[str]]:
    return parse_qs(scope["query_string"].decode(errors="replace"), keep_blank_values=True)


def _flag(query: dict[str, list[str]], name: str) -> bool:
    return _truth(query.get(name, ["false"])[-1], name)


def _form_flag(query: dict[str, list[str]], upload: Upload, name: str) -> bool:
    """A flag that may come in the form too. An empty one is unset there, while `?name` in the query means true."""
    text = _string(query, upload, name)
    return _truth(text, name) if text else _flag(query, name)


def _truth(text: str, name: str) -> bool:
    if text.lower() not in _FLAGS:
        detail = f"{name}: expected true or false, found {quote(text)}"
        raise Failure("invalid_request", detail, expected="true or false", field=name)
    return _FLAGS[text.lower()]


def _text(query: dict[str, list[str]], upload: Upload, name: str) -> bytes:
    """A field that may come in the form or in the query."""
    in_query = [text.encode() for text in query.get(name, ())]
    in_form = bytes(upload.texts.get(name, b""))
    given = [text for text in (*in_query, in_form) if text]
    if len(given) > 1:
        raise Failure("invalid_request", f"the field {name!r} is given twice", field=name)
    return given[0] if given else b""


def _string(query: dict[str, list[str]], upload: Upload, name: str) -> str:
    return _text(query, upload, name).decode(errors="replace").strip()


def _download_name(uploaded: str, suffix: str) -> str:
    """A name after the upload's, of characters that mean nothing in a header or a path."""
    name = re.split(r"[/\\]", uploaded)[-1]
    stem = (name.rpartition(".")[0] or name)[:100].strip(". ") or "model"
    return re.sub(r"[^A-Za-z0-9._-]", "_", f"{stem}{suffix}")
