"""Resizing and sampling."""

from __future__ import annotations

from fractions import Fraction
from typing import Literal

from shapeinfer import Context, Element, InvalidInputsError, Params, Tensor, dtypes, ops
from shapeinfer.dialect import constant, example
from shapeinfer.params import Sizes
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
    padded = _padded(ctx, params, x)
    if params.shape_calculation_mode == "sizes":
        return ops.resize(ctx, padded, sizes=scales_or_sizes, axes=axes)
    return ops.resize(ctx, padded, scales=_nudged(ctx, scales_or_sizes), axes=axes)


def _padded(ctx: Context, params: Resizing, x: Tensor) -> Tensor:
    """The pads may have fewer entries than there are axes, or more."""
    if x.rank is None:
        return x
    zeros = (0,) * x.rank
    begin = (params.pads_begin + zeros)[: x.rank]
    end = (params.pads_end + zeros)[: x.rank]
    return ops.pad(ctx, x, begin, end)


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
