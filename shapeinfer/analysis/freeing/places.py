"""Where the batch lies in a tensor, and how to move it.

Shapes here are those of the old batch. An axis holds `outer` blocks, and in each the samples follow one another.
"""

from __future__ import annotations

from collections.abc import Iterator
from math import prod
from typing import NamedTuple

from shapeinfer.analysis.freeing.changes import plain_target
from shapeinfer.dims import Dim, Expr
from shapeinfer.dims.polynomial import divide_exactly
from shapeinfer.edits import Rearranged, Repeated
from shapeinfer.shapes import Shape


class Place(NamedTuple):
    axis: int
    outer: Dim = 1

    def blocks(self, shape: Shape) -> Dim:
        """The number of blocks in the whole tensor. A reshape keeps it."""
        return prod(shape[: self.axis]) * self.outer


def quotient(dividend: Dim, divisor: Dim) -> Dim | None:
    """None unless it is whole at all sizes."""
    if isinstance(dividend, int) and isinstance(divisor, int):
        return dividend // divisor if divisor and dividend % divisor == 0 else None
    return None if divisor == 0 else divide_exactly(dividend, divisor)


class Batch(NamedTuple):
    """The number of samples: the `new` one, and that of the file."""

    new: Expr
    old: int

    def shape(self, shape: Shape, place: Place) -> Shape:
        """A shape with the new batch."""
        return (*shape[: place.axis], shape[place.axis] // self.old * self.new, *shape[place.axis + 1 :])

    def has_own_axis(self, shape: Shape, place: Place) -> bool:
        return shape[place.axis] == self.old

    def places(self, shape: Shape, blocks: Dim) -> Iterator[Place]:
        """Where a reshape to this shape may leave the batch. A batch of 1 fits on both sides of a border."""
        before: Dim = 1
        for axis, size in enumerate(shape):
            outer = quotient(blocks, before)
            if outer is not None and quotient(size, outer * self.old) is not None:
                yield Place(axis, outer)
            before *= size

    def moved(self, source: str | Repeated, shape: Shape, place: Place, blocks: Dim) -> tuple[Rearranged, Shape] | None:
        """A tensor transposed so that it has this number of blocks, and its shape. The old batch must be 1."""
        given = self.shape(shape, place)
        if self.has_own_axis(shape, place):
            others = [axis for axis in range(len(shape)) if axis != place.axis]
            for index in range(len(shape)):
                if prod(shape[axis] for axis in others[:index]) == blocks:
                    order = (*others[:index], place.axis, *others[index:])
                    return Rearranged(source, None, order, None), tuple(given[axis] for axis in order)
        own = place.blocks(shape)
        swapped: tuple[Dim, Dim]
        if (passed := quotient(own, blocks)) is not None:
            head, swapped, most = blocks, (passed, self.new), own
        elif (passed := quotient(blocks, own)) is not None:
            head, swapped, most = own, (self.new, passed), blocks
        else:
            return None
        tail = quotient(prod(shape), most)
        if tail is None:
            return None
        split = plain_target(given, (head, *swapped, tail))
        return Rearranged(source, split, (0, 2, 1, 3), None), (head, *swapped[::-1], tail)
