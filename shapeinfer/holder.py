"""The built-in registry, complete at import, and the default one that adds the installed plugins."""

from __future__ import annotations

from functools import cache

from shapeinfer import builtin
from shapeinfer.errors import PluginError
from shapeinfer.registry.registry import Registry

_BUILTIN = Registry().with_plugins({"builtin": builtin})
if _BUILTIN.plugins[0].error:
    raise PluginError(_BUILTIN.plugins[0].error)


def builtin_registry() -> Registry:
    """The built-in types and formats, without any plugin."""
    return _BUILTIN


@cache
def default_registry() -> Registry:
    """The built-ins and the installed plugins. These load on the first call, so that they can import us."""
    return _BUILTIN.with_installed_plugins()
