"""Taking a slice, and writing into one."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops, shapes
from shapeinfer.dialect import constant, example
from shapeinfer.params import Flags
from shapeinfer_openvino.dialect import openvino

_INT32_EDGES = {2**31 - 1: 2**63 - 1, -(2**31): -(2**63)}


class Masks(Params):
    begin_mask: Flags = ()
    end_mask: Flags = ()
    new_axis_mask: Flags = ()
    shrink_axis_mask: Flags = ()
    ellipsis_mask: Flags = ()


def _widened(bound: Tensor) -> Tensor:
    """Converters write the ends of int32 for "to the edge", which needs no `min` in a formula."""
    value = ops.listed(bound) if bound.dtype == "int32" else None
    if value and not _INT32_EDGES.keys().isdisjoint(value):
        return bound._replace(content=tuple(_INT32_EDGES.get(e, e) if isinstance(e, int) else e for e in value))
    return bound


@openvino.rule(
    "StridedSlice",
    since=1,
    kind="rearrange",
    example=example(
        [2, 12, 6],
        constant([0, 1, 0]),
        constant([0, -1, 4]),
        constant([1, 2, 1]),
        begin_mask=[1, 0, 0],
        end_mask=[1, 0, 0],
        new_axis_mask=[0, 0, 0],
        shrink_axis_mask=[0, 0, 0],
        ellipsis_mask=[0, 0, 0],
    ),
)
def strided_slice(
    ctx: Context, params: Masks, x: Tensor, begin: Tensor, end: Tensor, strides: Tensor | None = None
) -> Tensor:
    """Index as NumPy does; a 1 in begin_mask or end_mask leaves that bound open."""
    masks = {
        "from_edge": params.begin_mask,
        "to_edge": params.end_mask,
        "ellipsis": params.ellipsis_mask,
        "new_axis": params.new_axis_mask,
        "shrink": params.shrink_axis_mask,
    }
    places = {name: {place for place, is_set in enumerate(mask) if is_set} for name, mask in masks.items()}
    return ops.strided_slice(ctx, x, _widened(begin), _widened(end), strides, keep_first=True, **places)


@openvino.rule(
    "Slice",
    since=8,
    kind="rearrange",
    example=example([2, 12, 6], constant([1, -1]), constant([10, 0]), constant([2, -1]), constant([1, 2])),
)
def slice_(
    ctx: Context, params: Params, x: Tensor, start: Tensor, stop: Tensor, step: Tensor, axes: Tensor | None = None
) -> Tensor:
    """Cut axes as Python does, except that a backward slice that starts before its axis starts at element 0."""
    size = ctx.match(start=(start, "count"), stop=(stop, "count"), step=(step, "count"), axes=(axes, "count"))
    count = size["count"]
    ctx.require_rank(x, min_rank=1)
    if x.shape is None:
        return x.with_shape(None)
    ctx.require(count <= len(x.shape), "too many axes are cut", expected=f"at most {len(x.shape)}", found=count)
    named = ctx.ints(axes, "the axes") if axes else range(count) if isinstance(count, int) else None
    if named is None:
        return ops.unknown_sizes(ctx, x, axes or start, at_most=True)
    vectors = {"the start": start, "the stop": stop, "the step": step}
    entries = [ctx.entries(_widened(vector), what) or (None,) * len(named) for what, vector in vectors.items()]
    cuts = {}
    for axis, first, last, stride in zip(shapes.normalize_axes(named, len(x.shape)), *entries, strict=True):
        if first is None or last is None or stride is None:
            cuts[axis] = ops.Cut(unknown=ctx.cause(start if first is None else stop if last is None else step))
        else:
            cuts[axis] = ops.Cut(first, last, stride)
    return ops.slice_axes(ctx, x, cuts, keep_first=True)


@openvino.rule(
    "SliceScatter",
    since=15,
    kind="rearrange",
    example=example([2, 12, 6], [2, 5, 6], constant([1]), constant([10]), constant([2]), constant([1])),
    inputs=["x", "updates", "start", "stop", "step", "axes?"],
)
def slice_scatter(ctx: Context, params: Params, x: Tensor, updates: Tensor, *bounds: Tensor) -> Tensor:
    """Write updates into a slice."""
    if updates.shape is not None and all(bound.value is not None for bound in bounds):
        part = slice_(ctx, params, x.without_value(), *bounds)
        if part.shape is not None:
            ctx.merge_shapes(part.shape, updates.shape, "the updates must have the slice's shape")
    return Tensor(x.shape, ops.same_dtype(x, updates))
