"""Axis numbers as PyTorch reads them: many operators let a scalar have the axes 0 and -1."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer import (
    shapes,
)


def wrap_dim(dim: int, rank: int, what: str = "dim") -> int:
    """The axis counted from the start."""
    return shapes.normalize_axis(dim, max(rank, 1), what)


def wrap_dims(dims: Sequence[int], rank: int, what: str = "dim") -> tuple[int, ...]:
    """Distinct axes, counted from the start. A scalar's are checked and then dropped."""
    axes = shapes.normalize_axes(dims, max(rank, 1), what)
    return axes if rank else ()
