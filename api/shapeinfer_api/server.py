"""Running the application under uvicorn."""

from __future__ import annotations

import gc
import math
import multiprocessing
import os
import signal
import sys
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import ExitStack, asynccontextmanager, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import uvicorn

from shapeinfer import InvalidRequestError, PluginError
from shapeinfer_api import logs, metrics, storage
from shapeinfer_api.connection import Connection
from shapeinfer_api.failures import Failure
from shapeinfer_api.settings import PREFIX, Settings

if TYPE_CHECKING:
    from fastapi import FastAPI

# Longer than the minute for which load balancers usually keep a connection, so that they are the ones to close it.
_KEEP_ALIVE_SECONDS = 75
# uvicorn kills a server process that is silent for this long. On a loaded machine, starting takes over its 5 s.
_HEALTH_CHECK_SECONDS = 60
_CANNOT_START = 3  # uvicorn's exit status where its only server process can't start
_FAILURE_MARK = "cannot-start"  # a file in the folder that several server processes share


def run(settings: Settings) -> None:
    options: dict[str, Any] = {
        "host": settings.host,
        "port": settings.port,
        "workers": settings.workers,
        "root_path": settings.root_path.rstrip("/"),
        "log_config": logs.CONFIG,
        "access_log": False,
        "server_header": False,
        "proxy_headers": False,
        "http": partial(Connection, settings=settings),
        "ws": "none",
        "lifespan": "on",
        "timeout_worker_healthcheck": _HEALTH_CHECK_SECONDS,
        "timeout_keep_alive": _KEEP_ALIVE_SECONDS,
        # Time for a request in flight to arrive, to wait its turn, and to run.
        "timeout_graceful_shutdown": math.ceil(settings.read_timeout + 2 * settings.deadline),
    }
    if settings.workers == 1:
        uvicorn.run(own_app(settings), **options)
        return
    # Each server process starts afresh, and finds the settings and the shared metrics in its environment.
    variables = {PREFIX + name.upper(): value for name, value in settings.model_dump().items()}
    with ExitStack() as stack:
        try:
            folder = stack.enter_context(storage.own_folder())
        except Failure as failure:
            raise InvalidRequestError(failure.detail) from None
        with _environment(variables | {metrics.SHARED_FOLDER: folder}):
            uvicorn.run(f"{__name__}:supervised_app", factory=True, **options)
        if (folder / _FAILURE_MARK).exists():
            sys.exit(_CANNOT_START)


def own_app(settings: Settings) -> FastAPI:
    """The application, for a process that does nothing else."""
    from shapeinfer_api.app import build_app

    app = build_app(settings, None)
    gc.freeze()  # all that is loaded stays, and going through it would stall the event loop at each full collection
    return app


def supervised_app() -> FastAPI:
    """The application of one server process among several. If its pool can't start, the whole service fails."""
    app = own_app(Settings())
    own_lifespan = app.router.lifespan_context

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        try:
            async with own_lifespan(app):
                yield
        except PluginError:
            _fail_supervisor()
            raise

    app.router.lifespan_context = lifespan
    return app


def _fail_supervisor() -> None:
    """Left alone, uvicorn's supervisor exits with status 0, or in older versions starts this process again for ever."""
    Path(os.environ[metrics.SHARED_FOLDER], _FAILURE_MARK).touch()
    supervisor = multiprocessing.parent_process()
    if supervisor and supervisor.pid and supervisor.is_alive():
        os.kill(supervisor.pid, signal.SIGTERM)


@contextmanager
def _environment(variables: Mapping[str, object]) -> Iterator[None]:
    before = dict(os.environ)
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = str(value)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
