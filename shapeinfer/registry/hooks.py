"""The hooks that a plugin may implement."""

from __future__ import annotations

from collections.abc import Iterable

import pluggy

from shapeinfer.engine.rule import Rule
from shapeinfer.formats.format import Format

PROJECT = "shapeinfer"  # also the entry-point group

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def shapeinfer_rules() -> Iterable[Rule]:
    """The layer types that the plugin adds."""
    return ()


@hookspec
def shapeinfer_formats() -> Iterable[Format]:
    """The file formats that the plugin adds."""
    return ()
