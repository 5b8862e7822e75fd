"""Operations on sequences of tensors, which some frameworks call lists or arrays."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shapeinfer.dims import Dim, any_of, ceil_div, eq, if_else
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import InvalidInputsError
from shapeinfer.limits import get_limits
from shapeinfer.ops import values
from shapeinfer.ops.branches import join
from shapeinfer.ops.concatenation import concat, split, stack
from shapeinfer.ops.containers import Run, SequenceInfo, plain_tensor, sequence
from shapeinfer.ops.reshaping import squeeze
from shapeinfer.shapes import normalize_axis

_LAST = Tensor((), "int64", (-1,))


def sequence_at(ctx: Context, items: Tensor, position: Tensor) -> Tensor:
    """One element of a sequence. A negative position counts from the end."""
    info = SequenceInfo.of(items)
    index = _index(ctx, info, position)
    if info.length is None:
        return info.common().one(ctx)
    # From the back, each run that the index may fall in takes over below its own end.
    element = None
    for run, start, end in reversed(list(_extents(info))):
        if index is not None and ctx.decide((index >= start) & (index < end)) is False:
            continue
        test = None if index is None else ctx.reduce(index < end)
        element = run.one(ctx) if element is None else join(ctx, run.one(ctx), element, test)
    return element or info.common().one(ctx)


def sequence_insert(ctx: Context, items: Tensor, element: Tensor, position: Tensor | None = None) -> Tensor:
    """A sequence with one more element, by default at its end."""
    new = Run.of(plain_tensor(element))
    info = SequenceInfo.of(items)
    if position is None:
        return sequence((*info.runs, new), info.dtype)
    index = _index(ctx, info, position, may_be_the_end=True)
    if index is None:
        return sequence([SequenceInfo((*info.runs, new)).common()], info.dtype)
    return sequence([*_runs_before(ctx, info, index), new, *_runs_from(ctx, info, index)], info.dtype)


def sequence_erase(ctx: Context, items: Tensor, position: Tensor | None = None) -> Tensor:
    """A sequence without one of its elements, by default the last."""
    info = SequenceInfo.of(items)
    index = _index(ctx, info, position or _LAST)
    if index is None:
        rest = info.common()
        return sequence([rest.with_length(None if rest.length is None else rest.length - 1)], info.dtype)
    return sequence([*_runs_before(ctx, info, index), *_runs_from(ctx, info, index + 1)], info.dtype)


def _index(ctx: Context, info: SequenceInfo, position: Tensor, *, may_be_the_end: bool = False) -> Dim | None:
    """A position counted from the start, where it is known."""
    index = None
    # Where all elements look alike, an unknown position is no loss, and so gets no warning.
    if position.content is not None or len(info.runs) > 1:
        index = ctx.scalar(position, "the position")
    length = info.length
    if length is None:
        return None
    positions = length + 1 if may_be_the_end else length
    ctx.require(positions >= 1, "the sequence can't be empty")
    if index is None:
        return None
    fits = (index >= -length) & (index < positions)
    ctx.require(fits, f"the position must lie within a sequence of length {length}", found=index)
    return if_else(ctx.reduce(index < 0), index + length, index)


def _extents(info: SequenceInfo) -> Iterator[tuple[Run, Dim, Dim]]:
    """Each run of a sequence of known length, with its start and its end."""
    start: Dim = 0
    for run in info.runs:
        assert run.length is not None
        end = start + run.length
        yield run, start, end
        start = end


def _runs_before(ctx: Context, info: SequenceInfo, index: Dim) -> list[Run]:
    return [run.with_length(ctx.maximum(ctx.minimum(index, end) - start, 0)) for run, start, end in _extents(info)]


def _runs_from(ctx: Context, info: SequenceInfo, index: Dim) -> list[Run]:
    return [run.with_length(ctx.maximum(end - ctx.maximum(index, start), 0)) for run, start, end in _extents(info)]


def split_to_sequence(
    ctx: Context, x: Tensor, axis: int, sizes: Tensor | None = None, *, keep_dims: bool = True
) -> Tensor:
    """Cut an axis into a sequence.

    `sizes` is a vector with each part's size, or a scalar with the size of all parts but a shorter last one.
    Without it, each part is one slice, and loses the axis unless `keep_dims`.
    """
    shape = plain_tensor(x).shape
    if shape is None:
        return sequence([Run(None, None, x.dtype)])
    axis = normalize_axis(axis, len(shape))
    size, before, after = shape[axis], shape[:axis], shape[axis + 1 :]

    def parts(count: Dim | None, part_size: Dim | None) -> Run:
        return Run(count, (*before, part_size, *after), x.dtype)

    if sizes is None:
        if isinstance(size, int) and x.content is not None and values.small(shape) is not None:
            slices = split(ctx, x, axis, [1] * size)  # one by one, to keep their values
            return sequence([part if keep_dims else squeeze(ctx, part, [axis]) for part in slices], x.dtype)
        return sequence([parts(size, 1) if keep_dims else Run(size, (*before, *after), x.dtype)])
    if sizes.shape is None:
        ctx.missing(sizes, "the split")
        return sequence([parts(None, None)])
    if sizes.shape:
        (count,) = ctx.dims(sizes, 1, what="the split")
        listed = ctx.sizes(sizes, "the split")
        if listed is None:
            return sequence([parts(count, None)])
        return sequence(split(ctx, x, axis, listed), x.dtype)

    chunk = ctx.scalar(sizes, "the split")
    if chunk is None:
        return sequence([parts(ctx.fresh(ctx.cause(sizes), ctx.minimum(size, 1), size), None)])
    ctx.require(chunk >= 1, "a chunk's size must be 1 or more", found=chunk)
    if ctx.decide(eq(size % chunk, 0)):
        return sequence([parts(size // chunk, chunk)])
    before_last = ctx.maximum(ceil_div(size, chunk) - 1, 0)
    return sequence([parts(before_last, chunk), parts(ctx.minimum(size, 1), size - before_last * chunk)])


def concat_sequence(ctx: Context, items: Tensor, axis: int, *, new_axis: bool = False) -> Tensor:
    """Join the elements of a sequence, which can't be empty, along an axis. With `new_axis`, stack them."""
    info = SequenceInfo.of(items)
    if info.length is not None:
        ctx.require(info.length >= 1, "the sequence can't be empty")
    listed = info.listed(get_limits().max_value_size)
    if listed is not None and not any(None in (run.shape or ()) for run in listed):
        tensors = [run.one(ctx) for run in listed]
        if new_axis:
            return stack(ctx, tensors, axis)
        return concat(ctx, tensors, axis)

    common = info.common()
    if common.shape is None:
        ranks = {len(run.shape) for run in info.runs if run.shape is not None and _has_elements(ctx, run.length)}
        if len(ranks) > 1:
            raise InvalidInputsError(f"the elements must have one rank: found {sorted(ranks)}", found=sorted(ranks))
        ctx.missing(items, "the sequence")
        return Tensor(None, common.dtype)
    rank = len(common.shape)
    axis = normalize_axis(axis, rank + 1 if new_axis else rank)
    shape = [_shared_size(ctx, info.runs, other) for other in range(rank) if new_axis or other != axis]
    if not new_axis:
        shape.insert(axis, _total_size(ctx, info.runs, axis))
    elif common.length is None:
        shape.insert(axis, ctx.fresh("data", 1))
    else:
        shape.insert(axis, common.length)
    return Tensor(tuple(shape), common.dtype)


def _has_elements(ctx: Context, length: Dim | None) -> bool:
    return length is not None and bool(ctx.decide(length >= 1))


class _KnownRun(NamedTuple):
    length: Dim
    size: Dim


def _known_runs(runs: Sequence[Run], axis: int) -> list[_KnownRun]:
    """The runs whose length, and whose size on an axis, are known."""
    known = []
    for run in runs:
        size = run.shape[axis] if run.shape else None
        if run.length is not None and size is not None:
            known.append(_KnownRun(run.length, size))
    return known


def _shared_size(ctx: Context, runs: Sequence[Run], axis: int) -> Dim:
    """The size that all elements must have on an axis. A run that is empty has no say."""
    sizes = [run.shape[axis] for run in runs if run.shape]
    if sizes[0] is not None and len(set(sizes)) == 1:
        return sizes[0]
    known = _known_runs(runs, axis)
    shared = next((size for length, size in known if _has_elements(ctx, length)), None)
    if shared is None and len(known) == len(runs):
        # Any run may be empty, so it is the size of one that isn't.
        shared = known[-1].size
        for length, size in known:
            shared = if_else(ctx.reduce(length >= 1), size, shared)
    elif shared is None:
        shared = ctx.fresh("data")
    for length, size in known:
        agrees = any_of([eq(length, 0), eq(size, shared)])
        ctx.require(agrees, f"the elements must agree on the size of axis {axis}", expected=shared, found=size)
    return shared


def _total_size(ctx: Context, runs: Sequence[Run], axis: int) -> Dim:
    known = _known_runs(runs, axis)
    total = sum(length * size for length, size in known)
    return total if len(known) == len(runs) else ctx.fresh("data", total)
