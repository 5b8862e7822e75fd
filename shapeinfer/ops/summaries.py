"""What is known of whole numbers that are too many to list: reading it from a tensor, and following moved elements."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeAlias, cast

from shapeinfer import dtypes
from shapeinfer.dims import Dim, Expr, maximum, minimum, names_in, substitute
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.dims.expr import size_of
from shapeinfer.engine.context import Context, site_of
from shapeinfer.engine.tensor import Element, Enclosure, Formula, Span, Stored, Tensor, as_dim
from shapeinfer.ops import positions, values
from shapeinfer.ops.extremes import extreme

Summary: TypeAlias = Span | Enclosure

INDEX_DTYPES = ("int32", "int64")
# Nothing is lost but precision where a formula is given up.
GAVE_UP = (TooComplexError, ZeroDivisionError)
_MAX_CASES = 16  # the most parts, or irregular elements, that one formula tells apart
_MAX_FORMULA_SIZE = 400


def is_followed(x: Tensor) -> bool:
    """Whether anything may be known of a tensor's elements as whole numbers. Weights are never read to find out."""
    if x.content is None or x.shape is None:
        return False
    if isinstance(x.content, Span | Enclosure) or x.dtype in INDEX_DTYPES:
        return True
    return values.small(x.shape) is not None


def _whole_numbers(x: Tensor) -> list[Dim | None] | None:
    """The elements of a small tensor, or of a constant table of indices."""
    if not is_followed(x) or not x.value:
        return None
    return [element if type(element) is int else as_dim(element) for element in x.value]


def bounds_of(x: Tensor) -> Summary | None:
    """The bounds of the elements, without their formula. A `Span` is attained, and an `Enclosure` may not be."""
    content = x.content
    if isinstance(content, Span):
        return Span(content.low, content.high)
    if isinstance(content, Enclosure):
        return None if content.low is None else Enclosure(content.low, content.high)
    numbers = _whole_numbers(x)
    if numbers is None or None in numbers:
        return None
    distinct = list(dict.fromkeys(cast(list[Dim], numbers)))
    if len(distinct) > _MAX_CASES and Expr in map(type, distinct):
        return None
    return Span(minimum(*distinct), maximum(*distinct))


def loosened(bounds: Summary | None) -> Summary | None:
    """The bounds of some of the elements, given those of all."""
    if isinstance(bounds, Span) and bounds.low != bounds.high:
        return Enclosure(bounds.low, bounds.high)
    return bounds


def formula_of(ctx: Context, x: Tensor) -> Dim | None:
    """Each element as a formula in its positions."""
    content = x.content
    if x.shape is None:
        return None
    if isinstance(content, Span) and content.low == content.high:
        return content.low
    with suppress(*GAVE_UP):
        if not isinstance(content, Span | Enclosure):
            return _fitted(ctx, x)
        if content.formula is None:
            return None
        if content.formula.shape == x.shape:
            return content.formula.element
        # A reshape leaves the formula as it is, since most are never read.
        indices = positions.reshaped_indices(ctx, content.formula.shape, x.shape)
        return None if indices is None else positions.at(ctx, content.formula.element, indices, x.shape)
    return None


def _fitted(ctx: Context, x: Tensor) -> Dim | None:
    """A formula for listed elements."""
    numbers = _whole_numbers(x)
    if numbers is None or (None in numbers and not dtypes.is_integer(x.dtype)):
        return None
    if None in numbers:
        unknown = unknown_element(ctx, x)
        numbers = [unknown if number is None else number for number in numbers]
    return _fitted_from(cast(list[Dim], numbers), cast(tuple[int, ...], x.shape), 0)


def _fitted_from(numbers: list[Dim], sizes: tuple[int, ...], axis: int) -> Dim | None:
    """A formula for one block of elements, which has the axes from `axis` on."""
    if len(numbers) == 1:
        return numbers[0]
    count = sizes[axis]
    width = len(numbers) // count
    first = _fitted_from(numbers[:width], sizes, axis + 1)
    if first is None or count == 1:
        return first
    step = numbers[width] - numbers[0]
    is_even = all(later - earlier == step for earlier, later in zip(numbers, numbers[width:], strict=False))
    if is_even and not positions.has_unknowns(step):
        return first + step * positions.position(axis)
    if len(numbers) > _MAX_CASES:
        is_plain_line = width == 1 and all(isinstance(number, int) for number in numbers)
        return _fitted_line(cast(list[int], numbers), axis) if is_plain_line else None
    parts = [(0, first)]
    for index in range(1, count):
        part = _fitted_from(numbers[index * width : (index + 1) * width], sizes, axis + 1)
        assert part is not None
        parts.append((index, part))
    return positions.one_after_another(axis, parts)


def _fitted_line(numbers: list[int], axis: int) -> Dim | None:
    """A formula for numbers whose steps repeat, as those of `i % 3` do, or seldom change, as those of `min(i, 9)`."""
    place = positions.position(axis)
    steps = [later - earlier for earlier, later in itertools.pairwise(numbers)]
    for period in range(2, min(_MAX_CASES, len(numbers) // 2) + 1):
        if steps[period:] == steps[:-period]:
            within_period = _fitted_from(list(numbers[:period]), (period,), 0)
            assert within_period is not None
            rise = numbers[period] - numbers[0]
            return substitute(within_period, {positions.name_of(0): place % period}) + rise * (place // period)
    parts: list[tuple[Dim, Dim]] = []
    start = 0
    for step, equal_steps in itertools.groupby(steps):
        if len(parts) == _MAX_CASES:
            return None
        parts.append((start, numbers[start] + step * (place - start)))
        start += len(list(equal_steps))
    return positions.one_after_another(axis, parts)


def unknown_element(ctx: Context, x: Tensor) -> Dim:
    """What takes the place of an input's unknown elements in a formula."""
    return positions.FROM_SIZES if site_of(ctx).sources.follows_sizes(x) else positions.FROM_DATA


def summarized(
    ctx: Context, shape: Sequence[Dim], dtype: str | None, element: Dim | None, bounds: Summary | None = None
) -> Tensor:
    """The tensor whose elements have this formula, or at least these bounds. A small one gets its value."""
    shape = tuple(shape)
    if element is None and isinstance(bounds, Span) and bounds.low == bounds.high:
        element = bounds.low
    if element is None or size_of(element) > _MAX_FORMULA_SIZE:
        return Tensor(shape, dtype, bounds)
    if (sizes := values.small(shape)) is not None:
        with suppress(*GAVE_UP):
            return Tensor(shape, dtype, _listed(ctx, element, sizes, dtype))
        return Tensor(shape, dtype, bounds)
    if 0 in shape:
        return Tensor(shape, dtype)
    if not isinstance(bounds, Span) and not positions.has_unknowns(element):
        ranges = positions.ranges_of(shape)
        low, high = extreme(ctx, element, ranges, -1), extreme(ctx, element, ranges, 1)
        # A bound that the first element attains is exact, as 0 is for the distance between two positions.
        if low is None and bounds is not None and bounds.low == substitute(element, dict.fromkeys(ranges, 0)):
            low = bounds.low
        if low is not None and high is not None:
            bounds = Span(low, high)
    if isinstance(bounds, Span) and bounds.low == bounds.high:
        return Tensor(shape, dtype, bounds)
    return Tensor(shape, dtype, replace(bounds or Enclosure(), formula=Formula(shape, element)))


def _listed(ctx: Context, element: Dim, sizes: tuple[int, ...], dtype: str | None) -> tuple[Element, ...]:
    names = list(positions.ranges_of(sizes))
    elements: list[Element] = []
    for indices in itertools.product(*map(range, sizes)):
        number = ctx.simplify(substitute(element, dict(zip(names, indices, strict=True))))
        if positions.has_unknowns(number):
            elements.append(None)
        elif isinstance(number, int) and dtypes.is_float(dtype):
            elements.append(float(number))
        else:
            elements.append(number)
    return tuple(elements)


def moved(
    ctx: Context,
    x: Tensor,
    shape: Sequence[Dim],
    sources: Callable[[], Sequence[Dim] | None] = lambda: None,
    *,
    keeps_all: bool = False,
) -> Tensor:
    """A tensor of elements of `x`. With `keeps_all`, it has each of them, unless it is empty.

    `sources` gives the indices that an element has in `x`, as formulas in its new positions, if they are known.
    """
    if not is_followed(x):
        return x.with_shape(shape)
    bounds = bounds_of(x) if keeps_all else loosened(bounds_of(x))
    if isinstance(bounds, Span) and bounds.low == bounds.high:
        return summarized(ctx, shape, x.dtype, bounds.low, bounds)
    element = None
    with suppress(*GAVE_UP):
        # The indices come first: most tables are looked up by data, and need no formula.
        indices = sources()
        own = None if indices is None else formula_of(ctx, x)
        if indices is not None and own is not None:
            element = positions.at(ctx, own, indices, shape)
    return summarized(ctx, shape, x.dtype, element, bounds)


def joined(ctx: Context, parts: Sequence[Tensor], axis: int, shape: Sequence[Dim], dtype: str | None) -> Tensor:
    """Tensors of known rank, one after another along an axis."""
    parts = [part for part in parts if ctx.dims(part)[axis] != 0]
    followed = [is_followed(part) for part in parts]
    # Known indices are worth keeping beside unknown ones, but known floats beside data are not.
    if not any(followed) or not (all(followed) or dtypes.is_integer(dtype)):
        return Tensor(tuple(shape), dtype)
    element = bounds = None
    with suppress(*GAVE_UP):
        if len(parts) <= _MAX_CASES:
            bounds = _joined_bounds(ctx, parts, axis)
            element = _joined_formula(ctx, parts, axis)
    return summarized(ctx, shape, dtype, element, bounds)


def _joined_formula(ctx: Context, parts: Sequence[Tensor], axis: int) -> Dim | None:
    elements = []
    start: Dim = 0
    for part in parts:
        own = formula_of(ctx, part)
        if own is None and not dtypes.is_integer(part.dtype):
            return None
        if own is None:
            own = unknown_element(ctx, part)
        length = ctx.dims(part)[axis]
        index = 0 if length == 1 else positions.position(axis) - start
        elements.append((start, substitute(own, {positions.name_of(axis): index})))
        start += length
    return positions.one_after_another(axis, elements)


def _joined_bounds(ctx: Context, parts: Sequence[Tensor], axis: int) -> Summary | None:
    lows, highs = [], []
    is_attained = True
    for part in parts:
        bounds = bounds_of(part)
        if bounds is None or bounds.low is None or bounds.high is None:
            return None
        lows.append(bounds.low)
        highs.append(bounds.high)
        is_attained &= isinstance(bounds, Span) and ctx.decide(ctx.dims(part)[axis] >= 1) is True
    kind = Span if is_attained else Enclosure
    return kind(ctx.minimum(*lows), ctx.maximum(*highs))


def is_from_sizes(x: Tensor) -> bool:
    """Whether a tensor's content shows that no data went into it."""
    content = x.content
    if isinstance(content, Enclosure):
        return content.formula is not None and not names_in(positions.FROM_DATA) <= names_in(content.formula.element)
    if isinstance(content, Stored | tuple):
        return is_followed(x) and x.value is not None and None not in x.value
    return content is not None
