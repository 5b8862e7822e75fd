"""One request of the soak, with the test of its answer."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any, NamedTuple


class Case(NamedTuple):
    """A request, and the status and test of its answer. Expected sizes are worked out here, by plain arithmetic.

    The test is given the answer's JSON, or the bytes of a download.
    """

    path: str
    body: bytes
    status: int
    is_right: Callable[[Any], bool]
    content_type: str = "application/json"


def encode(value: Any) -> bytes:
    return json.dumps(value).encode()


def at(formula: int | str, sizes: dict[str, int]) -> Any:
    """A formula's value by Python's own arithmetic, so that our algebra doesn't check itself."""
    return eval(str(formula), {"__builtins__": {}, "min": min, "max": max}, sizes)


def upload(route: str, is_right: Callable[[Any], bool], **fields: Any) -> Case:
    """A form for one of the model routes. A field is a file's bytes, or a value that is sent as JSON."""
    parts = [
        b'--boundary\r\nContent-Disposition: form-data; name="%b"\r\n\r\n%b\r\n'
        % (name.encode(), value if isinstance(value, bytes) else encode(value))
        for name, value in fields.items()
    ]
    body = b"".join([*parts, b"--boundary--\r\n"])
    return Case(f"/v1/models/{route}", body, 200, is_right, "multipart/form-data; boundary=boundary")
