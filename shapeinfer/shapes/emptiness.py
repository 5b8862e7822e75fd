"""Tensors without elements, for which engines skip many of their checks."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer.dims import Dim, Truth, any_of, eq


def is_empty(shape: Sequence[Dim]) -> Truth:
    """That some size is 0, so that a tensor of this shape has no elements. A scalar is not empty."""
    return any_of([eq(size, 0) for size in shape])
