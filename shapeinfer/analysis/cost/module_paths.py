"""The module that a layer is part of, from the file's metadata or from the layer's name."""

from __future__ import annotations

from functools import lru_cache
from typing import TypeAlias

from shapeinfer.graph.structure import Node

ModulePath: TypeAlias = tuple[str, ...]  # the model itself is ()

_MAX_DEPTH = 32
_MAX_LENGTH = 640


def path_of(node: Node) -> ModulePath:
    scope = node.name.rpartition("/")[0] if node.module is None else node.module
    return _from_scope(scope[:_MAX_LENGTH]) if scope else ()


def own_path(node: Node) -> ModulePath:
    """The path of a layer that is taken for a module of its own."""
    return _from_scope(node.name[:_MAX_LENGTH]) or (node.type,)


def within(caller: ModulePath, path: ModulePath) -> ModulePath:
    """The path of a function's layer, which may or may not repeat that of its call."""
    return path if path[: len(caller)] == caller else (caller + path)[:_MAX_DEPTH]


@lru_cache(256)  # a module's layers come one after the other
def _from_scope(scope: str) -> ModulePath:
    """`/layer1/layer1.0/conv2` and `layer1.0.conv2` are one module: PyTorch's exporter repeats a container's name."""
    parts: list[str] = []
    previous = ""
    for name in scope.split("/"):
        parts += filter(None, name.removeprefix(f"{previous}.").split("."))
        previous = name
    return tuple(parts[:_MAX_DEPTH])
