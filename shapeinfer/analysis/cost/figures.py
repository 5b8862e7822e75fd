"""A cost's totals, each with what it had to leave out."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

from shapeinfer.analysis.cost.gaps import Gaps
from shapeinfer.analysis.cost.memory import Memory
from shapeinfer.analysis.cost.parameters import Parameters
from shapeinfer.analysis.cost.schedule import Schedule
from shapeinfer.analysis.cost.work import Work
from shapeinfer.analysis.result import ModelResult, walk_of
from shapeinfer.dims import Dim, is_vague, names_in
from shapeinfer.engine.problem import Problem


class Figure(NamedTuple):
    value: Dim
    is_complete: bool


class Figures:
    """`totals` has them by the names of the answer's fields, and `warnings` says why one is incomplete."""

    def __init__(self, result: ModelResult) -> None:
        self.result = result
        self.totals: dict[str, Figure] = {}
        self.warnings: list[Problem] = []
        walk = walk_of(result)
        self.facts = walk.state.facts
        self.schedule = Schedule(walk)

        work = Work(self.facts)
        steps = enumerate(self.schedule.steps)
        counts = {index: work.of(step.records, step.name) for index, step in steps if step.records}
        self.macs_by_step = {index: count for index, count in counts.items() if count != 0}
        self._add("macs", work.gaps.sum(counts.values()), work.gaps)

        parameters = Parameters(self.facts)
        self.parameters_by_step = parameters.by_step(self.schedule)
        self._add("parameters", parameters.gaps.sum(self.parameters_by_step.values()), parameters.gaps)
        self._add("parameter_bytes", parameters.byte_count(), parameters.byte_gaps, has_all=not parameters.gaps)

        for name, tensors in (("input_bytes", result.inputs), ("output_bytes", result.outputs)):
            memory = Memory(self.facts)
            self._add(name, memory.total(tensors), memory.gaps)
        memory = Memory(self.facts)
        self._add("peak_activation_bytes", memory.peak(self.schedule, walk.graph.input_names), memory.gaps)

    def _add(self, name: str, value: Dim, gaps: Gaps, *, has_all: bool = True) -> None:
        if is_vague(value):
            for size in sorted(names_in(value) - self.input_sizes):
                gaps.add("it depends on sizes that the inputs don't give", size)
        has_failed = not self.result.ok and name != "input_bytes"
        if self.result.ok:  # after a failed layer, its error is all that there is to say
            self.warnings += gaps.warnings(name)
        self.totals[name] = Figure(value, has_all and not gaps and not has_failed)

    @cached_property
    def input_sizes(self) -> set[str]:
        return {name for name, info in walk_of(self.result).state.symbols.items() if info.cause is None}
