"""Telling a user what a file that no format reads is, and which plugin would read it."""

from __future__ import annotations

from shapeinfer.core.format import Source
from shapeinfer.core.registry import Registry
from shapeinfer.errors import UnknownFormatError


def unknown_format(source: Source, registry: Registry) -> UnknownFormatError:
    names = [format.name for format in registry.formats]
    return UnknownFormatError(f"the file is in no format that is installed ({', '.join(names)})", expected=names)
