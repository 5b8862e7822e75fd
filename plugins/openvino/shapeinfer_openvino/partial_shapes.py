"""OpenVINO's text for a shape whose sizes are intervals, such as `1,?,1..8`."""

from __future__ import annotations

import re

from shapeinfer import get_limits
from shapeinfer.errors import quote

# The least and the most that a size can be. Either is None where the file leaves that end open.
Interval = tuple[int | None, int | None]

_DIM = re.compile(r"(?P<fixed>[0-9]{1,19})|\?|-1|(?P<low>[0-9]{1,19}|-1|\?)?\s*\.\.\s*(?P<high>[0-9]{1,19}|-1|\?)?")


def intervals(text: str) -> tuple[Interval, ...] | None:
    """The dims in `1,?,1..8`. None for `...`, an unknown rank. Raises ValueError."""
    text = text.strip()
    if text[:1] + text[-1:] in ("[]", "{}"):
        text = text[1:-1].strip()
    if text == "...":
        return None
    get_limits().check("max_rank", text.count(",") + 1, "a tensor's rank")
    return tuple(_interval(part.strip()) for part in text.split(",")) if text else ()


def _interval(text: str) -> Interval:
    found = _DIM.fullmatch(text)
    if found:
        low = _end(found["fixed"] or found["low"])
        high = _end(found["fixed"] or found["high"])
        if high is None or (low or 0) <= high:
            return low, high
    raise ValueError(f"expected a size such as 8, ?, 1..8 or ..8, found {quote(text)}")


def _end(text: str | None) -> int | None:
    """An end that is left out, `?` or -1 is open."""
    return int(text) if text and text.isdigit() else None


def interval_text(low: int | None, high: int | None) -> str:
    """An interval as files and requests both write it."""
    if high is not None and high in (low, 0):
        return str(high)
    if low is None and high is None:
        return "?"
    return "..".join("" if end is None else str(end) for end in (low, high))
