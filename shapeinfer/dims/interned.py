"""One object per distinct expression, so that equality and hashing are identity."""

from __future__ import annotations

from threading import RLock
from typing import Any, Self
from weakref import WeakValueDictionary

from shapeinfer import time_budget
from shapeinfer.dims.errors import TooComplexError

# Counted in tree nodes, so it also bounds the depth of every recursive walk.
MAX_SIZE = 1500
MAX_DEPTH = 60

_alive: WeakValueDictionary[tuple[Any, ...], Interned] = WeakValueDictionary()
_creating = RLock()


class Interned:
    """An immutable node. It lives only while something refers to it."""

    __slots__ = ("__weakref__", "_parts", "depth", "size", "symbols")

    _parts: tuple[Any, ...]
    depth: int
    size: int
    symbols: frozenset[Any]

    @classmethod
    def of(cls, *parts: Any) -> Self:
        """The node made of these parts, which must be in normal form already."""
        time_budget.check()
        identity = (cls, parts)
        node = _alive.get(identity)
        if node is None:
            node = object.__new__(cls)
            node._parts = parts
            node._fill(*parts)
            with _creating:
                node = _alive.setdefault(identity, node)
        return node  # type: ignore[return-value]

    def _fill(self, *parts: Any) -> None:
        raise NotImplementedError

    def _measure(self, *children: Interned | int) -> None:
        size, depth = 1, 0
        parts = []
        for child in children:
            if isinstance(child, Interned):
                size += child.size
                depth = max(depth, child.depth)
                parts.append(child.symbols)
        if size > MAX_SIZE or depth >= MAX_DEPTH:
            raise TooComplexError("the expression is too large")
        self.size, self.depth = size, depth + 1
        self.symbols = parts[0] if len(parts) == 1 else frozenset().union(*parts)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).of, self._parts

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self
