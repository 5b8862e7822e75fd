"""How often each body has been inferred, and the budget for that.

A loop infers its body several times, so the work multiplies with each level of nesting. The budget counts passes, not
time, so an answer is the same on every machine. It applies to each place in a model: a function that is called from a
thousand places is inferred once for each.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from shapeinfer.limits import get_limits

# Each loop at least doubles the passes, and adds a name to the formulas. So a deeper nest is given up on the way in.
_MOST_NESTED_LOOPS = 8
_LEAST_BUDGET = 2048
_PASSES_PER_ITERATION = 32  # so that the budget grows with `max_loop_iterations`
_SHARE_FOR_UNROLLING = 0.75  # the rest is kept for induction, without which not even a rank is known


class _Place(NamedTuple):
    layer: str | None  # its whole name, with those of the layers around it
    body: object


class Passes:
    """Going back to a `Mark` undoes nothing here, since the work has been done."""

    def __init__(self) -> None:
        self._budget = max(_LEAST_BUDGET, _PASSES_PER_ITERATION * get_limits().max_loop_iterations)
        self._counts: Counter[_Place] = Counter()
        self._most: Counter[str | None] = Counter()  # by layer, through any one body inside it, however deep
        self._open: list[str | None] = []  # the layers whose bodies are being inferred
        self._open_loops = 0
        self.cut_short: dict[str | None, str] = {}  # why, for the layers that were and for those around them

    @property
    def is_inside_a_body(self) -> bool:
        return bool(self._open)

    def bodies_of(self, layer: str | None) -> list[object]:
        return [place.body for place in self._counts if place.layer == layer]

    @contextmanager
    def through(self, layer: str | None, body: object) -> Iterator[None]:
        """Count one pass, which is made within the `with` block."""
        place = _Place(layer, body)
        self._counts[place] += 1
        self._open.append(layer)
        self._raise_most(self._counts[place])
        try:
            yield
        finally:
            self._open.pop()

    @contextmanager
    def in_a_loop(self) -> Iterator[None]:
        self._open_loops += 1
        try:
            yield
        finally:
            self._open_loops -= 1

    def allow_loop(self, layer: str | None) -> bool:
        """Whether a loop may be inferred. Where not, those around it get no further pass: it would end here again."""
        if self._open_loops < _MOST_NESTED_LOOPS:
            return True
        self._raise_most(self._budget)
        self._cut(layer, f"its loops are nested more than {_MOST_NESTED_LOOPS} deep")
        return False

    def allow_pass(self, layer: str | None, body: object) -> bool:
        """Whether there may be another pass through a body. The first is always allowed."""
        return not self._counts[_Place(layer, body)] or self._is_within(layer, self._budget)

    def allow_unrolling(self, layer: str | None) -> bool:
        """Whether a loop may unroll another iteration."""
        return self._is_within(layer, self._budget * _SHARE_FOR_UNROLLING)

    def _raise_most(self, count: int) -> None:
        for layer in self._open:
            self._most[layer] = max(self._most[layer], count)

    def _is_within(self, layer: str | None, passes: float) -> bool:
        if self._most[layer] < passes:
            return True
        reason = f"its nested bodies need more than {passes:.0f} passes"
        self._cut(layer, f"{reason} (a larger SHAPEINFER_MAX_LOOP_ITERATIONS allows more)")
        return False

    def _cut(self, layer: str | None, reason: str) -> None:
        for each in (*self._open, layer):
            self.cut_short.setdefault(each, reason)
