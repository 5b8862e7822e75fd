"""The hooks that a plugin may implement."""

from __future__ import annotations

from collections.abc import Iterable

import pluggy

from shapeinfer.dialect import Dialect
from shapeinfer.engine.rule import Rule
from shapeinfer.formats.format import Format

PROJECT = "shapeinfer"  # also the entry-point group

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def shapeinfer_rules() -> Iterable[Rule | Dialect]:
    """The layer types that the plugin adds. A dialect stands for its rules, which may be imported at first use."""
    return ()


@hookspec
def shapeinfer_formats() -> Iterable[Format]:
    """The file formats that the plugin adds."""
    return ()
