"""JSON as people write it: comments and trailing commas are allowed, and a key that stands twice is not."""

from __future__ import annotations

import json
import re
from collections import Counter
from typing import Any

from shapeinfer.errors import UnreadableModelError, quote
from shapeinfer.formats.text import encoding_of
from shapeinfer.limits import get_limits

# Every branch matches to the end where it isn't closed, so that no text is scanned twice.
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*+|/\*.*?(?:\*/|\Z)", re.DOTALL)
_KEPT_OR_LAST_COMMA = re.compile(rf"({_STRING}|[\[{{]\s*+,)|,(?=\s*+[\]}}])", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f][0-9a-f]{2})|.)", re.IGNORECASE)


def without_comments(text: str) -> str:
    """The text with blanks for its comments, so that errors keep their line and column."""
    if "//" not in text and "/*" not in text:
        return text
    return _STRING_OR_COMMENT.sub(lambda match: match[1] or re.sub(r"[^\r\n]", " ", match[0]), text)


def parse_json(data: bytes) -> Any:
    text = without_comments(encoding_of(data).decode(data))
    if re.search(r",\s*+[\]}]", text):
        text = _KEPT_OR_LAST_COMMA.sub(lambda match: match[1] or " ", text)
    # JSON can spell half of a surrogate pair, with which no answer could be encoded.
    if half := next((match[0] for match in _ESCAPE.finditer(text) if match[1]), None):
        raise UnreadableModelError(f"the file is no valid Unicode: {half} is half of a character")
    try:
        return json.loads(text, object_pairs_hook=_object, parse_int=_integer)
    except json.JSONDecodeError as error:
        reason = error.msg.removesuffix(" at").removesuffix(" starting")
        message = f"the file is no valid JSON: {reason} at line {error.lineno}, column {error.colno}"
        raise UnreadableModelError(message) from None
    except RecursionError:
        raise UnreadableModelError("the file's JSON is nested too deeply") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise UnreadableModelError(f"the key {quote(key)} stands twice in one JSON object", found=key)
    return members


def _integer(text: str) -> int:
    if len(text) > 4:
        get_limits().check("max_digits", len(text.lstrip("-")), "the number of digits in a number")
    return int(text)
