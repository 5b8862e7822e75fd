"""Flat row-major values: when to keep one, and how to pick from it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import product
from math import prod
from typing import Any, cast

from shapeinfer.dims import Dim, Expr
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Element, Span, Tensor, Value, as_dim
from shapeinfer.limits import get_limits


def small(shape: Sequence[Dim] | None) -> tuple[int, ...] | None:
    """The shape, if a tensor of it is small: its sizes are numbers, with `max_value_size` elements at most.

    Ask before building a value.
    """
    if shape is None or Expr in map(type, shape):
        return None
    sizes: tuple[Any, ...] = tuple(shape)
    return sizes if prod(filter(None, sizes)) <= get_limits().max_value_size else None


def listed(tensor: Tensor) -> Value | None:
    """A small tensor's value. A larger constant is not read."""
    return tensor.value if tensor.content is not None and small(tensor.shape) is not None else None


def first_element(tensor: Tensor | None) -> Element:
    """The first element of a small tensor, such as a fill value. None where it isn't known, or the input is omitted."""
    value = None if tensor is None else listed(tensor)
    return value[0] if value else None


def unknown_sizes(ctx: Context, x: Tensor, source: Tensor, *, at_most: bool = False) -> Tensor:
    """A tensor of the rank and dtype of `x`, whose sizes depend on the unknown value of `source`.

    With `at_most`, no size is greater than that of `x`.
    """
    if x.shape is None:
        return x.with_shape(None)
    return x.with_shape([ctx.fresh(ctx.cause(source), 0, size if at_most else None) for size in x.shape])


def padded(tensor: Tensor) -> Value | None:
    """`listed`, with None for each element of a small tensor that has no value."""
    sizes = small(tensor.shape)
    if sizes is None:
        return None
    return tensor.value or (None,) * prod(sizes)


def strides_of(shape: Sequence[Dim] | None) -> list[int]:
    """How far apart, in a flat value, the neighbours along each axis are."""
    sizes = cast(Sequence[int], shape)
    return [prod(sizes[axis + 1 :]) for axis in range(len(sizes))]


def pick(value: Value, offsets_by_axis: Iterable[Sequence[int]]) -> Value:
    """The elements at every sum of one offset from each list, in row-major order."""
    offsets = [0]
    for steps in offsets_by_axis:
        offsets = [offset + step for offset in offsets for step in steps]
    return tuple([value[offset] for offset in offsets])


def take(value: Value, shape: Sequence[Dim] | None, indices_by_axis: Iterable[Iterable[int]]) -> Value:
    """The elements at these indices along each axis."""
    pairs = zip(strides_of(shape), indices_by_axis, strict=True)
    return pick(value, [[stride * index for index in indices] for stride, indices in pairs])


def lanes(value: Value, sizes: Sequence[int], axes: Sequence[int]) -> list[Value]:
    """The elements along these axes, for each index of the other axes in row-major order."""
    choices: list[list[Sequence[int]]] = []
    for axis, size in enumerate(sizes):
        choices.append([range(size)] if axis in axes else [[index] for index in range(size)])
    return [take(value, sizes, group) for group in product(*choices)]


def from_lanes(lanes: Sequence[Value], sizes: Sequence[int], axis: int) -> Value:
    """The flat value of a tensor of these sizes, from its `lanes` along one axis."""
    inner = prod(sizes[axis + 1 :])
    elements: list[Element] = []
    for first in range(0, len(lanes), inner):
        for index in range(sizes[axis]):
            elements += [lane[index] for lane in lanes[first : first + inner]]
    return tuple(elements)


def with_leading_ones(sizes: Sequence[Dim], rank: int) -> tuple[Dim, ...]:
    return (1,) * (rank - len(sizes)) + tuple(sizes)


def repeated(value: Value, shape: Sequence[Dim] | None, target: Sequence[int]) -> Value:
    """A value broadcast or tiled to a target shape: its elements repeat cyclically along each axis."""
    if len(value) == prod(target):
        return value
    periods = cast(tuple[int, ...], with_leading_ones(shape or (), len(target)))
    indices = [[index % period for index in range(size)] for period, size in zip(periods, target, strict=True)]
    return take(value, periods, indices)


def span_of(tensor: Tensor) -> Span | None:
    """The least and the greatest element of a tensor of whole numbers, where they are known.

    They mean nothing at sizes where the tensor is empty.
    """
    if isinstance(tensor.content, Span):
        return Span(tensor.content.low, tensor.content.high)
    value = listed(tensor)
    if not value:
        return None
    if len(value) == 1 and isinstance(value[0], Expr):
        return Span(value[0], value[0])
    numbers = [number for number in map(as_dim, value) if isinstance(number, int)]
    return Span(min(numbers), max(numbers)) if len(numbers) == len(value) else None
