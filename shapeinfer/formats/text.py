"""A file's bytes as text.

`json.detect_encoding` names the Unicode form of any text that begins with ASCII, and so serves XML as well as JSON.
"""

from __future__ import annotations

import json

from shapeinfer.errors import UnreadableModelError


def preview(head: bytes) -> str:
    """The first bytes of any file as text, good enough to tell its format."""
    return head.decode(json.detect_encoding(head), "replace")


def decode(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        message = f"the file is no valid {encoding} text: {error.reason} at byte {error.start}; save it as UTF-8"
        raise UnreadableModelError(message, expected=encoding) from None
