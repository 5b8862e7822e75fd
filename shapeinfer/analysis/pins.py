"""Constant Reshape targets that hold a dynamic size to one value: the classic hard-coded batch."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from shapeinfer.analysis.named_sizes import free
from shapeinfer.dims import Dim, names_in, substitute
from shapeinfer.dims.conditions import essential
from shapeinfer.dims.logic import Comparison
from shapeinfer.engine.tensor import as_dim
from shapeinfer.errors import ShapeInferError
from shapeinfer.graph.graph import Node
from shapeinfer.graph.walk import Walk
from shapeinfer.ops import listed
from shapeinfer.shapes import Shape, reshape
from shapeinfer.shapes.checker import Checker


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
    equalities = [
        (condition.layer, condition.predicate)
        for condition in essential(walk.ctx._conditions)
        if isinstance(condition.predicate, Comparison) and condition.predicate.op == "==" and condition.predicate.bound
    ]
    pins = []
    for node in walk.graph._nodes if equalities else ():
        target = _constant_target(walk, node)
        shape: Shape = (walk.slots[node.inputs[0]].shape or ()) if target else ()
        for layer, equality in equalities if target and shape else ():
            names = names_in(equality)
            # `[1, -1]` needs nothing itself: it folds the batch into the features, and a later layer fails.
            folds_batch = names_in(shape[0]) == names and target[0] == equality.bound and len(target) > 1
            if (layer == node.name or folds_batch) and any(names_in(size) & names for size in shape):
                pinned = {str(equality.base): equality.bound} if equality.base.atom else {}
                copies = _zero_copies(node)
                options = (option for option in _freeing(shape, target, pinned) if copies or 0 not in option)
                pins.append(Pin(node.name, str(equality), target, next(options, None)))
                break
    return pins


def _constant_target(walk: Walk, node: Node) -> tuple[int, ...]:
    """A Reshape's target, from its second input or else from its list of numbers, where that has no formula."""
    if node.layer is None or node.layer.rule.name != "Reshape" or not node.inputs or not node.inputs[0]:
        return ()
    if len(node.inputs) > 1 and node.inputs[1]:
        entries: Sequence[Any] = [as_dim(element) for element in listed(walk.slots[node.inputs[1]]) or ()]
    else:
        entries = next((value for value in vars(node.layer.params).values() if isinstance(value, tuple)), ())
    return tuple(entries) if all(isinstance(entry, int) for entry in entries) else ()


def _zero_copies(node: Node) -> bool:
    """Whether a 0 in this Reshape's target copies a size."""
    params = vars(node.layer.params) if node.layer else {}
    return not params.get("allowzero") and params.get("special_zero") is not False


def _freeing(shape: Shape, target: tuple[int, ...], pinned: dict[str, int]) -> Iterator[tuple[int, ...]]:
    """Targets that give the same shape at the pinned size, and need nothing. The plainest come first."""
    at_pin = _reshaped(tuple(substitute(size, pinned) for size in shape), target)
    spelt_out = [
        size if entry == -1 and isinstance(size, int) else entry
        for entry, size in zip(target, at_pin or target, strict=True)
    ]
    copied = [
        0 if axis < len(shape) and substitute(shape[axis], pinned) == entry != shape[axis] else entry
        for axis, entry in enumerate(target)
    ]
    options = [(*spelt_out[:axis], -1, *spelt_out[axis + 1 :]) for axis in range(len(target))] + [tuple(copied)]
    first = substitute(shape[0], pinned)
    if target[0] == 1 and (first == 1 or not isinstance(first, int)):
        options += [(0, *option[1:]) for option in options[1:-1]]  # the batch, and one more
    results = [(option, result) for option in options if option != target and (result := _reshaped(shape, option))]
    results.sort(key=lambda pair: -sum(size in shape for size in pair[1] if not isinstance(size, int)))
    return (option for option, _ in results)


def _reshaped(shape: Sequence[Dim], target: Sequence[int]) -> Shape | None:
    checker = Checker()
    with suppress(ShapeInferError):
        result = reshape(checker, shape, target, zero_copies=True)
        # That a size is at least 1 goes without saying; anything else is another pin.
        if all(isinstance(c.predicate, Comparison) and c.predicate.op == ">=" for c in checker._conditions):
            return result
    return None
