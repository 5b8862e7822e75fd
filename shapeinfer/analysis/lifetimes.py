"""Which tensors are activations, and when each is no longer needed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

_UNREAD = -1


class Reader(Protocol):
    """A layer, with the numbers of its tensors."""

    @property
    def inputs(self) -> Sequence[int]: ...
    @property
    def output_slots(self) -> Sequence[int]: ...


class Lifetimes(NamedTuple):
    """Activations are the tensors that depend on an input. Each lives from its layer to its last reader."""

    activations: set[int]
    freed_after: dict[int, list[int]]  # by the layer's position


def lifetimes(layers: Sequence[Reader], inputs: Iterable[int], outputs: Sequence[int]) -> Lifetimes:
    """The outputs stay to the end. With none marked, so does whatever nothing reads."""
    last_use = dict.fromkeys(inputs, _UNREAD)
    for index, layer in enumerate(layers):
        is_active = not layer.inputs  # a layer that reads nothing makes its output at each run
        for slot in layer.inputs:
            if slot in last_use:
                last_use[slot] = index
                is_active = True
        if is_active:
            for slot in layer.output_slots:
                last_use[slot] = index if outputs else _UNREAD
    kept = set(outputs)
    freed_after: dict[int, list[int]] = {}
    for slot, index in last_use.items():
        if index != _UNREAD and slot not in kept:
            freed_after.setdefault(index, []).append(slot)
    return Lifetimes(set(last_use), freed_after)
