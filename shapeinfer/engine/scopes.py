"""Inference that holds only sometimes: in a branch, in a loop's body, or as a trial."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from shapeinfer.dims import Predicate, Truth, negate
from shapeinfer.engine.context import Context
from shapeinfer.engine.records import Branches
from shapeinfer.engine.state import Mark, state_of
from shapeinfer.errors import PluginError, ShapeInferError, TooLargeError

_Answer = TypeVar("_Answer")


def conditionally(ctx: Context, when: Truth | None, infer: Callable[[], _Answer]) -> _Answer | None:
    """Infer something that runs only at the sizes where `when` holds; None means that data decides.

    What it needs is required only there. The answer is None where it can't run.
    """
    if when is not None:
        when = ctx.reduce(when)
    if isinstance(when, bool):
        return infer() if when else None

    state = state_of(ctx)
    mark = Mark(state)
    if isinstance(when, Predicate):
        state.facts = state.facts.assume(when)
    answer, failure = None, None
    try:
        answer = infer()
    except (TooLargeError, PluginError):
        raise
    except ShapeInferError as error:
        failure = error
    finally:
        needed, records = mark.take_conditions(), mark.take_records()

    if records and not failure:
        state.records.append(Branches(when, records))
    if when is None:
        if needed or failure:
            ctx.incomplete()
        if failure:
            ctx.warn(failure.code, f"a body that may or may not run would fail: {failure.message}")
    elif failure:
        ctx.require(negate(when), failure.message)
    else:
        for condition in needed:
            ctx.require(negate(when) | condition.predicate, f"where its body runs, {condition.reason}")
    return answer


@contextmanager
def trial(ctx: Context) -> Iterator[Mark]:
    """Leave no trace of what is inferred inside."""
    mark = Mark(state_of(ctx))
    try:
        yield mark
    finally:
        mark.go_back()
