"""Lets the induction, which follows plain tensors, follow the sequences that a loop carries."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, TypeAlias

from shapeinfer.dims import Dim, Truth, names_in
from shapeinfer.dims.divisors import with_nonzero_divisors
from shapeinfer.engine.context import Context
from shapeinfer.engine.scopes import conditionally, trial
from shapeinfer.engine.state import Mark, state_of
from shapeinfer.engine.tensor import UNKNOWN, Tensor
from shapeinfer.ops.containers import POSITION, Marker, Run, SequenceInfo, look_alike, rearranged, sequence
from shapeinfer.ops.induction import Body, Iterations, Turn, by_induction

_End: TypeAlias = Literal["front", "back"]


def by_induction_with_sequences(
    ctx: Context, body: Body, carried: Sequence[Tensor], limit: Dim | None, when: Truth | None
) -> Iterations:
    """`by_induction`, for a loop that may carry sequences."""
    sequences = _CarriedSequences(ctx, body, carried)
    return sequences.finish(by_induction(ctx, sequences.turn, sequences.with_lengths(carried), limit, when))


class _CarriedSequences:
    """Each sequence also travels as a vector of its length.

    Once its own contents are lost, it is that many elements of a pattern, which widens until every iteration keeps to
    it. Where the body only adds one element at one end, that element is a further output, and so keeps its formulas.
    """

    def __init__(self, ctx: Context, body: Body, initial: Sequence[Tensor]) -> None:
        self._ctx = ctx
        self._body = body
        self._count = len(initial)
        self._start = Mark(state_of(ctx))
        self._initial = {
            index: tensor.detail for index, tensor in enumerate(initial) if isinstance(tensor.detail, SequenceInfo)
        }
        self._patterns = {index: info.common() for index, info in self._initial.items()}
        self._growing_ends: dict[int, _End] = {}  # as of the latest turn

    def with_lengths(self, carried: Sequence[Tensor]) -> list[Tensor]:
        lengths = [_info(carried[index]).length for index in self._patterns]
        return [*carried, *[Tensor(None if length is None else (length,)) for length in lengths]]

    def turn(self, number: Dim, tensors: Sequence[Tensor]) -> Turn:
        if any(tensors[index].detail is None for index in self._patterns):
            while self._widens_in_a_trial(number, tensors):
                pass
        before = self._for_the_body(tensors)
        turn = self._body(number, before)
        self._widen(number, turn.carried)
        self._growing_ends = {}
        added = []
        for index in self._patterns:
            end, element = _growth(_info(before[index]), _info(turn.carried[index]))
            if end is not None:
                self._growing_ends[index] = end
            added.append(UNKNOWN if element is None else element.one(self._ctx))
        return Turn(self.with_lengths(turn.carried), [*turn.outputs, *added], turn.proceed)

    def finish(self, loop: Iterations) -> Iterations:
        """The loop without the lengths and the further outputs, and with its sequences."""
        carried = list(loop.carried[: self._count])
        if loop.outputs is None:
            return loop._replace(carried=carried)
        own = len(loop.outputs) - len(self._patterns)
        is_exact = loop.is_exact
        vectors, additions = loop.carried[self._count :], loop.outputs[own:]
        for index, vector, (added,) in zip(self._patterns, vectors, additions, strict=True):
            if carried[index].detail is not None:
                continue
            initial, end = self._initial[index], self._growing_ends.get(index)
            if end == "back":
                runs = [*initial.runs, added]
            elif end == "front":
                runs = [rearranged(added, loop.trips, loop.trips - 1 - POSITION), *initial.runs]
            else:
                runs = [self._outside(self._patterns[index]).with_length(_length(vector))]
            is_exact &= not any(_differ(run) and run.detail is None for run in runs)
            carried[index] = sequence(runs, initial.dtype)
        return Iterations(carried, loop.outputs[:own], loop.trips, is_exact)

    def _for_the_body(self, tensors: Sequence[Tensor]) -> list[Tensor]:
        carried = list(tensors[: self._count])
        for (index, pattern), vector in zip(self._patterns.items(), tensors[self._count :], strict=True):
            if carried[index].detail is None:
                run = replace(pattern, detail=Marker()) if _differ(pattern) else pattern
                carried[index] = sequence([run.with_length(_length(vector))])
        return carried

    def _widens_in_a_trial(self, number: Dim, tensors: Sequence[Tensor]) -> bool:
        # What the body needs of a pattern that is still too narrow must not be required, nor its failure reported.
        with trial(self._ctx):
            turn = conditionally(self._ctx, None, lambda: self._body(number, self._for_the_body(tensors)))
        return turn is not None and self._widen(number, turn.carried)

    def _widen(self, number: Dim, carried: Sequence[Tensor]) -> bool:
        """Whether a pattern had to change to cover an iteration's results."""
        changed = False
        for index, pattern in self._patterns.items():
            found = _info(carried[index]).common()
            if found.length == 0:
                continue
            if pattern.length != 0:
                widened = pattern.covering(found)
            else:
                widened = found if number == 0 else self._without_local_names(found)
            self._patterns[index] = widened.with_length(1)
            changed |= not look_alike(widened, pattern)
        return changed

    def _without_local_names(self, run: Run) -> Run:
        """A name that was given in one iteration says nothing of the elements of another."""
        local_names = self._start.new_names()
        shape = None
        if run.shape is not None:
            shape = tuple(None if size is None or names_in(size) & local_names else size for size in run.shape)
        return Run(run.length, shape, run.dtype)

    def _outside(self, pattern: Run) -> Run:
        """A pattern for sizes at which the loop may not run."""
        if pattern.shape is None:
            return pattern
        facts = state_of(self._ctx).facts
        shape = tuple(None if size is None else with_nonzero_divisors(size, facts) for size in pattern.shape)
        return replace(pattern, shape=shape)


def _growth(before: SequenceInfo, after: SequenceInfo) -> tuple[_End | None, Run | None]:
    """The end at which a marked sequence got one element, and that element, where nothing else has changed."""
    if len(before.runs) == 1 and isinstance(before.runs[0].detail, Marker) and len(after.runs) == 2:
        first, last = after.runs
        if first.length is not None and first == before.runs[0] and last.length == 1:
            return "back", last
        if last.length is not None and last == before.runs[0] and first.length == 1:
            return "front", first
    return None, None


def _differ(run: Run) -> bool:
    """Whether the elements' shapes may differ."""
    return run.shape is None or None in run.shape


def _info(tensor: Tensor) -> SequenceInfo:
    return SequenceInfo.of(tensor, "a carried sequence")


def _length(vector: Tensor) -> Dim | None:
    return vector.shape[0] if vector.shape else None
