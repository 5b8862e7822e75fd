"""The error for a signature that can't be chosen, in a SavedModel and in a TensorFlow Lite file."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer import InvalidRequestError
from shapeinfer.errors import quote, suggestion

_MAX_NAMES_SHOWN = 20


def no_signature(wanted: str | None, names: Sequence[str]) -> InvalidRequestError:
    """`wanted` is None where the request names none, and the file has no default one."""
    problem = "say which signature is meant" if wanted is None else f"the model has no signature {quote(wanted)}"
    listed = ", ".join(map(quote, names[:_MAX_NAMES_SHOWN])) or "none"
    message = f"{problem}: its signatures are {listed}{suggestion(wanted or '', names)}"
    return InvalidRequestError(message, expected=list(names), found=wanted, field="signature")
