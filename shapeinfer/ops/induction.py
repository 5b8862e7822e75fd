"""Inferring every iteration of a loop at once.

The first iteration suggests a formula in the iteration's number for each carried size and value. The body is then
inferred for an iteration whose number is a name. Each formula that the body doesn't keep gives way to a weaker one,
until all hold.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import NamedTuple, TypeAlias

from shapeinfer.dims import Dim, Expr, Truth, eq, if_else, names_in
from shapeinfer.dims.logic import Comparison
from shapeinfer.dims.polynomial import split
from shapeinfer.dims.rewriting import Rewriter
from shapeinfer.engine.context import Context
from shapeinfer.engine.scopes import conditionally, trial
from shapeinfer.engine.state import Mark, state_of
from shapeinfer.engine.tensor import Tensor, as_dim
from shapeinfer.ops import values


class Turn(NamedTuple):
    """What one iteration gives: the next one's inputs, its own outputs, and whether to go on (None: data decides)."""

    carried: Sequence[Tensor]
    outputs: Sequence[Tensor] = ()
    proceed: Truth | None = True


class Looped(NamedTuple):
    """A loop's end: the carried tensors, what any one iteration puts out (None where none runs), and how many ran."""

    carried: Sequence[Tensor]
    outputs: Sequence[Tensor] | None
    trips: Dim


Body: TypeAlias = Callable[[Dim, Sequence[Tensor]], Turn]


class _Change(IntEnum):
    """How a size or an element changes from one iteration to the next, the strongest claim first."""

    LINEAR = 0  # by the same amount each time, which may be 0
    ONCE = 1  # only in the first iteration
    UNKNOWN = 2


class _Hypothesis:
    """How one carried tensor changes, guessed from what enters the first and the second iteration."""

    def __init__(self, first: Tensor, second: Tensor, local_names: set[str]) -> None:
        self._first = first
        self._dtype = first.dtype if first.dtype == second.dtype else None
        self._detail = first.detail if first.detail == second.detail else None
        self._rank = first.rank if first.rank == second.rank else None
        self._element_count = 0  # how many elements are followed
        if first.shape == second.shape:
            self._element_count = len(values.listed(first) or ())
        self._starts, self._seconds = self._parts(first), self._parts(second)
        self._changes = [
            _Change.UNKNOWN if start is None or second is None or names_in(second) & local_names else _Change.LINEAR
            for start, second in zip(self._starts, self._seconds, strict=True)
        ]

    def at(self, ctx: Context, number: Dim) -> Tensor:
        """The tensor that enters an iteration."""
        if self._rank is None:
            return Tensor(None, self._dtype, detail=self._detail)
        parts = [self._part(index, number) for index in range(len(self._changes))]
        sizes, elements = parts[: self._rank], parts[self._rank :]
        shape = tuple(ctx.fresh("data") if size is None else size for size in sizes)
        value = tuple(elements) if elements and shape == self._first.shape else None
        return Tensor(shape, self._dtype, value, self._detail)

    def weaken(self, ctx: Context, number: Dim, tensor: Tensor) -> bool:
        """Give up what doesn't hold for the tensor that enters iteration `number`. Whether there was any such thing."""
        before = self._dtype, self._detail, self._rank, list(self._changes)
        if tensor.dtype != self._dtype:
            self._dtype = None
        if tensor.detail != self._detail:
            self._detail = None
        if tensor.rank != self._rank:
            self._rank = None
        for index, found in enumerate(self._parts(tensor)):
            guessed = self._part(index, number)
            if guessed is not None and (found is None or not ctx.decide(eq(guessed, found))):
                self._changes[index] = _Change(self._changes[index] + 1)
        return before != (self._dtype, self._detail, self._rank, self._changes)

    def _parts(self, tensor: Tensor) -> list[Dim | None]:
        """The sizes, then the elements."""
        if self._rank is None or tensor.shape is None:
            return []
        elements: list[Dim | None] = [None] * self._element_count
        if elements and tensor.shape == self._first.shape and (value := values.listed(tensor)):
            elements = [as_dim(element) for element in value]
        return [*tensor.shape, *elements]

    def _part(self, index: int, number: Dim) -> Dim | None:
        start, second, change = self._starts[index], self._seconds[index], self._changes[index]
        if start is None or second is None or change == _Change.UNKNOWN:
            return None
        if change == _Change.LINEAR:
            return start + number * (second - start)
        return if_else(eq(number, 0), start, second)


def by_induction(ctx: Context, body: Body, carried: Sequence[Tensor], limit: Dim | None, when: Truth | None) -> Looped:
    """A loop whose first iteration runs at the sizes where `when` holds. None means that data decides."""
    found = conditionally(ctx, when, lambda: _any_iteration(ctx, body, carried, limit))
    if found is None:
        return Looped(carried, None, 0)
    hypotheses, outputs, trips = found
    trips = ctx.fresh("data", 0, trips) if when is None else ctx.simplify(if_else(when, trips, 0))
    return Looped([hypothesis.at(ctx, trips) for hypothesis in hypotheses], outputs, trips)


def _any_iteration(
    ctx: Context, body: Body, carried: Sequence[Tensor], limit: Dim | None
) -> tuple[list[_Hypothesis], list[Tensor], Dim]:
    """The hypotheses that hold, one iteration's outputs and the number of iterations, given that the first one runs."""
    state = state_of(ctx)
    # What the first iteration needs is needed for certain, so its conditions stay.
    start = Mark(state)
    second = body(0, carried).carried
    hypotheses = [_Hypothesis(a, b, start.new_names()) for a, b in zip(carried, second, strict=True)]
    _drop_local_conditions(ctx, start)

    while True:
        with trial(ctx) as mark:
            number = ctx.fresh("data", 0, None if limit is None else limit - 1)
            if limit is not None:
                state.facts = state.facts.assume(ctx.reduce(number < limit))
            turn = body(number, [hypothesis.at(ctx, number) for hypothesis in hypotheses])
            pairs = zip(hypotheses, turn.carried, strict=True)
            weakened = [hypothesis.weaken(ctx, number + 1, tensor) for hypothesis, tensor in pairs]
            local_names, needed, incomplete = mark.new_names(), mark.new_conditions(), mark.became_incomplete()
        if not any(weakened):
            break

    trips = _trips(ctx, number, turn.proceed, limit, local_names)
    # A condition on the iteration's number is checked for the last iteration, but not for those in between.
    if incomplete or needed:
        ctx.incomplete()
    for condition in needed:
        last = Rewriter(dict.fromkeys(names_in(number), trips - 1)).truth(condition.predicate)
        if not names_in(last) & local_names:
            ctx.require(last, f"in the last iteration, {condition.reason}")
    return hypotheses, [_without_names(ctx, output, local_names) for output in turn.outputs], trips


def _without_names(ctx: Context, tensor: Tensor, names: set[str]) -> Tensor:
    if tensor.shape is None:
        return tensor.with_shape(None)
    return tensor.with_shape([ctx.fresh("data") if names_in(size) & names else size for size in tensor.shape])


def _drop_local_conditions(ctx: Context, mark: Mark) -> None:
    """Names from inside one iteration mean nothing outside it."""
    local_names = mark.new_names()
    if not local_names:
        return
    needed, problems = mark.new_conditions(), mark.new_problems()
    mark.go_back()
    state_of(ctx).problems += problems
    for condition in needed:
        if not names_in(condition.predicate) & local_names:
            ctx.require(condition.predicate, condition.reason)


def _trips(ctx: Context, number: Dim, proceed: Truth | None, limit: Dim | None, local_names: set[str]) -> Dim:
    """How many iterations run, given that the first one does. `proceed` is whether one follows iteration `number`."""
    if proceed is False:
        return 1
    if proceed is not None and not names_in(proceed) & local_names:
        # It is the same in every iteration.
        if limit is not None:
            return if_else(proceed, limit, 1)
    elif isinstance(proceed, Comparison) and proceed.op in ("<=", ">=") and isinstance(number, Expr) and number.atom:
        # It goes on while `slope*number <= room`.
        sign = 1 if proceed.op == "<=" else -1
        slope, rest = split(proceed.base, number.atom)
        room = sign * (proceed.bound - rest)
        if isinstance(slope, int) and sign * slope > 0 and not names_in(room) & local_names:
            trips = ctx.maximum(room // (sign * slope) + 2, 1)
            return trips if limit is None else ctx.minimum(trips, limit)
    return ctx.fresh("data", 1, limit)
