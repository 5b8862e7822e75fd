"""An element that is a float, but no one number, such as `H*0.5`. `ops.reals` has its arithmetic."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from shapeinfer.dims import Dim, Expr


class Accuracy(IntEnum):
    EXACT = 0
    ROUNDED_ONCE = 1  # a quotient of exact numbers, which never rounds across a whole number
    ROUNDED = 2


class Step(NamedTuple):
    """One operation with a constant."""

    operation: str
    constant: float
    array_code: str  # its precision, as the `array` module names it


@dataclass(frozen=True, slots=True)
class Real:
    """A float near `numerator/denominator`. Where it comes of one size and constants, `steps` can replay it.

    One that an engine may compute from numbers in several ways has only `bounds`.
    """

    numerator: Dim
    denominator: Dim
    accuracy: Accuracy
    size: Expr | None = None
    steps: tuple[Step, ...] = ()
    nonnegative: bool = False
    bounds: tuple[float, float] | None = None
