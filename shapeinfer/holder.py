"""The built-in registry, complete at import, and the default one that adds the installed plugins."""

from __future__ import annotations

from functools import cache
from threading import RLock

from shapeinfer import builtin
from shapeinfer.errors import PluginError
from shapeinfer.registry.registry import Registry

_BUILTIN = Registry().with_plugins({"builtin": builtin})
if _BUILTIN.plugins[0].error:
    raise PluginError(_BUILTIN.plugins[0].error)
_loading = RLock()


def builtin_registry() -> Registry:
    """The built-in types and formats, without any plugin."""
    return _BUILTIN


@cache
def default_registry() -> Registry:
    """The built-ins and the installed plugins. These load on the first call, so that they can import us."""
    with _loading:  # `cache` alone would let each thread that asks at the same moment build its own
        return _with_installed_plugins()


@cache
def _with_installed_plugins() -> Registry:
    return _BUILTIN.with_installed_plugins()
