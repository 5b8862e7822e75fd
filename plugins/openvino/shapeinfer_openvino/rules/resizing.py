"""Resizing, sampling and colour formats."""

from __future__ import annotations

from typing import Literal

from shapeinfer import Context, InvalidInputsError, Params, Tensor, dtypes, ops, shapes
from shapeinfer.dialect import constant, example
from shapeinfer.dims import Dim
from shapeinfer.params import Flag, Sizes
from shapeinfer_openvino.dialect import openvino
from shapeinfer_openvino.rules.attributes import Word

_IMAGE = [1, 3, 20, 30]
# OpenVINO adds this to a scale, so that 3 * float32(1/3) and its like don't round down.
_SCALE_NUDGE = 1e-6


class Resizing(Params):
    shape_calculation_mode: Word[Literal["sizes", "scales"]] = "sizes"
    pads_begin: Sizes = ()
    pads_end: Sizes = ()

    ignored = ("antialias", "coordinate_transformation_mode", "cube_coeff", "mode", "nearest_mode")


class FixedAxes(Params):
    axes: Sizes

    ignored = ("align_corners", "antialias", "mode", "pads_begin", "pads_end")


class Planes(Params):
    single_plane: Flag = True


@openvino.rule(
    "Interpolate", since=1, kind="resize", example=example(_IMAGE, constant([40, 45]), axes=[2, 3], mode="nearest")
)
def interpolate_1(ctx: Context, params: FixedAxes, x: Tensor, sizes: Tensor) -> Tensor:
    """Resize axes to given sizes."""
    if x.shape is None:
        return x.with_shape(None)
    axes = sorted(shapes.normalize_axes(params.axes, len(x.shape), repeats=True))  # OpenVINO holds them as a set
    given = ctx.sizes(sizes, "the sizes") or ctx.sizes(sizes, "the sizes", count=len(axes))
    shapes.check_length(given[: len(axes)], len(axes), "the sizes")  # old converters wrote more than are read
    new = dict(zip(axes, given, strict=False))
    return x.with_shape(new.get(axis, size) for axis, size in enumerate(x.shape))


@openvino.rule(
    "Interpolate",
    since=11,
    kind="resize",
    example=example(
        _IMAGE,
        constant([2.0, 1.5]),
        constant([2, 3]),
        mode="nearest",
        shape_calculation_mode="scales",
        pads_begin=[0] * 4,
        pads_end=[0] * 4,
    ),
)
def interpolate(
    ctx: Context, params: Resizing, x: Tensor, scales_or_sizes: Tensor, axes: Tensor | None = None
) -> Tensor:
    """Resize padded axes, by scales or to sizes."""
    ctx.match(scales_or_sizes=(scales_or_sizes, "_"), axes=(axes, "_"))
    if x.shape is None:
        return x.with_shape(None)
    named = tuple(range(len(x.shape))) if axes is None else ctx.ints(axes, "the axes")
    if named is None:
        return ops.unknown_sizes(ctx, x, axes or x)
    named = shapes.normalize_axes(named, len(x.shape))
    shape = [size + sum(params.pads_begin[a : a + 1] + params.pads_end[a : a + 1]) for a, size in enumerate(x.shape)]
    if params.shape_calculation_mode == "sizes":
        sizes = ctx.sizes(scales_or_sizes, "the sizes", count=len(named))
    else:
        sizes = _scaled(ctx, [shape[axis] for axis in named], scales_or_sizes)
    for axis, size in zip(named, sizes, strict=True):
        shape[axis] = size
    return x.with_shape(shape)


def _scaled(ctx: Context, sizes: list[Dim], given: Tensor) -> shapes.Shape:
    if dtypes.is_integer(given.dtype):
        raise InvalidInputsError(
            f"the scales must be floats: found {given.dtype}", expected="floats", found=given.dtype
        )
    scales = ctx.values(given, "the scales")
    scales = (None,) * len(sizes) if scales is None else scales
    shapes.check_length(scales, len(sizes), "the scales")
    nudged = [ops.compute(ctx, "add", (scale, _SCALE_NUDGE), "float32") for scale in scales]
    return tuple(
        size if scale == 1 else ctx.fresh(ctx.cause(given)) if used is None else ops.scaled_size(ctx, size, used)
        for size, scale, used in zip(sizes, scales, nudged, strict=True)
    )


@openvino.rule(
    "Interpolate",
    since=4,
    kind="resize",
    example=example(
        _IMAGE,
        constant([40, 45]),
        constant([2.0, 1.5]),
        constant([2, 3]),
        mode="nearest",
        shape_calculation_mode="sizes",
        pads_begin=[0] * 4,
        pads_end=[0] * 4,
    ),
)
def interpolate_4(
    ctx: Context, params: Resizing, x: Tensor, sizes: Tensor, scales: Tensor, axes: Tensor | None = None
) -> Tensor:
    """Resize padded axes, by the scales or to the sizes, as the mode says."""
    return interpolate(ctx, params, x, sizes if params.shape_calculation_mode == "sizes" else scales, axes)


@openvino.rule(
    "GridSample",
    since=9,
    kind="resize",
    example=example(_IMAGE, [1, 7, 9, 2], mode="bilinear"),
    ignored=["align_corners", "mode", "padding_mode"],
)
def grid_sample(ctx: Context, params: Params, x: Tensor, grid: Tensor) -> Tensor:
    """Sample an image at the places that a grid names."""
    size = ctx.match(x=(x, "batch channels _ _"), grid=(grid, "batch height width 2"))
    return x.with_shape(size[name] for name in ("batch", "channels", "height", "width"))


def _decoder(name: str, **chroma: int) -> None:
    """`chroma` has the channels of each plane that may follow the luma."""

    def decode(ctx: Context, params: Params, y: Tensor, *planes: Tensor | None) -> Tensor:
        batch, height, width, depth = ctx.dims(y, 4, what="the first plane")
        ctx.merge(1, depth, "the first plane must have one channel")
        if not planes:
            height = 2 * ctx.exact_div(height, 3, "height of all planes")
        elif len(planes) != len(chroma) or None in planes:
            raise InvalidInputsError(f"expected one input, or {len(chroma) + 1} planes; found {len(planes) + 1}")
        half = batch, ctx.exact_div(height, 2, "height"), ctx.exact_div(width, 2, "width")
        for plane, channels in zip(planes, chroma.values(), strict=False):
            if plane is not None and plane.shape is not None:
                ctx.merge_shapes((*half, channels), plane.shape, "a colour plane must be half as high and as wide")
        return Tensor((batch, height, width, 3), ops.same_dtype(y, *planes))

    summary = f"Turn {name[:4]} planes, together or apart, into an image of {name[-3:]} pixels."
    inputs = ["y", *[f"{plane}?" for plane in chroma]]
    openvino.rule(name, since=8, kind="rearrange", example=example([1, 30, 16, 1]), summary=summary, inputs=inputs)(
        decode
    )


@openvino.rule("RGBtoNV12", since=17, kind="rearrange", example=example([1, 20, 16, 3], single_plane=True))
def rgb_to_nv12(ctx: Context, params: Planes, image: Tensor) -> list[Tensor]:
    """Turn an image of RGB pixels into NV12 planes, together or apart."""
    size = ctx.match(image=(image, "batch height width 3"))
    batch, height, width = size["batch"], size["height"], size["width"]
    rows, columns = ctx.exact_div(height, 2, "height"), ctx.exact_div(width, 2, "width")
    if params.single_plane:
        return [image.with_shape((batch, 3 * rows, width, 1))]
    return [image.with_shape((batch, height, width, 1)), image.with_shape((batch, rows, columns, 2))]


openvino.variant(
    rgb_to_nv12, "BGRtoNV12", since=17, summary="Turn an image of BGR pixels into NV12 planes, together or apart."
)
_decoder("NV12toRGB", uv=2)
_decoder("NV12toBGR", uv=2)
_decoder("I420toRGB", u=1, v=1)
_decoder("I420toBGR", u=1, v=1)
