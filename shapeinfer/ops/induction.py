"""Inferring every iteration of a loop at once.

The first iteration suggests a formula in the iteration's number for each carried size and value. The body is then
inferred for an iteration whose number is a name. Each formula that the body doesn't keep gives way to a weaker one,
until all hold. Where none is left, the body shows how it makes the next size from the last, and that may give one.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from shapeinfer.dims import Condition, Dim, Expr, Truth, if_else, names_in
from shapeinfer.dims.divisors import with_nonzero_divisors
from shapeinfer.dims.logic import Comparison, Junction
from shapeinfer.dims.monotony import as_linear, as_threshold, within
from shapeinfer.dims.sums import at_index
from shapeinfer.engine.context import Context
from shapeinfer.engine.records import Record, Repeated
from shapeinfer.engine.scopes import conditionally, trial
from shapeinfer.engine.state import Mark, state_of
from shapeinfer.engine.tensor import Tensor
from shapeinfer.ops.containers import POSITION, Run, run_by_position
from shapeinfer.ops.each_index import require_for_each
from shapeinfer.ops.hypotheses import Hypothesis

_ENDLESS = 1 << 62  # more iterations than any size allows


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


class Iterations(NamedTuple):
    """A loop's end, with what all iterations put out, in order. It `is_exact` where unrolling could tell no more."""

    carried: Sequence[Tensor]
    outputs: Sequence[Sequence[Run]] | None
    trips: Dim
    is_exact: bool = True


class _AnyIteration(NamedTuple):
    """What holds for every iteration, given that the first one runs."""

    hypotheses: list[Hypothesis]
    number: Dim
    outputs: Sequence[Tensor]
    local_names: set[str]  # the iteration's number, and the names that were given inside it
    trips: Dim
    records: tuple[Record, ...]


def by_induction(
    ctx: Context, body: Body, carried: Sequence[Tensor], limit: Dim | None, when: Truth | None
) -> Iterations:
    """A loop whose first iteration runs at the sizes where `when` holds. None means that data decides."""
    found = conditionally(ctx, when, lambda: _any_iteration(ctx, body, carried, limit))
    if found is None:
        return Iterations(carried, None, 0)
    trips = ctx.fresh("data", 0, found.trips) if when is None else ctx.simplify(if_else(when, found.trips, 0))
    if found.records:
        number = found.number if isinstance(found.number, Expr) else None
        others = frozenset(found.local_names - names_in(found.number))
        state_of(ctx).records.append(Repeated(found.records, trips, number, others))
    ends = [hypothesis.after(ctx, trips) for hypothesis in found.hypotheses]
    outputs = [[_all_iterations(ctx, output, found, trips)] for output in found.outputs]
    return Iterations([tensor for tensor, _ in ends], outputs, trips, all(is_exact for _, is_exact in ends))


def _any_iteration(ctx: Context, body: Body, carried: Sequence[Tensor], limit: Dim | None) -> _AnyIteration:
    state = state_of(ctx)
    # What the first iteration needs is needed for certain, so its conditions stay.
    start = Mark(state)
    second = body(0, carried).carried
    hypotheses = [Hypothesis(ctx, a, b, start.new_names()) for a, b in zip(carried, second, strict=True)]
    _drop_local_conditions(ctx, start)
    start.take_records()  # those of any iteration stand for the first too

    while True:
        with trial(ctx) as mark:
            number = ctx.fresh("data", 0, None if limit is None else limit - 1)
            if limit is not None and isinstance(number, Expr):
                state.facts = within(state.facts, number, 0, limit)
            turn = body(number, [hypothesis.entering(ctx, number) for hypothesis in hypotheses])
            records = mark.take_records()
            pairs = zip(hypotheses, turn.carried, strict=True)
            changed = [hypothesis.weaken(ctx, number + 1, tensor) for hypothesis, tensor in pairs]
            local_names, needed, incomplete = mark.new_names(), mark.new_conditions(), mark.became_incomplete()
            if not any(changed) and isinstance(number, Expr):
                changed = [hypothesis.solve(number, local_names, state.facts) for hypothesis in hypotheses]
        if not any(changed):
            break

    if incomplete:
        ctx.incomplete()
    trips = _trips(ctx, number, turn.proceed, limit, local_names)
    # What an iteration needs may imply that another follows. Without a limit, the loop then goes on until it fails.
    count = _ENDLESS if limit is None and turn.proceed is True else trips
    for condition in needed:
        _require_of_all(ctx, condition, number, count, local_names)
    return _AnyIteration(hypotheses, number, turn.outputs, local_names, trips, records)


def _require_of_all(ctx: Context, condition: Condition, number: Dim, trips: Dim, local_names: set[str]) -> None:
    if names_in(condition.predicate) & (local_names - names_in(number)):
        ctx.incomplete()
    elif isinstance(number, Expr):
        require_for_each(ctx, condition.predicate, number, trips, f"in every iteration, {condition.reason}")
    else:
        ctx.require(condition.predicate, condition.reason)


def _all_iterations(ctx: Context, output: Tensor, found: _AnyIteration, trips: Dim) -> Run:
    """The run of what each iteration puts out."""
    if output.shape is None:
        return Run(trips, None, output.dtype)
    facts, number = state_of(ctx).facts, found.number
    sizes: list[Dim | None] = []
    for size in output.shape:
        if names_in(size) & (found.local_names - names_in(number)):
            sizes.append(None)
            continue
        if isinstance(number, Expr) and names_in(size) & names_in(number):
            size = at_index(within(facts, number, 0, trips).simplify(size), number, POSITION)
        sizes.append(with_nonzero_divisors(size, facts))
    return run_by_position(trips, sizes, output.dtype)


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
    bounds = _bounds_on_trips(ctx, number, proceed, limit, local_names)
    if limit is not None:
        bounds.append(limit)
    known = [bound for bound in bounds if bound is not None]
    most = ctx.minimum(*known) if known else None
    return ctx.fresh("data", 1, most) if most is None or None in bounds else most


def _bounds_on_trips(
    ctx: Context, number: Dim, proceed: Truth | None, limit: Dim | None, local_names: set[str]
) -> list[Dim | None]:
    """After how many iterations each part of the condition would stop the loop. None where that isn't known."""
    if proceed is True:
        return []
    if isinstance(proceed, Junction) and proceed.is_and:
        members = proceed.members
        return [bound for member in members for bound in _bounds_on_trips(ctx, number, member, limit, local_names)]
    if proceed is None or names_in(proceed) & (local_names - names_in(number)):
        return [None]
    if not names_in(proceed) & local_names:
        # It is the same in every iteration.
        return [None if limit is None else if_else(proceed, limit, 1)]
    if not isinstance(proceed, Comparison) or not isinstance(number, Expr):
        return [None]
    if threshold := as_threshold(proceed, number, state_of(ctx).facts):
        # The iteration in which the condition fails is the last one that runs.
        trips = threshold.end(extra=1)
        return [trips if ctx.decide(threshold.room + threshold.slope >= 0) else ctx.maximum(trips, 1)]
    if proceed.op == "!=" and (linear := as_linear(proceed.base - proceed.bound, number)):
        slope, rest = linear
        if slope in (1, -1) and ctx.decide(-slope * rest >= 0):
            return [1 - slope * rest]
    return [None]
