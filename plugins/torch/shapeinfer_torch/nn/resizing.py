"""Upsample, and its two forms with a fixed mode."""

from __future__ import annotations

from typing import Literal, TypeAlias

from shapeinfer import Context, InvalidParamsError, Params, Tensor
from shapeinfer.dialect import example
from shapeinfer.params import Flag, Float, Floats, SizesPerAxis, invalid_param
from shapeinfer.shapes import Shape
from shapeinfer_torch.aten.pooling import adaptive_average_pool
from shapeinfer_torch.aten.resizing import scaled_sizes, upsample
from shapeinfer_torch.aten.windows import require_entries
from shapeinfer_torch.dialects import nn

Mode: TypeAlias = Literal["nearest", "nearest-exact", "area", "linear", "bilinear", "bicubic", "trilinear"]

# The modes that interpolate, and the rank that each takes. The others take 3 to 5.
_RANKS = {"linear": 3, "bilinear": 4, "bicubic": 4, "trilinear": 5}


class UpsamplingParams(Params):
    size: SizesPerAxis | None = None
    scale_factor: Float | Floats | None = None


class UpsampleParams(UpsamplingParams):
    mode: Mode = "nearest"
    align_corners: Flag | None = None
    recompute_scale_factor: Flag | None = None


class FixedModeParams(UpsamplingParams):
    ignored = ("mode",)  # it is printed, though the constructor doesn't take it


def _output_size(ctx: Context, params: UpsamplingParams, sizes: Shape) -> Shape:
    count = len(sizes)
    if isinstance(params.size, int):
        return (params.size,) * count
    if params.size is not None:
        require_entries(params.size, count, "size")
        return params.size
    if isinstance(params.scale_factor, float):
        return scaled_sizes(ctx, sizes, [params.scale_factor] * count)
    scales = params.scale_factor or ()
    require_entries(scales, count, "scale_factor")
    return scaled_sizes(ctx, sizes, scales)


def _interpolate(ctx: Context, params: UpsamplingParams, x: Tensor, mode: Mode) -> Tensor:
    if (params.size is None) == (params.scale_factor is None):
        raise InvalidParamsError("expected either size or scale_factor", field="params.size")
    if mode in _RANKS:
        x = x.with_shape(ctx.dims(x, _RANKS[mode]))
    if x.shape is None:
        return x.with_shape(None)
    ctx.require_rank(x, 3, 4, 5)
    output_size = _output_size(ctx, params, x.shape[2:])
    if mode == "area":
        return adaptive_average_pool(ctx, x, len(output_size), output_size)
    return upsample(ctx, x, len(output_size), output_size)


_EXAMPLE = example([2, 4, 16, 16], scale_factor=2)


@nn.rule("Upsample", kind="resize", example=_EXAMPLE)
def upsample_layer(ctx: Context, params: UpsampleParams, input: Tensor) -> Tensor:
    """Resample the spatial axes of a batch, to sizes or by scales."""
    if params.align_corners is not None and params.mode not in _RANKS:
        raise invalid_param("align_corners", f"none in {params.mode} mode", params.align_corners)
    if params.recompute_scale_factor and params.size is not None:
        raise invalid_param("recompute_scale_factor", "none beside size", True)
    return _interpolate(ctx, params, input, params.mode)


@nn.rule("UpsamplingNearest2d", kind="resize", example=_EXAMPLE)
def upsampling_nearest(ctx: Context, params: FixedModeParams, input: Tensor) -> Tensor:
    """Upsample in nearest mode."""
    return _interpolate(ctx, params, input, "nearest")


@nn.rule("UpsamplingBilinear2d", kind="resize", example=_EXAMPLE)
def upsampling_bilinear(ctx: Context, params: FixedModeParams, input: Tensor) -> Tensor:
    """Upsample in bilinear mode."""
    return _interpolate(ctx, params, input, "bilinear")
