"""Resampling: to sizes, by scales or on a grid."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer import Context, InvalidParamsError, Params, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.dims import Dim
from shapeinfer.params import Floats
from shapeinfer.shapes import Shape
from shapeinfer_torch.arguments import SymInts
from shapeinfer_torch.aten.promotion import FLOAT, require_category
from shapeinfer_torch.aten.windows import (
    SPATIAL_RANKS,
    example_image,
    require_at_least,
    require_entries,
    require_filled,
)
from shapeinfer_torch.dialects import aten


def scaled_sizes(ctx: Context, sizes: Sequence[Dim], scales: Sequence[float]) -> Shape:
    """Sizes times scales as PyTorch has them: the product in float64, rounded down."""
    pairs = zip(sizes, scales, strict=True)
    return tuple(ops.scaled_size(ctx, size, scale, dtype="float64") for size, scale in pairs)


def upsample(ctx: Context, x: Tensor, count: int, output_size: Sequence[Dim]) -> Tensor:
    """Resample the `count` spatial axes of a batch."""
    if x.dtype != "uint8":
        require_category(x.dtype, FLOAT)
    require_entries(output_size, count, "output_size")
    require_at_least(ctx, output_size, 1, "each size of the output")
    x = x.with_shape(ctx.dims(x, count + 2))
    require_filled(ctx, x, count + 1)
    return ops.resize(ctx, x, sizes=output_size, layout="NC...")


class UpsampleParams(Params):
    ignored = ("align_corners", "scales", "scales_d", "scales_h", "scales_w")

    output_size: SymInts


class UpsampleVecParams(Params):
    ignored = ("align_corners",)

    output_size: SymInts | None = None
    scale_factors: Floats | None = None


def _declare_upsample(name: str, count: int) -> None:
    image = example_image(count)

    @aten.rule(name, kind="resize", example=example(image, output_size=[24] * count))
    def to_sizes(ctx: Context, params: UpsampleParams, self: Tensor) -> Tensor:
        """Resample the spatial axes to sizes."""
        return upsample(ctx, self, count, params.output_size)

    @aten.rule(f"{name}.vec", kind="resize", example=example(image, scale_factors=[2.0] * count))
    def to_sizes_or_by_scales(ctx: Context, params: UpsampleVecParams, input: Tensor) -> Tensor:
        """Resample the spatial axes, to sizes or by scales."""
        if params.output_size is not None and params.scale_factors is None:
            return upsample(ctx, input, count, params.output_size)
        if params.output_size is not None or params.scale_factors is None:
            raise InvalidParamsError("expected either output_size or scale_factors", field="params.output_size")
        require_entries(params.scale_factors, count, "scale_factors")
        sizes = ctx.dims(input, count + 2)
        return upsample(ctx, input.with_shape(sizes), count, scaled_sizes(ctx, sizes[2:], params.scale_factors))


for _count in SPATIAL_RANKS:
    _declare_upsample(f"upsample_nearest{_count}d", _count)
    _declare_upsample(f"_upsample_nearest_exact{_count}d", _count)
_declare_upsample("upsample_linear1d", 1)
_declare_upsample("upsample_bilinear2d", 2)
_declare_upsample("upsample_bicubic2d", 2)
_declare_upsample("_upsample_bilinear2d_aa", 2)
_declare_upsample("_upsample_bicubic2d_aa", 2)
_declare_upsample("_upsample_lanczos2d_aa", 2)
_declare_upsample("upsample_trilinear3d", 3)


class GridSamplerParams(Params):
    ignored = ("interpolation_mode", "padding_mode", "align_corners")


def _declare_grid_sampler(name: str, *ranks: int) -> None:
    count = ranks[0] - 2

    @aten.rule(name, kind="resize", example=example(example_image(count), [2, *[8] * count, count]))
    def grid_sampler(ctx: Context, params: GridSamplerParams, input: Tensor, grid: Tensor) -> Tensor:
        """Sample the input at the places that a grid holds."""
        require_category(ops.same_dtype(input, grid), FLOAT)
        ctx.require_rank(input, *ranks)
        require_filled(ctx, input, len(input.shape or ()) - 2)
        return ops.grid_sample(ctx, input, grid)


_declare_grid_sampler("grid_sampler", 4, 5)
_declare_grid_sampler("grid_sampler_2d", 4)
_declare_grid_sampler("grid_sampler_3d", 5)


class AffineGridParams(Params):
    ignored = ("align_corners",)

    size: SymInts


@aten.rule("affine_grid_generator", kind="resize", example=example([2, 2, 3], size=[2, 4, 16, 16]))
def affine_grid_generator(ctx: Context, params: AffineGridParams, theta: Tensor) -> Tensor:
    """The sampling grid of a batch of affine maps."""
    require_category(theta.dtype, FLOAT, "theta")
    require_at_least(ctx, params.size, 0, "size")
    return ops.affine_grid(ctx, theta, params.size)
