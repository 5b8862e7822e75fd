"""Asking one layer's rule again, for inputs that have a name in place of each size."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from shapeinfer.dims import Predicate
from shapeinfer.engine.call_rule import call_rule, context_for
from shapeinfer.engine.site import SINGLE_LAYER
from shapeinfer.engine.state import State
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import ShapeInferError
from shapeinfer.graph.structure import Node


class Probe(NamedTuple):
    """A rule's answer. There are no outputs where it fails."""

    outputs: tuple[Tensor, ...]
    needs: list[Predicate]


class Probes:
    """Remembers the answers, since real networks repeat themselves."""

    def __init__(self) -> None:
        self._known: dict[tuple[object, ...], Probe] = {}

    def ask(self, node: Node, inputs: list[Tensor | None]) -> Probe:
        key = (node.layer, *inputs)
        if key not in self._known:
            self._known[key] = _probe(node, inputs)
        return self._known[key]


def _probe(node: Node, inputs: list[Tensor | None]) -> Probe:
    own = len(inputs) - len(node.captures)
    site = SINGLE_LAYER._replace(captured=dict(zip(node.captures, inputs[own:], strict=True)))
    state = State()
    outputs: tuple[Tensor, ...] = ()
    if node.layer is not None:
        with suppress(ShapeInferError):
            outputs = call_rule(node.layer, context_for(node.layer, state, site), inputs[:own])
    return Probe(outputs, [condition.predicate for condition in state.conditions])
