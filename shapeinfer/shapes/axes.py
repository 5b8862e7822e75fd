"""Axis numbers, which may count from the end."""

from __future__ import annotations

from collections.abc import Sequence, Sized

from shapeinfer.errors import InvalidInputsError, InvalidParamsError


def normalize_axis(axis: int, rank: int, what: str = "axis") -> int:
    """The axis counted from the start. It must lie in `[-rank, rank)`."""
    if not -rank <= axis < rank:
        expected = f"{-rank} to {rank - 1}" if rank else "no axis"
        message = f"{what} is out of range for rank {rank}: expected {expected}, found {axis}"
        raise InvalidParamsError(message, expected=expected, found=axis)
    return axis + rank if axis < 0 else axis


def normalize_axes(axes: Sequence[int], rank: int, what: str = "axis", *, repeats: bool = False) -> tuple[int, ...]:
    """Each axis counted from the start. They must differ, unless `repeats` lets repeats be dropped."""
    normal = tuple(dict.fromkeys([normalize_axis(axis, rank, what) for axis in axes]))
    if len(normal) < len(axes) and not repeats:
        message = f"an {what} is named twice: expected distinct axes, found {list(axes)}"
        raise InvalidParamsError(message, expected="distinct axes", found=axes)
    return normal


def check_permutation(order: Sequence[int], rank: int, what: str = "the order") -> None:
    """Refuse an order that doesn't name each axis from 0 to `rank - 1` once."""
    if sorted(order) != list(range(rank)):
        expected = f"a permutation of 0 to {rank - 1}"
        message = f"{what} doesn't fit rank {rank}: expected {expected}, found {list(order)}"
        raise InvalidParamsError(message, expected=expected, found=order)


def per_axis(values: int | Sequence[int] | None, count: int, what: str, default: int = 1) -> tuple[int, ...]:
    """One entry for each of `count` axes. One number stands for every axis, and None for `default`."""
    if type(values) is tuple and len(values) == count:
        return values
    if values is None or isinstance(values, int):
        return (default if values is None else values,) * count
    if len(values) != count:
        message = f"{what} needs an entry for each axis: expected {count}, found {len(values)}"
        raise InvalidParamsError(message, expected=count, found=len(values), field=f"params.{what}")
    return tuple(values)


def check_length(entries: Sized, count: int, what: str, per: str = "axis") -> None:
    """Refuse an input's value that doesn't list `count` entries. `per_axis` does the same for a parameter."""
    if len(entries) != count:
        message = f"{what} must have an entry for each {per}: expected {count}, found {len(entries)}"
        raise InvalidInputsError(message, expected=count, found=len(entries))
