"""Every way that a request can fail, as an RFC 9457 problem."""

from __future__ import annotations

import traceback
from collections.abc import Mapping
from typing import Any

from shapeinfer import PluginError, ShapeInferError, TooLargeError
from shapeinfer.errors import problem_details
from shapeinfer_api.settings import PREFIX

MEDIA_TYPE = "application/problem+json"
# Any other code has the status of ShapeInferError.
_STATUS = {
    "unauthorized": 401,
    "not_found": 404,
    "method_not_allowed": 405,
    "request_timeout": 408,
    "too_large": TooLargeError.http_status,
    "unsupported_media_type": 415,
    "internal_error": 500,
    "plugin_error": PluginError.http_status,
    "busy": 503,
    "deadline": 503,
    "not_ready": 503,
    "worker_lost": 503,
}
_HEADERS = {
    "unauthorized": {"www-authenticate": "Bearer"},
    "request_timeout": {"connection": "close"},
    "busy": {"retry-after": "1"},
    "worker_lost": {"retry-after": "1"},
}


class Failure(Exception):
    """A refusal or a fault. It can be pickled, to come back from a pool worker."""

    def __init__(self, code: str, detail: str, **fields: Any) -> None:
        super().__init__(code, detail)
        self.code, self.detail, self.fields = code, detail, fields
        self.status = _STATUS.get(code, ShapeInferError.http_status)
        self.headers: Mapping[str, str] = _HEADERS.get(code, {})
        self.trace: list[str] = []  # for the log, where the fault is ours or a plugin's

    def to_json(self) -> dict[str, Any]:
        return problem_details(self.status, {"code": self.code, "detail": self.detail, **self.fields})


def failure_of(error: BaseException) -> Failure:
    if isinstance(error, Failure):
        return error
    if isinstance(error, ShapeInferError):
        fields: dict[str, Any] = error.to_json()
        failure = Failure(**fields)
        failure.status = error.http_status
        if isinstance(error, PluginError):
            failure.trace = trace_of(error.__cause__ or error)
        return failure
    failure = Failure("internal_error", "the service failed; its log has the place, under this X-Request-ID")
    failure.trace = trace_of(error)
    return failure


def trace_of(error: BaseException) -> list[str]:
    """Where an exception came from. Its message is left out, since that may quote a model."""
    frames = [
        f"{frame.f_code.co_filename}:{line} in {frame.f_code.co_name}"
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    return [*frames[-12:], type(error).__name__]


def setting(name: str) -> str:
    """How a message points at a setting."""
    return f"(setting {PREFIX}{name.upper()})"


def too_large(what: str, name: str, limit: int, found: int | None = None) -> Failure:
    """A refusal for `what` being past the limit called `name`. `found` is None where counting stopped there."""
    amount = "" if found is None else f"{found}, "
    fields = {} if found is None else {"found": found}
    detail = f"{what} is {amount}past the limit of {limit} {setting(name)}"
    return Failure("too_large", detail, expected=f"at most {limit}", **fields)
