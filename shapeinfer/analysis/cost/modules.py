"""A cost by module."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from shapeinfer.analysis.cost.gaps import Gaps
from shapeinfer.analysis.cost.module_paths import ModulePath, own_path
from shapeinfer.analysis.cost.schedule import Schedule
from shapeinfer.dims import Dim
from shapeinfer.dims.facts import Facts
from shapeinfer.engine.tensor import UNKNOWN
from shapeinfer.shapes import Shape


@dataclass(frozen=True)
class ModuleCost:
    """A module with all that is inside it. `shape` is that of the last tensor that it computes."""

    name: str
    depth: int
    shape: Shape | None
    macs: Dim
    parameters: Dim

    def to_json(self) -> dict[str, Any]:
        shape = None if self.shape is None else list(map(dim_json, self.shape))
        return vars(self) | {"shape": shape, "macs": dim_json(self.macs), "parameters": dim_json(self.parameters)}


def dim_json(dim: Dim) -> int | str:
    return dim if isinstance(dim, int) else str(dim)


@dataclass
class _Module:
    children: dict[str, _Module] = field(default_factory=dict)
    macs: list[Dim] = field(default_factory=list)
    parameters: list[Dim] = field(default_factory=list)
    last_output: tuple[int, int] | None = None  # the step's position, and the slot

    def find(self, path: ModulePath) -> _Module:
        module = self
        for name in path:
            if name not in module.children:
                module.children[name] = _Module()
            module = module.children[name]
        return module


def _holds_data(schedule: Schedule, slot: int) -> bool:
    """Whether a tensor is an activation, and no list of sizes that a later layer reshapes by."""
    tensor = schedule.tensors[slot]
    return slot in schedule.activations and tensor is not None and type(tensor.content) is not tuple


def by_module(
    schedule: Schedule, macs: Mapping[int, Dim], parameters: Mapping[int, Dim], facts: Facts, depth: int | None
) -> list[ModuleCost]:
    """Each module down to a depth, followed by those inside it. The figures are given by the step's position.

    A layer that is in no module, and has a cost, is a module of its own.
    """
    root = _Module()
    for index, step in enumerate(schedule.steps):
        has_cost = index in macs or index in parameters
        is_active = bool(step.output_slots) and _holds_data(schedule, step.output_slots[0])
        if not has_cost and not (is_active and step.module):
            continue
        module = root.find((step.module or own_path(step.node))[:depth])
        if has_cost:
            module.macs.append(macs.get(index, 0))
            module.parameters.append(parameters.get(index, 0))
        if is_active:
            module.last_output = index, step.output_slots[0]

    def listed(module: _Module, path: ModulePath) -> list[ModuleCost]:
        inner = []
        for name, child in module.children.items():
            own = listed(child, (*path, name))
            inner += own
            module.macs.append(own[0].macs)
            module.parameters.append(own[0].parameters)
            module.last_output = max(filter(None, (module.last_output, child.last_output)), default=None)
        if not path:
            return inner
        output = UNKNOWN if module.last_output is None else schedule.tensors[module.last_output[1]] or UNKNOWN
        shape = output.shape and tuple(map(facts.simplify, output.shape))
        # A module's formula is no longer than the model's, whose gaps have been noted.
        sums = Gaps().sum(module.macs), Gaps().sum(module.parameters)
        return [ModuleCost(".".join(path), len(path), shape, *sums), *inner]

    return listed(root, ())
