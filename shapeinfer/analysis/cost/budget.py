"""The greatest valid size at which a model keeps within a budget."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from shapeinfer.analysis.cost.figures import Figures
from shapeinfer.analysis.cost.quantities import quantity
from shapeinfer.analysis.reinference import inferred_at
from shapeinfer.analysis.result import ModelResult, walk_of
from shapeinfer.analysis.wording import listing
from shapeinfer.dims import Dim, Expr, Predicate, Truth, all_of, evaluate, holds, names_in, substitute, symbol
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.dims.expr import from_atom
from shapeinfer.dims.logic import Comparison, members_of
from shapeinfer.dims.monotony import as_linear
from shapeinfer.dims.prover import Prover
from shapeinfer.dims.rewriting import Rewriter
from shapeinfer.dims.solving import THOROUGH, solve
from shapeinfer.engine.problem import Problem
from shapeinfer.errors import InvalidInputsError, InvalidRequestError, quote
from shapeinfer.graph.given_sizes import checked_sizes

_ENDLESS = (1 << 63) - 1
_MAX_RANGES = 4000
_MAX_INFERENCES = 4
_MAX_NAMES_SHOWN = 6
_FIGURES = {"max_macs": ("macs",), "max_bytes": ("parameter_bytes", "peak_activation_bytes")}


class Budget(NamedTuple):
    """A size's name, and the limits by the names of their arguments."""

    name: str
    limits: dict[str, int]


class Found(NamedTuple):
    """The greatest size, with those that follow from it, and the figures there."""

    sizes: dict[str, int]
    figures: Figures


class _CannotTellError(Exception):
    pass


def budget_of(result: ModelResult, largest: Any, max_bytes: Any, max_macs: Any) -> Budget | None:
    """A request's budget, checked."""
    given = {"max_bytes": max_bytes, "max_macs": max_macs}
    limits = {field: quantity(value, field) for field, value in given.items() if value is not None}
    if largest is None and not limits:
        return None
    if largest is None:
        raise InvalidRequestError("a budget needs the name of a size: give --largest, or `largest`", field="largest")
    if not isinstance(largest, str):
        raise InvalidRequestError(f"largest: expected the name of a size, found {quote(largest)}", field="largest")
    if not limits:
        message = "the largest size needs a budget: give --max-bytes or --max-macs, or `max_bytes` or `max_macs`"
        raise InvalidRequestError(message, field="largest")
    return Budget(_checked_name(result, largest), limits)


def _checked_name(result: ModelResult, name: str) -> str:
    """The size that a budget is for, by the name that answers give it."""
    walk = walk_of(result)
    if name in walk.sizes:
        raise InvalidRequestError(f"largest: {quote(name)} is among the sizes that are set", field="largest")
    try:
        return next(iter(checked_sizes({name: 1}, walk.state.symbols)))
    except InvalidInputsError as error:
        error.field = "largest"
        raise


def largest_size(figures: Figures, budget: Budget) -> Found | Problem:
    """The answer, or an error that says why there is none."""
    try:
        found = _Search(figures, budget).run()
    except (_CannotTellError, TooComplexError) as reason:
        return Problem("error", "no_largest_size", None, f"the largest {budget.name} can't be told: {reason}")
    return found or Problem("error", "no_largest_size", None, f"no valid {budget.name} is within the budget")


def _spent(figures: Figures, limit: str) -> list[Dim]:
    """The figures whose sum a limit is for."""
    for name in _FIGURES[limit]:
        if not figures.totals[name].is_complete:
            raise _CannotTellError(f"{name} is incomplete" if figures.result.ok else "some layers fail")
    return [figures.totals[name].value for name in _FIGURES[limit]]


class _Search:
    """A figure may fall as a size grows, so a range of sizes is passed over only where bounds rule out all of it."""

    def __init__(self, figures: Figures, budget: Budget) -> None:
        self._result, self._budget = figures.result, budget
        name, symbols = budget.name, figures.result.symbols
        size = symbol(name, symbols[name].min, symbols[name].max)
        assert isinstance(size, Expr)
        self._size = size
        known = [c.predicate for c in self._result.conditions if names_in(c.predicate) <= figures.input_sizes]
        self._tied = _tied_sizes(known, name)
        self._costs = [
            (substitute(sum(_spent(figures, field)), self._tied), limit) for field, limit in budget.limits.items()
        ]
        needed = [Rewriter(self._tied).truth(predicate) for predicate in known]
        for other, value in self._tied.items():
            most = symbols[other].max
            needed += [value >= symbols[other].min, most is None or value <= most]
        self._valid = all_of(truth for truth in needed if names_in(truth) <= {name})

        related = [truth for truth in needed if name in names_in(truth)] + [cost for cost, _ in self._costs]
        if free := sorted({other for item in related for other in names_in(item)} - {name}):
            message = f"the largest {name} depends on {listing(free, _MAX_NAMES_SHOWN)}"
            raise InvalidRequestError(f"{message}: set them with --size, or with `sizes`", expected=free, field="sizes")

    def run(self) -> Found | None:
        """Each candidate is checked by an inference at that size, since some conditions may not be known."""
        for count, size in enumerate(self._candidates()):
            if size > _ENDLESS // 2:
                raise _CannotTellError("neither the budget nor the model sets it an end")
            if count == _MAX_INFERENCES:
                raise _CannotTellError(f"sizes just above {size} meet all known conditions, and still don't work")
            sizes = {self._budget.name: size}
            sizes |= {other: evaluate(value, sizes) for other, value in self._tied.items()}
            walk = inferred_at(walk_of(self._result), sizes)
            figures = Figures(ModelResult(self._result.format, walk))
            if figures.result.ok and self._is_within_budget(figures):
                return Found(sizes, figures)
        return None

    def _is_within_budget(self, figures: Figures) -> bool:
        return all((sum(_spent(figures, field)) <= limit) is True for field, limit in self._budget.limits.items())

    def _candidates(self) -> Iterator[int]:
        """The sizes that meet the conditions and the budget by the formulas, greatest first."""
        name = self._budget.name
        info = self._result.symbols[name]
        solved = solve(self._valid, THOROUGH) if isinstance(self._valid, Predicate) else None
        ranges = [] if self._valid is False else [(info.min, _ENDLESS if info.max is None else info.max)]
        for _ in range(_MAX_RANGES):
            if not ranges:
                return
            low, high = ranges.pop()
            if solved is not None:
                ends = [stretch.last_up_to(high) for stretch in solved.stretches]
                high = max((end for end in ends if end is not None), default=low - 1)
            if low > high or self._exceeds_throughout(low, high):
                continue
            at = {name: high}
            if holds(self._valid, at) and all(evaluate(cost, at) <= limit for cost, limit in self._costs):
                yield high
            middle = (low + high - 1) // 2
            ranges += [(low, middle), (middle + 1, high - 1)]
        raise _CannotTellError("its conditions are too hard to solve")

    def _exceeds_throughout(self, low: int, high: int) -> bool:
        prover = Prover({self._size: (low, high)})
        return any(prover.lower(cost) > limit for cost, limit in self._costs)


def _tied_sizes(conditions: list[Predicate], name: str) -> dict[str, Dim]:
    """The sizes that must grow with this one, as a mask's length does in `total == past + seq`.

    Each gets the least value that fits without broadcasting a 1.
    """
    tied: dict[str, Dim] = {}
    for _ in conditions:  # one size may follow from another that is tied
        rewriter = Rewriter(tied)
        ties = (_tie(rewriter.truth(condition), name) for condition in conditions)
        tie = next(filter(None, ties), None)
        if tie is None:
            break
        tied = tied | tie
    return tied


def _tie(condition: Truth, name: str) -> dict[str, Dim]:
    if not isinstance(condition, Predicate):
        return {}
    for case in members_of(condition, False):
        others = [other for other in case.symbols if other.name != name]
        if not isinstance(case, Comparison) or len(others) != 1 or len(case.symbols) != 2:
            continue
        slope, rest = as_linear(case.base - case.bound, from_atom(others[0])) or (0, 0)
        if (case.op, slope) in (("==", 1), ("==", -1), (">=", 1), ("<=", -1)):
            return {others[0].name: -slope * rest}
    return {}
