"""How much memory a model needs at one size."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Any

from shapeinfer.analysis.wording import byte_text, paragraph
from shapeinfer.graph.walk import Walk
from shapeinfer.shapes import byte_size

_UNREAD = -1


@dataclass(frozen=True)
class Summary:
    """Activations are the tensors that depend on an input. Each lives from its layer to its last reader.

    `activation_bytes` has what is alive during each layer, in the order of inference. Where `complete` is false,
    tensors of unknown or symbolic size were left out.
    """

    parameter_bytes: int
    largest_tensor: tuple[str, int] | None
    peak_activation_bytes: int
    peak_layer: str | None
    activation_bytes: list[tuple[str, int]]
    complete: bool

    def to_json(self) -> dict[str, Any]:
        largest = self.largest_tensor and {"name": self.largest_tensor[0], "bytes": self.largest_tensor[1]}
        return vars(self) | {"largest_tensor": largest, "activation_bytes": list(map(list, self.activation_bytes))}

    def __str__(self) -> str:
        lines = [f"parameters: {byte_text(self.parameter_bytes)}"]
        least = "" if self.complete else "at least "
        if self.largest_tensor and self.peak_layer is not None:
            lines.append(f"largest tensor: {least}{byte_text(self.largest_tensor[1])} ({self.largest_tensor[0]})")
            lines.append(f"peak activations: {least}{byte_text(self.peak_activation_bytes)} (at {self.peak_layer})")
        if not self.complete:
            lines.append("Tensors whose size or dtype is symbolic or unknown aren't counted.")
        return paragraph(lines)


def summarize(walk: Walk) -> Summary:
    graph = walk.graph
    active = dict.fromkeys((origin.slot for origin in graph.inputs), _UNREAD)  # to the layer that reads it last
    for index, node in enumerate(graph.nodes):
        read = [slot for slot in node.inputs if slot in active]
        active |= dict.fromkeys(read, index)
        if read or not node.inputs:
            active |= dict.fromkeys(node.output_slots, _UNREAD)
    for _, slot in graph.outputs:
        if slot in active:
            active[slot] = len(graph.nodes)
    bytes_of = cache(byte_size)  # most tensors look like some other
    sizes = {}
    for slot in active:
        size = bytes_of(walk.slots[slot].shape, walk.slots[slot].dtype)
        if isinstance(size, int):
            sizes[slot] = size
    for node, outputs in walk.open_ended.items():
        if not outputs and node.outputs.start in active:
            sizes[node.outputs.start] = 0

    alive = sum(sizes.get(origin.slot, 0) for origin in graph.inputs)
    along = []
    for index, node in enumerate(graph.nodes):
        made = node.output_slots
        alive += sum(sizes.get(slot, 0) for slot in made)
        along.append((node.name, alive))
        # With no outputs marked, what nothing reads is an output, and stays.
        freed = {slot for slot in made if graph.outputs and active.get(slot) == _UNREAD}
        freed |= {slot for slot in node.inputs if active.get(slot) == index}
        alive -= sum(sizes.get(slot, 0) for slot in freed)
    named = ((name, sizes[slot]) for name, slot in graph.slots.items() if slot in sizes)
    peak_layer, peak = max(along, key=lambda pair: pair[1], default=(None, alive))
    largest = max(named, key=lambda pair: pair[1], default=None)
    return Summary(graph.parameter_bytes(), largest, peak, peak_layer, along, len(sizes) == len(active))
