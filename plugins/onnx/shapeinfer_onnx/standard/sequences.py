"""The operators that make, change and take apart sequences."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from shapeinfer import Context, InvalidInputsError, Params, Tensor, get_limits, ops, shapes
from shapeinfer.dialect import constant, example, typed
from shapeinfer.dims import Dim, any_of, ceil_div, eq, if_else
from shapeinfer.params import Flag, Int
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.element_types import ElementType
from shapeinfer_onnx.standard.containers import Items, Run, items_of, require_tensors, sequence

TWO_ITEMS: dict[str, Any] = {"items": [typed("float32", 2, 3), typed("float32", 4, 3)]}


class EmptyParams(Params):
    dtype: ElementType = "float32"


class SplitParams(Params):
    axis: Int = 0
    keepdims: Flag = True


class ConcatParams(Params):
    axis: Int
    new_axis: Flag = False


@onnx.rule("SequenceEmpty", since=11, kind="sequence", example=example(dtype="int64"))
def sequence_empty(ctx: Context, params: EmptyParams) -> Tensor:
    """A sequence without elements."""
    return sequence((), params.dtype)


@onnx.rule("SequenceConstruct", since=11, kind="sequence", example=example([2, 3], [4, 3]))
def sequence_construct(ctx: Context, params: Params, first: Tensor, *others: Tensor) -> Tensor:
    """A sequence of the inputs, whose shapes may differ."""
    require_tensors((first, *others))
    return sequence(map(Run.of, (first, *others)))


@onnx.rule("SequenceLength", since=11, kind="sequence", example=example(TWO_ITEMS))
def sequence_length(ctx: Context, params: Params, input_sequence: Tensor) -> Tensor:
    """The number of elements in a sequence."""
    length = items_of(input_sequence).length
    return Tensor((), "int64", (ctx.fresh("data") if length is None else length,))


@onnx.rule("SequenceAt", since=11, kind="sequence", example=example(TWO_ITEMS, constant(-1)))
def sequence_at(ctx: Context, params: Params, input_sequence: Tensor, position: Tensor) -> Tensor:
    """One element of a sequence."""
    items = items_of(input_sequence)
    index = _index(ctx, items, position, 0)
    if items.length is None:
        return items.common().one(ctx)
    # From the back, each run that the index may fall in takes over below its own end.
    element = None
    for run, start, end in reversed(list(_spans(items))):
        if index is None or ctx.decide((index >= start) & (index < end)) is not False:
            test = None if index is None else ctx.reduce(index < end)
            element = run.one(ctx) if element is None else ops.join(ctx, run.one(ctx), element, test)
    return element or items.common().one(ctx)


@onnx.rule("SequenceInsert", since=11, kind="sequence", example=example(TWO_ITEMS, [5, 3], constant(1)))
def sequence_insert(
    ctx: Context, params: Params, input_sequence: Tensor, tensor: Tensor, position: Tensor | None = None
) -> Tensor:
    """A sequence with one more element, by default at its end."""
    require_tensors([tensor])
    items, new = items_of(input_sequence), Run.of(tensor)
    if position is None:
        return sequence((*items.runs, new), items.dtype)
    index = _index(ctx, items, position, 1)
    if index is None:
        return sequence([Items((*items.runs, new)).common()], items.dtype)
    return sequence([*_before(ctx, items, index), new, *_from(ctx, items, index)], items.dtype)


@onnx.rule("SequenceErase", since=11, kind="sequence", example=example(TWO_ITEMS, constant(0)))
def sequence_erase(ctx: Context, params: Params, input_sequence: Tensor, position: Tensor | None = None) -> Tensor:
    """A sequence without one of its elements, by default the last."""
    items = items_of(input_sequence)
    index = _index(ctx, items, position or Tensor((), "int64", (-1,)), 0)
    if index is None:
        rest = items.common()
        return sequence([rest._replace(length=None if rest.length is None else rest.length - 1)], items.dtype)
    return sequence([*_before(ctx, items, index), *_from(ctx, items, index + 1)], items.dtype)


def _index(ctx: Context, items: Items, position: Tensor, spare: int) -> Dim | None:
    """A position counted from the start, which may lie `spare` places past the last element."""
    length = items.length
    # Where all elements look alike, it doesn't matter which is meant.
    index = ctx.scalar(position, "the position") if position.content is not None or len(items.runs) > 1 else None
    if length is None:
        return None
    ctx.require(length + spare >= 1, "the sequence can't be empty")
    if index is None:
        return None
    fits = (index >= -length) & (index < length + spare)
    ctx.require(fits, f"the position must lie within a sequence of length {length}", found=index)
    return if_else(ctx.reduce(index < 0), index + length, index)


def _spans(items: Items) -> Iterator[tuple[Run, Dim, Dim]]:
    start: Dim = 0
    for run in items.runs:
        assert run.length is not None
        end = start + run.length
        yield run, start, end
        start = end


def _before(ctx: Context, items: Items, index: Dim) -> list[Run]:
    return [run._replace(length=ctx.maximum(ctx.minimum(index, b) - a, 0)) for run, a, b in _spans(items)]


def _from(ctx: Context, items: Items, index: Dim) -> list[Run]:
    return [run._replace(length=ctx.maximum(b - ctx.maximum(index, a), 0)) for run, a, b in _spans(items)]


@onnx.rule("SplitToSequence", since=11, kind="sequence", example=example([2, 7], constant(3), axis=1))
def split_to_sequence(ctx: Context, params: SplitParams, input: Tensor, split: Tensor | None = None) -> Tensor:
    """Cut an axis into a sequence: by a list of sizes, into chunks of one size, or into single slices."""
    require_tensors([input])
    if input.shape is None:
        return sequence([Run(None, None, input.dtype)])
    axis = shapes.normalize_axis(params.axis, len(input.shape))
    size, before, after = input.shape[axis], input.shape[:axis], input.shape[axis + 1 :]

    def run(length: Dim | None, *own: Dim | None) -> Run:
        return Run(length, (*before, *own, *after), input.dtype)

    if split is not None and split.shape == () and not params.keepdims:
        # The standard ignores keepdims here; onnxruntime drops the axis, and exporters count on that.
        if (chunk := ctx.scalar(split, "the split")) is not None:
            ctx.merge(1, chunk, "without keepdims, a chunk's size must be 1")
        split = None
    if split is None:
        if input.content is None or not isinstance(size, int) or ops.small(input.shape) is None:
            return sequence([run(size, 1) if params.keepdims else run(size)])
        slices = ops.split(ctx, input, axis, [1] * size)
        return sequence((Run.of(s if params.keepdims else ops.squeeze(ctx, s, [axis])) for s in slices), input.dtype)
    if split.shape is None:
        ctx.missing(split, "the split")
        return sequence([run(None, None)])
    if split.shape:
        (count,) = ctx.dims(split, 1, what="the split")
        sizes = ctx.sizes(split, "the split")
        if sizes is None:
            return sequence([run(count, None)])
        return sequence(map(Run.of, ops.split(ctx, input, axis, sizes)), input.dtype)
    chunk = ctx.scalar(split, "the split")
    if chunk is None:
        return sequence([run(ctx.fresh(ctx.cause(split), ctx.minimum(size, 1), size), None)])
    ctx.require(chunk >= 1, "a chunk's size must be 1 or more", found=chunk)
    if ctx.decide(eq(size % chunk, 0)):
        return sequence([run(size // chunk, chunk)])
    whole = ctx.maximum(ceil_div(size, chunk) - 1, 0)
    return sequence([run(whole, chunk), run(ctx.minimum(size, 1), size - whole * chunk)])


@onnx.rule("ConcatFromSequence", since=11, kind="sequence", example=example(TWO_ITEMS, axis=0))
def concat_from_sequence(ctx: Context, params: ConcatParams, input_sequence: Tensor) -> Tensor:
    """Join a sequence's elements along an axis, or stack them along a new one."""
    items = items_of(input_sequence)
    if items.length is not None:
        ctx.require(items.length >= 1, "the sequence can't be empty")
    listed = items.listed(get_limits().max_value_size)
    if listed is not None and not any(None in (run.shape or ()) for run in listed):
        tensors = [run.one(ctx) for run in listed]
        if params.new_axis:
            tensors = [ops.unsqueeze(ctx, tensor, [params.axis]) for tensor in tensors]
        return ops.concat(ctx, tensors, params.axis)
    common = items.common()
    if common.shape is None:
        ranks = {len(run.shape) for run in items.runs if run.shape is not None and _is_there(ctx, run)}
        if len(ranks) > 1:
            raise InvalidInputsError(f"the elements must have one rank: found {sorted(ranks)}", found=sorted(ranks))
        ctx.missing(input_sequence, "the sequence")
        return Tensor(None, common.dtype)
    rank = len(common.shape)
    axis = shapes.normalize_axis(params.axis, rank + params.new_axis)
    shape = [_shared_size(ctx, items.runs, own) for own in range(rank) if params.new_axis or own != axis]
    if params.new_axis:
        shape.insert(axis, ctx.fresh("data", 1) if common.length is None else common.length)
    else:
        shape.insert(axis, _total_size(ctx, items.runs, axis))
    return Tensor(tuple(shape), common.dtype)


def _is_there(ctx: Context, run: Run) -> bool:
    return run.length is not None and bool(ctx.decide(run.length >= 1))


def _shared_size(ctx: Context, runs: Sequence[Run], axis: int) -> Dim:
    """The size that all elements must have on an axis. A run that is empty has no say."""
    sizes = [(run.length, run.shape[axis]) for run in runs if run.shape]
    if sizes[0][1] is not None and all(size == sizes[0][1] for _, size in sizes):
        return sizes[0][1]
    known = [(length, size) for length, size in sizes if length is not None and size is not None]
    shared = next((size for length, size in known if ctx.decide(length >= 1)), None)
    if shared is None:
        shared = known[-1][1] if len(known) == len(runs) else ctx.fresh("data")
        for length, size in known if len(known) == len(runs) else ():
            shared = if_else(ctx.reduce(length >= 1), size, shared)
    for length, size in known:
        agrees = any_of([eq(length, 0), eq(size, shared)])
        ctx.require(agrees, f"the elements must agree on the size of axis {axis}", expected=shared, found=size)
    return shared


def _total_size(ctx: Context, runs: Sequence[Run], axis: int) -> Dim:
    parts = [(run.length, run.shape[axis]) for run in runs if run.shape]
    known = [length * size for length, size in parts if length is not None and size is not None]
    return sum(known) if len(known) == len(runs) else ctx.fresh("data", sum(known))
