"""Operators that resample an image: by scales, to sizes or on a grid."""

from collections.abc import Sequence
from typing import Literal, cast

from shapeinfer import Context, Element, InvalidInputsError, Params, Tensor, ops
from shapeinfer.dialect import constant, example
from shapeinfer.dims import Dim, all_of, any_of, eq, if_else, ne
from shapeinfer.params import Floats, Ints, invalid_param
from shapeinfer.shapes import check_length, normalize_axes
from shapeinfer_onnx.dialects import onnx


class ResizeParams(Params):
    ignored = (
        "antialias", "coordinate_transformation_mode", "cubic_coeff_a", "exclude_outside", "extrapolation_value",
        "mode", "nearest_mode",
    )  # fmt: skip

    axes: Ints = ()
    keep_aspect_ratio_policy: Literal["stretch", "not_larger", "not_smaller"] = "stretch"


def _scaled(ctx: Context, size: Dim, scale: Element, source: Tensor) -> Dim:
    if scale is None:
        return ctx.fresh(ctx.cause(source))
    if isinstance(scale, int | float):
        ctx.require(scale > 0, "a scale must be above 0", found=scale)
    return ops.scaled_size(ctx, size, scale)


def _keeping_aspect(ctx: Context, old: Sequence[Dim], bounds: Sequence[Dim], not_larger: bool) -> list[Dim]:
    """Every size times one scale: the least or the greatest of those that the bounds ask for."""
    ratios = [
        1.0 if size == 0 else ops.compute(ctx, "divide", (bound, size), "float32")
        for bound, size in zip(bounds, old, strict=True)
    ]
    if all(isinstance(ratio, float) for ratio in ratios):
        scale = (min if not_larger else max)(cast(list[float], ratios), default=1.0)
        return [ops.scaled_size(ctx, size, scale, offset=0.5) for size in old]
    if len(old) == 1:
        return [if_else(ctx.reduce(eq(old[0], 0)), 0, bounds[0])]
    return [
        ctx.fresh("rounding", 0, bound) if not_larger else ctx.fresh("rounding", bound if ctx.decide(size >= 1) else 0)
        for bound, size in zip(bounds, old, strict=True)
    ]


def _to_sizes(ctx: Context, params: ResizeParams, old: Sequence[Dim], sizes: Sequence[Dim]) -> list[Dim]:
    """The new size of each resized axis."""
    check_length(sizes, len(old), "the sizes")
    for before, after in zip(old, sizes, strict=True):
        ctx.require(ne(before, 0) | eq(after, 0), "an empty axis can't be resized", expected=0, found=after)
    policy = params.keep_aspect_ratio_policy
    # Where it keeps the aspect ratio, onnxruntime passes over an axis that is counted from the end.
    used = [index for index, axis in enumerate(params.axes or range(len(old))) if axis >= 0 or policy == "stretch"]
    above_zero = [eq(old[index], 0) | ne(sizes[index], 0) for index in used]
    fits = any_of(above_zero) if policy == "not_smaller" and used else all_of(above_zero)
    ctx.require(fits, "the sizes must give a scale above 0", found=tuple(sizes))
    if policy == "stretch":
        return list(sizes)
    scaled = _keeping_aspect(ctx, [old[i] for i in used], [sizes[i] for i in used], policy == "not_larger")
    new = dict(zip(used, scaled, strict=True))
    return [new.get(index, size) for index, size in enumerate(old)]


def _is_given(tensor: Tensor | None) -> bool:
    return tensor is not None and tensor.shape != (0,)


@onnx.rule("Resize", since=13, kind="resize", example=example([1, 3, 20, 30], None, constant([1.0, 1.0, 2.0, 1.5])))
def resize(
    ctx: Context,
    params: ResizeParams,
    x: Tensor,
    roi: Tensor | None = None,
    scales: Tensor | None = None,
    sizes: Tensor | None = None,
) -> Tensor:
    """Resample to the given sizes, or by scales: `floor(size*scale)` in float32."""
    given = [tensor for tensor in (scales, sizes) if tensor is not None and _is_given(tensor)]
    # Of two inputs, one whose length isn't known must be the empty one.
    known = [tensor for tensor in given if ops.small(tensor.shape) is not None]
    if not given or len(known) > 1:
        found = "both" if given else "neither"
        raise InvalidInputsError(f"expected either scales or sizes, found {found}", expected="one", found=found)
    source = (known or given)[0]
    by_sizes = source is sizes
    entries = ctx.sizes(source, "the sizes") if by_sizes else None
    factors = None if by_sizes else ctx.values(source, "the scales")
    listed = entries if by_sizes else factors
    if x.shape is None and (params.axes or listed is None):
        return x.with_shape(None)
    shape = list(ctx.dims(x, len(listed or ()) if x.shape is None else None))
    axes = normalize_axes(params.axes, len(shape)) if params.axes else range(len(shape))
    old = [shape[axis] for axis in axes]
    if listed is None:
        new = list(ops.unknown_sizes(ctx, x.with_shape(old), source).shape or ())
    elif entries is None:
        check_length(listed, len(axes), "the scales")
        new = [_scaled(ctx, size, scale, source) for size, scale in zip(old, listed, strict=True)]
    else:
        new = _to_sizes(ctx, params, old, entries)
    for axis, size in zip(axes, new, strict=True):
        shape[axis] = size
    return x.with_shape(shape)


_BY_SCALES = example([1, 3, 20, 30], constant([1.0, 1.0, 2.0, 1.5]))
onnx.variant(
    resize,
    since=11,
    example=example([1, 3, 20, 30], [0], [0], constant([1, 3, 40, 45])),
    inputs=["x", "roi", "scales", "sizes?"],
)


@onnx.rule("Resize", since=10, kind="resize", example=_BY_SCALES, ignored=["mode"])
def resize_10(ctx: Context, params: Params, x: Tensor, scales: Tensor) -> Tensor:
    """Resample by scales: `floor(size*scale)` in float32."""
    return resize(ctx, ResizeParams(), x, None, scales)


@onnx.rule("Upsample", since=9, kind="resize", example=_BY_SCALES, ignored=["mode"])
def upsample(ctx: Context, params: Params, x: Tensor, scales: Tensor) -> Tensor:
    """Enlarge by scales of at least 1: `floor(size*scale)` in float32."""
    for scale in ops.listed(scales) or ():
        if isinstance(scale, int | float):
            ctx.require(scale >= 1, "a scale must be at least 1", found=scale)
    return resize_10(ctx, params, x, scales)


class UpsampleParams(Params):
    ignored = ("mode",)

    scales: Floats


@onnx.rule(
    "Upsample", since=7, kind="resize", example=example([1, 3, 20, 30], scales=[1, 1, 2, 2]), summary=upsample.summary
)
def upsample_7(ctx: Context, params: UpsampleParams, x: Tensor) -> Tensor:
    if x.rank is not None and params.scales and len(params.scales) != x.rank:
        raise invalid_param("scales", f"an entry for each of {x.rank} axes", list(params.scales))
    return upsample(ctx, params, x, Tensor((len(params.scales),), "float32", params.scales))


@onnx.rule(
    "GridSample",
    since=16,
    kind="resize",
    example=example([2, 3, 20, 30], [2, 8, 9, 2]),
    ignored=["align_corners", "mode", "padding_mode"],
)
def grid_sample(ctx: Context, params: Params, x: Tensor, grid: Tensor) -> Tensor:
    """Sample the input at the places that a grid holds."""
    rank = grid.rank if x.shape is None else x.rank
    if rank is None:
        return x.with_shape(None)
    rank = max(rank, 3)
    batch, channels, *_ = ctx.dims(x, rank)
    grid_batch, *spatial, coordinates = ctx.dims(grid, rank, what="the grid")
    ctx.merge(rank - 2, coordinates, "the grid needs a coordinate for each spatial axis")
    return x.with_shape((ctx.merge(batch, grid_batch, "the batch sizes must agree"), channels, *spatial))


@onnx.rule(
    "AffineGrid",
    since=20,
    kind="generate",
    example=example([2, 2, 3], constant([2, 3, 8, 9])),
    ignored=["align_corners"],
)
def affine_grid(ctx: Context, params: Params, theta: Tensor, size: Tensor) -> Tensor:
    """The sampling grid of an affine map, for images of the shape `size`."""
    batch, rows, columns = ctx.dims(theta, 3, what="theta")
    sizes = ctx.sizes(size, "the size")
    if sizes is None:
        return theta.with_shape(None)
    ctx.require(len(sizes) in (4, 5), "the size must be that of images or volumes", expected="4 or 5", found=len(sizes))
    ctx.merge_shapes((len(sizes) - 2, len(sizes) - 1), (rows, columns), "theta needs a row for each spatial axis")
    return theta.with_shape((ctx.merge(batch, sizes[0], "the batch sizes must agree"), *sizes[2:], len(sizes) - 2))
