"""How much memory a model needs at one size."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Any

from shapeinfer.analysis.lifetimes import lifetimes
from shapeinfer.analysis.wording import byte_text, paragraph
from shapeinfer.graph.walk import Walk
from shapeinfer.shapes import byte_size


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
    inputs, kept = [origin.slot for origin in graph.inputs], [slot for _, slot in graph.outputs]
    active, freed_after = lifetimes(graph.nodes, inputs, kept)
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
        alive += sum(sizes.get(slot, 0) for slot in node.output_slots)
        along.append((node.name, alive))
        alive -= sum(sizes.get(slot, 0) for slot in freed_after.get(index, ()))
    named = ((name, sizes[slot]) for name, slot in graph.slots.items() if slot in sizes)
    peak_layer, peak = max(along, key=lambda pair: pair[1], default=(None, alive))
    largest = max(named, key=lambda pair: pair[1], default=None)
    return Summary(graph.parameter_bytes(), largest, peak, peak_layer, along, len(sizes) == len(active))
