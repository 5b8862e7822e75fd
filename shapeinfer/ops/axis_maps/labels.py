"""Common ways to label axes."""

from __future__ import annotations

from collections.abc import Container

from shapeinfer.engine.axis_maps import Labels
from shapeinfer.engine.tensor import Tensor


def rank_of(tensor: Tensor) -> int:
    """The rank, which is known wherever an operation is described."""
    return tensor.rank or 0


def numbered(tensor: Tensor, without: Container[int] = ()) -> Labels:
    """Each axis has its own number for a label, but those `without` have none."""
    return tuple(None if axis in without else axis for axis in range(rank_of(tensor)))


def aligned(labels: Labels, *tensors: object) -> tuple[tuple[Tensor, Labels], ...]:
    """Operands that are aligned with these labels at their last axis, as in broadcasting. Only tensors count."""
    return tuple((x, labels[len(labels) - rank_of(x) :]) for x in tensors if isinstance(x, Tensor))
