"""Joining the elements of a sequence into one tensor."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer.dims import Dim, Truth, eq, if_else, negate
from shapeinfer.dims.sums import total
from shapeinfer.engine.context import Context
from shapeinfer.engine.state import state_of
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import InvalidInputsError
from shapeinfer.limits import get_limits
from shapeinfer.ops.concatenation import concat, stack
from shapeinfer.ops.containers import POSITION, Run, SequenceInfo, element_at, shape_by_position
from shapeinfer.ops.each_index import require_for_each
from shapeinfer.shapes import is_empty, normalize_axis


def concat_sequence(
    ctx: Context,
    items: Tensor,
    axis: int,
    *,
    new_axis: bool = False,
    allow_empty: bool = False,
    check_empty_elements: bool = True,
) -> Tensor:
    """Join the elements of a sequence along an axis. With `new_axis`, stack them.

    The sequence can't be empty, unless `allow_empty`: the other sizes are then those that its elements would have.
    Without `check_empty_elements`, a tensor without elements needn't agree with the others on its sizes.
    """
    info = SequenceInfo.of(items)
    if info.length is not None and not allow_empty:
        ctx.require(info.length >= 1, "the sequence can't be empty")
    listed = info.listed(get_limits().max_value_size)
    may_skip_checks = not check_empty_elements and any(ctx.decide(_is_empty(run)) is not False for run in info.runs)
    fit_anyway = len({_other_sizes(run, None if new_axis else axis) for run in listed or ()}) == 1
    if listed and (fit_anyway or not may_skip_checks) and not any(None in (run.shape or ()) for run in info.runs):
        tensors = [run.one(ctx) for run in listed]
        return stack(ctx, tensors, axis) if new_axis else concat(ctx, tensors, axis)

    common = info.common()
    if common.shape is None:
        ranks = {len(run.shape) for run in info.runs if run.shape is not None and _has_elements(ctx, run) is True}
        if len(ranks) > 1:
            raise InvalidInputsError(f"the elements must have one rank: found {sorted(ranks)}", found=sorted(ranks))
        ctx.missing(items, "the sequence")
        return Tensor(None, common.dtype)
    rank = len(common.shape)
    axis = normalize_axis(axis, rank + 1 if new_axis else rank)
    others = [other for other in range(rank) if new_axis or other != axis]
    shape = [_shared_size(ctx, info.runs, other, check_empty_elements) for other in others]
    if not new_axis:
        shape.insert(axis, _total_size(ctx, info.runs, axis))
    elif common.length is None:
        shape.insert(axis, ctx.fresh("data", 0 if allow_empty else 1))
    else:
        shape.insert(axis, common.length)
    return Tensor(tuple(shape), common.dtype)


def _has_elements(ctx: Context, run: Run) -> Truth | None:
    return None if run.length is None else ctx.reduce(run.length >= 1)


def _is_empty(run: Run) -> Truth:
    """That an element is an empty tensor, as far as its sizes are known. It may depend on `POSITION`."""
    return is_empty([size for size in shape_by_position(run) or () if size is not None])


def _other_sizes(run: Run, axis: int | None) -> tuple[Dim | None, ...] | None:
    if run.shape is None or axis is None:
        return run.shape
    axis = normalize_axis(axis, len(run.shape))
    return (*run.shape[:axis], *run.shape[axis + 1 :])


def _size(run: Run, axis: int) -> Dim | None:
    shape = shape_by_position(run)
    return shape[axis] if shape else None


def _shared_size(ctx: Context, runs: Sequence[Run], axis: int, check_empty_elements: bool) -> Dim:
    """The size that all elements must have on an axis."""
    sizes = {run.shape[axis] if run.shape else None for run in runs}
    if len(sizes) == 1 and (only := sizes.pop()) is not None:
        return only
    shared = _leading_size(ctx, runs, axis, check_empty_elements)
    for run in runs:
        size = _size(run, axis)
        if run.length is None or size is None:
            ctx.incomplete()
            continue
        agrees = eq(size, shared) | (not check_empty_elements and _is_empty(run))
        require_for_each(ctx, agrees, POSITION, run.length, f"the elements must agree on the size of axis {axis}")
    return shared


def _leading_size(ctx: Context, runs: Sequence[Run], axis: int, check_empty_elements: bool) -> Dim:
    """The size of the first element that is checked, or else of the very first."""
    candidates: list[tuple[Truth, Dim]] = []  # where each run's first element exists, and its size
    checked: list[tuple[Truth, Dim]] = []
    is_known = True
    for run in runs:
        first = element_at(run, 0)
        exists, size = _has_elements(ctx, run), _size(first, axis)
        if exists is None or size is None:
            is_known = False
            continue
        is_checked = exists
        if not check_empty_elements:
            is_checked = ctx.reduce(exists & negate(_is_empty(first)))
            # An unknown size may be 0, and a later element may be the first that isn't empty.
            if None in (first.shape or ()) or not _empty_from_the_start(ctx, run, first):
                is_known = False
                continue
        if is_checked is True:
            return size
        candidates.append((exists, size))
        checked.append((is_checked, size))
    if not is_known:
        return ctx.fresh("data")
    _, shared = candidates[-1]
    for test, size in reversed(checked if check_empty_elements else checked + candidates):
        shared = if_else(test, size, shared)
    return shared


def _empty_from_the_start(ctx: Context, run: Run, first: Run) -> bool:
    """Whether all elements of a run are known to be empty wherever the first one is."""
    is_first_empty = ctx.reduce(_is_empty(first))
    if is_first_empty is False or _is_empty(run) is _is_empty(first):
        return True
    return state_of(ctx).facts.assume(is_first_empty).reduce(_is_empty(run)) is True


def _total_size(ctx: Context, runs: Sequence[Run], axis: int) -> Dim:
    facts = state_of(ctx).facts
    sums = []
    for run in runs:
        size = _size(run, axis)
        if run.length is not None and size is not None:
            sums.append(total(size, POSITION, run.length, facts))
    known = [own for own in sums if own is not None]
    return sum(known) if len(known) == len(runs) else ctx.fresh("data", sum(known))
