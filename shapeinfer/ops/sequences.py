"""Operations on sequences of tensors, which some frameworks call lists or arrays."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod

from shapeinfer.dims import Dim, ceil_div, eq, if_else
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Span, Tensor
from shapeinfer.ops import summaries, values
from shapeinfer.ops.branches import join
from shapeinfer.ops.concatenation import split
from shapeinfer.ops.containers import (
    POSITION,
    Run,
    SequenceInfo,
    element_at,
    plain_tensor,
    rearranged,
    sequence,
)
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
        own = (run if index is None else element_at(run, index - start)).one(ctx)
        element = own if element is None else join(ctx, own, element, test)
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
    runs = []
    for run, start, end in _extents(info):
        first = ctx.maximum(index, start)
        runs.append(rearranged(run, ctx.maximum(end - first, 0), POSITION + first - start))
    return runs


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
        return _parts_of(x, count, (*before, part_size, *after))

    if sizes is None:
        if isinstance(size, int) and x.content is not None and values.small(shape) is not None:
            slices = split(ctx, x, axis, [1] * size)  # one by one, to keep their values
            return sequence([part if keep_dims else squeeze(ctx, part, [axis]) for part in slices], x.dtype)
        return sequence([parts(size, 1) if keep_dims else _parts_of(x, size, (*before, *after))])
    if sizes.shape is None:
        ctx.missing(sizes, "the split")
        return sequence([parts(None, None)])
    if sizes.shape:
        (count,) = ctx.dims(sizes, 1, what="the split")
        if sizes.value is None and (each := _uniform_value(sizes)) is not None:
            ctx.require(eq(count, 0) | (each >= 0), "a part's size can't be negative", found=each)
            ctx.merge(size, count * each, f"the parts must add up to the {ctx.describe_axis(axis, len(shape))}")
            return sequence([parts(count, each)], x.dtype)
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


def _parts_of(x: Tensor, count: Dim | None, shape: tuple[Dim | None, ...]) -> Run:
    """Parts of a tensor. Where all its elements are the same, so are theirs."""
    uniform = _uniform_value(x)
    sizes = [size for size in shape if size is not None]
    if uniform is None or len(sizes) < len(shape):
        return Run(count, shape, x.dtype)
    small = values.small(sizes)
    return Run(count, shape, x.dtype, Span(uniform, uniform) if small is None else (uniform,) * prod(small))


def _uniform_value(x: Tensor) -> Dim | None:
    """The whole number that all elements of a tensor are, where they are known to be the same."""
    bounds = summaries.bounds_of(x)
    return bounds.low if bounds is not None and bounds.low == bounds.high else None
