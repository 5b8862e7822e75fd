"""The prior boxes that SSD starts from."""

from __future__ import annotations

from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.parameters import LayerParams
from shapeinfer.dialect import example
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.params import Counts, Flag, Floats
from shapeinfer.shapes import prior_boxes, prior_count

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


def _boxes(ctx: Context, features: Tensor, priors: int) -> Tensor:
    """The boxes at each position of `[N, C, spatial...]`, as a batch of one."""
    grid = (ctx.fresh("unknown_rank"),) if features.shape is None else features.shape[2:]
    return features.with_shape((1, *prior_boxes(ctx, grid, priors)))


@ie.rule(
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


@ie.rule(
    "PriorBoxClustered",
    kind="detection",
    example=example([1, 512, 19, 19], [1, 3, 300, 300], width=[9.4, 25.1], height=[15, 39.6]),
)
def prior_box_clustered(ctx: Context, params: ClusteredParams, features: Tensor, image: Tensor) -> Tensor:
    """Boxes of the listed widths and heights at each position of a feature map, with their variances."""
    return _boxes(ctx, features, len(params.width))
