"""Inference that holds only sometimes: in a branch, in a loop's body, or as a trial."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from shapeinfer.dims import Predicate, Truth, negate
from shapeinfer.engine.context import Context
from shapeinfer.errors import PluginError, ShapeInferError, TooLargeError

_Answer = TypeVar("_Answer")


def conditionally(ctx: Context, when: Truth | None, infer: Callable[[], _Answer]) -> _Answer | None:
    """Infer something that runs only at the sizes where `when` holds; None means that data decides.

    What it needs is required only there. The answer is None where it can't run.
    """
    when = when if when is None else ctx.reduce(when)
    if isinstance(when, bool):
        return infer() if when else None
    facts, first = ctx._facts, len(ctx._conditions)
    if isinstance(when, Predicate):
        ctx._facts = facts.assume(when)
    answer, failure = None, None
    try:
        answer = infer()
    except (TooLargeError, PluginError):
        raise
    except ShapeInferError as error:
        failure = error
    finally:
        needed, ctx._facts = ctx._conditions[first:], facts
        del ctx._conditions[first:]
    if when is None:
        ctx._may_hide_conditions |= bool(needed or failure)
        if failure:
            ctx.warn(failure.code, f"a body that may or may not run would fail: {failure.message}")
    elif failure:
        ctx.require(negate(when), failure.message)
    else:
        for condition in needed:
            ctx.require(negate(when) | condition.predicate, f"where its body runs, {condition.reason}")
    return answer


class Mark:
    """A point in an inference that it can go back to."""

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self.facts, self.hiding = ctx._facts, ctx._may_hide_conditions
        self.conditions, self.problems, self.names = len(ctx._conditions), len(ctx._problems), ctx._fresh_count

    def new_names(self) -> set[str]:
        return {f"_{number}" for number in range(self.names + 1, self._ctx._fresh_count + 1)}

    def go_back(self) -> None:
        """Forget the conditions, warnings and names that came since. A name is never given twice."""
        ctx = self._ctx
        ctx._facts, ctx._may_hide_conditions = self.facts, self.hiding
        del ctx._conditions[self.conditions :], ctx._problems[self.problems :]
        for name in self.new_names():
            ctx._symbols.pop(name, None)


@contextmanager
def trial(ctx: Context) -> Iterator[Mark]:
    """Leave no trace of what is inferred inside."""
    mark = Mark(ctx)
    try:
        yield mark
    finally:
        mark.go_back()
