"""Pins: constant reshape targets that hold a dynamic size to one value, as a hard-coded batch does.

The model is inferred again with freer targets. A target is advised only if sizes then work that didn't before.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from shapeinfer.analysis.examples import example_sizes
from shapeinfer.analysis.named_sizes import Freed, free
from shapeinfer.analysis.targets import Reference, Target, freer_targets, is_lower_bound, reshaped
from shapeinfer.dims import Dim, Expr, Predicate, Truth, all_of, is_vague, names_in, negate, symbol
from shapeinfer.dims.atoms import Symbol
from shapeinfer.dims.conditions import essential
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.dims.facts import Facts
from shapeinfer.dims.rewriting import Rewriter
from shapeinfer.engine.records import ReshapeTarget
from shapeinfer.graph.inputs import spec_at, walk_graph
from shapeinfer.graph.walk import Walk
from shapeinfer.shapes import Shape

_MOST_TRIED_WITHOUT = 12  # each is one more inference


@dataclass(frozen=True)
class Pin:
    """`target` makes the model need `condition`. With the `freeing_target` of every pin, it would not."""

    layer: str
    condition: str
    target: tuple[int, ...]
    freeing_target: tuple[int, ...] | None
    _worded: str | None = field(default=None, repr=False, compare=False)  # the condition, in the user's own names

    @property
    def text(self) -> str:
        remedy = "no constant target that frees it was found: compute it from the input's shape, and check later layers"
        if self.freeing_target:
            remedy = f"the target {list(self.freeing_target)} would free it"
        forced = self._worded or self.condition
        return f"{self.layer} reshapes to the constant {list(self.target)}, which forces {forced}; {remedy}"

    def to_json(self) -> dict[str, Any]:
        freeing = self.freeing_target and list(self.freeing_target)
        named = {"layer": self.layer, "condition": self.condition}
        return named | {"target": list(self.target), "freeing_target": freeing, "text": self.text}


class _Reshape(NamedTuple):
    """A reshape of dynamic sizes to a constant target."""

    shape: Shape
    target: Target
    zero_copies: bool


class _Change(NamedTuple):
    """The shape that a reshape should give. `target` is None where no constant gives it."""

    shape: Shape
    target: Target | None


class _Trial(NamedTuple):
    """An inference with some reshapes changed. `lifted` are the model's conditions that it doesn't have."""

    walk: Walk
    changes: dict[_Reshape, _Change]
    lifted: list[Predicate]


def find_pins(walk: Walk) -> list[Pin]:
    if not walk.errors and not walk.state.conditions:
        return []
    try:
        freed = free(walk)
        return _Search(freed).pins() if _reshapes(freed.walk) else []
    except (TooComplexError, ZeroDivisionError):
        return []


class _Search:
    def __init__(self, freed: Freed) -> None:
        self.freed = freed
        self.walk = freed.walk
        self.needs = _needs(self.walk)
        self.reference = _reference(freed, self.needs)
        self.layers = {node.name for node in self.walk.graph.nodes}

    def pins(self) -> list[Pin]:
        trial = self.fewest_changes()
        needing = _needing_layers(self.walk) | _needing_layers(trial.walk)
        pins = []
        for layer, reshape in _reshapes(trial.walk):
            change = trial.changes.get(reshape)
            lifted = _about(reshape, trial.lifted) if change else []
            own = _own_needs(reshape)
            if -1 not in reshape.target:
                forced = own if lifted or layer in needing else []
            elif change:
                # With a -1 the reshape itself mostly works, but gives a shape that a later layer refuses.
                forced = lifted[-1:] or _about(reshape, self.needs)[-1:]
            else:
                forced = []
            if forced:
                advice = change.target if change and lifted else None
                condition = str(all_of(forced))
                pins.append(Pin(layer, condition, reshape.target, advice, self.freed.in_users_names(condition)))
        return list(dict.fromkeys(pins))

    def fewest_changes(self) -> _Trial:
        """The trial with all changes, but for those that make no difference."""
        best = self.trial(set())
        if not {node for node, _ in best.walk.errors} <= {node for node, _ in self.walk.errors}:
            return _Trial(self.walk, {}, [])
        unchanged: set[_Reshape] = set()
        doubtful = [reshape for reshape in best.changes if -1 in reshape.target]
        for reshape in doubtful[:_MOST_TRIED_WITHOUT]:
            without = self.trial(unchanged | {reshape})
            lifts_as_much = set(without.lifted) >= set(best.lifted) and len(without.walk.errors) <= len(
                best.walk.errors
            )
            if lifts_as_much and _needing_layers(without.walk) <= _needing_layers(best.walk):
                best = without
                unchanged.add(reshape)
        return best

    def trial(self, unchanged: set[_Reshape]) -> _Trial:
        changes: dict[_Reshape, _Change] = {}

        def retarget(layer: str | None, record: ReshapeTarget) -> Sequence[Dim | None]:
            reshape = _constant_reshape(record)
            # A body's reshapes are not among the walk's records, so a change there couldn't be reported.
            if reshape is None or reshape in unchanged or layer not in self.layers:
                return record.target
            change = self.change(reshape)
            if change is None:
                return record.target
            changes[reshape] = change
            return change.target or change.shape

        specs = {name: spec_at(tensor, {}) for name, tensor in self.walk.given.items()}
        walk = walk_graph(self.walk.graph, specs, retarget)
        if not changes:
            return _Trial(walk, changes, [])
        remaining = [condition.predicate for condition in essential(walk.state.conditions)]
        remaining = [need for need in remaining if not is_vague(need)]
        lifted = [need for need in self.needs if example_sizes([*remaining, negate(need)]) is not None]
        return _Trial(walk, changes, lifted)

    def change(self, reshape: _Reshape) -> _Change | None:
        options = freer_targets(reshape.shape, reshape.target, self.reference)
        for target, shape in options.items():
            if reshape.zero_copies or 0 not in target:
                return _Change(shape, target)
        return next((_Change(shape, None) for shape in options.values()), None)


def _constant_reshape(record: ReshapeTarget) -> _Reshape | None:
    target = tuple(entry for entry in record.target if isinstance(entry, int))
    if not record.shape or Expr not in map(type, record.shape) or is_vague(*record.shape):
        return None
    if not target or len(target) < len(record.target) or (0 in target and not record.zero_copies):
        return None
    return _Reshape(record.shape, target, record.zero_copies)


def _reshapes(walk: Walk) -> list[tuple[str, _Reshape]]:
    found = []
    for node, records in walk.records.items():
        for record in records:
            if isinstance(record, ReshapeTarget) and (reshape := _constant_reshape(record)):
                found.append((node.name, reshape))
    return found


def _needs(walk: Walk) -> list[Predicate]:
    """The conditions that a pin may be behind."""
    needs = [condition.predicate for condition in essential(walk.state.conditions)]
    return [need for need in needs if not is_vague(need) and not is_lower_bound(need)]


def _needing_layers(walk: Walk) -> set[str | None]:
    return {condition.layer for condition in walk.state.conditions if not is_lower_bound(condition.predicate)}


def _own_needs(reshape: _Reshape) -> list[Predicate]:
    result = reshaped(reshape.shape, reshape.target)
    return result.needs if result else []


def _about(reshape: _Reshape, needs: Sequence[Predicate]) -> list[Predicate]:
    names = {name for size in reshape.shape for name in names_in(size)}
    return [need for need in needs if names_in(need) & names]


def _reference(freed: Freed, needs: Sequence[Predicate]) -> Reference:
    """The sizes that the conditions force, then those that the file declares, then the likeliest batch."""
    walk = freed.walk
    conditions = [condition.predicate for condition in essential(walk.state.conditions)]
    conditions = [need for need in conditions if not is_vague(need)]
    sizes = {}
    for name, info in walk.state.symbols.items():
        size = walk.state.facts.simplify(symbol(name, info.min, info.max))
        if info.cause is None and isinstance(size, int):
            sizes[name] = size
    first_axes = [tensor.shape[0] for tensor in walk.given.values() if tensor.shape]
    batch = [size.atom.name for size in first_axes if isinstance(size, Expr) and isinstance(size.atom, Symbol)]

    guesses = list(freed.declared.items())
    for _, reshape in _reshapes(walk):
        # `[2, -1]` flattens each of two samples.
        if reshape.target[1:] == (-1,) and reshape.target[0] > 0 and str(reshape.shape[0]) in batch:
            guesses.append((str(reshape.shape[0]), reshape.target[0]))
    guesses += [(name, 1) for name in batch]
    constrained = {name for need in needs for name in names_in(need)}
    for name, size in guesses:
        is_open = name in constrained and name not in sizes
        if is_open and example_sizes(_at(conditions, sizes | {name: size})) is not None:
            sizes[name] = size

    facts = Facts()
    for condition in _at(conditions, sizes):
        facts = facts.assume(condition)
    # A size that is held to 1 is a batch too, as in a model that takes the sequence first.
    ones = [name for name, size in sizes.items() if size == 1]
    return Reference(sizes, facts, frozenset([*batch, *ones]))


def _at(conditions: Sequence[Predicate], sizes: dict[str, int]) -> list[Truth]:
    return list(map(Rewriter(sizes).truth, conditions))
