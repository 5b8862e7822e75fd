"""Ordering a few elements, and picking one by a formula, as in `min(H, W)` from `ArgMin` and `Gather`."""

from __future__ import annotations

from collections.abc import Sequence
from math import isnan
from typing import NamedTuple

from shapeinfer.dims import Dim, eq, if_else
from shapeinfer.dims.atoms import Choice
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Element, as_dim

_MAX_SYMBOLIC_ELEMENTS = 4  # each further one multiplies the length of the formulas
_MAX_CHOICES = 16


class Ranked(NamedTuple):
    element: Element
    position: Dim | None


def ranked(ctx: Context, elements: Sequence[Element], count: int, *, descending: bool) -> list[Ranked]:
    """The first `count` elements in sorted order, with their indices. Equal ones keep their order."""
    unknown = [Ranked(None, None)] * count
    numbers = [element for element in elements if isinstance(element, int | float)]
    if len(numbers) == len(elements):
        if any(isinstance(number, float) and isnan(number) for number in numbers):
            return unknown  # engines differ on where it goes
        order = sorted(range(len(numbers)), key=numbers.__getitem__, reverse=descending)
        return [Ranked(numbers[index], index) for index in order[:count]]
    dims = _as_dims(elements)
    if dims is None or len(dims) > _MAX_SYMBOLIC_ELEMENTS:
        return unknown
    try:
        return _by_exchanges(ctx, dims, count, descending)
    except TooComplexError:
        return unknown


def _as_dims(elements: Sequence[Element]) -> list[Dim] | None:
    dims = [dim for dim in map(as_dim, elements) if dim is not None]
    return dims if len(dims) == len(elements) else None


def _by_exchanges(ctx: Context, dims: list[Dim], count: int, descending: bool) -> list[Ranked]:
    """A bubble sort, whose steps are the same whatever the sizes. Each pass brings one element to its place."""
    earlier, later = (ctx.maximum, ctx.minimum) if descending else (ctx.minimum, ctx.maximum)
    indices: list[Dim] = list(range(len(dims)))
    for place in range(count):
        for right in range(len(dims) - 1, place, -1):
            left = right - 1
            a, b = dims[left], dims[right]
            stays = ctx.reduce(a >= b if descending else a <= b)
            dims[left], dims[right] = earlier(a, b), later(a, b)
            i, j = indices[left], indices[right]
            indices[left], indices[right] = if_else(stays, i, j), if_else(stays, j, i)
    return [Ranked(dims[place], indices[place]) for place in range(count)]


def element_at(ctx: Context, elements: Sequence[Element], index: Dim | None) -> Element:
    """The element at an index that may be a formula. The index must be known to lie within the list."""
    if isinstance(index, int):
        return elements[index] if -len(elements) <= index < len(elements) else None
    dims = _as_dims(elements)
    if index is None or not dims or len(dims) > _MAX_CHOICES:
        return None
    try:
        return _chosen(ctx, dims, index)
    except TooComplexError:
        return None


def _chosen(ctx: Context, dims: Sequence[Dim], index: Dim) -> Dim:
    if isinstance(index, int):
        return dims[index % len(dims)]
    if isinstance(choice := index.atom, Choice):
        return if_else(choice.test, _chosen(ctx, dims, choice.then), _chosen(ctx, dims, choice.otherwise))
    chosen = dims[-1]
    for position in reversed(range(len(dims) - 1)):
        is_here = eq(index, position) | eq(index, position - len(dims))
        chosen = if_else(ctx.reduce(is_here), dims[position], chosen)
    return chosen
