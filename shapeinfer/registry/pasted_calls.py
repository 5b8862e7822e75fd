"""Finding the types that a line of code calls, such as `self.stem = nn.Conv2d(3, 64, 7)`."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from shapeinfer.engine.rule import DEFAULT_DOMAIN, Rule
from shapeinfer.engine.rule_table import RuleTable
from shapeinfer.engine.type_calls import find_type
from shapeinfer.engine.validation import names_of
from shapeinfer.errors import InvalidRequestError, ShapeInferError, UnknownTypeError, quote, suggestion

# Before the call may stand an assignment, or the label that a printed model gives it.
_CALL = re.compile(r"(?:[\w.]+ ?= ?|\(\w+\): ?)?(?P<name>[\w./]+) ?(?P<arguments>\(.*)", re.DOTALL)
# A functional model applies its layer at once, as in `Dense(64)(x)`.
_APPLIED = re.compile(r"(?<=\))\([\w.]+\)$")


class Reading(NamedTuple):
    """A type that can take a call. Those of the least `rank` suit it best."""

    rank: int
    rule: Rule
    arguments: Mapping[str, Any]


def read_call(table: RuleTable, text: str, domain: str | None) -> list[Reading] | None:
    """Each type that has the call's name and takes its arguments, best first. None where the text is no call."""
    call = _CALL.fullmatch(text.strip().removesuffix(","))
    if call is None:
        return None
    name, arguments = call["name"], _APPLIED.sub("", call["arguments"])
    if "/" in name or table.split_prefix(name):
        return [Reading(0, *_read(table, name + arguments, DEFAULT_DOMAIN))]
    readings, errors = [], []
    for rule in _namesakes(table, name, domain):
        try:
            _, given = _read(table, rule.name + arguments, rule.domain)
        except ShapeInferError as error:
            errors.append(error)
            continue
        is_misspelt = name.rpartition(".")[2] not in (rule.name, *rule.aliases)
        readings.append(Reading(2 * _misfits(rule, given) + is_misspelt, rule, given))
    if not readings:
        raise errors[0]
    return sorted(readings, key=lambda reading: reading.rank)


def _read(table: RuleTable, call: str, domain: str) -> tuple[Rule, Mapping[str, Any]]:
    """A call's type, and its arguments as a request in JSON would give them."""
    rule, given = find_type(table, call, {}, domain, None)
    try:
        return rule, json.loads(json.dumps(given, allow_nan=False))
    except ValueError:
        raise InvalidRequestError("the type's call holds a number that is too large", field="type") from None


def _namesakes(table: RuleTable, name: str, domain: str | None) -> list[Rule]:
    """The types of a name, those that spell it so first. A module's name that no domain claims is dropped."""
    bare = name.rpartition(".")[2]
    for spelling in (name, bare):
        found = [versions[0] for own in table.domains if (versions := table.versions(spelling, own))]
        if found:
            within = [rule for rule in found if rule.domain == domain] or found
            return sorted(within, key=lambda rule: rule.name != spelling)
    hint = suggestion(bare, [rule.name for rule in table.rules()])
    raise UnknownTypeError(f"no domain has a type {quote(bare)}{hint}", found=bare, field="type")


def _misfits(rule: Rule, given: Mapping[str, Any]) -> int:
    """How many arguments a type doesn't know, and how many it lacks."""
    names = names_of(rule.params)
    set_fields = {names.fields.get(name) for name in given}
    lacking = [name for name, field in rule.params.model_fields.items() if field.is_required()]
    return len(given.keys() - names.every) + len(set(lacking) - set_fields)
