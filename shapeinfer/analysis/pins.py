"""Pins: constant reshape targets that hold a dynamic size to one value, as a hard-coded batch does."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from shapeinfer.analysis.named_sizes import free
from shapeinfer.dims import names_in, substitute
from shapeinfer.dims.conditions import essential
from shapeinfer.dims.logic import Comparison
from shapeinfer.engine.records import ReshapeTarget
from shapeinfer.errors import ShapeInferError
from shapeinfer.graph.walk import Walk
from shapeinfer.shapes import Shape, reshape
from shapeinfer.shapes.checker import Checker
from shapeinfer.shapes.constraints import Constraints

Target: TypeAlias = tuple[int, ...]


@dataclass(frozen=True)
class Pin:
    """`target` makes the model need `condition`; `freeing_target` would not."""

    layer: str
    condition: str
    target: tuple[int, ...]
    freeing_target: tuple[int, ...] | None

    @property
    def text(self) -> str:
        remedy = "no constant target would do: compute it from the input's shape"
        if self.freeing_target:
            remedy = f"the target {list(self.freeing_target)} would free it"
        return f"{self.layer} reshapes to the constant {list(self.target)}, which forces {self.condition}; {remedy}"

    def to_json(self) -> dict[str, Any]:
        freeing = self.freeing_target and list(self.freeing_target)
        return vars(self) | {"target": list(self.target), "freeing_target": freeing, "text": self.text}


def find_pins(walk: Walk) -> list[Pin]:
    if walk.errors:
        walk = free(walk).walk
    equalities = []
    for condition in essential(walk.state.conditions):
        predicate = condition.predicate
        if isinstance(predicate, Comparison) and predicate.op == "==" and predicate.bound != 0:
            equalities.append(_Equality(condition.layer, predicate))
    pins = []
    for node, records in walk.records.items():
        for record in records:
            if isinstance(record, ReshapeTarget) and (pin := _pin(node.name, record, equalities)):
                pins.append(pin)
    return pins


class _Equality(NamedTuple):
    layer: str | None
    predicate: Comparison


def _pin(layer: str, record: ReshapeTarget, equalities: Sequence[_Equality]) -> Pin | None:
    """The pin, if this reshape has a constant target that forces one of the equalities."""
    shape = record.shape
    target = tuple(entry for entry in record.target if isinstance(entry, int))
    if not shape or not target or len(target) < len(record.target):
        return None
    for needed_by, equality in equalities:
        names = names_in(equality)
        if not any(names_in(size) & names for size in shape):
            continue
        # A target such as `[1, -1]` works at any size, but folds the batch into the features, so a later layer fails.
        folds_batch = len(target) > 1 and target[0] == equality.bound and names_in(shape[0]) == names
        if needed_by == layer or folds_batch:
            pinned = {str(equality.base): equality.bound} if equality.base.atom else {}
            return Pin(layer, str(equality), target, _freeing_target(shape, target, pinned, record.zero_copies))
    return None


def _freeing_target(shape: Shape, target: Target, pinned: dict[str, int], zero_copies: bool) -> Target | None:
    """A target that gives the same shape at the pinned size, and needs nothing of it."""
    best = None
    most_kept = -1
    for candidate in _candidates(shape, target, pinned):
        if candidate == target or (0 in candidate and not zero_copies):
            continue
        result = _reshaped(shape, candidate)
        if result is None:
            continue
        # The best target passes the most dynamic sizes on as they are.
        kept = sum(size in shape for size in result if not isinstance(size, int))
        if kept > most_kept:
            best, most_kept = candidate, kept
    return best


def _candidates(shape: Shape, target: Target, pinned: dict[str, int]) -> Iterator[Target]:
    """The target with -1 or 0 in place of some of its sizes, the plainest first."""
    pinned_shape = tuple(substitute(size, pinned) for size in shape)
    numbers = list(target)  # with its own -1 worked out, so that another entry can be the -1
    for axis, size in enumerate(_reshaped(pinned_shape, target) or ()):
        if target[axis] == -1 and isinstance(size, int):
            numbers[axis] = size
    with_minus_one = [(*numbers[:axis], -1, *numbers[axis + 1 :]) for axis in range(len(target))]
    yield from with_minus_one

    with_zeros = list(target)
    for axis, (entry, size, pinned_size) in enumerate(zip(target, shape, pinned_shape, strict=False)):
        if entry == pinned_size and entry != size:
            with_zeros[axis] = 0
    yield tuple(with_zeros)

    # A 0 for the batch, and a -1 for one more size.
    batch = pinned_shape[0]
    if target[0] == 1 and (batch == 1 or not isinstance(batch, int)):
        for candidate in with_minus_one[1:]:
            yield (0, *candidate[1:])


def _reshaped(shape: Shape, target: Target) -> Shape | None:
    """The shape that a target gives, if it works at any size."""
    constraints = Constraints()
    try:
        result = reshape(Checker(constraints), shape, target, zero_copies=True)
    except ShapeInferError:
        return None
    # A lower bound on a size is harmless. With any other condition, this target would fix a size too.
    for condition in constraints.conditions:
        if not (isinstance(condition.predicate, Comparison) and condition.predicate.op == ">="):
            return None
    return result
