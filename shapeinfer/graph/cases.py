"""Inferring a layer once for each case of its inputs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

from shapeinfer.dims import Predicate
from shapeinfer.engine.cases import give, resolved, without_cases
from shapeinfer.engine.context import Context
from shapeinfer.engine.state import Mark, state_of
from shapeinfer.engine.tensor import Cases, Tensor
from shapeinfer.ops.branches import both_ways

Inputs: TypeAlias = Sequence[Tensor | None]
Infer: TypeAlias = Callable[[Inputs], Sequence[Tensor]]

_MAX_SPLITS = 32  # for one layer, whose inputs may each have cases of their own
_MAX_CONDITIONS = 24  # of one layer; more would slow every later check, and help no reader


class _CannotFollowError(Exception):
    """There are too many cases or conditions, or the cases' outputs can't be paired."""


def for_each_case(ctx: Context, inputs: Inputs, infer: Infer) -> tuple[Tensor, ...]:
    """The joined outputs of `infer`, which is given only tensors without cases. A case that fails is ruled out."""
    mark = Mark(state_of(ctx))
    try:
        return tuple(_Splitter(ctx, infer).outputs(inputs))
    except _CannotFollowError:
        mark.go_back()
        ctx.incomplete()
        return tuple(infer([tensor and without_cases(tensor) for tensor in inputs]))


class _Splitter:
    def __init__(self, ctx: Context, infer: Infer) -> None:
        self._ctx = ctx
        self._infer = infer
        self._splits = 0
        self._output_counts: set[int] = set()

    def outputs(self, inputs: Inputs) -> Sequence[Tensor]:
        facts = state_of(self._ctx).facts
        inputs = [tensor and resolved(tensor, facts) for tensor in inputs]
        tests = [tensor.detail.test for tensor in inputs if tensor and isinstance(tensor.detail, Cases)]
        if not tests:
            return self._one_case(inputs)
        self._splits += 1
        if self._splits > _MAX_SPLITS:
            raise _CannotFollowError
        test = tests[0]
        mark = Mark(state_of(self._ctx))
        outputs = both_ways(
            self._ctx,
            test,
            lambda: self.outputs([_side(tensor, test, holds=True) for tensor in inputs]),
            lambda: self.outputs([_side(tensor, test, holds=False) for tensor in inputs]),
            where="at some sizes of its inputs",
        )
        if len(mark.new_conditions()) > _MAX_CONDITIONS:
            raise _CannotFollowError
        return outputs

    def _one_case(self, inputs: Inputs) -> list[Tensor]:
        outputs = self._infer(inputs)
        self._output_counts.add(len(outputs))
        if len(self._output_counts) > 1:
            raise _CannotFollowError
        return [give(self._ctx, output) for output in outputs]


def _side(tensor: Tensor | None, test: Predicate, *, holds: bool) -> Tensor | None:
    if tensor is None or not isinstance(tensor.detail, Cases) or tensor.detail.test is not test:
        return tensor
    return tensor.detail.then if holds else tensor.detail.otherwise
