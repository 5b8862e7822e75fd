"""Loops, for any dialect's Loop, While, Scan and TensorIterator."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from shapeinfer.dims import Dim, Expr, Truth
from shapeinfer.engine.context import Context
from shapeinfer.engine.scopes import conditionally, trial
from shapeinfer.engine.state import Mark, state_of
from shapeinfer.engine.tensor import Tensor
from shapeinfer.limits import get_limits
from shapeinfer.ops.branches import join
from shapeinfer.ops.containers import SequenceInfo, look_alike, sequence
from shapeinfer.ops.induction import Body, Looped, Turn, by_induction
from shapeinfer.ops.reshaping import unsqueeze
from shapeinfer.shapes import normalize_axis


def iterate(
    ctx: Context, body: Body, carried: Sequence[Tensor], limit: Dim | None, starts: Truth | None = True
) -> Looped:
    """Infer a loop of at most `limit` iterations (None: no limit), which runs at all where `starts` holds.

    `body` takes the iteration's number and the carried tensors, calls `Graph.run` without `when`, and gives a `Turn`.
    Carried sizes and values that stay, grow evenly or settle after one iteration get formulas, and so does the length
    of a sequence that `sequence` made. Otherwise a short loop is unrolled. Any other `detail` is lost where it changes.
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
    sequences = _CarriedSequences(ctx, body, carried)
    looped = _infer_loop(ctx, sequences.turn, sequences.with_lengths(carried), limit, when)
    return looped._replace(carried=sequences.without_lengths(looped.carried))


def _infer_loop(ctx: Context, body: Body, carried: Sequence[Tensor], limit: Dim | None, when: Truth | None) -> Looped:
    """By induction where that gives formulas, else one iteration after the other where that is possible."""
    state = state_of(ctx)
    mark = Mark(state)
    looped = by_induction(ctx, body, carried, limit, when)
    has_new_names = bool(mark.new_names() & state.symbols.keys())
    has_unknown_rank = any(tensor.shape is None for tensor in looped.carried)
    if when is not True or not (has_new_names or has_unknown_rank or mark.became_incomplete()):
        return looped
    with trial(ctx):
        can_unroll = _unrolled(ctx, body, carried, limit) is not None
    if not can_unroll:
        return looped
    mark.go_back()
    if unrolled := _unrolled(ctx, body, carried, limit):
        return unrolled
    # Unrolling could tell when to stop only from the induction's conditions, which going back has just removed.
    # `looped` needs them too, so the induction is done again.
    mark.go_back()
    return by_induction(ctx, body, carried, limit, when)


def _unrolled(ctx: Context, body: Body, carried: Sequence[Tensor], limit: Dim | None) -> Looped | None:
    """None where the number of iterations is too large, or no plain number."""
    if isinstance(limit, Expr):
        return None
    outputs: Sequence[Tensor] | None = None
    for number in range(get_limits().max_loop_iterations):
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


class _CarriedSequences:
    """Lets the induction, which follows plain tensors, follow sequences.

    Each sequence also travels as a vector of its length. Once its own contents are lost, it is that many elements of
    a pattern, which widens until every iteration keeps to it.
    """

    def __init__(self, ctx: Context, body: Body, initial: Sequence[Tensor]) -> None:
        self._ctx = ctx
        self._body = body
        self._count = len(initial)
        self._patterns = {
            index: tensor.detail.common()
            for index, tensor in enumerate(initial)
            if isinstance(tensor.detail, SequenceInfo)
        }

    def with_lengths(self, carried: Sequence[Tensor]) -> list[Tensor]:
        lengths = [SequenceInfo.of(carried[index], "a carried sequence").length for index in self._patterns]
        return [*carried, *[Tensor(None if length is None else (length,)) for length in lengths]]

    def without_lengths(self, tensors: Sequence[Tensor]) -> list[Tensor]:
        carried, vectors = list(tensors[: self._count]), tensors[self._count :]
        for (index, pattern), vector in zip(self._patterns.items(), vectors, strict=True):
            if carried[index].detail is None:
                carried[index] = sequence([pattern.with_length(vector.shape[0] if vector.shape else None)])
        return carried

    def turn(self, number: Dim, tensors: Sequence[Tensor]) -> Turn:
        def run() -> Turn:
            return self._body(number, self.without_lengths(tensors))

        if any(tensors[index].detail is None for index in self._patterns):
            # What the body needs of a pattern that is still too narrow must not be required.
            while (turn := conditionally(self._ctx, None, run)) and self._widen(turn.carried):
                pass
        turn = run()
        self._widen(turn.carried)
        return turn._replace(carried=self.with_lengths(turn.carried))

    def _widen(self, carried: Sequence[Tensor]) -> bool:
        """Whether a pattern had to change to cover an iteration's results."""
        changed = False
        for index, pattern in self._patterns.items():
            found = SequenceInfo.of(carried[index], "a carried sequence").common()
            if found.length == 0:
                continue
            widened = found if pattern.length == 0 else pattern.covering(found)
            self._patterns[index] = widened.with_length(1)
            changed |= not look_alike(widened, pattern)
        return changed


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
