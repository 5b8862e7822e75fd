"""A layer's parameters as the file has them, in short texts for people."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import shorten
from shapeinfer.graph.graph import Graph, structure_of
from shapeinfer.graph.structure import Node, Structure

_MOST_ITEMS = 16
_MOST_DEPTH = 3
_MAX_LENGTH = 300


def attribute_texts(node: Node) -> dict[str, str]:
    """Those that the rule ignores come last. Bodies are left out, and so is what a reader adds for its own rule."""
    given = node.attributes or {}
    if not given and node.layer is not None:
        # They may have come as the arguments of a call, in the type's name.
        params = node.layer.params
        given = {name: value for name, value in vars(params).items() if name in params.model_fields_set}
    bodies = {name for name, _ in named_bodies(node)}
    read = vars(node.layer.params) if node.layer else {}
    ordered = sorted((name for name in given if name not in bodies), key=lambda name: name not in read)
    texts = {str(name): _text(given[name], 0) for name in ordered}
    return {name: shorten(text, _MAX_LENGTH) for name, text in texts.items() if text is not None}


def named_bodies(node: Node) -> list[tuple[str, Structure]]:
    """A layer's bodies, each with the name of the parameter that holds it."""
    if not node.bodies or node.layer is None:
        return []
    found = []
    for name, value in vars(node.layer.params).items():
        if type(value) is Graph:
            found.append((name, structure_of(value)))
        elif type(value) is tuple:
            found += [(f"{name} {at}", structure_of(item)) for at, item in enumerate(value) if type(item) is Graph]
    return found


def _text(value: Any, depth: int) -> str | None:
    kind = type(value)
    if kind is float:
        return f"{value:.7g}"  # most were 32 bits wide in the file
    if kind is bytes:
        return str(value[:_MAX_LENGTH].decode(errors="replace"))
    if value is None or kind in (str, int, bool):
        return str(value)[: _MAX_LENGTH + 1]
    if kind is Tensor:
        described = f"{value.dtype or 'tensor'} {'of unknown rank' if value.shape is None else list(value.shape)}"
        return described if value.value is None else f"{_text(value.value, depth)} ({described})"
    if kind not in (list, tuple, dict):
        return None
    if depth == _MOST_DEPTH:
        return "..."
    if kind is dict:
        return _joined("{}", (f"{key}: {_text(item, depth + 1) or '...'}" for key, item in value.items()))
    items = [_text(item, depth + 1) for item in value[: _MOST_ITEMS + 1]]
    return None if None in items else _joined("[]", map(str, items))


def _joined(brackets: str, texts: Iterable[str]) -> str:
    shown = [text if index < _MOST_ITEMS else "..." for index, text in zip(range(_MOST_ITEMS + 1), texts, strict=False)]
    return f"{brackets[0]}{', '.join(shown)}{brackets[1]}"
