"""Doing at a process's start what the library leaves for first use, so that no request waits for it."""

from __future__ import annotations

from contextlib import suppress
from importlib import import_module
from pkgutil import walk_packages

from shapeinfer import Registry

_UNNEEDED = {"__main__", "cli", "testing"}


def warm_up(registry: Registry) -> None:
    """What a plugin fails at here, it fails at again in the requests that need it. Those report it."""
    _import_whole("shapeinfer")
    for newest in registry.rules():
        for rule in registry.versions(newest.name, newest.domain):
            with suppress(Exception):
                rule.params.model_rebuild()


def import_readers(registry: Registry) -> None:
    """For a pool worker. The server itself reads no file, and their libraries take as long as all the rules."""
    for format in registry.formats:
        for name in format.lazy_imports:
            with suppress(Exception):
                _import_whole(name)


def _import_whole(name: str) -> None:
    for module in walk_packages(getattr(import_module(name), "__path__", []), f"{name}."):
        if _UNNEEDED.isdisjoint(module.name.split(".")):
            import_module(module.name)
