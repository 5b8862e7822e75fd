"""Resizing, sampling and colour formats."""

from __future__ import annotations

from fractions import Fraction
from typing import Literal

from shapeinfer import Context, Element, InvalidInputsError, Params, Tensor, dtypes, ops
from shapeinfer.dialect import constant, example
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
    axes = sorted(set(params.axes))  # OpenVINO holds them as a set
    given = ctx.sizes(sizes, "the sizes")
    if given is None:
        return ops.resize(ctx, x, sizes=sizes, axes=axes)
    return ops.resize(ctx, x, sizes=given[: len(axes)], axes=axes)  # old converters wrote more than are read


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
    padded = _padded(params, x)
    if params.shape_calculation_mode == "sizes":
        return ops.resize(ctx, padded, sizes=scales_or_sizes, axes=axes)
    return ops.resize(ctx, padded, scales=_nudged(ctx, scales_or_sizes), axes=axes)


def _padded(params: Resizing, x: Tensor) -> Tensor:
    """The pads may have fewer entries than there are axes, or more."""
    if x.shape is None:
        return x
    shape = list(x.shape)
    for pads in (params.pads_begin, params.pads_end):
        for axis, pad in enumerate(pads[: len(shape)]):
            shape[axis] += pad
    return x.with_shape(shape)


def _nudged(ctx: Context, scales: Tensor) -> Tensor | list[Element | Fraction]:
    """The scales that OpenVINO multiplies by. A scale of 1 keeps the size exactly."""
    if dtypes.is_integer(scales.dtype):
        message = f"the scales must be floats: found {scales.dtype}"
        raise InvalidInputsError(message, expected="floats", found=scales.dtype)
    given = ctx.values(scales, "the scales")
    if given is None:
        return scales
    return [Fraction(1) if scale == 1 else ops.compute(ctx, "add", (scale, _SCALE_NUDGE), "float32") for scale in given]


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
    return ops.grid_sample(ctx, x, grid, layout="NCHW")


def _from_planes(ctx: Context, luma: Tensor, chroma: list[Tensor | None], channels: int) -> Tensor:
    """The image of a luma plane, and of colour planes with `channels` each. Without those, the first holds all."""
    batch, height, width, depth = ctx.dims(luma, 4, what="the first plane")
    ctx.merge(1, depth, "the first plane must have one channel")
    planes = [plane for plane in chroma if plane is not None]
    if not planes:
        height = 2 * ctx.exact_div(height, 3, "height of all planes")
    elif len(planes) != len(chroma):
        raise InvalidInputsError(f"expected one input, or {len(chroma) + 1} planes; found {len(planes) + 1}")
    half = (batch, ctx.exact_div(height, 2, "height"), ctx.exact_div(width, 2, "width"), channels)
    for plane in planes:
        if plane.shape is not None:
            ctx.merge_shapes(half, plane.shape, "a colour plane must be half as high and as wide")
    return Tensor((batch, height, width, 3), ops.same_dtype(luma, *planes))


@openvino.rule("NV12toRGB", since=8, kind="rearrange", example=example([1, 30, 16, 1]))
def nv12_to_rgb(ctx: Context, params: Params, y: Tensor, uv: Tensor | None = None) -> Tensor:
    """Turn NV12 planes, together or apart, into an image of RGB pixels."""
    return _from_planes(ctx, y, [uv], channels=2)


@openvino.rule("I420toRGB", since=8, kind="rearrange", example=example([1, 30, 16, 1]))
def i420_to_rgb(ctx: Context, params: Params, y: Tensor, u: Tensor | None = None, v: Tensor | None = None) -> Tensor:
    """Turn I420 planes, together or apart, into an image of RGB pixels."""
    return _from_planes(ctx, y, [u, v], channels=1)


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
openvino.variant(
    nv12_to_rgb, "NV12toBGR", since=8, summary="Turn NV12 planes, together or apart, into an image of BGR pixels."
)
openvino.variant(
    i420_to_rgb, "I420toBGR", since=8, summary="Turn I420 planes, together or apart, into an image of BGR pixels."
)
