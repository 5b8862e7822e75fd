"""Requiring indices, lengths and labels to lie in their range, however many there are."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from shapeinfer.dims import Dim, Truth, eq, if_else, names_in, substitute
from shapeinfer.engine.context import Context, site_of
from shapeinfer.engine.tensor import Span, Tensor, as_dim
from shapeinfer.ops import positions, summaries, values
from shapeinfer.ops.extremes import extreme, holds_everywhere
from shapeinfer.shapes import is_empty


class Allowed(NamedTuple):
    """The numbers from `least` to `most`, and perhaps one more. `reason` says why the others are refused."""

    least: Dim
    most: Dim | None
    reason: str
    ignored: int | None = None

    def reaches(self, number: Dim) -> Truth:
        """That a number is not too great."""
        return True if self.most is None else number <= self.most


def on_axis(size: Dim) -> Allowed:
    """The indices of an axis, counted from either end."""
    return Allowed(-size, size - 1, f"the indices must lie within an axis of size {size}")


def require_indices(ctx: Context, low: Dim, high: Dim, size: Dim, count: Sequence[Dim] = ()) -> None:
    """Require indices from `low` to `high` to lie on an axis, unless their tensor, of shape `count`, is empty."""
    _require_ends(ctx, low, high, on_axis(size), is_empty(count))


def require_between(
    ctx: Context, x: Tensor | None, least: Dim, most: Dim | None, reason: str, *, ignored: int | None = None
) -> None:
    """Require each element of an input, such as indices or lengths, to be from `least` to `most`, or to be `ignored`.

    Elements that the sizes decide are checked however many they are, or else the answer is incomplete.
    Those that come from the network's data pass, and so does an omitted input. A `most` of None is no limit.
    """
    if x is not None and not check_elements(ctx, x, Allowed(least, most, reason, ignored)):
        report_unchecked(ctx, x)


def check_indices(ctx: Context, indices: Tensor, size: Dim) -> None:
    """Require an input's elements to lie on an axis. Negative ones count from its end."""
    if not check_elements(ctx, indices, on_axis(size)):
        report_unchecked(ctx, indices)


def report_unchecked(ctx: Context, x: Tensor) -> None:
    """Make the answer incomplete if the sizes have a part in an input's elements, some of which weren't checked."""
    if site_of(ctx).sources.varies_with_sizes(x):
        ctx.incomplete()


def check_elements(ctx: Context, x: Tensor, allowed: Allowed) -> bool:
    """Require what is known of the elements to be allowed. Whether that covers all of them."""
    if x.shape is None:
        return False
    if 0 in x.shape:
        return True
    if (value := values.listed(x)) is not None:
        return _check_listed(ctx, [as_dim(element) for element in value], allowed)
    bounds = summaries.bounds_of(x)
    if bounds is not None and bounds.low is not None and bounds.high is not None:
        if isinstance(bounds, Span) and allowed.ignored is None:
            _require_ends(ctx, bounds.low, bounds.high, allowed, is_empty(x.shape))
            return True
        # Bounds that may not be attained can show that all is well, but never that it isn't.
        if ctx.decide((bounds.low >= allowed.least) & (allowed.reaches(bounds.high))):
            return True
    element = summaries.formula_of(ctx, x)
    with suppress(*summaries.GAVE_UP):
        return element is not None and _check_formula(ctx, element, x.shape, allowed)
    return False


def _check_listed(ctx: Context, numbers: Sequence[Dim | None], allowed: Allowed) -> bool:
    plain = [number for number in numbers if isinstance(number, int) and number != allowed.ignored]
    if plain:
        _require_ends(ctx, min(plain), max(plain), allowed, False)
    for number in dict.fromkeys(numbers):
        if number is not None and not isinstance(number, int):
            is_ignored = allowed.ignored is not None and eq(number, allowed.ignored)
            _require_ends(ctx, number, number, allowed, is_ignored)
    return None not in numbers


def _check_formula(ctx: Context, element: Dim, shape: Sequence[Dim], allowed: Allowed) -> bool:
    if names_in(positions.FROM_SIZES) <= names_in(element):
        ctx.incomplete()
    all_known = not positions.has_unknowns(element)
    # An element that isn't checked counts as the least allowed one.
    element = substitute(element, dict.fromkeys(positions.UNKNOWN_NAMES, allowed.least))
    if allowed.ignored is not None:
        element = if_else(eq(element, allowed.ignored), allowed.least, element)
    ranges = positions.ranges_of(shape)
    low, high = extreme(ctx, element, ranges, -1), extreme(ctx, element, ranges, 1)
    is_proven = True
    if low is None:
        low = substitute(element, dict.fromkeys(ranges, 0))
        is_proven &= holds_everywhere(ctx, element >= allowed.least, ranges)
    if high is None:
        high = substitute(element, {name: size - 1 for name, size in ranges.items()})
        is_proven &= holds_everywhere(ctx, allowed.reaches(element), ranges)
    _require_ends(ctx, low, high, allowed, is_empty(shape))
    if not is_proven:
        ctx.incomplete()
    return all_known


def _require_ends(ctx: Context, low: Dim, high: Dim, allowed: Allowed, is_excused: Truth) -> None:
    if (fits := allowed.reaches(high) & (low >= allowed.least)) is not True:
        found = low if ctx.decide(allowed.reaches(high)) else high
        ctx.require(is_excused | fits, allowed.reason, found=found)
