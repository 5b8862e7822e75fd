"""Tensors that differ from one size to another in a way that no formula tells, as in their rank.

No rule takes such a tensor: the walk calls a rule once for each case. A rule gets one only from an operation or from
its body. Unless it joins or returns that tensor, the cases are lost, and the answer is incomplete.
"""

from __future__ import annotations

from shapeinfer.dims.facts import Facts
from shapeinfer.engine.context import Context, cases_given_to
from shapeinfer.engine.state import state_of
from shapeinfer.engine.tensor import Cases, Tensor

MAX_CASES = 16  # of one tensor; four sizes that may each be 1 have this many


def has_cases(tensor: Tensor | None) -> bool:
    return tensor is not None and type(tensor.detail) is Cases


def cases_of(tensor: Tensor) -> list[Tensor]:
    """All that a tensor may be, each without cases."""
    cases = tensor.detail
    if isinstance(cases, Cases):
        return cases_of(cases.then) + cases_of(cases.otherwise)
    return [tensor]


def without_cases(tensor: Tensor) -> Tensor:
    """What all cases have in common."""
    return Tensor(tensor.shape, tensor.dtype) if has_cases(tensor) else tensor


def resolved(tensor: Tensor, facts: Facts) -> Tensor:
    """A tensor without the cases that the facts rule out."""
    cases = tensor.detail
    if not isinstance(cases, Cases):
        return tensor
    verdict = facts.reduce(cases.test)
    if isinstance(verdict, bool):
        return resolved(cases.then if verdict else cases.otherwise, facts)
    return tensor._replace(detail=Cases(cases.test, resolved(cases.then, facts), resolved(cases.otherwise, facts)))


def give(ctx: Context, tensor: Tensor) -> Tensor:
    """Hand a tensor to the running rule, which from now on answers for its cases."""
    if has_cases(tensor):
        state_of(ctx).has_cases = True
        cases_given_to(ctx)[tensor] = False
    return tensor


def take_back(ctx: Context, tensor: Tensor) -> Tensor:
    """Take a tensor from the running rule. If the rule has changed it, its cases no longer describe it."""
    if not has_cases(tensor):
        return tensor
    given = cases_given_to(ctx)
    if tensor not in given:
        return without_cases(tensor)
    given[tensor] = True
    return tensor


def has_lost_a_rank(ctx: Context) -> bool:
    """Whether the rule has kept a tensor whose rank depends on the sizes, and so can't have checked it."""
    return any(tensor.shape is None and not came_back for tensor, came_back in cases_given_to(ctx).items())
