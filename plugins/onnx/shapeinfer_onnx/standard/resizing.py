"""Operators that resample an image: by scales, to sizes or on a grid."""

from collections.abc import Sequence
from typing import Literal

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example
from shapeinfer.dims import Dim, all_of, any_of, eq, if_else, ne
from shapeinfer.params import Floats, Ints, invalid_param
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.entry_counts import check_entry_count, list_length


class ResizeParams(Params):
    ignored = (
        "antialias", "coordinate_transformation_mode", "cubic_coeff_a", "exclude_outside", "extrapolation_value",
        "mode", "nearest_mode",
    )  # fmt: skip

    axes: Ints = ()
    keep_aspect_ratio_policy: Literal["stretch", "not_larger", "not_smaller"] = "stretch"


def _keeping_aspect(ctx: Context, old: Sequence[Dim], bounds: Sequence[Dim], not_larger: bool) -> list[Dim]:
    """Every size times one scale: the least or the greatest of those that the bounds ask for."""
    ratios = [
        1.0 if size == 0 else ops.compute(ctx, "divide", (bound, size), "float32")
        for bound, size in zip(bounds, old, strict=True)
    ]
    numbers = [ratio for ratio in ratios if isinstance(ratio, float)]
    if len(numbers) == len(ratios):
        scale = min(numbers, default=1.0) if not_larger else max(numbers, default=1.0)
        return [ops.scaled_size(ctx, size, scale, offset=0.5) for size in old]
    if len(old) == 1:
        return [if_else(ctx.reduce(eq(old[0], 0)), 0, bounds[0])]
    if not_larger:
        return [ctx.fresh("rounding", 0, bound) for bound in bounds]
    # An empty axis stays empty, and any other reaches its bound.
    least = [bound if ctx.decide(size >= 1) else 0 for bound, size in zip(bounds, old, strict=True)]
    return [ctx.fresh("rounding", size) for size in least]


def _to_sizes(ctx: Context, params: ResizeParams, x: Tensor, sizes: Tensor) -> Tensor:
    """A resize to sizes, with onnxruntime's checks on them and the policy for the aspect ratio."""
    stretched = ops.resize(ctx, x, sizes=sizes, axes=params.axes or None)
    if stretched.shape is None:
        return stretched
    new = stretched.shape
    old = ctx.dims(x, len(new))
    axes = params.axes or range(len(new))
    for axis in axes:
        stays_empty = ne(old[axis], 0) | eq(new[axis], 0)
        ctx.require(stays_empty, "an empty axis can't be resized", expected=0, found=new[axis])

    policy = params.keep_aspect_ratio_policy
    # Where it keeps the aspect ratio, onnxruntime passes over an axis that is counted from the end.
    used = [axis for axis in axes if axis >= 0 or policy == "stretch"]
    above_zero = [eq(old[axis], 0) | ne(new[axis], 0) for axis in used]
    fits = any_of(above_zero) if policy == "not_smaller" and used else all_of(above_zero)
    ctx.require(fits, "the sizes must give a scale above 0", found=tuple(new[axis] for axis in axes))
    if policy == "stretch":
        return stretched
    scaled = _keeping_aspect(ctx, [old[axis] for axis in used], [new[axis] for axis in used], policy == "not_larger")
    return ops.resize(ctx, x.with_shape(old), sizes=scaled, axes=used)


def _numbers_in(scales: Tensor) -> list[float]:
    return [scale for scale in ops.listed(scales) or () if isinstance(scale, int | float)]


def _in_use(ctx: Context, tensor: Tensor | None, other: Tensor | None) -> Tensor | None:
    """The scales or the sizes, or None if they are empty, which is how the unused one is left out."""
    if tensor is None or tensor.shape == (0,):
        return None
    # One whose length isn't known must be empty if the other is known not to be.
    if ops.small(tensor.shape) is None and other is not None and ops.small(other.shape) not in (None, (0,)):
        ctx.incomplete()
        return None
    return tensor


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
    scales, sizes = _in_use(ctx, scales, sizes), _in_use(ctx, sizes, scales)
    count = len(params.axes) or x.rank
    if scales is None and sizes is not None:
        check_entry_count(list_length(sizes), count, "the sizes")
        return _to_sizes(ctx, params, x, sizes)
    if scales is not None:
        if sizes is None:
            check_entry_count(list_length(scales), count, "the scales")
        for scale in _numbers_in(scales):
            ctx.require(scale > 0, "a scale must be above 0", found=scale)
        if ops.small(scales.shape) is None:
            sizes = None  # neither length is known, and so no resized axis is, whichever of them is in use
    return ops.resize(ctx, x, scales=scales, sizes=sizes, axes=params.axes or None)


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
    for scale in _numbers_in(scales):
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
    return ops.grid_sample(ctx, x, grid)


@onnx.rule(
    "AffineGrid",
    since=20,
    kind="generate",
    example=example([2, 2, 3], constant([2, 3, 8, 9])),
    ignored=["align_corners"],
)
def affine_grid(ctx: Context, params: Params, theta: Tensor, size: Tensor) -> Tensor:
    """The sampling grid of an affine map, for images of the shape `size`."""
    return ops.affine_grid(ctx, theta, size)
