"""A network, ready to be walked: layers in order, and a numbered slot for every tensor."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from shapeinfer.engine.input_spec import TensorSpec
from shapeinfer.engine.layer import Layer
from shapeinfer.engine.problem import Problem
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import ShapeInferError
from shapeinfer.shapes import byte_size

OMITTED = 0  # the slot that an omitted input reads; it holds None


@dataclass(slots=True, eq=False)
class Node:
    """A layer in a graph. `layer` is None where its type is unknown or its parameters are wrong: see `fault`."""

    name: str
    type: str
    layer: Layer | None
    fault: ShapeInferError | None
    captures: tuple[str, ...] = ()  # the tensors around it that its bodies read
    bodies: tuple[Structure, ...] = ()
    weights: tuple[Tensor, ...] | None = None  # those that it holds itself, where the file tells and not its rule
    attributes: Mapping[str, Any] | None = None  # its parameters as the file has them, to show
    inputs: tuple[int, ...] = ()  # the slots that it reads; the last are those of its `captures`
    output_slots: range = range(0)
    open_ended: bool = False  # it has as many outputs as its rule gives
    module: str | None = None  # the dotted path of the module that it is part of; "" is the model itself
    source_line: str | None = None  # the code that it was made from

    @property
    def outputs(self) -> slice:
        return slice(self.output_slots.start, self.output_slots.stop)


@dataclass(slots=True, eq=False)
class Origin:
    """A tensor that no layer computes: an input, or a constant."""

    name: str
    type: str
    slot: int
    spec: TensorSpec | None = None
    is_parameter: bool | None = None  # whether a constant is a learned weight, where the file tells


class Declared(NamedTuple):
    """What a file says of a layer's output. None is a rank, a size or a dtype that it leaves open."""

    shape: tuple[int | None, ...] | None = None
    dtype: str | None = None


@dataclass(eq=False, repr=False)
class Structure:
    """Filled by `GraphBuilder`, and never changed after that."""

    nodes: list[Node] = field(default_factory=list)
    inputs: list[Origin] = field(default_factory=list)
    constants: list[Origin] = field(default_factory=list)
    outputs: list[tuple[str, int]] = field(default_factory=list)  # if empty, whatever no layer reads
    initial: list[Tensor | None] = field(default_factory=lambda: [None])  # each slot before a walk: a constant or None
    # Slots by name.
    slots: dict[str, int] = field(default_factory=dict)
    aliases: dict[str, int] = field(default_factory=dict)
    overridable: dict[str, int] = field(default_factory=dict)  # the constants that a request may replace
    captures: dict[str, int] = field(default_factory=dict)  # what a body reads of the graph around it

    declared: dict[int, Declared] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)  # the reader's warnings
    depth: int = 0  # of the bodies inside it
    weight_bytes: int = 0  # beside its own constants: in bodies, or held by layers

    @property
    def input_names(self) -> tuple[str, ...]:
        return tuple(origin.name for origin in self.inputs)

    def find(self, name: str) -> int | None:
        """A tensor's slot. A name that a file gives a tensor wins over the short form of `NAME:0`."""
        return self.slots.get(name) or self.aliases.get(name) or self.slots.get(f"{name}:0")

    def names_by_slot(self) -> dict[int, str]:
        return {slot: name for name, slot in self.slots.items()}

    def parameter_bytes(self) -> int:
        constants = filter(None, (self.initial[origin.slot] for origin in self.constants))
        sizes = (byte_size(tensor.shape, tensor.dtype) for tensor in constants)
        return self.weight_bytes + sum(size for size in sizes if isinstance(size, int))
