"""What an operation says of its axes: which it passes on, and along which it combines elements.

These records are made only for an analysis that asks, by setting `State.axis_maps`.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Literal, NamedTuple, TypeAlias

from shapeinfer.dims import Dim
from shapeinfer.engine.tensor import Tensor

# As in Einstein's notation, axes with one label run together. None is an axis that runs with no other.
Label: TypeAlias = Hashable
Labels: TypeAlias = tuple[Label, ...]


class Extent(NamedTuple):
    """Numbers that a layer states for one axis of its first operand, and that may have been computed from its size.

    They are the bounds of a "cut", the widths of a "pad", the kernel and the stride of a "pool", or the result's
    "size".
    """

    kind: Literal["cut", "pad", "pool", "size"]
    axis: int
    numbers: tuple[Dim, ...]


class Target(NamedTuple):
    """A list that an input states, with an entry for each of these axes of the result."""

    entries: tuple[Dim | None, ...]
    axes: tuple[int, ...]
    resamples: bool = False  # the elements are interpolated, and not repeated


class Lookup(NamedTuple):
    """The second operand holds indices into these axes of the first: with `tuples`, a list along its last axis."""

    axes: tuple[int, ...]
    tuples: bool = False


class AxisMap(NamedTuple):
    """The result at one index of a label depends only on the operands at that index, unless the label is `mixed`."""

    operands: tuple[tuple[Tensor, Labels], ...]
    results: tuple[Labels, ...]
    mixed: frozenset[Label] = frozenset()
    fixed: frozenset[Label] = frozenset()  # weights or parameters settle their sizes
    broadcasts: bool = False  # an operand may have size 1 for a label
    target: Target | None = None
    lookup: Lookup | None = None
    extents: tuple[Extent, ...] = ()


class Regrouping(NamedTuple):
    """The result has the operand's elements in their order, under another shape."""

    operand: Tensor
    target: Target | None = None


class SizeQuery(NamedTuple):
    """The result depends on the operand's shape alone."""

    operand: Tensor


AxisRecord: TypeAlias = AxisMap | Regrouping | SizeQuery


class Described(NamedTuple):
    """One call of an operation: what it gave, and its record. That is None where it can't say."""

    results: tuple[Tensor, ...]
    record: AxisRecord | None
