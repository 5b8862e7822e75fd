"""The changes that the passes have decided on, and the plainest edits that make them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from shapeinfer.dims import Dim, Expr, symbol
from shapeinfer.dims.atoms import Symbol
from shapeinfer.edits import AxisSize, Grid, Listed, Rearranged, Repeated, SetOperand, SetTarget
from shapeinfer.engine.problem import Problem
from shapeinfer.engine.tensor import Tensor
from shapeinfer.graph.structure import Node, Structure
from shapeinfer.shapes import Shape


class Operand(NamedTuple):
    """What a layer gets in place of an input, and the tensor that this is."""

    value: Listed | Grid | Repeated | Rearranged
    tensor: Tensor
    role: str | None = None


class Changes:
    def __init__(self) -> None:
        self.operands: dict[Node, dict[int, Operand]] = {}  # by the input's position
        self.shapes: dict[Node, tuple[int, Shape]] = {}  # the input that a layer regroups, and the shape to give it
        self.warnings: list[Problem] = []

    def replace(self, node: Node, position: int, operand: Operand) -> None:
        self.operands.setdefault(node, {})[position] = operand

    def set_list(self, node: Node, position: int, old: Tensor, entries: Sequence[Dim], role: str | None) -> None:
        """Give a layer other numbers in place of the small input `old`."""
        value = Listed(tuple(entries), old.dtype or "int64", None if old.rank == 1 else as_numbers(old.shape or ()))
        self.replace(node, position, Operand(value, old._replace(content=tuple(entries)), role))

    def warn(self, node: Node | None, message: str) -> None:
        self.warnings.append(Problem("warning", "assumed_size", node.name if node else None, message))

    def edits(self, graph: Structure, slots: Sequence[Any]) -> list[SetTarget | SetOperand]:
        """`slots` has the tensors of the changed model."""
        names = graph.names_by_slot()
        holders = _Holders()
        edits: list[SetTarget | SetOperand] = []
        for node in graph.nodes:
            operands = self.operands.get(node, {})
            for position, (value, _, role) in operands.items():
                sizes: dict[str, AxisSize] = {}
                if isinstance(value, Listed):
                    value = replace(value, elements=holders.bound(value.elements, sizes))
                edits.append(SetOperand(node.name, position, value, sizes, role))
            if node in self.shapes:
                position, shape = self.shapes[node]
                source = operands[position].tensor if position in operands else slots[node.inputs[position]]
                sizes = {}
                edits.append(SetTarget(node.name, holders.bound(plain_target(source.shape or (), shape), sizes), sizes))
            for slot in node.output_slots:
                if slot in names:
                    holders.add(names[slot], slots[slot])
        return edits


def as_numbers(shape: Sequence[Dim]) -> tuple[int, ...] | None:
    """None where a size is a formula."""
    numbers = tuple(size for size in shape if isinstance(size, int))
    return numbers if len(numbers) == len(shape) else None


def plain_target(source: Shape, shape: Shape) -> tuple[Dim, ...]:
    """A target for a reshape from `source` to `shape`, with 0 and -1 in place of as many formulas as possible."""
    target = [
        0 if isinstance(size, Expr) and source[axis : axis + 1] == (size,) else size for axis, size in enumerate(shape)
    ]
    lengths = {axis: size.size for axis, size in enumerate(target) if isinstance(size, Expr)}
    if lengths:
        target[max(lengths, key=lengths.__getitem__)] = -1
    return tuple(target)


class _Holders:
    """For each formula, the first axis so far that has this size. To read it there is shorter than to compute it."""

    def __init__(self) -> None:
        self._axes: dict[Dim, AxisSize] = {}

    def add(self, name: str, tensor: Tensor) -> None:
        for axis, size in enumerate(tensor.shape or ()):
            if isinstance(size, Expr) and not isinstance(size.atom, Symbol) and size not in self._axes:
                self._axes[size] = AxisSize(name, axis)

    def bound(self, entries: Sequence[Any], sizes: dict[str, AxisSize]) -> tuple[Any, ...]:
        """The entries, with a name for each that an axis holds. The names are added to `sizes`."""
        result = []
        for index, entry in enumerate(entries):
            if entry in self._axes:
                name = f"size_{index}"
                sizes[name] = self._axes[entry]
                entry = symbol(name)
            result.append(entry)
        return tuple(result)
