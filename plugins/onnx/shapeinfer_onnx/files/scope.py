"""What a node is read against."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from shapeinfer import get_limits
from shapeinfer.graph import Graph
from shapeinfer_onnx.files.operators import Operators
from shapeinfer_onnx.files.protos import protos


@dataclass(frozen=True)
class Scope:
    """The opsets in force, inside a function the attributes that it was called with, and the depth of nesting."""

    operators: Operators
    arguments: Mapping[str, Any] = field(default_factory=dict)
    depth: int = 0

    def inner(self) -> Scope:
        get_limits().check("max_nesting", self.depth + 1, "the depth of nested graphs and functions")
        return Scope(self.operators, self.arguments, self.depth + 1)


Attributes: TypeAlias = dict[str, Any]
# Builds a function's body, given a call's attributes and the caller's scope.
FunctionReader: TypeAlias = Callable[[protos.FunctionProto, Attributes, Scope], Graph]


def key_of(attributes: Attributes) -> Hashable:
    """A key that is equal only for the same attributes. 7 and 7.0 differ, in a list too."""
    parts = []
    for name, value in sorted(attributes.items()):
        items = value if type(value) is tuple else (value,)
        parts.append((name, value, tuple(map(type, items))))
    return tuple(parts)
