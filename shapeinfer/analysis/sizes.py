"""Which input sizes a model accepts, derived from its conditions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from shapeinfer.analysis.declared_relations import narrowing_relations
from shapeinfer.analysis.result import ModelResult, walk_of
from shapeinfer.analysis.wording import listing, paragraph
from shapeinfer.dims import Condition, Predicate, all_of, names_in, symbol
from shapeinfer.dims.facts import Facts
from shapeinfer.dims.logic import Comparison
from shapeinfer.dims.sizeset import Stretch
from shapeinfer.dims.solving import THOROUGH, solve
from shapeinfer.engine.problem import Problem
from shapeinfer.engine.state import state_of
from shapeinfer.engine.tensor import Tensor
from shapeinfer.shapes.constraints import SymbolInfo

_FEW = 4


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

    `complete` is false where an unknown layer or size may hide further conditions.
    """

    sizes: dict[str, SizeRule]
    joint: list[Condition]
    complete: bool
    problems: list[Problem]
    inputs: dict[str, Tensor]
    symbols: dict[str, SymbolInfo]

    def to_json(self) -> dict[str, Any]:
        return {
            "sizes": {name: rule.to_json() for name, rule in self.sizes.items()},
            "joint": [condition.to_json() for condition in self.joint],
            "complete": self.complete,
            "problems": [problem.to_json() for problem in self.problems],
            "inputs": {name: tensor.to_json() for name, tensor in self.inputs.items()},
            "symbols": {name: info.to_json() for name, info in self.symbols.items()},
        }

    def __str__(self) -> str:
        if any(problem.severity == "error" for problem in self.problems):
            # The rules hold only the layers before the failure, and would read as sizes that work.
            return "No size works: some layers fail at every size."
        lines = []
        for name, rule in self.sizes.items():
            has_joint = any(name in names_in(condition.predicate) for condition in self.joint)
            is_any_size = rule.period == 1 and rule.max is None and rule.min <= min(self.symbols[name].min, 1)
            text = "see below" if has_joint and is_any_size else rule.text
            lines.append(f"{name}: {text}" + (f"  (needed by {listing(rule.layers, 3)})" if rule.layers else ""))
        if not self.sizes:
            lines.append("The inputs are fixed. Give names for some of their sizes to ask what else would work.")
        if self.joint:
            lines += ["Also needed:", *(f"  {c.expr}  (by {c.layer or 'the inputs'})" for c in self.joint)]
        if not self.complete:
            lines.append("There may be more conditions: some sizes depend on data or on layers that aren't known.")
        return paragraph(lines)


def accepted_sizes(result: ModelResult) -> Sizes:
    symbols = {name: info for name, info in result.symbols.items() if info.cause is None}
    known = [condition for condition in result.conditions if names_in(condition.predicate) <= symbols.keys()]
    joint = [condition for condition in known if len(condition.predicate.symbols) > 1]
    rules, facts = {}, Facts()
    for name, info in symbols.items():
        own = [condition for condition in known if names_in(condition.predicate) == {name}]
        stretch, stated = _stretch(own, info)
        joint += [condition for condition in own if condition not in stated]
        for condition in stated:
            facts = facts.assume(condition.predicate)
        recorded = [condition for condition in state_of(result).conditions if names_in(condition.predicate) == {name}]
        layers = _imposing(stated, recorded) if stated else ()
        residues = tuple(sorted(stretch.residues))
        rules[name] = SizeRule(stretch.min, stretch.max, stretch.period, residues, in_words(stretch, info), layers)
    joint = [c for c in known if c in joint and facts.reduce(c.predicate) is not True]
    complete = result.ok and state_of(result).complete and len(known) == len(result.conditions)
    problems = result.problems + narrowing_relations(walk_of(result))
    return Sizes(rules, joint, complete, problems, result.inputs, symbols)


def pinned_sizes(result: ModelResult) -> list[Problem]:
    """A warning for each name that a written model would declare as dynamic, although only one size works."""
    warnings = []
    for name, info in result.symbols.items():
        if info.cause is not None or info.min == info.max:
            continue
        conditions = [condition for condition in result.conditions if name in names_in(condition.predicate)]
        own = [condition for condition in conditions if len(condition.predicate.symbols) == 1]
        stretch, _ = _stretch(own, info)
        # Conditions on several names can leave one size too, as `N == 4` and `M == 2*N` do.
        only = state_of(result).facts.simplify(symbol(name, info.min, info.max))
        if stretch.min == stretch.max:
            only = stretch.min
        if isinstance(only, int):
            layer = next((condition.layer for condition in own or conditions), None)
            message = f"{name} is written as a dynamic size, but the model works only where it is {only}"
            warnings.append(Problem("warning", "pinned_size", layer, message))
    return warnings


def _stretch(conditions: Sequence[Condition], info: SymbolInfo) -> tuple[Stretch, list[Condition]]:
    """One range and pattern that says what as many of the conditions as can be say, and those conditions."""

    def solved(some: Sequence[Condition]) -> Stretch | None:
        together = all_of(condition.predicate for condition in some)
        sizes = solve(together, THOROUGH) if isinstance(together, Predicate) else None
        return sizes.as_stretch() if sizes else None

    if whole := solved(conditions):
        return whole, list(conditions)
    best, stated = Stretch(info.min, info.max, 1, frozenset([0])), list[Condition]()
    for condition in conditions:
        if narrower := solved([*stated, condition]):
            best, stated = narrower, [*stated, condition]
    return best, stated


def _imposing(stated: Sequence[Condition], recorded: Sequence[Condition]) -> tuple[str, ...]:
    """The layers behind a rule. Merged conditions name only one layer, so all that need a multiple are added."""
    patterns = [c for c in recorded if not (isinstance(c.predicate, Comparison) and c.predicate.op in (">=", "<="))]
    return tuple(dict.fromkeys(c.layer for c in (*patterns, *stated) if c.layer is not None))


def in_words(sizes: Stretch, declared: SymbolInfo) -> str:
    first = list(islice(sizes.upward(sizes.min), _FEW + 1))
    if len(first) == 1:
        return f"exactly {first[0]}"
    if len(first) <= (_FEW if sizes.period > 1 else 2):
        return listing(list(map(str, first)), _FEW, "or")
    # The minimum is worth stating only where the pattern alone would allow a smaller size.
    has_min = sizes._replace(min=min(declared.min, 1)).last_up_to(sizes.min - 1) is not None
    if sizes.max is None:
        extent = f"at least {sizes.min}" if has_min else ""
    else:
        extent = f"from {sizes.min} to {sizes.max}" if has_min else f"at most {sizes.max}"
    if sizes.period == 1:
        return extent or "any size"
    residues = sorted(sizes.residues)
    if residues == [0]:
        pattern = "even" if sizes.period == 2 else f"a multiple of {sizes.period}"
    elif sizes.period == 2:
        pattern = "odd"
    else:
        pattern = f"a multiple of {sizes.period} plus {_runs(residues)} ({', '.join(map(str, first[:3]))}, ...)"
    return f"{pattern}, {extent}" if extent else pattern


def _runs(numbers: list[int]) -> str:
    starts = [n for n in numbers if n - 1 not in numbers]
    ends = [n for n in numbers if n + 1 not in numbers]
    runs = [str(a) if a == b else f"{a} to {b}" for a, b in zip(starts, ends, strict=True)]
    return listing(runs, 6, "or")
