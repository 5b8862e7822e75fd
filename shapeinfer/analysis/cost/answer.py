"""What `cost` answers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from shapeinfer.analysis.cost.budget import Found, budget_of, largest_size
from shapeinfer.analysis.cost.figures import Figures
from shapeinfer.analysis.cost.modules import ModuleCost, by_module, dim_json
from shapeinfer.analysis.cost.parameters import Parameters
from shapeinfer.analysis.cost.work import Work
from shapeinfer.analysis.result import ModelResult, walk_of
from shapeinfer.dims import Condition, Dim, is_vague, names_in
from shapeinfer.engine.layer import whole_number
from shapeinfer.engine.problem import Problem
from shapeinfer.engine.result import Result
from shapeinfer.engine.state import state_of
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import InvalidRequestError, quote
from shapeinfer.shapes.constraints import SymbolInfo

FIGURES = ("macs", "parameters", "parameter_bytes", "input_bytes", "output_bytes", "peak_activation_bytes")


@dataclass(frozen=True)
class Cost:
    """Each figure is a number, or a formula that holds where the `conditions` do.

    The figures that are named in `incomplete` leave something out, or depend on more than the input sizes.
    With a budget, `largest` is the greatest valid size within it, and `at_largest` has the sizes and figures there.
    Where there is none, that is empty, and an error among the `problems` says why.
    """

    inputs: dict[str, Tensor]
    symbols: dict[str, SymbolInfo]
    conditions: list[Condition]
    problems: list[Problem]
    incomplete: list[str]
    macs: Dim
    parameters: Dim
    parameter_bytes: Dim
    input_bytes: Dim
    output_bytes: Dim
    peak_activation_bytes: Dim
    modules: list[ModuleCost]
    largest: int | None = None
    at_largest: dict[str, Any] | None = None

    @property
    def complete(self) -> bool:
        return not self.incomplete

    def to_json(self) -> dict[str, Any]:
        answer: dict[str, Any] = {
            "inputs": {name: tensor.to_json() for name, tensor in self.inputs.items()},
            "symbols": {name: info.to_json() for name, info in self.symbols.items()},
            "conditions": [condition.to_json() for condition in self.conditions],
            "problems": [problem.to_json() for problem in self.problems],
            "complete": self.complete,
            "incomplete": self.incomplete,
            **{name: dim_json(getattr(self, name)) for name in FIGURES},
            "modules": [module.to_json() for module in self.modules],
        }
        if self.at_largest is not None:
            answer |= {"largest": self.largest, "at_largest": self.at_largest or None}
        return answer

    def __repr__(self) -> str:
        return f"Cost(macs={self.macs}, parameters={self.parameters}, complete={self.complete})"


def cost_of(
    result: ModelResult, *, depth: Any = None, largest: Any = None, max_bytes: Any = None, max_macs: Any = None
) -> Cost:
    depth = whole_number(depth, "depth", 0)
    budget = budget_of(result, largest, max_bytes, max_macs)
    figures = Figures(result)
    totals = {name: figure.value for name, figure in figures.totals.items()}
    modules = by_module(figures.schedule, figures.macs_by_step, figures.parameters_by_step, figures.facts, depth)
    problems = result.problems + figures.warnings

    size, at_largest = None, None
    if budget is not None:
        found = largest_size(figures, budget)
        if isinstance(found, Found):
            size, at_largest = found.sizes[budget.name], _at_largest(found)
        else:
            problems.append(found)
            at_largest = {}
    return Cost(
        inputs=result.inputs,
        symbols=_symbols(result, [*totals.values(), *(size for module in modules for size in module.shape or ())]),
        conditions=result.conditions,
        problems=problems,
        incomplete=[name for name, figure in figures.totals.items() if not figure.is_complete],
        modules=modules,
        largest=size,
        at_largest=at_largest,
        **totals,
    )


def _at_largest(found: Found) -> dict[str, Any]:
    totals = found.figures.totals.items()
    figures = {name: dim_json(figure.value) if figure.is_complete else None for name, figure in totals}
    return {"sizes": found.sizes, **figures}


def _symbols(result: ModelResult, dims: list[Dim]) -> dict[str, SymbolInfo]:
    """The inputs' names, and the `_` names that the answer uses."""
    items = {*dims, *(condition.predicate for condition in result.conditions)}
    used = {name for item in items for name in names_in(item)}
    return {name: info for name, info in walk_of(result).state.symbols.items() if info.cause is None or name in used}


@dataclass(frozen=True)
class LayerCost:
    """None is a figure that can't be told. `parameters` are the weights that the layer holds itself, and no inputs."""

    macs: Dim | None
    parameters: Dim | None

    def to_json(self) -> dict[str, Any]:
        return {name: None if value is None else dim_json(value) for name, value in vars(self).items()}


class DetachedResult(Result):
    """A layer's result as pickle gives it back. Its records held rules and their closures, so it has their sum."""

    def __init__(self, answers: dict[str, Any], cost: LayerCost) -> None:
        vars(self).update(answers)
        self.cost = cost

    def __reduce__(self) -> tuple[Any, ...]:
        return detached(self)


def detached(result: Result) -> tuple[Any, ...]:
    """What pickle stores of a layer's result."""
    answers = {name: getattr(result, name) for name in ("outputs", "symbols", "conditions", "problems")}
    return DetachedResult, (answers, layer_cost(result))


def layer_cost(result: Result) -> LayerCost:
    """The multiply-accumulates and parameters of the single layer that `infer` has answered for."""
    if not isinstance(result, Result):
        raise InvalidRequestError(f"expected the result of a single layer, found {quote(result)}")
    if isinstance(result, DetachedResult):
        return result.cost
    state = state_of(result)
    work, parameters = Work(state.facts), Parameters(state.facts)
    macs, count = work.of(state.records, ""), parameters.of_layer(state.records)
    return LayerCost(
        macs=None if work.gaps or is_vague(macs) else macs,
        parameters=None if parameters.gaps or is_vague(count) else count,
    )
