"""What an inference answers."""

from __future__ import annotations

from functools import cached_property
from operator import attrgetter
from typing import Any

from shapeinfer.dims import Condition
from shapeinfer.dims.conditions import essential
from shapeinfer.engine.context import Context
from shapeinfer.engine.problem import Problem
from shapeinfer.engine.tensor import Tensor
from shapeinfer.shapes import Shape
from shapeinfer.shapes.checker import SymbolInfo

_shape = attrgetter("shape")


class Findings:
    """What layers and models both answer beside their shapes."""

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx

    @property
    def symbols(self) -> dict[str, SymbolInfo]:
        return self._ctx._symbols

    @cached_property
    def conditions(self) -> list[Condition]:
        """What the symbols must satisfy for the shapes to hold."""
        return essential(self._ctx._conditions)

    @property
    def problems(self) -> list[Problem]:
        return self._ctx._problems

    def _findings_json(self) -> dict[str, Any]:
        return {
            "symbols": {name: info.to_json() for name, info in self.symbols.items()},
            "conditions": [condition.to_json() for condition in self.conditions],
            "problems": [problem.to_json() for problem in self.problems],
        }


class Result(Findings):
    """One layer's outputs."""

    def __init__(self, ctx: Context, outputs: tuple[Tensor, ...]) -> None:
        self._ctx = ctx
        self.outputs = outputs

    @property
    def shapes(self) -> tuple[Shape | None, ...]:
        return tuple(map(_shape, self.outputs))

    def to_json(self) -> dict[str, Any]:
        return {"outputs": [output.to_json(value=True) for output in self.outputs], **self._findings_json()}

    def __repr__(self) -> str:
        return f"Result(shapes={self.shapes}, conditions={[condition.expr for condition in self.conditions]})"
