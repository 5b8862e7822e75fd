"""Turning a request's parameters into a rule's, with errors that say what is wrong and what may have been meant."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from pydantic import AliasChoices, ValidationError
from pydantic_core import ErrorDetails

from shapeinfer.errors import InvalidParamsError, ShapeInferError, closest, quote, validation_message
from shapeinfer.params import Params

# What other frameworks call the usual parameters.
_COMMON_SYNONYMS = {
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
# Among the types of pydantic's errors, the endings of those for a value of another kind, and those for "no list".
_WRONG_KIND = ("_type", "_parsing", "literal_error", "is_instance_of", "none_required")
_NO_LIST = ("tuple_type", "list_type")
_MAX_WRONG_NAMES = 32  # more warnings tell nothing new, and each costs a search


class _Names(NamedTuple):
    """The parameter names that a model knows."""

    fields: dict[str, str]  # each field's aliases and name, in the order in which they count, to the field
    ignored: frozenset[str]
    every: frozenset[str]


class _WrongName(NamedTuple):
    name: str
    message: str
    meant: str | None


class _CheckedNames(NamedTuple):
    """What follows from the names of a request's parameters, whatever their values."""

    wanted: tuple[str, ...]  # the names to validate
    wrong: tuple[_WrongName, ...]
    missing: tuple[str, str] | None  # the error's message and field, where the names are not enough
    repeated: tuple[tuple[str, str], ...] = ()  # each name of a field that another name sets, with that other name


@lru_cache(4096)
def names_of(model: type[Params]) -> _Names:
    fields = {}
    for name, field in model.model_fields.items():
        alias = field.validation_alias
        aliases = alias.choices if isinstance(alias, AliasChoices) else [alias]
        for spelling in (*aliases, name):
            if isinstance(spelling, str):
                fields[spelling] = name
    ignored = frozenset(name for base in model.__mro__ for name in vars(base).get("ignored", ()))
    return _Names(fields, ignored - fields.keys(), ignored | fields.keys())


def validate_params(
    model: type[Params], given: Mapping[str, Any], *, from_file: bool, context: Any = None
) -> tuple[Params, list[str]]:
    """The parameters, and warnings about those that are dropped. A value of None or blank text counts as not given.

    A name that looks like a mistake for another is an error, except in a file, which its user may be unable to change.
    """
    blank = []
    for name, value in given.items():
        if (value is None and name not in model.nullable) or (type(value) is str and not value.strip()):
            blank.append(name)
    # Only known names are cached, so that the cache holds nothing large.
    check = _check_known_names if names_of(model).every.issuperset(given) else _check_names
    wanted, wrong, missing, repeated = check(model, tuple(given), tuple(blank))
    warnings = []
    for name, message, meant in wrong:
        question = f"; did you mean {meant!r}?" if meant else ""
        if meant and not from_file:
            raise InvalidParamsError(message + question, expected=meant, found=name, field=f"params.{name}")
        warnings.append(f"{message} is ignored{question}")
    if missing:
        message, field = missing
        raise InvalidParamsError(message, field=field)
    drops_some = len(wanted) != len(given)
    values = given
    if drops_some or type(given) is not dict:
        values = {name: given[name] for name in wanted}
    try:
        params = model.__pydantic_validator__.validate_python(values, context=context)
    except ValidationError as error:
        raise _explained(error, values) from None
    except ShapeInferError as error:
        # A layer that a parameter holds names fields of its own.
        group, _, name = (error.field or "").partition(".")
        if group == "type" or (group == "params" and name not in given and name not in names_of(model).every):
            error.field = f"params.{wanted[0]}" if len(wanted) == 1 else "params"
        raise
    if from_file:
        return params, warnings
    for name, winner in repeated:
        if not _agrees(params, values, name, winner, context):
            warnings.append(f"parameter {name!r} is ignored: it disagrees with {winner!r}")
    if drops_some:
        warnings += params.check_request({name: value for name, value in given.items() if name not in blank})
    return params, warnings


def _agrees(params: Params, values: Mapping[str, Any], name: str, winner: str, context: Any) -> bool:
    """Whether the value of `name` means the same as that of `winner`, as "2" and 2 do."""
    model = type(params)
    try:
        other = model.__pydantic_validator__.validate_python({**values, winner: values[name]}, context=context)
    except (ValidationError, InvalidParamsError):
        return False
    field = names_of(model).fields[name]
    return bool(getattr(other, field) == getattr(params, field))


def _check_names(model: type[Params], given: tuple[str, ...], blank: tuple[str, ...]) -> _CheckedNames:
    names = names_of(model)
    present = set(given) - set(blank)
    known = [name for name in given if name in present and name in names.fields]
    already_set = {names.fields[name] for name in known}
    misplaced = model.misplaced(present)
    wrong = []
    for name in given:
        if name in misplaced:
            wrong.append(_WrongName(name, f"misplaced parameter {quote(name)}", misplaced[name]))
        elif name not in names.every:
            wrong.append(_WrongName(name, f"unknown parameter {quote(name)}", _meant(model, str(name), already_set)))
        if len(wrong) == _MAX_WRONG_NAMES:
            break
    try:
        needless = model.needless(known)
    except InvalidParamsError as error:
        return _CheckedNames((), tuple(wrong), (error.message, error.field or "params"))
    wanted = tuple(name for name in known if name not in needless)
    return _CheckedNames(wanted, tuple(wrong), None, _repeated(names, wanted))


def _repeated(names: _Names, given: tuple[str, ...]) -> tuple[tuple[str, str], ...]:
    """Each given name whose field an earlier alias sets, with that alias."""
    winners: dict[str, str] = {}
    repeated = []
    for spelling, field in names.fields.items():
        if spelling in given and winners.setdefault(field, spelling) != spelling:
            repeated.append((spelling, winners[field]))
    return tuple(repeated)


_check_known_names = lru_cache(1024)(_check_names)


def _meant(model: type[Params], name: str, already_set: set[str]) -> str | None:
    """The parameter that an unknown name may have meant, among those that the request leaves unset."""
    fields = names_of(model).fields
    unset = [spelling for spelling, field in fields.items() if field not in already_set]
    usual = (model.slips.get(name, ""), *_COMMON_SYNONYMS.get(name, ()))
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
    own = [detail for detail in details if detail["loc"] and detail["loc"][0] == name]
    complaint, expected = _complaint(own)
    found = given.get(name, first["input"])
    message = f"parameter {name!r}: {complaint}, found {quote(found)}"
    return InvalidParamsError(message, expected=expected, found=found, field=f"params.{name}")


def _complaint(details: Sequence[ErrorDetails]) -> tuple[str, str | None]:
    """What is wrong with one parameter. A union has an error for each of its members."""
    # A member that takes this kind of value has the real reason, such as a bound. The deepest is about a list's entry.
    telling = [detail for detail in details if not detail["type"].endswith(_WRONG_KIND)]
    if telling:
        return validation_message(max(telling, key=lambda detail: len(detail["loc"])))
    deepest = max(details, key=lambda detail: (len(detail["loc"]), detail["type"] not in _NO_LIST))
    complaint, expected = validation_message(deepest)
    words = [detail for detail in details if detail["type"] == "literal_error" and detail is not deepest]
    if expected and words and isinstance(words[0]["input"], str):
        kinds = [validation_message(detail)[1] for detail in (*words, deepest)]
        expected = " or ".join(dict.fromkeys(filter(None, kinds)))
        complaint = f"expected {expected}"
    return complaint, expected
