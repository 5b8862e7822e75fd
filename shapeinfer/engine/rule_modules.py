"""The modules that declare a dialect's rules, which are imported when these are first needed."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, NamedTuple

from shapeinfer.engine.rule import Rule


class _Run(NamedTuple):
    """One execution of a module, and the rules that it has declared."""

    namespace: dict[str, Any]
    rules: list[Rule]


class RuleModules:
    """It keeps rules by the module that declared them, so that they don't depend on what was imported before."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = tuple(names)
        self._home = _running_module()  # the dialect's own module may declare rules too
        self._runs: dict[str, _Run] = {}

    def add(self, rule: Rule) -> None:
        namespace = _running_module()
        module = namespace.get("__name__", "")
        if namespace is not self._home and not any(f"{module}.".startswith(f"{name}.") for name in self._names):
            # The type would be known only once something else had imported that module.
            raise TypeError(f"rule {rule.name}: add the module {module!r} to `declared_in` of its dialect")
        # An import that was cut short, as by Ctrl-C, runs again and declares its rules anew.
        if module not in self._runs or self._runs[module].namespace is not namespace:
            self._runs[module] = _Run(namespace, [])
        self._runs[module].rules.append(rule)

    def path_of(self, dialect: object) -> str:
        """Where the rules find their dialect, as `module:name`."""
        for name, value in self._home.items():
            if value is dialect:
                return f"{self._home['__name__']}:{name}"
        raise TypeError(f"{dialect} has `declared_in`, so it must stand at the top level of its module")

    def rules(self) -> list[Rule]:
        for name in self._names:
            _import_whole(name)
        return [rule for module in sorted(self._runs) for rule in self._runs[module].rules]


def _import_whole(name: str) -> None:
    """Import a module, or a package with all that is in it."""
    module = import_module(name)
    for inner in iter_modules(getattr(module, "__path__", ())):
        if inner.name != "__main__":
            _import_whole(f"{name}.{inner.name}")


def _running_module() -> dict[str, Any]:
    """The globals of the innermost module whose top level is being executed."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return frame.f_globals if frame else {}
