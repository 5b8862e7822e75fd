"""The boxes that detectors start from: SSD's priors and YOLO's regions."""

from __future__ import annotations

from shapeinfer.builtin.rules.common import LayerParams, example, missing_param
from shapeinfer.engine.context import Context
from shapeinfer.engine.rule import rule
from shapeinfer.engine.tensor import Tensor
from shapeinfer.params import Counts, Flag, Floats, Int, Ints, Size
from shapeinfer.shapes import merge_axes, prior_count, yolo_regions

_PLACEMENT = ("clip", "offset", "variance", "step", "step_h", "step_w", "img_size", "img_h", "img_w")


class PriorBoxParams(LayerParams):
    min_size: Floats = ()
    max_size: Floats = ()
    aspect_ratio: Floats = ()
    flip: Flag = False
    scale_all_sizes: Flag = True
    fixed_size: Floats = ()
    fixed_ratio: Floats = ()
    density: Counts = ()

    ignored = (*_PLACEMENT, "width", "height")


class ClusteredParams(LayerParams):
    width: Floats

    ignored = (*_PLACEMENT, "height", "flip", "min_size", "max_size", "aspect_ratio")


class RegionParams(LayerParams):
    do_softmax: Flag = True
    axis: Int = 1
    end_axis: Int = 1
    classes: Size = 1
    coords: Size = 1
    mask: Ints | None = None

    ignored = ("num", "anchors")


def _boxes(ctx: Context, features: Tensor, priors: int) -> Tensor:
    """Four coordinates for each prior at each position, in one row, and their variances in another."""
    positions = ctx.fresh("unknown_rank") if features.shape is None else ctx.product(features.shape[2:])
    return features.with_shape((1, 2, 4 * priors * positions))


@rule(
    "PriorBox",
    kind="detection",
    example=example([1, 512, 19, 19], [1, 3, 300, 300], min_size=[60], max_size=[111], aspect_ratio=[2], flip=True),
)
def prior_box(ctx: Context, params: PriorBoxParams, features: Tensor, image: Tensor) -> Tensor:
    """Boxes of the given sizes and aspect ratios at each position of a feature map, with their variances."""
    priors = prior_count(
        params.aspect_ratio,
        flip=params.flip,
        min_sizes=len(params.min_size),
        max_sizes=len(params.max_size),
        scale_all_sizes=params.scale_all_sizes,
        fixed_sizes=len(params.fixed_size),
        fixed_ratios=len(params.fixed_ratio),
        densities=params.density,
    )
    return _boxes(ctx, features, priors)


@rule(
    "PriorBoxClustered",
    kind="detection",
    example=example([1, 512, 19, 19], [1, 3, 300, 300], width=[9.4, 25.1], height=[15, 39.6]),
)
def prior_box_clustered(ctx: Context, params: ClusteredParams, features: Tensor, image: Tensor) -> Tensor:
    """Boxes of the listed widths and heights at each position of a feature map, with their variances."""
    return _boxes(ctx, features, len(params.width))


@rule("RegionYolo", kind="detection", example=example([1, 125, 13, 13], classes=20, coords=4, axis=1, end_axis=3))
def region_yolo(ctx: Context, params: RegionParams, data: Tensor) -> Tensor:
    """YOLO's output: flattened from `axis` to `end_axis` with `do_softmax`, else channels for each `mask` entry."""
    if params.do_softmax:
        return data.with_shape(
            None if data.shape is None else merge_axes(ctx, data.shape, params.axis, params.end_axis)
        )
    if params.mask is None:
        raise missing_param("mask", "where do_softmax is false")
    shape = yolo_regions(ctx.dims(data, 4), anchors=len(params.mask), classes=params.classes, coords=params.coords)
    return data.with_shape(shape)
