"""Layouts such as "TNC": which axis of a sequence is the time, the batch, the direction and the features."""

from __future__ import annotations

from functools import lru_cache

from shapeinfer.errors import InvalidParamsError, quote

_WORDS = {"T": "steps", "N": "batch", "D": "directions", "C": "features"}


@lru_cache(256)
def sequence_pattern(layout: str, named: str = "TNDC") -> str:
    """A layout as a pattern for `Context.match`. Only the `named` axes get a word; the others may have any size."""
    if not set(layout) <= _WORDS.keys() or len(set(layout)) < len(layout):
        expected = "a layout of the letters T, N, D and C, such as 'TNC'"
        raise InvalidParamsError(f"expected {expected}, found {quote(layout)}", expected=expected, found=layout)
    return " ".join(_WORDS[letter] if letter in named else "_" for letter in layout)
