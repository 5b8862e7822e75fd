"""Where shape maths states what it needs. With numbers a need is a check; with symbols, a condition."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import prod
from typing import Literal, TypeAlias

from shapeinfer.dims import Condition, Dim, Expr, Predicate, Truth, eq, is_vague, maximum, minimum, ne, symbol
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.dims.expr import size_of
from shapeinfer.dims.facts import NO_FACTS
from shapeinfer.dims.logic import members_of
from shapeinfer.errors import ShapeMismatchError

Shape: TypeAlias = tuple[Dim, ...]
Cause: TypeAlias = Literal["data", "unknown_type", "unknown_rank", "missing_value", "rounding", "too_complex"]

_CHANNELS_FIRST = {4: ("batch", "channels", "height", "width"), 5: ("batch", "channels", "depth", "height", "width")}


@dataclass(frozen=True, slots=True)
class SymbolInfo:
    """A name's bounds. `layer` and `cause` say why a `_` name has no formula; `original` is a file's spelling."""

    min: int
    max: int | None
    layer: str | None = None
    cause: Cause | None = None
    original: str | None = None

    def to_json(self) -> dict[str, object]:
        answer: dict[str, object] = {"min": self.min, "max": self.max}
        if self.cause:
            answer |= {"layer": self.layer, "cause": self.cause}
        return answer if self.original is None else answer | {"original": self.original}


class Checker:
    """The conditions and symbols of one inference."""

    # Defaults stand here, since every inference starts with a new instance.
    _facts = NO_FACTS
    _fresh_count = 0
    _layer: str | None = None
    _channels_first = False
    _may_hide_conditions = False
    _values_are_data = False  # the network computes the values that the current layer lacks

    def __init__(self) -> None:
        self._conditions: list[Condition] = []
        self._symbols: dict[str, SymbolInfo] = {}

    def require(self, condition: Truth, reason: str, *, expected: object = None, found: object = None) -> None:
        """Pass, fail with the sizes, or record a condition. `reason` reads like "the kernel must fit the height"."""
        if condition is not True and not self._record(condition, reason):
            details = [f"{word} {_text(x)}" for word, x in (("expected", expected), ("found", found)) if x is not None]
            if not details and isinstance(condition, Predicate):
                details = [f"{condition} can't hold together with what earlier layers need"]
            message = f"{reason}: {', '.join(details)}" if details else reason
            raise ShapeMismatchError(message, expected=expected, found=found)

    def _record(self, condition: Truth, reason: str) -> bool:
        """False where the condition can't hold."""
        remaining = self._facts.reduce(condition) if isinstance(condition, Predicate) else bool(condition)
        if isinstance(remaining, bool):
            return remaining
        self._conditions += [Condition(member, self._layer, reason) for member in members_of(remaining, True)]
        self._facts = self._facts.assume(remaining)
        return True

    def decide(self, condition: Truth) -> bool | None:
        """True or False, or None where it depends on the sizes."""
        remaining = self.reduce(condition)
        return remaining if isinstance(remaining, bool) else None

    def reduce(self, condition: Truth) -> Truth:
        """What remains open of a statement, given the conditions so far."""
        return self._facts.reduce(condition)

    def simplify(self, dim: Dim) -> Dim:
        """An equal dim that makes use of the conditions so far."""
        return self._facts.simplify(dim)

    def bounds(self, dim: Dim) -> tuple[int | None, int | None]:
        """The least and the most that a dim can be; None where there is no end."""
        return (dim, dim) if isinstance(dim, int) else self._facts.bounds(dim)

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
        if isinstance(divisor, Expr) and (quotient := self._facts.divide(size, divisor)) is not None:
            return quotient
        self.require(eq(size % divisor, 0), f"the {what} must be a multiple of {divisor}", found=size)
        return size // divisor

    def product(self, dims: Iterable[Dim]) -> Dim:
        """The product of sizes, such as a shape's element count."""
        try:
            return prod(dims)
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
        low = self.bounds(min)[0] or 0
        high = None if max is None else self.bounds(max)[1]
        low = low if low > 0 else 0
        if high is not None and high <= low:
            return low
        cause = "data" if cause == "missing_value" and self._values_are_data else cause
        self._fresh_count += 1
        name = f"_{self._fresh_count}"
        self._symbols[name] = SymbolInfo(low, high, self._layer, cause)
        return symbol(name, low, high)

    def describe_axis(self, axis: int, rank: int) -> str:
        """ "height" where the dialect is channels-first, else "size of axis 2"."""
        names = _CHANNELS_FIRST.get(rank) if self._channels_first else None
        return names[axis] if names else f"size of axis {axis}"


def plainer(first: Dim, second: Dim) -> Dim:
    """Of two equal sizes, the one that tells more: a number, or a short formula in the inputs."""

    def obscurity(dim: Dim) -> tuple[bool, int]:
        return is_vague(dim), size_of(dim)

    return first if first == second else min(first, second, key=obscurity)


def _text(value: object) -> str:
    return str(list(value) if isinstance(value, tuple) else value)
