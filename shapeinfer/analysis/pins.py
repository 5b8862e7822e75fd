"""Pins: constant reshape targets that hold a dynamic size to one value, as a hard-coded batch does.

The plan of `reshape` says what each such reshape should give. Where there is no plan, as in a dialect whose layers
don't say how they treat the batch, each target is judged by itself. The model is then inferred again with the freer
targets, and one is advised only if sizes work that didn't before.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from shapeinfer.analysis.examples import example_sizes
from shapeinfer.analysis.freeing import freed_model
from shapeinfer.analysis.freeing.request import request_at
from shapeinfer.analysis.named_sizes import Freed, free
from shapeinfer.analysis.reference_sizes import (
    ConstantReshape,
    constant_reshape,
    constant_reshapes,
    pinning_needs,
    reference_of,
)
from shapeinfer.analysis.reinference import specs_of
from shapeinfer.analysis.targets import Target, freer_targets, is_lower_bound, reshaped, targets_for
from shapeinfer.dims import Dim, Predicate, all_of, is_vague, names_in, negate
from shapeinfer.dims.conditions import essential
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.engine.records import ReshapeTarget
from shapeinfer.errors import CannotReshapeError
from shapeinfer.graph.inputs import walk_graph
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
        finding, remedy = self._in_words()
        return f"{self.layer} {finding}; {remedy}"

    def _in_words(self) -> tuple[str, str]:
        remedy = "no constant target that frees it was found: compute it from the input's shape, and check later layers"
        if self.freeing_target:
            remedy = f"the target {list(self.freeing_target)} would free it"
        return f"reshapes to the constant {list(self.target)}, which forces {self._worded or self.condition}", remedy

    def to_json(self) -> dict[str, Any]:
        freeing = self.freeing_target and list(self.freeing_target)
        named = {"layer": self.layer, "condition": self.condition}
        return named | {"target": list(self.target), "freeing_target": freeing, "text": self.text}


def pin_details(pin: Pin) -> dict[str, Any]:
    """A pin for a viewer, which links the layer and may have a remedy of its own."""
    finding, remedy = pin._in_words()  # noqa: SLF001
    return pin.to_json() | {"finding": finding, "remedy": remedy}


class _Change(NamedTuple):
    """The shape that a reshape should give. `target` is None where no constant gives it."""

    shape: Shape
    target: Target | None


class _Plan(NamedTuple):
    """The reshapes that `reshape` would change, by layer, and the shapes that it would make them give."""

    reshapes: dict[str, ConstantReshape]
    shapes: dict[str, Shape]
    is_only_targets: bool


class _Trial(NamedTuple):
    """An inference with some reshapes changed. `lifted` are the model's conditions that it doesn't have."""

    walk: Walk
    changes: dict[ConstantReshape, _Change]
    lifted: list[Predicate]


def find_pins(walk: Walk) -> list[Pin]:
    if not walk.errors and not walk.state.conditions:
        return []
    try:
        freed = free(walk)
        targets = [
            record.target for own in freed.walk.records.values() for record in own if isinstance(record, ReshapeTarget)
        ]
        has_constant = any(all(isinstance(entry, int) for entry in target) for target in targets)
        return _Search(freed).pins() if has_constant else []
    except (TooComplexError, ZeroDivisionError):
        return []


class _Search:
    def __init__(self, freed: Freed) -> None:
        self.freed = freed
        self.walk = freed.walk
        self.needs = pinning_needs(self.walk)
        self.reference = reference_of(freed.walk, freed.declared, self.needs)
        self.layers = {node.name for node in self.walk.graph.nodes}
        self.plan = _plan(self.walk, self.reference.sizes) if self.reference.sizes else None

    def pins(self) -> list[Pin]:
        trial = self.fewest_changes()
        needing = _needing_layers(self.walk) | _needing_layers(trial.walk)
        pins = []
        for layer, reshape in constant_reshapes(trial.walk):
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
                pins.append(self.pin(layer, reshape, forced, advice))
        return list(dict.fromkeys([*pins, *self.hidden_pins({pin.layer for pin in pins})]))

    def hidden_pins(self, found: set[str]) -> list[Pin]:
        """Those behind a layer that holds the size too, as a class token does. They see only its number."""
        if self.plan is None or self.plan.is_only_targets:
            return []
        pins = []
        for layer, reshape in self.plan.reshapes.items():
            if layer not in found and (forced := _own_needs(reshape)):
                pins.append(self.pin(layer, reshape, forced, None))
        return pins

    def pin(self, layer: str, reshape: ConstantReshape, forced: Sequence[Predicate], advice: Target | None) -> Pin:
        condition = str(all_of(forced))
        return Pin(layer, condition, reshape.target, advice, self.freed.in_users_names(condition))

    def fewest_changes(self) -> _Trial:
        """The trial with all changes, but for those that make no difference."""
        best = self.trial(set())
        if not {node for node, _ in best.walk.errors} <= {node for node, _ in self.walk.errors}:
            return _Trial(self.walk, {}, [])
        unchanged: set[ConstantReshape] = set()
        doubtful = [reshape for reshape in best.changes if -1 in reshape.target]
        for reshape in doubtful[:_MOST_TRIED_WITHOUT]:
            without = self.trial(unchanged | {reshape})
            lifts_as_much = set(without.lifted) >= set(best.lifted)
            fails_no_more = len(without.walk.errors) <= len(best.walk.errors)
            if lifts_as_much and fails_no_more and _needing_layers(without.walk) <= _needing_layers(best.walk):
                best = without
                unchanged.add(reshape)
        return best

    def trial(self, unchanged: set[ConstantReshape]) -> _Trial:
        changes: dict[ConstantReshape, _Change] = {}

        def retarget(layer: str | None, record: ReshapeTarget) -> Sequence[Dim | None]:
            reshape = constant_reshape(record)
            # A body's reshapes are not among the walk's records, so a change there couldn't be reported.
            if reshape is None or reshape in unchanged or layer is None or layer not in self.layers:
                return record.target
            change = self.change(layer, reshape)
            if change is None:
                return record.target
            changes[reshape] = change
            return change.target or change.shape

        walk = walk_graph(self.walk.graph, specs_of(self.walk.given), retarget)
        if not changes:
            return _Trial(walk, changes, [])
        remaining = [condition.predicate for condition in essential(walk.state.conditions)]
        remaining = [need for need in remaining if not is_vague(need)]
        lifted = [need for need in self.needs if example_sizes([*remaining, negate(need)]) is not None]
        return _Trial(walk, changes, lifted)

    def planned(self, layer: str, reshape: ConstantReshape) -> dict[Target, Shape]:
        if self.plan is None or not self.plan.is_only_targets or self.plan.reshapes.get(layer) != reshape:
            return {}
        shape = self.plan.shapes[layer]
        return dict.fromkeys(targets_for(reshape.shape, shape), shape)

    def change(self, layer: str, reshape: ConstantReshape) -> _Change | None:
        options = self.planned(layer, reshape) or freer_targets(reshape.shape, reshape.target, self.reference)
        for target, shape in options.items():
            if reshape.zero_copies or 0 not in target:
                return _Change(shape, target)
        return next((_Change(shape, None) for shape in options.values()), None)


def _plan(walk: Walk, old_sizes: dict[str, int]) -> _Plan | None:
    try:
        request = request_at(walk.graph, specs_of(walk.given), old_sizes)
        model = freed_model(request)
    except CannotReshapeError:
        return None
    plan = _Plan({}, {}, is_only_targets=not model.changes.operands and not model.changes.warnings)
    for node, (position, shape) in model.changes.shapes.items():
        for record in walk.records.get(node, ()):
            source = model.shape(node.inputs[position])
            if isinstance(record, ReshapeTarget) and (reshape := constant_reshape(record._replace(shape=source))):
                plan.reshapes[node.name], plan.shapes[node.name] = reshape, shape
    return plan


def _needing_layers(walk: Walk) -> set[str | None]:
    return {condition.layer for condition in walk.state.conditions if not is_lower_bound(condition.predicate)}


def _own_needs(reshape: ConstantReshape) -> list[Predicate]:
    result = reshaped(reshape.shape, reshape.target)
    return result.needs if result else []


def _about(reshape: ConstantReshape, needs: Sequence[Predicate]) -> list[Predicate]:
    names = {name for size in reshape.shape for name in names_in(size)}
    return [need for need in needs if names_in(need) & names]
