"""Finding plugins, and asking each by itself what it offers, so that one failure harms no other."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from importlib.metadata import entry_points
from typing import Literal, NamedTuple, TypeVar

import pluggy

from shapeinfer.engine.rule import Rule
from shapeinfer.errors import PluginError, quote, suggestion
from shapeinfer.formats.format import Format
from shapeinfer.registry import hooks

_HOOKS = [name for name in vars(hooks) if name.startswith(f"{hooks.PROJECT}_")]
_Item = TypeVar("_Item", Rule, Format)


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


class Candidate(NamedTuple):
    """A plugin that is yet to be imported. `load` is None where a setting blocks it."""

    name: str
    version: str | None
    load: Callable[[], object] | None


class Offer(NamedTuple):
    """What a plugin's hooks returned, and the names of those hooks."""

    rules: list[Rule]
    formats: list[Format]
    hooks: tuple[str, ...]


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
        yield Candidate(point.name, version, point.load if wanted else None)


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
    rules = _collect(manager.hook.shapeinfer_rules, Rule, name)
    return Offer(rules, _collect(manager.hook.shapeinfer_formats, Format, name), implemented)


def _collect(hook: pluggy.HookCaller, kind: type[_Item], plugin: str) -> list[_Item]:
    items = []
    for answer in hook():
        # A lone item needs no list. Text is wrapped too, so that the error quotes all of it.
        offered = [answer] if isinstance(answer, kind | str) else answer
        for item in offered:
            if not isinstance(item, kind):
                raise PluginError(f"{hook.name} must return a list of {kind.__name__}; found {quote(item)} in it")
            items.append(replace(item, plugin=plugin))
    return items
