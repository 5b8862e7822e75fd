"""Advice on a request."""

from __future__ import annotations

from typing import Literal, NamedTuple


class Hint(NamedTuple):
    """`text` ends with what to type on the command line. A viewer has its own means, and so shows only `finding`."""

    code: Literal["open_elsewhere", "baked_in"]
    finding: str
    text: str
