"""How a dense tensor lies in memory."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from shapeinfer import dtypes
from shapeinfer.dims import Dim, ceil_div, maximum
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.shapes.checker import Shape


def byte_size(shape: Sequence[Dim] | None, dtype: str | None) -> Dim | None:
    """The bytes of a tensor whose sub-byte elements are packed. None where the rank or the dtype's size is unknown."""
    bits = dtypes.bits(dtype)
    try:
        return None if shape is None or bits is None else ceil_div(prod(shape) * bits, 8)
    except TooComplexError:
        return None


def strides(shape: Sequence[Dim], minor_to_major: Sequence[int]) -> Shape:
    """Each axis's stride in elements. The order's first axis varies fastest."""
    found: list[Dim] = [1] * len(shape)
    step: Dim = 1
    for axis in minor_to_major:
        found[axis] = step
        step = step * shape[axis]
    return tuple(found)


def execution_window(
    shape: Sequence[Dim], minor_to_major: Sequence[int], steps: Sequence[int], border: Sequence[int]
) -> tuple[tuple[Dim, Dim, int], ...]:
    """`(start, end, step)` for each axis of the largest window that a kernel with these steps can run over.

    `steps` and `border`, a pair of margins for each of the two fastest axes, go in minor-to-major order. Those two
    axes are rounded up to whole steps, the third takes its step unrounded, and the rest go one by one.
    """
    window: list[tuple[Dim, Dim, int]] = [(0, 1, 1)] * len(shape)
    for place, axis in enumerate(minor_to_major):
        step = steps[place] if place < min(len(steps), 3) else 1
        if place < 2:
            before, after = border[2 * place : 2 * place + 2]
            window[axis] = before, before + step * ceil_div(maximum(shape[axis] - before - after, 0), step), step
        else:
            window[axis] = 0, maximum(shape[axis], 1), step
    return tuple(window)
