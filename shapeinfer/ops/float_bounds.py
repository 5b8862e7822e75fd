"""Floats of which only bounds are known, since the engine has more than one way to compute them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product
from math import isnan
from typing import Any

from shapeinfer import dtypes
from shapeinfer.engine.real import Accuracy, Real
from shapeinfer.engine.tensor import Element

# Processors compute these as float32, and an engine may or may not round between two operations.
HALF_PRECISION = ("float16", "bfloat16")


def bounds_of(element: Element) -> tuple[float, float] | None:
    """The least and the most that a number can be. None for an element that depends on symbols."""
    if isinstance(element, int | float):
        return element, element
    return element.bounds if isinstance(element, Real) else None


def spanning(numbers: Sequence[float], dtype: str | None) -> float | Real | None:
    """A float from the least of these numbers to the greatest, in a dtype. None for the rare formats."""
    precisions = ("float32", dtype) if dtype in HALF_PRECISION else (dtype,)
    held = []
    for number in numbers:
        for precision in precisions:
            nearest = dtypes.round_float(number, precision)
            if nearest is None:
                return None
            held.append(nearest)
    if any(map(isnan, held)):
        return held[0] if all(map(isnan, held)) else Real(0, 1, Accuracy.ROUNDED)
    low, high = min(held), max(held)
    if low == high:
        return low
    return Real(0, 1, Accuracy.ROUNDED, nonnegative=low >= 0, bounds=(low, high))


def outcomes(function: Callable[..., Any], operands: Sequence[Element]) -> list[Any] | None:
    """A function's results where it may have its extremes. None unless each operand has bounds.

    Between 0 and the points where operands are equal, the function must only rise or only fall in each operand.
    """
    ranges = [bounds for bounds in map(bounds_of, operands) if bounds is not None]
    if len(ranges) < len(operands):
        return None
    points = [0.0]
    for bounds in ranges:
        points += bounds
    choices = [{low, high, *[point for point in points if low < point < high]} for low, high in ranges]
    return [function(*numbers) for numbers in product(*choices)]
