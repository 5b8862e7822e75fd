"""What the operators on images share: an optional batch, and settings with an entry for each spatial axis."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

from shapeinfer import Context, Tensor
from shapeinfer.dims import Dim
from shapeinfer.params import invalid_param

SPATIAL_RANKS = (1, 2, 3)

_Entry = TypeVar("_Entry")


def example_image(count: int) -> list[int]:
    """The shape of an example's input with `count` spatial axes."""
    return [2, 4, *[16] * count]


def image_layout(ctx: Context, x: Tensor, count: int) -> str | None:
    """The layout of an input with `count` spatial axes, batched or not. None where its rank isn't known."""
    if x.shape is None:
        return None
    if len(x.shape) == count + 2:
        return "NC..."
    ctx.require_rank(x, count + 1, count + 2)
    return "C..."


def for_each_axis(entries: tuple[_Entry, ...], count: int, name: str) -> tuple[_Entry, ...]:
    """A setting's entry for each of `count` axes. A single entry serves them all."""
    if len(entries) == count:
        return entries
    if len(entries) == 1:
        return entries * count
    expected = "one number" if count == 1 else f"one number or {count}"
    raise invalid_param(name, expected, entries)


def require_entries(entries: Sequence[object], count: int, name: str) -> None:
    """Refuse a setting that hasn't exactly `count` entries."""
    if len(entries) != count:
        raise invalid_param(name, "one number" if count == 1 else f"{count} numbers", entries)


def require_at_least(ctx: Context, entries: Sequence[Dim], least: int, name: str) -> None:
    """Check a setting that may hold formulas, and so has no bounds in its type."""
    for entry in entries:
        if (fits := entry >= least) is not True:
            ctx.require(fits, f"{name} must be at least {least}", found=entry)


def require_filled(ctx: Context, x: Tensor, last: int) -> None:
    """Refuse an input in which one of the `last` axes is empty."""
    if x.shape is None:
        return
    rank = len(x.shape)
    for axis in range(rank - last, rank):
        if (filled := x.shape[axis] >= 1) is not True:
            ctx.require(filled, f"the {ctx.describe_axis(axis, rank)} can't be 0")
