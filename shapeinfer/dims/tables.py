"""Tables that never change, and that get an entry without being copied whole."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Mapping
from typing import Any, TypeVar

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")

_MAX_COPIED = 128


def updated(table: Mapping[_Key, _Value], entries: dict[_Key, _Value]) -> Mapping[_Key, _Value]:
    """The table with these entries. A small one is a plain dict; a large one shares its older entries."""
    parts: list[Any] = table.maps if isinstance(table, ChainMap) else [table, {}]
    recent, shared = parts[0] | entries, parts[1]
    if len(recent) > _MAX_COPIED:
        recent, shared = {}, shared | recent
    return ChainMap(recent, shared) if shared else recent


def appended(table: Mapping[_Key, tuple[_Value, ...]], key: _Key, *items: _Value) -> Mapping[_Key, tuple[_Value, ...]]:
    """The table with more items under a key."""
    return updated(table, {key: table.get(key, ()) + items})
