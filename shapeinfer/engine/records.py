"""What operations note about a layer for the analyses, which never read a type's name or its parameters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from shapeinfer.dims import Dim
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


Record: TypeAlias = ReshapeTarget | Macs | Weight
