"""What operations note about a layer for the analyses, which never read a type's name or its parameters."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from shapeinfer import time_budget
from shapeinfer.dims import Dim, Expr, Truth
from shapeinfer.shapes import Shape


class ReshapeTarget(NamedTuple):
    """A reshape of `shape` to a target that the model states. None is an unknown rank, or an unknown entry."""

    shape: Shape | None
    target: tuple[Dim | None, ...]
    zero_copies: bool


# Gives the target that a layer's reshape takes in place of the recorded one, when an analysis tries another.
Retarget: TypeAlias = Callable[[str | None, ReshapeTarget], Sequence[Dim | None]]


class Macs(NamedTuple):
    """Multiply-accumulates, as factors that are multiplied only when someone asks. None is one that isn't known."""

    factors: tuple[Dim | None, ...]


class Weight(NamedTuple):
    """A weight that a layer holds itself, and doesn't get as an input. None is a size or a dtype that isn't known."""

    shape: tuple[Dim | None, ...]
    dtype: str | None


class Unpacked(NamedTuple):
    """How many parameters a layer's constant inputs stand for, where they hold several in each element."""

    parameters: Dim


class LazyWeights(NamedTuple):
    """Weights whose shapes are worked out only when someone asks."""

    shapes: Callable[[], Iterable[Sequence[Dim | None]]]
    dtype: str | None

    def describe(self) -> list[Weight]:
        return time_budget.uninterrupted(self._weights)()

    def _weights(self) -> list[Weight]:
        return [Weight(tuple(shape), self.dtype) for shape in self.shapes()]


class BodyRun(NamedTuple):
    """One run of a body. Its walk has the records of the body's own layers."""

    walk: Any


class Repeated(NamedTuple):
    """Work that is done so many `times`, or None where that isn't known. Its weights count once.

    The records may depend on the iteration's `number`, and on `local_names` that mean another size each time.
    """

    records: tuple[Record, ...]
    times: Dim | None
    number: Expr | None = None
    local_names: frozenset[str] = frozenset()


class Branches(NamedTuple):
    """The work where `test` holds, and elsewhere. None means that data decides."""

    test: Truth | None
    then: tuple[Record, ...]
    otherwise: tuple[Record, ...] = ()


Record: TypeAlias = ReshapeTarget | Macs | Weight | Unpacked | LazyWeights | BodyRun | Repeated | Branches

UNKNOWN_MACS = Macs((None,))
UNKNOWN_WEIGHT = Weight((None,), None)
UNKNOWN_COST = (UNKNOWN_MACS, UNKNOWN_WEIGHT)
