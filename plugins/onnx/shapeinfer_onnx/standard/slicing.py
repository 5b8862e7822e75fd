"""Slice and Split."""

from collections.abc import Sequence

from shapeinfer import Context, InvalidParamsError, NeedsConcreteError, Params, Tensor, get_limits, ops
from shapeinfer.dims import Dim, ceil_div
from shapeinfer.params import Count, Ints, Sizes
from shapeinfer.shapes import normalize_axes, normalize_axis
from shapeinfer_onnx.declare import constant, example, operator
from shapeinfer_onnx.standard.common import FirstAxisParams, expect_count, expect_vector, vector

# onnxruntime reads the largest int32 and int64 as "to the edge", even in a backward slice.
_OPEN_ENDS = ((1 << 31) - 1, (1 << 63) - 1)


@operator("Slice", 10, "rearrange", example([4, 20], constant([2]), constant([-1]), constant([1]), constant([2])))
def slice_axes(
    ctx: Context,
    params: Params,
    data: Tensor,
    starts: Tensor,
    ends: Tensor,
    axes: Tensor | None = None,
    steps: Tensor | None = None,
) -> Tensor:
    """Take `start:end:step` along some axes. Bounds may count from the end, and clamp to the axis."""
    given = {"starts": starts, "ends": ends} | ({} if steps is None else {"steps": steps})
    for name, tensor in given.items():
        expect_vector(ctx, tensor, f"the {name}")
    bounds = {name: ctx.entries(tensor, f"the {name}") for name, tensor in given.items()}
    if data.shape is None:
        return data.with_shape(None)
    count = next((len(entries) for entries in bounds.values() if entries is not None), None)
    chosen = ctx.ints(axes, "the axes") if axes is not None else None if count is None else range(count)
    if chosen is None:
        anywhere = ops.Cut(unknown=ctx.cause(axes or starts))
        return ops.slice_axes(ctx, data, dict.fromkeys(range(len(data.shape)), anywhere))
    for name, entries in bounds.items():
        expect_count(chosen if entries is None else entries, len(chosen), name, "sliced axis")
    cuts = {}
    for index, axis in enumerate(normalize_axes(chosen, len(data.shape))):
        row = {name: None if entries is None else entries[index] for name, entries in bounds.items()}
        unknown = [given[name] for name, bound in row.items() if bound is None]
        end, step = row["ends"], row.get("steps", 1)
        if unknown or step is None:
            cuts[axis] = ops.Cut(unknown=ctx.cause(unknown[0]))
        else:
            cuts[axis] = ops.Cut(row["starts"], None if end in _OPEN_ENDS else end, step)
    return ops.slice_axes(ctx, data, cuts, keep_first=True)


class SliceParams(Params):
    starts: Ints
    ends: Ints
    axes: Ints = ()


@operator("Slice", 1, "rearrange", example([4, 20], starts=[2], ends=[-1], axes=[1]))
def slice_1(ctx: Context, params: SliceParams, data: Tensor) -> Tensor:
    """Take `start:end` along some axes. Bounds may count from the end, and clamp to the axis."""
    axes = vector(params.axes) if params.axes else None
    part: Tensor = slice_axes(ctx, params, data, vector(params.starts), vector(params.ends), axes)
    return part


class SplitParams(FirstAxisParams):
    num_outputs: Count | None = None


def _count(ctx: Context, stated: int | None) -> int:
    count = stated or ctx.num_outputs
    if not count:
        message = "expected the sizes of the parts or num_outputs, found neither"
        raise InvalidParamsError(message, expected="num_outputs", field="num_outputs")
    get_limits().check("max_tensors_per_layer", count, "the number of a layer's outputs")
    return count


@operator("Split", 13, "rearrange", example([4, 10], constant([3, 7]), axis=1))
def split(ctx: Context, params: SplitParams, x: Tensor, split: Tensor | None = None) -> list[Tensor]:
    """Cut an axis into parts: of the given sizes, or `num_outputs` of which the last may be shorter, or equal ones."""
    sizes: Sequence[Dim | None] | None = () if split is None else ctx.entries(split, "the sizes of the parts")
    if sizes is None:
        if not (params.num_outputs or ctx.num_outputs):
            raise NeedsConcreteError("the number of parts isn't known: give num_outputs, or the sizes of the parts")
        sizes = [None] * _count(ctx, params.num_outputs)
    count = len(sizes) or _count(ctx, params.num_outputs)
    for stated in (params.num_outputs, ctx.num_outputs):
        ctx.require(stated in (None, count), "each part needs an output", expected=count, found=stated)
    if x.shape is None:
        return [x.with_shape(None)] * count
    whole = x.shape[normalize_axis(params.axis, len(x.shape))]
    if split is not None and sizes:
        return ops.split(ctx, x, params.axis, _completed(ctx, sizes, whole, split))
    if params.num_outputs is None:
        return ops.split(ctx, x, params.axis, [ctx.exact_div(whole, count, "size to split")] * count)
    part = ceil_div(whole, count)
    rest = whole - part * (count - 1)
    ctx.require(rest >= 0, f"{count - 1} parts of a rounded-up size must fit the axis", found=whole)
    return ops.split(ctx, x, params.axis, [*[part] * (count - 1), rest])


def _completed(ctx: Context, sizes: Sequence[Dim | None], whole: Dim, source: Tensor) -> list[Dim]:
    """The sizes, with names for those that aren't known. Where only one isn't, it takes the rest."""
    rest = whole - sum(size for size in sizes if size is not None)
    alone = sizes.count(None) == 1
    return [size if size is not None else rest if alone else ctx.fresh(ctx.cause(source), 0, rest) for size in sizes]


class SplitByAttributeParams(FirstAxisParams):
    split: Sizes = ()


@operator("Split", 2, "rearrange", example([4, 10], axis=1, split=[3, 7]))
def split_2(ctx: Context, params: SplitByAttributeParams, x: Tensor) -> list[Tensor]:
    """Cut an axis into parts: of the given sizes, or equal ones."""
    parts: list[Tensor] = split(ctx, SplitParams(axis=params.axis), x, vector(params.split))
    return parts
