"""Formulas for how a loop's carried tensor changes from one iteration to the next."""

from __future__ import annotations

from contextlib import suppress
from enum import Enum, auto

from shapeinfer.dims import Dim, Expr, eq, if_else, names_in
from shapeinfer.dims.divisors import with_nonzero_divisors
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.dims.facts import Facts
from shapeinfer.dims.monotony import with_rounding
from shapeinfer.dims.recurrences import solve_recurrence
from shapeinfer.dims.sums import Formula, total
from shapeinfer.engine.context import Context
from shapeinfer.engine.state import state_of
from shapeinfer.engine.tensor import Tensor, as_dim
from shapeinfer.ops import values


class _Change(Enum):
    """How a size or an element changes. The first three are guesses, each weaker than the one before."""

    LINEAR = auto()  # by the same amount each time, which may be 0
    ONCE = auto()  # only in the first iteration
    NAMED = auto()  # somehow, but it isn't negative: the body gets a name for it, and so shows what it does with it
    SOLVED = auto()  # by a formula that follows from what the body did with that name
    UNKNOWN = auto()


class _Part:
    """One size or one element of a carried tensor."""

    def __init__(
        self, start: Dim | None, second: Dim | None, local_names: set[str], *, is_size: bool, can_be_named: bool = True
    ) -> None:
        self._is_size = is_size
        self.is_followed = start is not None and second is not None
        self._start = 0 if start is None else start
        self._second = 0 if second is None else second
        self._unguessed = _Change.NAMED if can_be_named and self.is_followed else _Change.UNKNOWN
        can_be_guessed = self.is_followed and not names_in(self._second) & local_names
        self._change = _Change.LINEAR if can_be_guessed else self._unguessed
        self._formula: Formula | None = None
        # The name that last went into the body, and what came out for it.
        self._name: Dim = 0
        self._following: Dim = 0
        # What an iteration adds, and the name of its number, where only the whole sum may have a formula.
        self._step: tuple[Dim, Expr] | None = None

    def entering(self, ctx: Context, number: Dim) -> Dim | None:
        if self._change is _Change.NAMED:
            self._name = ctx.fresh("data")
            return self._name
        return self._at(number)

    def weaken(self, ctx: Context, number: Dim, found: Dim | None) -> bool:
        """Give up a guess that doesn't hold for what enters iteration `number`. Whether there was one."""
        if self._change in (_Change.SOLVED, _Change.UNKNOWN):
            return False
        if self._change is _Change.NAMED:
            # A name is never negative, but an element may turn so.
            if found is not None and (self._is_size or ctx.decide(found >= 0)):
                self._following = found
                return False
            self._change = _Change.UNKNOWN
            return True
        guessed = self._at(number)
        if guessed is not None and found is not None and ctx.decide(eq(guessed, found)):
            return False
        self._change = _Change.ONCE if self._change is _Change.LINEAR else self._unguessed
        return True

    def solve(self, number: Expr, local_names: set[str], facts: Facts) -> bool:
        """Look for a formula in place of the name. Whether one was found."""
        self._step = None
        if self._change is not _Change.NAMED or not isinstance(self._name, Expr):
            return False
        other_names = local_names - names_in(number) - names_in(self._name)
        if names_in(self._following) & other_names:
            return False
        with suppress(TooComplexError, ZeroDivisionError):
            self._formula = solve_recurrence(self._start, self._name, self._following, number, facts)
        if self._formula is not None:
            self._change = _Change.SOLVED
            return True
        step = self._following - self._name
        if not names_in(step) & names_in(self._name):
            self._step = step, number
        return False

    def after(self, trips: Dim, facts: Facts) -> Dim | None:
        """The part at the loop's end, also at sizes where the loop doesn't run."""
        if self._change is _Change.NAMED and self._step is not None:
            step, number = self._step
            added = total(step, number, trips, facts)
            found = None if added is None else self._start + added
        else:
            found = self._at(trips)
        if found is None:
            return None
        return with_nonzero_divisors(with_rounding(facts, trips).simplify(found), facts)

    def _at(self, number: Dim) -> Dim | None:
        if self._change is _Change.LINEAR:
            return self._start + number * (self._second - self._start)
        if self._change is _Change.ONCE:
            return if_else(eq(number, 0), self._start, self._second)
        return None if self._formula is None else self._formula(number)


class Hypothesis:
    """How one carried tensor changes, guessed from what enters the first and the second iteration."""

    def __init__(self, ctx: Context, first: Tensor, second: Tensor, local_names: set[str]) -> None:
        self._first = first
        self._dtype = first.dtype if first.dtype == second.dtype else None
        self._detail = first.detail if first.detail == second.detail else None
        self._sizes: list[_Part] | None = None  # None where the rank changes, or isn't known
        self._elements: list[_Part] = []
        if first.shape is not None and second.shape is not None and first.rank == second.rank:
            pairs = zip(first.shape, second.shape, strict=True)
            self._sizes = [_Part(a, b, local_names, is_size=True) for a, b in pairs]
        if first.shape == second.shape and (starts := values.listed(first)):
            is_integer = (self._dtype or "").startswith("int")
            for start, following in zip(map(as_dim, starts), self._elements_of(second, len(starts)), strict=True):
                can_be_named = is_integer and start is not None and bool(ctx.decide(start >= 0))
                self._elements.append(_Part(start, following, local_names, is_size=False, can_be_named=can_be_named))

    def entering(self, ctx: Context, number: Dim) -> Tensor:
        """The tensor that enters an iteration."""
        sizes = [part.entering(ctx, number) for part in self._sizes or ()]
        return self._tensor(ctx, sizes, [part.entering(ctx, number) for part in self._elements])

    def after(self, ctx: Context, trips: Dim) -> tuple[Tensor, bool]:
        """The tensor at the loop's end, and whether all that was known of it at the start has a formula."""
        facts = state_of(ctx).facts
        sizes = [part.after(trips, facts) for part in self._sizes or ()]
        elements = [part.after(trips, facts) for part in self._elements]
        lost = [part for part, found in zip(self._elements, elements, strict=True) if found is None]
        is_exact = None not in sizes and not any(part.is_followed for part in lost)
        return self._tensor(ctx, sizes, elements), is_exact

    def weaken(self, ctx: Context, number: Dim, tensor: Tensor) -> bool:
        """Give up what doesn't hold for the tensor that enters iteration `number`. Whether there was any such thing."""
        weakened = []
        if self._dtype is not None and tensor.dtype != self._dtype:
            self._dtype = None
            weakened.append(True)
        if self._detail is not None and tensor.detail != self._detail:
            self._detail = None
            weakened.append(True)
        if self._sizes is None:
            return any(weakened)
        if tensor.shape is None or len(tensor.shape) != len(self._sizes):
            self._sizes, self._elements = None, []
            return True
        for part, size in zip(self._sizes, tensor.shape, strict=True):
            weakened.append(part.weaken(ctx, number, size))
        for part, element in zip(self._elements, self._elements_of(tensor, len(self._elements)), strict=True):
            weakened.append(part.weaken(ctx, number, element))
        return any(weakened)

    def solve(self, number: Expr, local_names: set[str], facts: Facts) -> bool:
        """Put formulas in place of names, from an iteration that kept all guesses. Whether there was any."""
        solved = [part.solve(number, local_names, facts) for part in (*(self._sizes or ()), *self._elements)]
        return any(solved)

    def _elements_of(self, tensor: Tensor, count: int) -> list[Dim | None]:
        value = values.listed(tensor) if count and tensor.shape == self._first.shape else None
        return [as_dim(element) for element in value] if value else [None] * count

    def _tensor(self, ctx: Context, sizes: list[Dim | None], elements: list[Dim | None]) -> Tensor:
        if self._sizes is None:
            return Tensor(None, self._dtype, detail=self._detail)
        shape = tuple(ctx.fresh("data") if size is None else size for size in sizes)
        value = tuple(elements) if elements and shape == self._first.shape else None
        return Tensor(shape, self._dtype, value, self._detail)
