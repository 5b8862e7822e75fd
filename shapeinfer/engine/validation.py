"""Turning a request's parameters into a rule's, with errors that name the slip."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from pydantic import AliasChoices, ValidationError

from shapeinfer.errors import InvalidParamsError, closest, quote, validation_message
from shapeinfer.params import Params

# What other frameworks call the usual parameters.
_COMMON_SLIPS = {
    "padding": ("pads_begin", "pads"),
    "pads": ("pads_begin",),
    "pad": ("pads_begin", "pads"),
    "kernel_size": ("kernel", "kernel_shape"),
    "kernel_shape": ("kernel",),
    "kernel": ("kernel_shape",),
    "out_channels": ("output",),
    "num_output": ("output", "out-size"),
    "filters": ("output",),
    "dim": ("axis", "axes"),
    "axis": ("axes",),
    "axes": ("axis", "perm", "order"),
    "perm": ("order",),
    "order": ("perm",),
    "ceil_mode": ("rounding_type",),
}


_MAX_STRANGE = 32  # more warnings tell nothing new, and each costs a search


class _Names(NamedTuple):
    fields: dict[str, str]  # each spelling, to its field
    ignored: frozenset[str]
    every: frozenset[str]


@lru_cache(4096)
def names_of(model: type[Params]) -> _Names:
    fields = {}
    for name, field in model.model_fields.items():
        alias = field.validation_alias
        for spelling in (*(alias.choices if isinstance(alias, AliasChoices) else [alias]), name):
            if isinstance(spelling, str):
                fields[spelling] = name
    ignored = frozenset(name for base in model.__mro__ for name in vars(base).get("ignored", ()))
    return _Names(fields, ignored - fields.keys(), ignored | fields.keys())


def validate_params(
    model: type[Params], given: Mapping[str, Any], *, from_file: bool, context: Any = None
) -> tuple[Params, list[str]]:
    """The parameters, and a warning for each strange name. In a file, a slip is no more than that."""
    for value in given.values():
        if value is None or (type(value) is str and not value.strip()):
            blank = tuple(k for k, v in given.items() if v is None or (type(v) is str and not v.strip()))
            break
    else:
        blank = ()
    # Only known names are remembered, so that the cache holds nothing large.
    sort = _sorted_names if given.keys() <= names_of(model).every else _sorted_names.__wrapped__
    wanted, strange, lack = sort(model, tuple(given), blank)
    known = given if len(wanted) == len(given) and type(given) is dict else {name: given[name] for name in wanted}
    warnings = []
    for name, message, meant in strange:
        if meant and not from_file:
            raise InvalidParamsError(
                f"{message}; did you mean {meant!r}?", expected=meant, found=name, field=f"params.{name}"
            )
        warnings.append(f"{message} is ignored" + (f"; did you mean {meant!r}?" if meant else ""))
    if lack:
        raise InvalidParamsError(lack, field="params")
    try:
        return model.__pydantic_validator__.validate_python(known, context=context), warnings
    except ValidationError as error:
        raise _explained(error, known) from None


class _Sorted(NamedTuple):
    wanted: tuple[str, ...]  # the names to validate
    strange: tuple[tuple[str, str, str | None], ...]  # each with what to say of it, and what it may have meant
    lack: str | None


@lru_cache(1024)
def _sorted_names(model: type[Params], given: tuple[str, ...], blank: tuple[str, ...]) -> _Sorted:
    names = names_of(model)
    present = set(given) - set(blank)
    known = [name for name in given if name in present and name in names.fields]
    misplaced, already_set = model.misplaced(present), {names.fields[name] for name in known}
    odd = [name for name in given if name in misplaced or name not in names.every]
    strange = tuple(
        (name, f"misplaced parameter {quote(name)}", misplaced[name])
        if name in misplaced
        else (name, f"unknown parameter {quote(name)}", _meant(model, str(name), already_set))
        for name in odd[:_MAX_STRANGE]
    )
    try:
        needless = model._needless(known)
    except ValueError as error:
        return _Sorted((), strange, str(error))
    return _Sorted(tuple(name for name in known if name not in needless), strange, None)


def _meant(model: type[Params], name: str, already_set: set[str]) -> str | None:
    fields = names_of(model).fields
    unset = [spelling for spelling, field in fields.items() if field not in already_set]
    usual = (model.slips.get(name, ""), *_COMMON_SLIPS.get(name, ()))
    if match := next((spelling for spelling in usual if spelling in unset), None):
        return match
    match = closest(name, [*fields, *names_of(model).ignored], 0.75)
    return match if match in unset else None


def _explained(error: ValidationError, given: Mapping[str, Any]) -> InvalidParamsError:
    details = error.errors(include_url=False)
    first = details[0]
    if not first["loc"]:
        message, _ = validation_message(first)
        return InvalidParamsError(message, field="params")
    name = str(first["loc"][0])
    if first["type"] == "missing" and len(first["loc"]) == 1:
        return InvalidParamsError(f"parameter {name!r} is required", expected=name, field=f"params.{name}")
    # A union has an error for each of its members. The deepest, about a list's entry, says most.
    own = [detail for detail in details if detail["loc"] and detail["loc"][0] == name]
    deepest = max(own, key=lambda detail: len(detail["loc"]))
    complaint, expected = validation_message(deepest)
    found = given.get(name, deepest["input"])
    message = f"parameter {name!r}: {complaint}, found {quote(found)}"
    return InvalidParamsError(message, expected=expected, found=found, field=f"params.{name}")
