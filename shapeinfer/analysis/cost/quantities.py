"""A budget as people write it: `8GiB`, `1.5G` or `4e9`."""

from __future__ import annotations

import operator
import re
from fractions import Fraction
from math import floor
from typing import Any

from shapeinfer.errors import InvalidRequestError, quote

_NUMBER = r"([0-9][0-9_]{0,29}(?:\.[0-9]{1,30})?(?:e\+?[0-9]{1,2})?)"
_PATTERNS = {
    "max_bytes": (re.compile(_NUMBER + r" ?(?:([kmgtp])(i?))?b?"), "a number of bytes, such as 8GiB or 500MB"),
    "max_macs": (re.compile(_NUMBER + r" ?(?:([kmgtp])())?(?:macs?)?"), "a count, such as 4G or 4e9"),
}


def quantity(given: Any, field: str) -> int:
    """The whole number in a field's value. `G` is 1000**3, and `Gi` is 1024**3."""
    pattern, expected = _PATTERNS[field]
    if hasattr(given, "__index__") and not isinstance(given, bool):
        given = operator.index(given)
    if isinstance(given, int | float) and not isinstance(given, bool) and 0 <= given < 1e100:
        return floor(given)
    found = pattern.fullmatch(given.strip().lower()) if isinstance(given, str) else None
    if found is None:
        message = f"{field}: expected {expected}, found {quote(given)}"
        raise InvalidRequestError(message, expected=expected, found=given, field=field)
    number, prefix, binary = found.groups()
    power = "kmgtp".index(prefix) + 1 if prefix else 0
    unit: int = (1024 if binary else 1000) ** power
    return floor(Fraction(number.replace("_", "")) * unit)
