"""A model inferred once with symbols, and then evaluated at any size."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property

from shapeinfer.analysis.formulas import Formulas, Values
from shapeinfer.analysis.result import ModelResult
from shapeinfer.analysis.sizes import Sizes, accepted_sizes
from shapeinfer.engine.problem import Problem
from shapeinfer.engine.state import State
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import InvalidInputsError, ShapeInferError
from shapeinfer.graph.given_sizes import checked_sizes
from shapeinfer.graph.structure import Structure
from shapeinfer.graph.walk import Walk


class Program:
    """Made by `Model.compile`. Call it with a size for each name in `symbols`."""

    def __init__(self, symbolic: ModelResult) -> None:
        self._formulas = Formulas(symbolic)
        self.symbols = self._formulas.symbols

    def __call__(self, sizes: Mapping[str, int]) -> ModelResult:
        """The model at these sizes. It raises the first failed layer's error where they don't fit."""
        try:
            values = self._formulas.evaluate(sizes)
        except (LookupError, TypeError, ZeroDivisionError):
            values = None
        if values is None:
            return self._off_the_fast_path(sizes)
        return _Evaluated(self._formulas, values)

    def _off_the_fast_path(self, given: Mapping[str, int]) -> ModelResult:
        sizes = self._checked(given)
        with suppress(ZeroDivisionError):
            if (values := self._formulas.evaluate(sizes)) is not None:
                return _Evaluated(self._formulas, values)
        result = ModelResult(self._formulas.symbolic.format, self._formulas.walk_again(sizes))
        try:
            result.raise_for_errors()
        except ShapeInferError as error:
            error.message += "".join(f"; {nearest.text}" for nearest in result.suggestions)
            raise
        return result

    def _checked(self, given: Mapping[str, int]) -> dict[str, int]:
        sizes = checked_sizes(given, self.symbols)
        if missing := [name for name in self.symbols if name not in sizes]:
            raise InvalidInputsError(f"expected a size for {', '.join(missing)} too", expected=list(self.symbols))
        return sizes

    def sizes(self) -> Sizes:
        """Which sizes the model accepts."""
        return accepted_sizes(self._formulas.symbolic)

    def __repr__(self) -> str:
        return f"<Program of {', '.join(self.symbols) or 'no sizes'}>"


class _Evaluated(ModelResult):
    """A program's answer. It holds the formulas' values, and makes a tensor or a whole walk only when asked for it."""

    def __init__(self, formulas: Formulas, values: Values) -> None:
        self.format = formulas.symbolic.format
        self._formulas = formulas
        self._values = values
        self._more_hints = None

    def __getitem__(self, name: str) -> Tensor:
        make = self._formulas.tensor_maker(name)
        return super().__getitem__(name) if make is None else make(self._values)

    @cached_property
    def problems(self) -> list[Problem]:
        if any(problem.code == "default_differs" for problem in self._formulas.symbolic.problems):
            # Whether a default makes a difference depends on the sizes.
            sizes = dict(zip(self._formulas.symbols, self._values, strict=False))
            return self._formulas.walk_again(sizes).state.problems
        return self._state.problems

    @cached_property
    def _walk(self) -> Walk:  # type: ignore[override]
        return self._formulas.walk_at(self._values)

    @cached_property
    def _graph(self) -> Structure:  # type: ignore[override]
        return self._walk.graph

    @cached_property
    def _state(self) -> State:  # type: ignore[override]
        return self._walk.state
