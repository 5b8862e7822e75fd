"""The types of one domain: who may claim a name, and loading the dialects that wait for their first use."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from threading import Lock, get_ident
from typing import NamedTuple

from shapeinfer import time_budget
from shapeinfer.dialect import Dialect, prefixes_of
from shapeinfer.engine.rule import DEFAULT_DOMAIN, UNVERSIONED, Rule
from shapeinfer.engine.rule_table import Types
from shapeinfer.errors import PluginError
from shapeinfer.registry.discovery import reason_of

# A graph's own inputs, constants and outputs go by these types.
_PROTECTED = {(DEFAULT_DOMAIN, name) for name in ("input", "output", "memory", "const")}
_publishing = Lock()


class Contents(NamedTuple):
    """A loaded domain. By plugin, `counts` has how many types it added, and `failures` why its dialect added none."""

    types: Types
    counts: Mapping[str, int]
    failures: Mapping[str, str]

    def with_rules(self, plugin: str, rules: Sequence[Rule]) -> Contents:
        """It raises `PluginError` where a rule may not have its name."""
        types = dict(self.types)
        for rule in rules:
            _claim(types, rule)
        return Contents(types, {**self.counts, plugin: len({rule.name for rule in rules})}, self.failures)


EMPTY = Contents({}, {}, {})


class Domain:
    """What a domain held before, and the dialects that plugins add to it, by plugin.

    Its contents follow from these alone, so it doesn't matter when they are loaded, or by which thread.
    """

    def __init__(self, before: Domain | Contents, waiting: Mapping[str, Sequence[Dialect]] | None = None) -> None:
        self._before = before
        self._waiting = waiting or {}
        self._loading_threads: set[int] = set()
        self.loaded: Contents | None = None

    def contents(self) -> Contents:
        if self.loaded is None:
            # No lock is held while plugins are imported: it could deadlock with Python's own lock on a module.
            contents = time_budget.uninterrupted(self._load)()
            with _publishing:
                self.loaded = self.loaded or contents
        return self.loaded

    def _load(self) -> Contents:
        thread = get_ident()
        if thread in self._loading_threads:
            raise PluginError("its rules ask the registry for a domain that is still loading")
        self._loading_threads.add(thread)
        try:
            before = self._before.contents() if isinstance(self._before, Domain) else self._before
            return _with_dialects(before, self._waiting)
        finally:
            self._loading_threads.discard(thread)


def _with_dialects(contents: Contents, waiting: Mapping[str, Sequence[Dialect]]) -> Contents:
    offers: dict[str, list[Rule]] = {}
    reasons: dict[str, str] = {}
    for plugin, dialects in waiting.items():
        try:
            offers[plugin] = rules_of(plugin, dialects)
        except (RecursionError, MemoryError):
            raise  # these come of the moment, so the next use tries again
        except (Exception, SystemExit) as error:
            reasons[plugin] = reason_of(error)
    for plugin in sorted(offers, key=lambda plugin: replaces_any(offers[plugin])):
        try:
            contents = contents.with_rules(plugin, offers[plugin])
        except PluginError as error:
            reasons[plugin] = reason_of(error)
    failures = {
        plugin: f"plugin {plugin!r} failed to load its domain {waiting[plugin][0].domain!r}: {reason}"
        for plugin, reason in reasons.items()
    }
    return contents._replace(failures={**contents.failures, **failures})


def rules_of(plugin: str, dialects: Iterable[Dialect]) -> list[Rule]:
    """Import the rules of a plugin's dialects."""
    rules = []
    for dialect in dialects:
        for rule in dialect.rules:
            if late := [prefix for prefix in rule.prefixes if prefix not in prefixes_of(dialect)]:
                raise PluginError(f"the prefix {late[0]!r} of {rule.name} must be among its dialect's `prefixes`")
            rules.append(replace(rule, plugin=plugin))
    return rules


def replaces_any(rules: Iterable[Rule]) -> bool:
    """Plugins that replace a type are entered last, so that it doesn't matter what a plugin is called."""
    return any(rule.replaces for rule in rules)


def _claim(types: dict[str, tuple[Rule, ...]], rule: Rule) -> None:
    """Enter a rule under each of its names."""
    for name in dict.fromkeys(name.lower() for name in (rule.name, *rule.aliases)):
        held = types.get(name, ())
        if rule in held:
            continue
        names = [name]
        kept = held
        if any(other.plugin != rule.plugin for other in held):
            if (rule.domain, name) in _PROTECTED:
                raise PluginError(f"{rule.domain}/{rule.name} is protected, and can't be replaced")
            kept = _not_replaced(held, rule)
            names = [other for other, rules in types.items() if rules[0] is held[0]]  # its aliases follow
        if any(other.since == rule.since for other in kept):
            raise PluginError(f"it declares {rule.domain}/{rule.name} twice for version {rule.since}")
        newest_first = tuple(sorted((rule, *kept), key=lambda other: -other.since))
        types.update(dict.fromkeys(names, newest_first))


def _not_replaced(held: tuple[Rule, ...], rule: Rule) -> tuple[Rule, ...]:
    """The versions that stay where a rule joins another plugin's type. One that names no version replaces them all."""
    label = f"{rule.domain}/{rule.name}"
    foreign = [other for other in held if other.plugin != rule.plugin]
    if not any(own.replaces for own in (rule, *held) if own.plugin == rule.plugin):
        advice = "declare the rule with replaces=True to take it over"
        raise PluginError(f"{label} belongs to plugin {foreign[0].plugin!r}; {advice}")
    replaced = [other for other in foreign if rule.since is UNVERSIONED or other.since == rule.since]
    for other in replaced:
        if other.replaces:
            raise PluginError(f"{label} belongs to plugin {other.plugin!r}")
    return tuple(other for other in held if other not in replaced)
