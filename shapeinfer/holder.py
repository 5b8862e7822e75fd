"""The built-in registry, complete at import, and the default one that adds the installed plugins."""

from __future__ import annotations

from functools import cache

from shapeinfer.core.format import Format
from shapeinfer.core.hooks import hookimpl
from shapeinfer.core.registry import Registry
from shapeinfer.core.rule import Rule
from shapeinfer.errors import PluginError
from shapeinfer.formats import FORMATS
from shapeinfer.layers import RULES


class _Builtin:
    @hookimpl
    def shapeinfer_rules(self) -> list[Rule]:
        return RULES

    @hookimpl
    def shapeinfer_formats(self) -> list[Format]:
        return FORMATS


_BUILTIN = Registry().with_plugins({"builtin": _Builtin()})
if _BUILTIN.plugins[0].error:
    raise PluginError(_BUILTIN.plugins[0].error)


def builtin_registry() -> Registry:
    """The built-in types and formats, without any plugin."""
    return _BUILTIN


@cache
def default_registry() -> Registry:
    """The built-ins and the installed plugins. These load on the first call, so that they can import us."""
    return _BUILTIN.with_installed_plugins()
