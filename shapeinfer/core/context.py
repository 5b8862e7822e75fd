"""What a rule works with: checks on sizes, and its inputs' dims and values."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, cast

from shapeinfer.core.problem import Problem
from shapeinfer.core.tensor import Tensor, Value, as_dim
from shapeinfer.dims import Dim, Expr, Predicate, Truth
from shapeinfer.errors import InvalidInputsError
from shapeinfer.shapes import Shape
from shapeinfer.shapes.checker import Cause, Checker


class UnknownRankError(Exception):
    """Ends a rule that can say nothing, which leaves its outputs of unknown rank."""


class Sources:
    """What a graph can tell of an input that has no value. For a single layer, that is nothing."""

    def is_computed(self, tensor: Tensor) -> bool:
        """Whether it comes from the network's data, so that no request could supply it."""
        return False

    def follows_sizes(self, tensor: Tensor) -> bool:
        """Whether it may have a value once the sizes are numbers."""
        return False


class Context(Checker):
    """The first argument of every rule.

    `num_outputs` and `version` are the layer's, or None where the request doesn't give them.
    """

    num_outputs: int | None = None
    version: int | None = None
    _captured: Mapping[str, Tensor] = {}
    _expanded_layers = 0
    _trust_declared = False
    _sources = Sources()
    _depends_on_place = False  # the current layer asked where an input came from

    def __init__(self) -> None:
        self._conditions, self._symbols = [], {}
        self._problems: list[Problem] = []
        # Sizes within which the formulas are known to equal the runtime's float or 32-bit arithmetic.
        self._reach: list[Predicate] = []
        self._body_walks: dict[object, Any] = {}  # each body's latest

    def warn(self, code: str, message: str) -> None:
        """Report something that doesn't stop the inference."""
        problem = Problem("warning", code, self._layer, message)
        if problem not in self._problems[-8:]:
            self._problems.append(problem)

    def dims(self, tensor: Tensor, rank: int | None = None, *, min_rank: int = 0, what: str = "the input") -> Shape:
        """A tensor's dims, of this `rank` if given.

        An unknown rank gives new names where `rank` says how many. Otherwise it ends the rule, and
        the outputs are unknown.
        """
        shape = tensor.shape
        if shape is None:
            self._may_hide_conditions = True
            if rank is None:
                raise UnknownRankError
            return tuple(self.fresh("unknown_rank") for _ in range(rank))
        if len(shape) < min_rank or (rank is not None and len(shape) != rank):
            expected = f"rank {min_rank} or more" if rank is None else f"rank {rank}"
            message = f"{what} has the wrong rank: expected {expected}, found {list(shape)}"
            raise InvalidInputsError(message, expected=expected, found=len(shape))
        return shape

    def one_element(self, tensor: Tensor, what: str) -> None:
        """Require a tensor to hold one element, at any rank."""
        for size in tensor.shape or ():
            self.merge(1, size, f"{what} must hold one element")

    def values(self, tensor: Tensor, what: str) -> Value | None:
        """A tensor's elements, with None for those not known, and a warning then. None where even their count isn't."""
        value = tensor.value
        if value is None or None in value:
            self.missing(tensor, what)
            count = None if value is not None or tensor.shape is None else self.product(tensor.shape)
            if isinstance(count, int) and count <= _MAX_UNKNOWN_ELEMENTS:
                return (None,) * count
        return value

    def entries(self, tensor: Tensor, what: str) -> tuple[Dim | None, ...] | None:
        """`values` for a tensor of whole numbers, such as a target shape. They may be negative."""
        value = () if tensor.shape == (0,) else self.values(tensor, what)
        if value is None:
            return None
        entries = tuple(map(as_dim, value))
        if None in entries:
            for element in value:
                if isinstance(element, float) and as_dim(element) is None:
                    message = f"{what} must hold whole numbers: found {element}"
                    raise InvalidInputsError(message, expected="whole numbers", found=element)
        return entries

    def sizes(self, tensor: Tensor, what: str) -> Shape | None:
        """`entries` for a tensor of sizes: none may be negative, and an unknown one gets a new name."""
        entries = self.entries(tensor, what)
        if entries is None:
            return None
        for entry in entries:
            if entry is not None and (fits := entry >= 0) is not True:
                self.require(fits, f"{what} can't hold a negative size", found=entry)
        return tuple(self.fresh(self.cause(tensor)) if entry is None else entry for entry in entries)

    def ints(self, tensor: Tensor, what: str) -> tuple[int, ...] | None:
        """`entries` where all are plain numbers, as axes must be. Otherwise None."""
        entries = self.entries(tensor, what)
        if entries is None or None in entries:
            return None
        if Expr in map(type, entries):
            entries = tuple(self.simplify(cast(Dim, entry)) for entry in entries)
            if Expr in map(type, entries):
                self._may_hide_conditions = True
                return None
        return cast(tuple[int, ...], entries)

    def scalar(self, tensor: Tensor, what: str) -> Dim | None:
        """The whole number in a tensor of one element, or None where it isn't known."""
        self.one_element(tensor, what)
        entries = self.entries(tensor, what)
        return entries[0] if entries else None

    def cause(self, tensor: Tensor) -> Cause:
        """The cause to give a size that hangs on this input's unknown value."""
        return "data" if self._sources.is_computed(tensor) else "missing_value"

    def missing(self, tensor: Tensor, what: str) -> None:
        """Say that an input's value would have helped, unless the network computes it from its data."""
        self._may_hide_conditions = True
        self._values_are_data = self._sources.is_computed(tensor)
        if not self._values_are_data:
            hint = "" if self._layer else '; give it as {"value": [...]}, or as @1,2 on the command line'
            self.warn("missing_value", f"the value of {what} isn't known, so some output sizes aren't either{hint}")

    def _within_reach(self, truth: Truth) -> None:
        if isinstance(truth, Predicate):
            self._reach.append(truth)
        elif not truth:
            self._may_hide_conditions = True


_MAX_UNKNOWN_ELEMENTS = 1024
