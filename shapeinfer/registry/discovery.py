"""Finding plugins, and asking each by itself what it offers, so that one failure harms no other."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from types import ModuleType
from typing import Any, Literal, NamedTuple

import pluggy

from shapeinfer.dialect import Dialect, is_deferred
from shapeinfer.engine.rule import Rule
from shapeinfer.errors import PluginError, quote, suggestion
from shapeinfer.formats.format import Format
from shapeinfer.registry import hooks

_HOOKS = [name for name in vars(hooks) if name.startswith(f"{hooks.PROJECT}_")]


@dataclass(frozen=True)
class PluginInfo:
    """How loading a plugin went, and what it added."""

    name: str
    version: str | None
    status: Literal["loaded", "failed", "blocked"]
    error: str | None = None
    hooks: tuple[str, ...] = ()
    domains: tuple[str, ...] = ()
    types: int = 0
    formats: tuple[str, ...] = ()

    def to_json(self) -> dict[str, object]:
        return {name: list(value) if isinstance(value, tuple) else value for name, value in vars(self).items()}


class Offer(NamedTuple):
    """What a plugin's hooks returned, and the names of those hooks. The rules of `dialects` are yet to be imported."""

    rules: list[Rule]
    dialects: list[Dialect]
    formats: list[Format]
    hooks: tuple[str, ...]


class Candidate(NamedTuple):
    """A plugin that is yet to be loaded. `ask` imports it and calls its hooks, or is None where it is blocked."""

    name: str
    version: str | None
    ask: Callable[[], Offer] | None


class Given:
    """The `ask` of a plugin that is at hand. It is pickled so that another process gets the same offer."""

    def __init__(self, name: str, plugin: object, offer: Offer | None = None) -> None:
        self._name, self._plugin, self._offer = name, plugin, offer

    def __call__(self) -> Offer:
        if self._offer is None:
            self._offer = offer_of(self._name, self._plugin)
        return self._offer

    def __reduce__(self) -> tuple[Any, ...]:
        plugin = self._plugin
        home = plugin.__name__ if isinstance(plugin, ModuleType) else getattr(plugin, "__module__", "")
        if self._offer and (home == "__main__" or plugin is None):
            # The other process has a main module of its own, in which the hooks would look in vain.
            return Given, (self._name, None, self._offer)
        if sys.modules.get(home) is plugin:  # pickle refuses a module
            return _imported, (self._name, home)
        return Given, (self._name, plugin)


def _imported(name: str, module: str) -> Given:
    return Given(name, import_module(module))


def installed(allow: Collection[str] | None, block: Collection[str] | None) -> Iterator[Candidate]:
    """The entry points, by name.

    `allow` and `block` are names, or text with commas between them. None takes the text from SHAPEINFER_PLUGINS or
    SHAPEINFER_BLOCK_PLUGINS.
    """
    allowed = _names(allow, "SHAPEINFER_PLUGINS")
    blocked = _names(block, "SHAPEINFER_BLOCK_PLUGINS") or ()
    points = sorted(entry_points(group=hooks.PROJECT), key=lambda point: (point.name, point.value))
    for point in points:
        version = point.dist.version if point.dist else None
        wanted = (allowed is None or point.name in allowed) and point.name not in blocked
        yield Candidate(point.name, version, partial(_offer_of_installed, point) if wanted else None)


def _offer_of_installed(point: EntryPoint) -> Offer:
    return offer_of(point.name, point.load())


def _names(given: Collection[str] | None, variable: str) -> Collection[str] | None:
    if given is None:
        given = os.environ.get(variable)
    if isinstance(given, str):
        return given.replace(",", " ").split()
    return given


def offer_of(name: str, plugin: object) -> Offer:
    """Call a plugin's hooks. It raises whatever is wrong with the plugin."""
    manager = pluggy.PluginManager(hooks.PROJECT)
    manager.add_hookspecs(hooks)
    manager.register(plugin, name)
    implemented = tuple(sorted(caller.name for caller in manager.get_hookcallers(plugin) or ()))
    try:
        manager.check_pending()
    except pluggy.PluginValidationError:
        unknown = next(hook for hook in implemented if hook not in _HOOKS)
        raise PluginError(f"there is no hook {unknown!r}{suggestion(unknown, _HOOKS)}") from None
    if unmarked := [hook for hook in _HOOKS if hasattr(plugin, hook) and hook not in implemented]:
        raise PluginError(f"{unmarked[0]} lacks the @hookimpl decorator")
    if not implemented:
        raise PluginError(f"it implements no hook; expected {' or '.join(_HOOKS)}")
    rules: list[Rule] = []
    dialects: list[Dialect] = []
    for item in _collect(manager.hook.shapeinfer_rules, Rule, Dialect):
        if isinstance(item, Rule):
            rules.append(item)
        elif is_deferred(item):
            dialects.append(item)
        else:
            rules += item.rules
    formats = [replace(format, plugin=name) for format in _collect(manager.hook.shapeinfer_formats, Format)]
    return Offer([replace(rule, plugin=name) for rule in rules], dialects, formats, implemented)


def _collect(hook: pluggy.HookCaller, *kinds: type) -> Iterator[Any]:
    for answer in hook():
        # A lone item needs no list. Text is wrapped too, so that the error quotes all of it.
        offered: Any = [answer] if isinstance(answer, (*kinds, str)) else answer
        for item in offered:
            if not isinstance(item, kinds):
                expected = " or ".join(kind.__name__ for kind in kinds)
                raise PluginError(f"{hook.name} must return a list of {expected}; found {quote(item)} in it")
            yield item


def reason_of(error: BaseException) -> str:
    """Why a plugin failed, from what it raised."""
    return str(error) if isinstance(error, PluginError) else f"{type(error).__name__}: {error}"
