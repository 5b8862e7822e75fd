"""Running the application under uvicorn."""

from __future__ import annotations

import gc
import math
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from shapeinfer import InvalidRequestError
from shapeinfer_api import logs, metrics, storage
from shapeinfer_api.connection import Connection
from shapeinfer_api.failures import Failure
from shapeinfer_api.settings import PREFIX, Settings

# Longer than the minute for which load balancers usually keep a connection, so that they are the ones to close it.
_KEEP_ALIVE_SECONDS = 75
# uvicorn kills a server process that is silent for this long. On a loaded machine, starting takes over its 5 s.
_HEALTH_CHECK_SECONDS = 60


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
            uvicorn.run(f"{__name__}:own_app", factory=True, **options)


def own_app(settings: Settings | None = None) -> ASGIApp:
    """The application, for a process that does nothing else."""
    from shapeinfer_api.app import build_app

    app = build_app(settings or Settings(), None)
    gc.freeze()  # all that is loaded stays, and going through it would stall the event loop at each full collection
    return app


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
