"""The errors of a request, each with the stable code that HTTP answers use too, and the means to word them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from http import HTTPStatus
from typing import Any, ClassVar, NamedTuple

__all__ = [
    "CannotReshapeError",
    "InvalidInputsError",
    "InvalidParamsError",
    "InvalidRequestError",
    "NeedsConcreteError",
    "PluginError",
    "ShapeInferError",
    "ShapeMismatchError",
    "TooLargeError",
    "UnknownDomainError",
    "UnknownFormatError",
    "UnknownTypeError",
    "UnreadableModelError",
    "check_keys",
    "problem_details",
    "quote",
    "shorten",
    "suggestion",
    "validation_message",
]


class Suspect(NamedTuple):
    """What a failed check holds to be wrong. `engine/blame.py` looks for it in the request."""

    value: object  # as JSON holds it
    identity: int  # the `id` of the object itself, which would keep an error from being pickled


class ShapeInferError(Exception):
    """The base of our errors. `field` points at the part of a request that is at fault, such as `params.kernel`.

    Where that is an input, `part` is "dtype" or "value" if the fault is there, and not in its shape.
    """

    code: ClassVar[str] = "invalid_request"
    http_status: ClassVar[int] = 422
    part: str | None = None

    def __init__(
        self,
        message: str,
        *,
        expected: object = None,
        found: object = None,
        layer: str | None = None,
        field: str | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.expected = _json_value(expected)
        self.found = _json_value(found)
        self.layer = layer
        self.field = field
        self._suspect = Suspect(self.found, id(found))

    def __str__(self) -> str:
        return self.message if self.layer is None else f"layer {self.layer!r}: {self.message}"

    def to_json(self) -> dict[str, object]:
        optional = {"expected": self.expected, "found": self.found, "layer": self.layer, "field": self.field}
        optional["part"] = self.part
        return {"code": self.code, "detail": self.message} | {k: v for k, v in optional.items() if v is not None}


def suspecting(error: ShapeInferError, suspect: object) -> ShapeInferError:
    """The error, about this size or shape in place of what it `found`. For the core's own use."""
    error._suspect = Suspect(_json_value(suspect), id(suspect))  # noqa: SLF001  (private so that users don't see it)
    return error


def suspect_of(error: ShapeInferError) -> Suspect:
    return error._suspect  # noqa: SLF001  (private so that users don't see it)


class InvalidRequestError(ShapeInferError):
    code = "invalid_request"


class UnknownDomainError(ShapeInferError):
    code = "unknown_domain"


class UnknownTypeError(ShapeInferError):
    code = "unknown_type"


class InvalidParamsError(ShapeInferError):
    code = "invalid_params"


class InvalidInputsError(ShapeInferError):
    code = "invalid_inputs"


class ShapeMismatchError(ShapeInferError):
    code = "shape_mismatch"


class NeedsConcreteError(ShapeInferError):
    code = "needs_concrete"


class CannotReshapeError(ShapeInferError):
    code = "cannot_reshape"


class UnreadableModelError(ShapeInferError):
    code = "unreadable_model"


class UnknownFormatError(ShapeInferError):
    code = "unknown_format"


class TooLargeError(ShapeInferError):
    code = "too_large"
    http_status = 413


class PluginError(ShapeInferError):
    code = "plugin_error"
    http_status = 500


# Python's own names for these differ between its versions.
_TITLES = {413: "Content Too Large", 422: "Unprocessable Content"}


def problem_details(status: int, error: Mapping[str, object]) -> dict[str, object]:
    """An error's JSON as an RFC 9457 problem, which is how HTTP and `--json` give it."""
    title = _TITLES.get(status) or HTTPStatus(status).phrase
    return {"type": "about:blank", "title": title, "status": status, **error}


def _json_value(value: object) -> object:
    """The value as JSON can hold it."""
    if value is None or (isinstance(value, int) and value.bit_length() <= 1024):
        return value
    if isinstance(value, list | tuple):
        return [_json_value(item) for item in value[:64]]
    return shorten(value if isinstance(value, str) else quote(value), 400)


def shorten(text: str, length: int = 120) -> str:
    return text if len(text) <= length else f"{text[: length - 3]}..."


def quote(value: object) -> str:
    """What a user sent, fit for a message: short, and without control characters."""
    try:
        return shorten(repr(value))
    except (ValueError, RecursionError):
        return f"a very large {type(value).__name__}"


def closest(word: str, options: Iterable[str], cutoff: float = 0.7) -> str | None:
    """The option that a misspelt word most likely meant."""
    from difflib import get_close_matches  # only errors need it

    by_lower = {option.lower(): option for option in options}
    matches = get_close_matches(word[:100].lower(), by_lower, 1, cutoff)
    return by_lower[matches[0]] if matches else None


def suggestion(word: str, options: Iterable[str]) -> str:
    """A question to append to a message, or nothing."""
    match = closest(word, options)
    return f"; did you mean {match!r}?" if match else ""


# What pydantic expected, by the `type` of its error. The braces are filled from the error's `ctx`.
_EXPECTED = {
    "expected": "{expected}",  # the type that our own validators raise
    "literal_error": "{expected}",
    "enum": "{expected}",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "int_type": "an integer",
    "int_parsing": "an integer",
    "int_from_float": "an integer",
    "int_parsing_size": "an integer of fewer digits",
    "float_type": "a number",
    "float_parsing": "a number",
    "finite_number": "a finite number",
    "greater_than": "more than {gt}",
    "greater_than_equal": "at least {ge}",
    "less_than": "less than {lt}",
    "less_than_equal": "at most {le}",
    "multiple_of": "a multiple of {multiple_of}",
    "string_type": "a valid string",
    "string_unicode": "a valid string",
    "string_too_short": "{min_length} or more characters",
    "string_too_long": "{max_length} or fewer characters",
    "string_pattern_mismatch": "text that matches {pattern!r}",
    "list_type": "a list",
    "tuple_type": "a list",
    "named_tuple_type": "a list",
    "too_short": "{min_length} or more entries",
    "too_long": "{max_length} or fewer entries",
    "dict_type": "an object",
    "model_type": "an object",
    "is_instance_of": "an instance of {class}",
}


def validation_message(error: Mapping[str, Any]) -> tuple[str, str | None]:
    """One of a pydantic `ValidationError.errors()` in our words, and what it expected, where that is known.

    For a wrong integer these are "expected an integer" and "an integer".
    """
    kind, context = error["type"], error.get("ctx", {})
    if kind == "missing":
        place = error["loc"][-1]
        expected = "more entries" if isinstance(place, int) else f"the key {place!r}"
    elif kind in _EXPECTED:
        expected = _EXPECTED[kind].format_map({key: _without_point(value) for key, value in context.items()})
    elif kind in ("value_error", "assertion_error"):
        return str(context["error"]), None  # a validator's own words
    else:
        return error["msg"], None
    return f"expected {expected}", expected


def _without_point(value: object) -> object:
    """A bound of 0.0 reads better as 0."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def check_keys(
    given: Iterable[object],
    known: Collection[str],
    error: Callable[..., Exception] = InvalidRequestError,
    *,
    what: str = "key",
    where: str = "",
) -> None:
    """Refuse a key that would otherwise be ignored in silence, and name the one that it may have meant.

    `error` is called like our error classes. `what` is the message's word for a key, and `where` opens the message.
    """
    for key in given:
        if key not in known:
            hint = suggestion(str(key), known) or f"; expected {', '.join(known) or 'none'}"
            message = f"unknown {what} {quote(key)}{hint}"
            raise error(f"{where}: {message}" if where else message, expected=list(known), found=key)
