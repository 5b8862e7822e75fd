"""Types that scale the spatial axes of `[N, C, spatial...]`."""

from __future__ import annotations

from fractions import Fraction

from pydantic import AliasChoices, Field

from shapeinfer import ops
from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.factors import as_fraction
from shapeinfer.builtin.rules.parameters import LayerParams
from shapeinfer.builtin.rules.surprises import surely_differ, warn_of_overridden
from shapeinfer.dialect import example
from shapeinfer.dims import Dim, ceil_div
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.params import Count, Float, Int, Size, invalid_param, missing_param

_FACTORS = ("factor", "zoom_factor", "shrink_factor")


class UpsamplingParams(LayerParams):
    scale: Count

    ignored = ("sample_type", "num_filter", "num_args", "multi_input_mode", "workspace")
    slips = {"factor": "scale", "scale_factor": "scale"}


class ResampleParams(LayerParams):
    factor: Float | None = Field(None, validation_alias=AliasChoices("factor", "scale"))

    ignored = ("type", "antialias", "resample_type", "height", "width", "fx", "fy")
    slips = {"scale_factor": "factor"}


class InterpParams(LayerParams):
    """For each of these, 0 means absent."""

    height: Size = 0
    width: Size = 0
    factor: Float = 0
    zoom_factor: Float = 0
    shrink_factor: Float = 0
    pad_beg: Int = 0
    pad_end: Int = 0

    ignored = ("align_corners", "mode", "antialias")
    slips = {"scale": "factor", "scale_factor": "factor"}


def _to_target(ctx: Context, data: Tensor, target: Tensor, rank: int | None) -> Tensor:
    """The two-input form, whose second input is the whole output shape."""
    has_known_length = target.rank == 1 and isinstance(ctx.dims(target)[0], int)
    if target.value is not None or has_known_length:
        return data.with_shape(ctx.sizes(target, "the output shape"))
    ctx.missing(target, "the output shape")
    return data.with_shape(None if rank is None else [ctx.fresh(ctx.cause(target)) for _ in range(rank)])


@ie.rule("Upsampling", kind="resize", example=example([1, 32, 13, 13], scale=2))
def upsampling(ctx: Context, params: UpsamplingParams, data: Tensor) -> Tensor:
    """Multiply every spatial size by the integer `scale`."""
    return ops.resize(ctx, data, scales=Fraction(params.scale), layout="NC...")


@ie.rule("Resample", kind="resize", example=example([1, 32, 13, 13], factor=1.5))
def resample(ctx: Context, params: ResampleParams, data: Tensor, target: Tensor | None = None) -> Tensor:
    """Scale every spatial size by `factor`, rounding up, or take the whole shape from the second input."""
    if target is not None:
        output = _to_target(ctx, data, target, data.rank)
        if params.factor and params.factor > 0 and data.shape and output.shape:
            factor = as_fraction(params.factor)
            scaled = [ceil_div(size * factor.numerator, factor.denominator) for size in data.shape[2:]]
            if surely_differ(ctx, scaled, output.shape[2:]):
                warn_of_overridden(ctx, "factor", "the second input")
        return output
    if params.factor is None:
        raise missing_param("factor", "where there is one input")
    if params.factor <= 0:
        raise invalid_param("factor", "a positive number", params.factor)
    return ops.resize(ctx, data, scales=as_fraction(params.factor), layout="NC...", rounding="ceil")


@ie.rule("Interp", kind="resize", example=example([1, 19, 65, 65], shrink_factor=8))
def interp(ctx: Context, params: InterpParams, data: Tensor, target: Tensor | None = None) -> Tensor:
    """Resize to `height` and `width`, by a factor, or to the whole shape in the second input."""
    if target is not None:
        output = _to_target(ctx, data, target, 4)
        _warn_of_other_sizes(ctx, params, data, output, "the second input")
        return output
    for name in _FACTORS:
        if (factor := getattr(params, name)) < 0:
            raise invalid_param(name, "a number of at least 0", factor)
    batch, channels, height, width = ctx.dims(data, 4)
    height = params.height or _interpolated(ctx, params, height, "height")
    width = params.width or _interpolated(ctx, params, width, "width")
    output = data.with_shape((batch, channels, height, width))
    if params.height and params.width:
        _warn_of_other_sizes(ctx, params, data, output, "'height' and 'width'")
    elif params.zoom_factor and params.factor not in (0, 1, params.zoom_factor):
        warn_of_overridden(ctx, "factor", "'zoom_factor'")
    return output


def _warn_of_other_sizes(ctx: Context, params: InterpParams, data: Tensor, output: Tensor, winner: str) -> None:
    """Warn of parameters that ask for other sizes than `winner` has given the output."""
    if ctx.from_file or data.shape is None or output.shape is None or (data.rank, output.rank) != (4, 4):
        return
    # Converters write 1 for a factor that they don't use.
    factors = [name for name in _FACTORS if getattr(params, name) not in (0, 1)]
    has_valid_factors = factors and all(getattr(params, name) > 0 for name in factors)
    for axis, what, stated in ((2, "height", params.height), (3, "width", params.width)):
        size, actual = data.shape[axis], output.shape[axis]
        if stated and surely_differ(ctx, [stated], [actual]):
            warn_of_overridden(ctx, what, winner)
        # Only where this holds does `_interpolated` require nothing.
        has_pixels = ctx.decide(size + params.pad_beg + params.pad_end >= 1)
        if has_valid_factors and has_pixels and surely_differ(ctx, [_interpolated(ctx, params, size, what)], [actual]):
            warn_of_overridden(ctx, factors[0], winner)


def _interpolated(ctx: Context, params: InterpParams, size: Dim, what: str) -> Dim:
    """The new height or width. The pads count only with `shrink_factor` or `zoom_factor`."""
    padded = size + params.pad_beg + params.pad_end
    zoom = as_fraction(params.zoom_factor or params.factor or 1.0)
    if params.shrink_factor not in (0, 1):
        ctx.require(padded >= 1, f"the pads must leave some {what}", expected="at least 1", found=padded)
        # This scales the gaps between the pixels, of which there is one fewer.
        return ops.scaled_size(ctx, padded - 1, zoom / as_fraction(params.shrink_factor)) + 1
    if params.zoom_factor:
        ctx.require(padded >= 0, f"the pads must leave some {what}", expected="at least 0", found=padded)
        return ops.scaled_size(ctx, padded, zoom)
    if not (params.factor or params.shrink_factor):
        raise missing_param(what, "where there is no factor, zoom_factor, shrink_factor or second input")
    return ops.scaled_size(ctx, size, zoom)
