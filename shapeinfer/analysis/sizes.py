"""Which input sizes a model accepts, derived from its conditions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from shapeinfer.analysis.declared_relations import narrowing_relations
from shapeinfer.analysis.joint_wording import joint_lines
from shapeinfer.analysis.result import ModelResult, walk_of
from shapeinfer.analysis.size_wording import ANY_SIZE, in_words
from shapeinfer.analysis.usual_sizes import working_example
from shapeinfer.analysis.wording import listing, needed_by, paragraph, size_flag
from shapeinfer.dims import Condition, Predicate, all_of, names_in, symbol
from shapeinfer.dims.facts import Facts
from shapeinfer.dims.logic import Comparison
from shapeinfer.dims.sizeset import SizeSet, Stretch
from shapeinfer.dims.solving import THOROUGH, solve
from shapeinfer.engine.problem import Problem
from shapeinfer.engine.state import state_of
from shapeinfer.engine.tensor import Tensor
from shapeinfer.shapes.constraints import SymbolInfo

# Once the solver has used up its whole budget this often for one name, the other conditions get a small one.
_MOST_THOROUGH_FAILURES = 2
_BRIEF = 1024


@dataclass(frozen=True)
class SizeRule:
    """A size is valid where `min <= size <= max` and `size % period` is among `residues`."""

    min: int
    max: int | None
    period: int
    residues: tuple[int, ...]
    text: str
    layers: tuple[str, ...]

    def accepts(self, size: int) -> bool:
        return Stretch(self.min, self.max, self.period, frozenset(self.residues)).has(size)

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"residues": list(self.residues), "layers": list(self.layers)}


@dataclass(frozen=True)
class Sizes:
    """A rule for each name, and the `joint` conditions that must hold too.

    `complete` is false where an unknown layer or size may hide further conditions. `example` has a size for each
    name at which the model was inferred without an error, and is None where none was found.
    """

    sizes: dict[str, SizeRule]
    joint: list[Condition]
    complete: bool
    problems: list[Problem]
    inputs: dict[str, Tensor]
    symbols: dict[str, SymbolInfo]
    example: dict[str, int] | None = None
    hints: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return {
            "sizes": {name: rule.to_json() for name, rule in self.sizes.items()},
            "joint": [condition.to_json() for condition in self.joint],
            "complete": self.complete,
            "problems": [problem.to_json() for problem in self.problems],
            "inputs": {name: tensor.to_json() for name, tensor in self.inputs.items()},
            "symbols": {name: info.to_json() for name, info in self.symbols.items()},
            "example": self.example,
            **({"hints": self.hints} if self.hints else {}),
        }

    def __str__(self) -> str:
        return paragraph(_sizes_text(self))


def accepted_sizes(result: ModelResult) -> Sizes:
    symbols = {name: info for name, info in result.symbols.items() if info.cause is None}
    known = [condition for condition in result.conditions if names_in(condition.predicate) <= symbols.keys()]
    unstated = {condition for condition in known if len(condition.predicate.symbols) > 1}
    needed, recorded = _by_name(known), _by_name(state_of(result).conditions)
    solved, unsolved, facts = {}, {}, Facts()
    for name, info in symbols.items():
        own = _on_one_name(needed[name])
        stretch, stated, too_hard = _stretch(own, info)
        unsolved[name] = too_hard
        unstated |= set(own) - set(stated)
        for condition in stated:
            facts = facts.assume(condition.predicate)
        solved[name] = stretch, _imposing(stated, _on_one_name(recorded[name])) if stated else ()
    joint = [c for c in known if c in unstated and facts.reduce(c.predicate) is not True]
    gave_up = []
    for name, too_hard in unsolved.items():
        gave_up += [_unsolved(name, condition) for condition in too_hard if condition in joint][:1]
    complete = result.ok and state_of(result).complete and len(known) == len(result.conditions) and not gave_up

    tied = {name for condition in joint for name in names_in(condition.predicate)}
    rules = {}
    for name, (stretch, layers) in solved.items():
        text = in_words(stretch, symbols[name], suffices=complete and name not in tied)
        rules[name] = SizeRule(stretch.min, stretch.max, stretch.period, tuple(sorted(stretch.residues)), text, layers)
    walk = walk_of(result)
    example = working_example(walk, [condition.predicate for condition in known])
    problems = result.problems + narrowing_relations(walk) + gave_up
    return Sizes(rules, joint, complete, problems, result.inputs, symbols, example, result.hints)


def _by_name(conditions: Sequence[Condition]) -> defaultdict[str, list[Condition]]:
    """For each name, the conditions that hold it."""
    found = defaultdict[str, list[Condition]](list)
    for condition in conditions:
        for name in names_in(condition.predicate):
            found[name].append(condition)
    return found


def _on_one_name(conditions: Sequence[Condition]) -> list[Condition]:
    return [condition for condition in conditions if len(condition.predicate.symbols) == 1]


def _sizes_text(answer: Sizes) -> list[str]:
    if any(problem.severity == "error" for problem in answer.problems):
        # The rules hold only the layers before the failure, and would read as sizes that work.
        names = listing(list(answer.sizes), 4, "or")
        verdict = f"No size works for {names}: some layers fail regardless." if names else "These inputs don't work."
        return [verdict, *answer.hints]
    if not answer.sizes:
        lines = ["The inputs are fixed, and no layer refuses them. To ask what else would work, name some sizes."]
    else:
        accepts = {name: rule.accepts for name, rule in answer.sizes.items()}
        lines = [*_rule_lines(answer), *joint_lines(answer.joint, accepts, answer.example)]
    if not answer.complete:
        lines.append(f"There may be more conditions: {_why_incomplete(answer)}.")
    lines += answer.hints
    if answer.example:
        claim = "checked to work" if answer.complete else "which passes every check that could be made"
        lines.append(f"Example, {claim}: {size_flag(answer.example)}")
    elif answer.sizes:
        lines.append("No example was found. It may be that no sizes work.")
    return lines


def _why_incomplete(answer: Sizes) -> str:
    if any(problem.code == "too_complex" for problem in answer.problems):
        return "some formulas were too hard to solve"
    return "some sizes depend on data or on layers that aren't known"


def _rule_lines(answer: Sizes) -> Iterator[str]:
    tied = {name for condition in answer.joint for name in names_in(condition.predicate)}
    for name, rule in answer.sizes.items():
        if name not in tied or rule.text != ANY_SIZE:
            yield f"{name}: {rule.text}{needed_by(rule.layers)}"


class OnlySize(NamedTuple):
    """The one size that works for a name, and the layer that needs it."""

    size: int
    layer: str | None


def pinned_sizes(result: ModelResult) -> list[Problem]:
    """A warning for each name that a written model would declare as dynamic, although only one size works."""
    warnings = []
    for name, (size, layer) in only_sizes(result).items():
        message = f"{name} is written as a dynamic size, but the model works only where it is {size}"
        warnings.append(Problem("warning", "pinned_size", layer, message))
    return warnings


def only_sizes(result: ModelResult) -> dict[str, OnlySize]:
    """The names for which only one size works."""
    found = {}
    needed = _by_name(result.conditions)
    for name, info in result.symbols.items():
        if info.cause is not None or info.min == info.max:
            continue
        conditions = needed[name]
        own = _on_one_name(conditions)
        stretch = _stretch(own, info).stretch
        # Conditions on several names can leave one size too, as `N == 4` and `M == 2*N` do.
        only = state_of(result).facts.simplify(symbol(name, info.min, info.max))
        if stretch.min == stretch.max:
            only = stretch.min
        if isinstance(only, int):
            layer = next((condition.layer for condition in own or conditions), None)
            found[name] = OnlySize(only, layer)
    return found


class _Solved(NamedTuple):
    """One range and pattern, and the conditions that it states. `too_hard` are those at which the solver gave up."""

    stretch: Stretch
    stated: list[Condition]
    too_hard: list[Condition]


def _stretch(conditions: Sequence[Condition], info: SymbolInfo) -> _Solved:
    """The range and pattern that says as many of the conditions on one name as can be said so."""

    def solved(some: Sequence[Condition], budget: int) -> SizeSet | None:
        together = all_of(condition.predicate for condition in some)
        if isinstance(together, Predicate):
            return solve(together, budget)
        return SizeSet(())

    if (sizes := solved(conditions, THOROUGH)) and (whole := sizes.as_stretch()):
        return _Solved(whole, list(conditions), [])
    best = Stretch(info.min, info.max, 1, frozenset([0]))
    stated: list[Condition] = []
    too_hard: list[Condition] = []
    for condition in conditions:
        sizes = solved([*stated, condition], THOROUGH if len(too_hard) < _MOST_THOROUGH_FAILURES else _BRIEF)
        if sizes is None:
            too_hard.append(condition)
        elif narrower := sizes.as_stretch():
            best, stated = narrower, [*stated, condition]
    return _Solved(best, stated, too_hard)


def _unsolved(name: str, condition: Condition) -> Problem:
    message = f"the solver ran out of steps for {name}, so its rule leaves out a condition that is listed unsolved"
    return Problem("warning", "too_complex", condition.layer, message)


def _imposing(stated: Sequence[Condition], recorded: Sequence[Condition]) -> tuple[str, ...]:
    """The layers behind a rule. Merged conditions name only one layer, so all that need a multiple are added."""
    patterns = [c for c in recorded if not (isinstance(c.predicate, Comparison) and c.predicate.op in (">=", "<="))]
    return tuple(dict.fromkeys(c.layer for c in (*patterns, *stated) if c.layer is not None))
