"""Loops, for any dialect's Loop, Scan and TensorIterator."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from shapeinfer.dims import Dim, Expr, Truth, eq, if_else, names_in
from shapeinfer.dims.logic import Comparison
from shapeinfer.dims.polynomial import split
from shapeinfer.dims.rewriting import Rewriter
from shapeinfer.engine.context import Context
from shapeinfer.engine.scopes import conditionally, trial
from shapeinfer.engine.state import Mark, state_of
from shapeinfer.engine.tensor import Tensor, as_dim
from shapeinfer.limits import get_limits
from shapeinfer.ops import values
from shapeinfer.ops.branches import join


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


def iterate(
    ctx: Context, body: Body, carried: Sequence[Tensor], limit: Dim | None, starts: Truth | None = True
) -> Looped:
    """Infer a loop of at most `limit` iterations (None: no limit), which runs at all where `starts` holds.

    `body` takes the iteration's number and the carried tensors; it calls `Graph.run` without `when`. Carried sizes and
    values that stay, grow evenly or settle after one iteration get formulas. Otherwise a short loop is unrolled.
    A `detail` that changes is lost, so carry a sequence as plain tensors: its length and its element.
    """
    limit = None if limit is None else ctx.maximum(limit, 0)
    runs = ctx.reduce(True if limit is None else limit >= 1)
    when = False if runs is False else None if starts is None else ctx.reduce(runs & starts)
    mark = Mark(state_of(ctx))
    looped = _by_induction(ctx, body, carried, limit, when)
    vague = any(t.shape is None for t in looped.carried) or mark.new_names() & state_of(ctx).symbols.keys()
    if when is True and (vague or mark.became_incomplete()):
        with trial(ctx):
            can_unroll = _unrolled(ctx, body, carried, limit) is not None
        if can_unroll:
            mark.go_back()
            if unrolled := _unrolled(ctx, body, carried, limit):
                return unrolled
            # The trial leant on the induction's conditions, and `looped` holds only with them.
            mark.go_back()
            return _by_induction(ctx, body, carried, limit, when)
    return looped


def _unrolled(ctx: Context, body: Body, carried: Sequence[Tensor], limit: Dim | None) -> Looped | None:
    most = get_limits().max_loop_iterations
    outputs: Sequence[Tensor] | None = None
    for number in range(0 if isinstance(limit, Expr) else most):
        turn = body(number, carried)
        carried = turn.carried
        own = [tensor.without_value() for tensor in turn.outputs]
        outputs = own if outputs is None else [join(ctx, a, b) for a, b in zip(outputs, own, strict=True)]
        proceed = None if turn.proceed is None else ctx.decide(turn.proceed)
        if proceed is False or number + 1 == limit:
            return Looped(carried, outputs, number + 1)
        if proceed is None:
            return None
    return None


_EVEN, _SETTLED, _VARYING = range(3)


class _Course:
    """A guess at how one carried tensor changes, from its first two states. It weakens until it holds."""

    def __init__(self, first: Tensor, second: Tensor, local: set[str]) -> None:
        self.first = first
        self.dtype = first.dtype if first.dtype == second.dtype else None
        self.detail = first.detail if first.detail == second.detail else None
        self.rank = first.rank if first.rank == second.rank else None
        self.has_value = self.rank is not None and first.shape == second.shape and bool(values.listed(first))
        self.start, self.next = self._parts(first), self._parts(second)
        self.kinds = [
            _VARYING if a is None or b is None or names_in(b) & local else _EVEN
            for a, b in zip(self.start, self.next, strict=True)
        ]

    def _parts(self, tensor: Tensor) -> list[Dim | None]:
        """The sizes, then the elements."""
        if self.rank is None:
            return []
        count = len(values.listed(self.first) or ()) if self.has_value else 0
        value = values.listed(tensor) if count and tensor.shape == self.first.shape else None
        return [*(tensor.shape or ()), *(map(as_dim, value) if value else [None] * count)]

    def _part(self, index: int, number: Dim) -> Dim | None:
        a, b, kind = self.start[index], self.next[index], self.kinds[index]
        if a is None or b is None or kind == _VARYING:
            return None
        return a + number * (b - a) if kind == _EVEN else if_else(eq(number, 0), a, b)

    def at(self, ctx: Context, number: Dim) -> Tensor:
        if self.rank is None:
            return Tensor(None, self.dtype, detail=self.detail)
        parts = [self._part(index, number) for index in range(len(self.kinds))]
        shape = tuple(ctx.fresh("data") if size is None else size for size in parts[: self.rank])
        keeps_value = self.has_value and shape == self.first.shape
        return Tensor(shape, self.dtype, tuple(parts[self.rank :]) if keeps_value else None, self.detail)

    def weaken(self, ctx: Context, number: Dim, tensor: Tensor) -> bool:
        """Whether the guess had to give way, for the tensor that enters iteration `number`."""
        before = self.dtype, self.detail, self.rank, list(self.kinds)
        self.dtype = self.dtype if tensor.dtype == self.dtype else None
        self.detail = self.detail if tensor.detail == self.detail else None
        self.rank = self.rank if tensor.rank == self.rank else None
        for index, found in enumerate(self._parts(tensor)):
            guessed = self._part(index, number)
            if guessed is not None and (found is None or not ctx.decide(eq(guessed, found))):
                self.kinds[index] += 1
        return before != (self.dtype, self.detail, self.rank, self.kinds)


def _by_induction(ctx: Context, body: Body, carried: Sequence[Tensor], limit: Dim | None, when: Truth | None) -> Looped:
    found = conditionally(ctx, when, lambda: _any_iteration(ctx, body, carried, limit))
    if found is None:
        return Looped(carried, None, 0)
    courses, outputs, trips = found
    trips = ctx.fresh("data", 0, trips) if when is None else ctx.simplify(if_else(when, trips, 0))
    return Looped([course.at(ctx, trips) for course in courses], outputs, trips)


def _any_iteration(
    ctx: Context, body: Body, carried: Sequence[Tensor], limit: Dim | None
) -> tuple[list[_Course], list[Tensor], Dim]:
    """Infer the body for every iteration at once, given that the first one runs."""
    # What the first iteration needs is needed for certain, so its conditions stay.
    before = Mark(state_of(ctx))
    second = body(0, carried).carried
    courses = [_Course(a, b, before.new_names()) for a, b in zip(carried, second, strict=True)]
    _drop_local_conditions(ctx, before)
    while True:
        with trial(ctx) as mark:
            number = ctx.fresh("data", 0, None if limit is None else limit - 1)
            if limit is not None:
                state = state_of(ctx)
                state.facts = state.facts.assume(ctx.reduce(number < limit))
            turn = body(number, [course.at(ctx, number) for course in courses])
            weakened = [course.weaken(ctx, number + 1, t) for course, t in zip(courses, turn.carried, strict=True)]
            local, needed, incomplete = mark.new_names(), mark.new_conditions(), mark.became_incomplete()
        if not any(weakened):
            break
    trips = _trips(ctx, number, turn.proceed, limit, local)
    if incomplete or needed:
        ctx.incomplete()
    for condition in needed:
        last = Rewriter(dict.fromkeys(names_in(number), trips - 1)).truth(condition.predicate)
        if not names_in(last) & local:
            ctx.require(last, f"in the last iteration, {condition.reason}")
    outputs = [
        t.with_shape(t.shape and [ctx.fresh("data") if names_in(size) & local else size for size in t.shape])
        for t in turn.outputs
    ]
    return courses, outputs, trips


def _drop_local_conditions(ctx: Context, mark: Mark) -> None:
    """Names from inside one iteration mean nothing outside it."""
    if local := mark.new_names():
        needed, problems = mark.new_conditions(), mark.new_problems()
        mark.go_back()
        state_of(ctx).problems += problems
        for condition in needed:
            if not names_in(condition.predicate) & local:
                ctx.require(condition.predicate, condition.reason)


def _trips(ctx: Context, number: Dim, proceed: Truth | None, limit: Dim | None, local: set[str]) -> Dim:
    """How many iterations run, given that the first one does."""
    ends = [] if limit is None else [limit]
    if proceed is not None and not names_in(proceed) & local:
        if proceed is False or limit is not None:
            return if_else(proceed, ends[0] if ends else 1, 1)
    elif isinstance(proceed, Comparison) and isinstance(number, Expr) and number.atom and proceed.op in ("<=", ">="):
        # It goes on while `slope*number <= room`.
        sign = 1 if proceed.op == "<=" else -1
        slope, rest = split(proceed.base, number.atom)
        room = sign * (proceed.bound - rest)
        if isinstance(slope, int) and sign * slope > 0 and not names_in(room) & local:
            return ctx.minimum(ctx.maximum(room // (sign * slope) + 2, 1), *ends)
    return ctx.fresh("data", 1, limit)
