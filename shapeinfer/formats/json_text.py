"""JSON as people write it: comments and trailing commas are allowed, and a key that stands twice is not."""

from __future__ import annotations

import io
import json
import re
from collections import Counter
from types import SimpleNamespace
from typing import Any

import rapidjson

from shapeinfer.errors import TooLargeError, UnreadableModelError, quote
from shapeinfer.formats.text import decode
from shapeinfer.limits import get_limits

_LONG_EXPONENT = re.compile(r"[0-9][eE]\+?[0-9]{3}")
# A string or a comment that is never closed matches to the end, so that no text is scanned twice.
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_COMMENT = r"//[^\r\n]*+|/\*.*?(?:\*/|\Z)"
_HUGE_NUMBER = r"(?<![\w.])(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?[eE]\+?[0-9]{3,}"
_TOKEN = re.compile(rf"{_STRING}|{_COMMENT}|(?P<number>{_HUGE_NUMBER})", re.DOTALL)


class _Decoder(rapidjson.Decoder):
    """Collects each object as a list of pairs, since a dict would hide a repeated key."""

    def start_object(self) -> list[tuple[str, Any]]:
        return []

    def end_object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        members = dict(pairs)
        if len(members) < len(pairs):
            key, _ = Counter(key for key, _ in pairs).most_common(1)[0]
            raise UnreadableModelError(f"the key {quote(key)} stands twice in one JSON object", found=key)
        return members


def parse_json(data: bytes) -> Any:
    decoded = decode(data, json.detect_encoding(data))
    text = io.StringIO(_with_infinity_spelt_out(decoded), newline=None)
    # rapidjson's errors have no line number. Fed line by line, it stops reading in the line that is wrong.
    lines: Any = SimpleNamespace(read=text.readline)
    try:
        return _Decoder(parse_mode=rapidjson.PM_COMMENTS | rapidjson.PM_TRAILING_COMMAS)(lines)
    except rapidjson.JSONDecodeError as error:
        raise UnreadableModelError(f"the file is no valid JSON {_position(text)}: {error}") from None
    except RecursionError:
        raise UnreadableModelError("the file's JSON is nested too deeply") from None
    except ValueError:  # Python refuses to convert an integer of thousands of digits
        limit = get_limits().max_digits
        message = f"a number {_position(text)} is past the limit of {limit} digits (setting SHAPEINFER_MAX_DIGITS)"
        raise TooLargeError(message, expected=f"at most {limit}") from None


def _with_infinity_spelt_out(text: str) -> str:
    """Strict JSON writes infinity as 1e999, which rapidjson refuses in every mode. It does take `Infinity`."""
    if not _LONG_EXPONENT.search(text):
        return text
    return _TOKEN.sub(lambda token: json.dumps(float(token[0])) if token["number"] else token[0], text)


def _position(text: io.StringIO) -> str:
    """Where the parser stopped reading."""
    consumed = text.getvalue()[: text.tell()]
    line = consumed.removesuffix("\n").count("\n") + 1
    if not text.read(1) and consumed.rfind("/*") > consumed.rfind("*/"):
        return f"in line {line}, after a /* that is never closed"
    return f"in line {line}"
