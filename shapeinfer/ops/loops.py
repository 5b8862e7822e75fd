"""Loops, for any dialect's Loop, While, Scan and TensorIterator."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce

from shapeinfer.dims import Dim, Expr, Truth
from shapeinfer.engine.context import Context, UnknownRankError, site_of
from shapeinfer.engine.records import LazyWeights, Weight
from shapeinfer.engine.scopes import trial
from shapeinfer.engine.state import Mark, state_of
from shapeinfer.engine.tensor import Tensor
from shapeinfer.limits import get_limits
from shapeinfer.ops.branches import join
from shapeinfer.ops.carried_sequences import by_induction_with_sequences
from shapeinfer.ops.containers import Run, sequence, shape_by_position
from shapeinfer.ops.induction import Body, Iterations, Looped
from shapeinfer.ops.reshaping import unsqueeze
from shapeinfer.shapes import normalize_axis


def iterate(
    ctx: Context,
    body: Body,
    carried: Sequence[Tensor],
    limit: Dim | None,
    starts: Truth | None = True,
    *,
    collect: bool = False,
) -> Looped:
    """Infer a loop of at most `limit` iterations (None: no limit), which runs at all where `starts` holds.

    `body` takes the iteration's number and the carried tensors, calls `Graph.run` without `when`, and gives a `Turn`.
    Carried sizes and values get formulas where they stay, settle, or change by even or clamped steps, and so does a
    sequence that `sequence` made. Otherwise a short loop is unrolled. Any other `detail` is lost where it changes.
    With `collect`, each of the outputs is the sequence of what all iterations put out.
    Loops that nest too deeply end the rule, whose outputs are then unknown.
    """
    if limit is not None:
        limit = ctx.maximum(limit, 0)
    may_run = True if limit is None else ctx.reduce(limit >= 1)
    when: Truth | None
    if may_run is False:
        when = False
    elif starts is None:
        when = None
    else:
        when = ctx.reduce(may_run & starts)
    passes = state_of(ctx).count_passes()
    if when is not False and not passes.allow_loop(site_of(ctx).layer):
        raise UnknownRankError  # `call_rule` says why
    with passes.in_a_loop():
        loop = _infer_loop(ctx, body, carried, limit, when)
    if loop.outputs is None:
        outputs = None
    elif collect:
        outputs = [sequence(runs) for runs in loop.outputs]
    else:
        outputs = [reduce(partial(join, ctx), [run.one(ctx) for run in runs]) for runs in loop.outputs]
    return Looped(loop.carried, outputs, loop.trips)


def _infer_loop(
    ctx: Context, body: Body, carried: Sequence[Tensor], limit: Dim | None, when: Truth | None
) -> Iterations:
    """By induction where that gives formulas, else one iteration after the other where that is possible."""
    state = state_of(ctx)
    mark = Mark(state)
    loop = by_induction_with_sequences(ctx, body, carried, limit, when)
    has_new_names = bool(mark.new_names() & state.symbols.keys())
    if when is not True or not (has_new_names or mark.became_incomplete() or _lacks_sizes(loop)):
        return loop
    # The walks that a result shows of the bodies must hold for every iteration, as only the induction's do.
    of_any_iteration = dict(state.body_walks)
    with trial(ctx):
        can_unroll = _unrolled(ctx, body, carried, limit) is not None
    state.body_walks = dict(of_any_iteration)
    if not can_unroll:
        return loop
    mark.go_back()
    if unrolled := _unrolled(ctx, body, carried, limit):
        state.body_walks = of_any_iteration
        return unrolled
    # Unrolling could tell when to stop only from the induction's conditions, which going back has just removed.
    # `loop` needs them too, so the induction is done again.
    mark.go_back()
    return by_induction_with_sequences(ctx, body, carried, limit, when)


def _lacks_sizes(loop: Iterations) -> bool:
    shapes = [shape_by_position(run) for runs in loop.outputs or () for run in runs]
    shapes += [tensor.shape for tensor in loop.carried if tensor.detail is None]
    return not loop.is_exact or any(shape is None or None in shape for shape in shapes)


def _unrolled(ctx: Context, body: Body, carried: Sequence[Tensor], limit: Dim | None) -> Iterations | None:
    """None where the number of iterations is too large or no plain number, or nested loops have used up the passes."""
    if isinstance(limit, Expr):
        return None
    state = state_of(ctx)
    outputs: list[list[Run]] = []  # by iteration
    for number in range(get_limits().max_loop_iterations):
        if not state.count_passes().allow_unrolling(site_of(ctx).layer):
            return None
        mark = Mark(state)
        turn = body(number, carried)
        if number:  # the first iteration has stated the weights
            records = mark.take_records()
            state.records += [record for record in records if not isinstance(record, Weight | LazyWeights)]
        carried = turn.carried
        outputs.append([Run.of(tensor.without_value()) for tensor in turn.outputs])
        proceed = None if turn.proceed is None else ctx.decide(turn.proceed)
        if proceed is False or number + 1 == limit:
            return Iterations(carried, list(zip(*outputs, strict=True)), number + 1)
        if proceed is None:
            return None
    return None


def scan(
    ctx: Context,
    body: Callable[[Sequence[Tensor]], Sequence[Tensor]],
    states: Sequence[Tensor],
    scanned: Sequence[Tensor],
    input_axes: Sequence[int],
    output_axes: Sequence[int],
) -> list[Tensor]:
    """Run a body on each slice of the `scanned` tensors. Give its final states, then its stacked outputs.

    `body` takes the states and then the slices. It gives the next states, which keep their shapes, and then one output
    for each of `output_axes`. The tensors are cut along `input_axes`, on which they have one length of at least 1.
    """
    length = None
    slices = []
    for x, axis in zip(scanned, input_axes, strict=True):
        if x.shape is None:
            slices.append(x.without_value())
            continue
        sizes = list(x.shape)
        own = sizes.pop(normalize_axis(axis, len(sizes), "a scan input's axis"))
        length = own if length is None else ctx.merge(length, own, "the scan inputs must have one length")
        slices.append(x.with_shape(sizes))
    if length is None:
        length = ctx.fresh("unknown_rank")
    ctx.require(length >= 1, "the scan inputs can't be empty", found=length)

    # Every iteration has the same shapes, so one pass is enough.
    with ctx.repeated(length):
        results = body([*[state.without_value() for state in states], *slices])
    outputs = []
    for before, after in zip(states, results, strict=False):
        shape = before.shape if after.shape is None else after.shape
        if before.shape is not None and after.shape is not None:
            shape = ctx.merge_shapes(before.shape, after.shape, "a state must keep its shape")
        outputs.append(Tensor(shape, before.dtype or after.dtype))
    for output, axis in zip(results[len(states) :], output_axes, strict=True):
        outputs.append(unsqueeze(ctx, output, [axis]).with_size(axis, length))
    return outputs
