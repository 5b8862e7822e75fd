"""Taking a part of some axes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

from shapeinfer import shapes
from shapeinfer.dims import Dim
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor, Value
from shapeinfer.ops import positions, summaries, values
from shapeinfer.ops.axis_maps import moving
from shapeinfer.ops.axis_maps.recording import described_by
from shapeinfer.shapes import normalize_axes
from shapeinfer.shapes.constraints import Cause

# What the greatest and the least integers mean as bounds; see `slice_ranges`.
Extremes: TypeAlias = Literal["number", "edge", "open"]

_INT32_MAX = 2**31 - 1
_INT64_MAX = 2**63 - 1
_INT32_TO_INT64: dict[Dim | None, Dim] = {_INT32_MAX: _INT64_MAX, -_INT32_MAX - 1: -_INT64_MAX - 1}


class Cut(NamedTuple):
    """`start:stop:step` on one axis; None runs from or to the edge.

    Where a bound isn't known, `unknown` gives the cause for the length's new name.
    """

    start: Dim | None = None
    stop: Dim | None = None
    step: Dim = 1
    unknown: Cause | None = None


@described_by(moving.slice_axes)
def slice_axes(ctx: Context, x: Tensor, cuts: Mapping[int, Cut], *, keep_first: bool = False) -> Tensor:
    """Cut some axes, counted from the start, as Python does. For `keep_first`, see `shapes.slice_range`."""
    if x.shape is None:
        return x.with_shape(None)
    shape = list(x.shape)
    runs: dict[int, tuple[Dim | None, Dim]] = {}
    for axis, cut in cuts.items():
        size = shape[axis]
        if cut.unknown:
            first, length = None, ctx.fresh(cut.unknown, 0, size)
        else:
            first, length = shapes.slice_range(ctx, size, cut.start, cut.stop, cut.step, keep_first=keep_first)
        shape[axis] = length
        runs[axis] = first, cut.step
    return part_of(ctx, x, shape, runs)


def part_of(ctx: Context, x: Tensor, shape: Sequence[Dim], runs: Mapping[int, tuple[Dim | None, Dim]]) -> Tensor:
    """The part of this shape. `runs` has the first index and the step of each axis that is cut."""
    if x.content is None:
        return x.with_shape(shape)
    if (value := _listed_part(x, shape, runs)) is not None:
        return Tensor(tuple(shape), x.dtype, value)

    def sources() -> list[Dim] | None:
        indices = positions.positions(len(shape))
        for axis, (first, step) in runs.items():
            if first is None:
                return None
            indices[axis] = first + step * indices[axis]
        return indices

    # A slice that is as long as its axis has all of it, in either direction.
    return summaries.moved(ctx, x, shape, sources, keeps_all=tuple(shape) == x.shape)


def _listed_part(x: Tensor, shape: Sequence[Dim], runs: Mapping[int, tuple[Dim | None, Dim]]) -> Value | None:
    if (sizes := values.small(shape)) is None:
        return None
    indices = []
    for axis, size in enumerate(sizes):
        first, step = runs.get(axis, (0, 1))
        if not (isinstance(first, int) and isinstance(step, int)):
            return None
        indices.append(range(first, first + size * step, step))
    value = values.listed(x)
    return None if value is None else values.take(value, x.shape, indices)


def crop(ctx: Context, x: Tensor, axes: Sequence[int], starts: Sequence[Dim], sizes: Sequence[Dim]) -> Tensor:
    """Keep `sizes` elements from `starts` on, along these axes. Unlike a slice, a crop must lie within its axis."""
    if x.shape is None:
        return x.with_shape(None)
    shape = list(x.shape)
    runs = {}
    for axis, start, size in zip(normalize_axes(axes, len(shape)), starts, sizes, strict=True):
        ctx.require(start >= 0, "a crop can't start before its axis", found=start)
        ctx.require(size >= 0, "a crop's size can't be negative", found=size)
        end = start + size
        if (fits := end <= shape[axis]) is not True:
            reason = f"the crop must fit the {ctx.describe_axis(axis, len(shape))}"
            ctx.require(fits, reason, expected=f"at least {end}", found=shape[axis])
        shape[axis] = size
        runs[axis] = start, 1
    return part_of(ctx, x, shape, runs)


def slice_ranges(
    ctx: Context,
    x: Tensor,
    starts: Tensor,
    stops: Tensor,
    steps: Tensor | None = None,
    axes: Tensor | None = None,
    *,
    keep_first: bool = False,
    extremes: Extremes = "number",
) -> Tensor:
    """Take `start:stop:step` along some axes, from input vectors of one length whose values may not be known.

    Without `steps` they are 1, and without `axes` the first axes are cut. For `keep_first`, see `shapes.slice_range`.

    Exporters write a huge bound for "to the edge". With `extremes="edge"`, the least and the greatest int32, in an
    int32 vector, lie beyond any axis. With "open", a stop of the greatest int32 or int64 is no stop at all, even in a
    backward slice.
    """
    vectors = {
        "the list of starts": starts,
        "the list of stops": stops,
        "the list of steps": steps,
        "the list of axes": axes,
    }
    count = common_length(ctx, vectors, "a slice's starts, stops, steps and axes must have one length")
    if x.shape is None:
        return x.with_shape(None)
    rank = len(x.shape)
    if (fits := count <= rank) is not True:
        ctx.require(fits, "too many axes are cut", expected=f"at most {rank}", found=count)

    listed: Sequence[int] | None = None
    if axes is not None:
        listed = ctx.ints(axes, "the axes")
    elif isinstance(count, int):
        listed = range(count)
    else:
        ctx.missing(starts, "the starts")
    if listed is None:
        anywhere = Cut(unknown=ctx.cause(starts if axes is None else axes))
        return slice_axes(ctx, x, dict.fromkeys(range(rank), anywhere))

    firsts = Bounds(ctx, starts, "the starts", extremes)
    lasts = Bounds(ctx, stops, "the stops", extremes)
    strides = None if steps is None else Bounds(ctx, steps, "the steps")
    cuts = {}
    for position, axis in enumerate(normalize_axes(listed, rank)):
        cuts[axis] = cut_at(ctx, position, firsts, lasts, strides)
    return slice_axes(ctx, x, cuts, keep_first=keep_first)


def common_length(ctx: Context, vectors: Mapping[str, Tensor | None], reason: str) -> Dim:
    """The length that these vectors must share, by their names in messages.

    Those that are omitted, or of unknown rank, are passed over.
    """
    count = None
    for name, vector in vectors.items():
        if vector is not None and vector.shape is not None:
            (length,) = ctx.dims(vector, 1, what=name)
            count = length if count is None else ctx.merge(count, length, reason)
    return ctx.fresh("unknown_rank") if count is None else count


class Bounds:
    """The starts, the stops or the steps of several slices, in an input vector.

    It is read when it is first needed, so that a vector which is never used isn't reported as missing.
    """

    def __init__(self, ctx: Context, vector: Tensor, name: str, extremes: Extremes = "number") -> None:
        self.vector = vector
        self.extremes = extremes
        self._ctx = ctx
        self._name = name
        self._entries: tuple[Dim | None, ...] | None = None

    def at(self, position: int) -> Dim | None:
        """One entry, or None where it isn't known."""
        if self._entries is None:
            self._entries = self._ctx.entries(self.vector, self._name) or ()
        entry = self._entries[position] if self._entries else None
        if self.extremes == "edge" and self.vector.dtype == "int32":
            return _INT32_TO_INT64.get(entry, entry)
        return entry


def cut_at(ctx: Context, position: int, starts: Bounds | None, stops: Bounds | None, steps: Bounds | None) -> Cut:
    """The slice at one position of the vectors. None leaves a bound open, or makes the step 1."""
    start = None if starts is None else starts.at(position)
    stop = None if stops is None else stops.at(position)
    step = 1 if steps is None else steps.at(position)
    for bounds, entry in ((starts, start), (stops, stop), (steps, step)):
        if bounds is not None and entry is None:
            return Cut(unknown=ctx.cause(bounds.vector))
    assert step is not None
    if stops is not None and stops.extremes == "open" and stop in (_INT32_MAX, _INT64_MAX):
        stop = None
    return Cut(start, stop, step)


def update_slice(ctx: Context, x: Tensor, update: Tensor, start: Tensor) -> Tensor:
    """`x` with a block replaced, as by XLA's dynamic-update-slice. A `start` that lies too far is moved back."""
    dims = ctx.dims(x)
    ctx.require_shape(start, (len(dims),), "the start")
    for whole, part in zip(dims, ctx.dims(update, len(dims), what="the update"), strict=True):
        ctx.require(part <= whole, "the update must fit the input", expected=f"at most {whole}", found=part)
    return x.without_value()
