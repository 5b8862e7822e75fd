"""One JSON object a line, on standard error. No line holds a path, a query, or anything from a body."""

from __future__ import annotations

import asyncio
import json
import logging
import sys
import time
from contextlib import suppress
from functools import lru_cache
from typing import Any

from shapeinfer_api.failures import trace_of

_FLUSH_SECONDS = 0.1
_ATOMIC_WRITE = 4096  # a pipe keeps a write of up to this size whole, so the lines of several processes don't mix


class RequestLog:
    """Lines are gathered and written together: `logging` would take longer than inferring a layer does."""

    def __init__(self) -> None:
        self._pending = ""
        self._flush_due = False

    def record(
        self, request_id: str, method: str, route: str, status: int, code: str, seconds: float, trace: list[str] | None
    ) -> None:
        """The texts come from fixed sets or were checked, so none needs escaping."""
        extra = f',"code":"{code}"' if code else ""
        if trace:
            extra += f',"trace":{json.dumps(trace)}'
        level = "error" if status >= 500 else "info"
        line = (
            f'{{"time":"{_timestamp(time.time())}","level":"{level}","event":"request",'
            f'"request_id":"{request_id}","method":"{method}","route":"{route}","status":{status},'
            f'"ms":{seconds * 1000:.3f}{extra}}}\n'
        )
        if len(self._pending) + len(line) > _ATOMIC_WRITE:
            self._write()
        self._pending += line
        if status >= 500:
            self._write()
        elif not self._flush_due:
            self._flush_due = True
            asyncio.get_running_loop().call_later(_FLUSH_SECONDS, self.flush)

    def flush(self) -> None:
        self._flush_due = False
        self._write()

    def _write(self) -> None:
        lines, self._pending = self._pending, ""
        with suppress(OSError, ValueError):  # a log that can't be written must not fail requests
            sys.stderr.write(lines)
            sys.stderr.flush()


class JsonFormatter(logging.Formatter):
    """For the messages of uvicorn, plugins and the server itself."""

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": _timestamp(record.created),
            "level": record.levelname.lower(),
            "event": "message",
            "message": record.getMessage(),
        }
        if record.exc_info and record.exc_info[1]:
            line["trace"] = trace_of(record.exc_info[1])
        return json.dumps(line, separators=(",", ":"))


CONFIG = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": JsonFormatter}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "uvicorn": {"level": "INFO"},
        "python_multipart": {"level": "CRITICAL"},  # its warnings quote the upload
    },
}


def _timestamp(now: float) -> str:
    return f"{_second(int(now))}.{int(now % 1 * 1000):03}Z"


@lru_cache(1)
def _second(now: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(now))
