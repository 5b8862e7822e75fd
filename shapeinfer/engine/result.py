"""What an inference answers."""

from __future__ import annotations

from copy import copy, deepcopy
from functools import cached_property
from operator import attrgetter
from typing import Any, Self

from shapeinfer.dims import Condition
from shapeinfer.dims.conditions import essential
from shapeinfer.engine.context import Context
from shapeinfer.engine.problem import Problem
from shapeinfer.engine.state import State, state_of
from shapeinfer.engine.tensor import Tensor
from shapeinfer.shapes import Shape
from shapeinfer.shapes.constraints import SymbolInfo

_shape = attrgetter("shape")


class Findings:
    """What layers and models both answer beside their shapes."""

    def __init__(self, state: State) -> None:
        self._state = state

    @cached_property
    def symbols(self) -> dict[str, SymbolInfo]:
        return self._state.symbols

    @cached_property
    def conditions(self) -> list[Condition]:
        """What the symbols must satisfy for the shapes to hold."""
        return essential(self._state.conditions)

    @cached_property
    def problems(self) -> list[Problem]:
        return self._state.problems

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """It has its own lists and tables. What is private never changes, so that is shared."""
        twin = copy(self)
        for name in ("symbols", "problems", *vars(self)):
            if not name.startswith("_"):
                setattr(twin, name, deepcopy(getattr(self, name), memo))
        return twin


def findings_json(findings: Findings) -> dict[str, Any]:
    return {
        "symbols": {name: info.to_json() for name, info in findings.symbols.items()},
        "conditions": [condition.to_json() for condition in findings.conditions],
        "problems": [problem.to_json() for problem in findings.problems],
    }


class Result(Findings):
    """One layer's outputs."""

    def __init__(self, ctx: Context, outputs: tuple[Tensor, ...]) -> None:
        super().__init__(state_of(ctx))
        self.outputs = outputs

    @property
    def shapes(self) -> tuple[Shape | None, ...]:
        return tuple(map(_shape, self.outputs))

    def to_json(self) -> dict[str, Any]:
        return {"outputs": [output.to_json(value=True) for output in self.outputs], **findings_json(self)}

    def __repr__(self) -> str:
        return f"Result(shapes={self.shapes}, conditions={[condition.expr for condition in self.conditions]})"
