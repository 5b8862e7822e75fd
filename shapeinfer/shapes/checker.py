"""Where shape maths states what it needs. With numbers a need is a check; with symbols, a condition."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import prod
from typing import TypeAlias

from shapeinfer.dims import Condition, Dim, Expr, Predicate, Truth, eq, is_vague, maximum, minimum, ne, symbol
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.dims.expr import size_of, sum_of
from shapeinfer.dims.logic import members_of
from shapeinfer.errors import ShapeMismatchError
from shapeinfer.shapes.constraints import Cause, Constraints, SymbolInfo

Shape: TypeAlias = tuple[Dim, ...]

_SPATIAL_AXES = {4: ("height", "width"), 5: ("depth", "height", "width")}  # by an image's rank


class Checker:
    """The part of a rule's context that works on bare dims. What it requires goes into `constraints`."""

    def __init__(self, constraints: Constraints, layer: str | None = None, channels_first: bool | None = None) -> None:
        self._constraints = constraints
        self._layer = layer
        self._channels_first = channels_first

    def require(self, condition: Truth, reason: str, *, expected: object = None, found: object = None) -> None:
        """Pass, fail with the sizes, or record a condition. `reason` reads like "the kernel must fit the height"."""
        if condition is True or self.try_require(condition, reason):
            return
        details = []
        if expected is not None:
            details.append(f"expected {_text(expected)}")
        if found is not None:
            details.append(f"found {_text(found)}")
        if not details and isinstance(condition, Predicate):
            details.append(f"{condition} can't hold together with what earlier layers need")
        message = f"{reason}: {', '.join(details)}" if details else reason
        raise ShapeMismatchError(message, expected=expected, found=found)

    def try_require(self, condition: Truth, reason: str) -> bool:
        """`require`, but where the condition can't hold it gives False, so that the caller can word the error."""
        remaining = self.reduce(condition) if isinstance(condition, Predicate) else bool(condition)
        if isinstance(remaining, bool):
            return remaining
        constraints = self._constraints
        constraints.conditions += [Condition(member, self._layer, reason) for member in members_of(remaining, True)]
        constraints.facts = constraints.facts.assume(remaining)
        return True

    def incomplete(self) -> None:
        """Say that a check could not be made, so that some sizes may fail although they meet every condition.

        An unknown rank, a missing value and an `unknown_type` warning say so by themselves.
        """
        self._constraints.complete = False

    def decide(self, condition: Truth) -> bool | None:
        """True or False, or None where it depends on the sizes."""
        remaining = self.reduce(condition)
        return remaining if isinstance(remaining, bool) else None

    def reduce(self, condition: Truth) -> Truth:
        """What remains open of a statement, given the conditions so far."""
        return self._constraints.facts.reduce(condition)

    def simplify(self, dim: Dim) -> Dim:
        """An equal dim that makes use of the conditions so far."""
        return self._constraints.facts.simplify(dim)

    def bounds(self, dim: Dim) -> tuple[int | None, int | None]:
        """The least and the most that a dim can be; None where there is no end."""
        return (dim, dim) if isinstance(dim, int) else self._constraints.facts.bounds(dim)

    def merge(self, first: Dim, second: Dim, reason: str) -> Dim:
        """Require two sizes to be equal, and give the plainer one."""
        if first == second:
            return first
        self.require(eq(first, second), reason, expected=first, found=second)
        return plainer(first, second)

    def merge_shapes(self, first: Sequence[Dim], second: Sequence[Dim], reason: str) -> Shape:
        """Require two shapes to be equal."""
        self.require(len(first) == len(second), reason, expected=first, found=second)
        for a, b in zip(first, second, strict=True):
            self.require(eq(a, b), reason, expected=first, found=second)
        return tuple(map(plainer, first, second))

    def exact_div(self, size: Dim, divisor: Dim, what: str) -> Dim:
        """`size // divisor`, which must leave nothing over. `what` names the size, such as "channels"."""
        if divisor == 1 or (type(size) is int and type(divisor) is int and divisor and not size % divisor):
            return size // divisor
        self.require(ne(divisor, 0), f"the {what} can't be divided by 0")
        size, divisor = self.simplify(size), self.simplify(divisor)
        if isinstance(divisor, Expr) and (quotient := self._constraints.facts.divide(size, divisor)) is not None:
            return quotient
        self.require(eq(size % divisor, 0), f"the {what} must be a multiple of {divisor}", found=size)
        return size // divisor

    def product(self, dims: Iterable[Dim]) -> Dim:
        """The product of sizes, such as a shape's element count."""
        try:
            return prod(dims)
        except TooComplexError:
            return self.fresh("too_complex")

    def sum(self, dims: Iterable[Dim]) -> Dim:
        """The sum of sizes. For many formulas it is much quicker than Python's `sum`."""
        try:
            return sum_of(dims)
        except TooComplexError:
            return self.fresh("too_complex")

    def minimum(self, *dims: Dim) -> Dim:
        """`dims.minimum`, without the operands that the conditions so far rule out."""
        return self.simplify(minimum(*dims))

    def maximum(self, *dims: Dim) -> Dim:
        """`dims.maximum`, without the operands that the conditions so far rule out."""
        return self.simplify(maximum(*dims))

    def fresh(self, cause: Cause = "data", min: Dim = 0, max: Dim | None = None) -> Dim:
        """A new name for a size that has no formula. Symbolic bounds count with their own bounds."""
        low = self.bounds(min)[0]
        if low is None or low < 0:
            low = 0
        high = None if max is None else self.bounds(max)[1]
        if high is not None and high <= low:
            return low
        if cause != "data":
            self.incomplete()
        self._constraints.fresh_count += 1
        name = f"_{self._constraints.fresh_count}"
        self._constraints.symbols[name] = SymbolInfo(low, high, self._layer, cause)
        return symbol(name, low, high)

    def describe_axis(self, axis: int, rank: int) -> str:
        """What to call an axis in a message: "height" where the dialect has a layout, else "size of axis 2"."""
        return self.axis_name(axis, rank) or f"size of axis {axis}"

    def axis_name(self, axis: int, rank: int) -> str | None:
        """An image's axis by its name, such as "height". None where the dialect has no layout for this rank."""
        spatial = _SPATIAL_AXES.get(rank)
        if spatial is None or self._channels_first is None:
            return None
        names = ("batch", "channels", *spatial) if self._channels_first else ("batch", *spatial, "channels")
        return names[axis]


def plainer(first: Dim, second: Dim) -> Dim:
    """Of two equal sizes, the one that tells more: a number, or a short formula in the inputs."""

    def obscurity(dim: Dim) -> tuple[bool, int]:
        return is_vague(dim), size_of(dim)

    return first if first == second else min(first, second, key=obscurity)


def _text(value: object) -> str:
    return str(list(value) if isinstance(value, tuple) else value)
