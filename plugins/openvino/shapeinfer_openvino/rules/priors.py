"""Prior boxes, and grids of them."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, shapes
from shapeinfer.dialect import constant, example
from shapeinfer.params import Flag, Floats, invalid_param
from shapeinfer_openvino.dialect import openvino


class Priors(Params):
    min_size: Floats = ()
    max_size: Floats = ()
    aspect_ratio: Floats = ()
    fixed_size: Floats = ()
    fixed_ratio: Floats = ()
    density: Floats = ()
    flip: Flag = False
    scale_all_sizes: Flag = True

    ignored = (
        "clip", "img_h", "img_size", "img_w", "min_max_aspect_ratios_order", "offset", "step", "step_h", "step_w",
        "variance",
    )  # fmt: skip


class Clusters(Params):
    width: Floats
    height: Floats

    ignored = ("clip", "flip", "img_h", "img_size", "img_w", "offset", "step", "step_h", "step_w", "variance")


class Grid(Params):
    flatten: Flag = True

    ignored = ("h", "stride_x", "stride_y", "w")


def _prior_boxes(ctx: Context, output_size: Tensor, image_size: Tensor, count: int) -> Tensor:
    ctx.match(output_size=(output_size, "2"), image_size=(image_size, "_"))
    grid = ctx.sizes(output_size, "the output size", count=2)
    return Tensor(shapes.prior_boxes(ctx, grid, count), "float32")


@openvino.rule(
    "PriorBox",
    since=1,
    kind="detection",
    example=example(
        constant([10, 12]),
        constant([300, 360]),
        min_size=[30.0],
        max_size=[60.0],
        aspect_ratio=[2.0, 3.0],
        flip=True,
        scale_all_sizes=True,
    ),
)
def prior_box(ctx: Context, params: Priors, output_size: Tensor, image_size: Tensor) -> Tensor:
    """Boxes of several sizes and ratios at each place of a grid, and their variances."""
    count = shapes.prior_count(
        params.aspect_ratio,
        flip=params.flip,
        min_sizes=len(params.min_size),
        max_sizes=len(params.max_size) if params.scale_all_sizes and not params.fixed_size else 0,
        scale_all_sizes=params.scale_all_sizes,
        fixed_sizes=len(params.fixed_size),
        fixed_ratios=len(params.fixed_ratio),
        densities=[int(density) for density in params.density],
    )
    ctx.require(count >= 0, "the densities can't be below 1", found=params.density)
    return _prior_boxes(ctx, output_size, image_size, count)


@openvino.rule(
    "PriorBoxClustered",
    since=1,
    kind="detection",
    example=example(constant([10, 12]), constant([300, 360]), width=[9.0, 25.0], height=[15.0, 40.0]),
)
def prior_box_clustered(ctx: Context, params: Clusters, output_size: Tensor, image_size: Tensor) -> Tensor:
    """Boxes of given widths and heights at each place of a grid, and their variances."""
    if len(params.height) != len(params.width):
        raise invalid_param("height", f"{len(params.width)} entries, as width has", len(params.height))
    return _prior_boxes(ctx, output_size, image_size, len(params.width))


@openvino.rule(
    "ExperimentalDetectronPriorGridGenerator",
    since=6,
    kind="detection",
    example=example([3, 4], [1, 16, 14, 20], [1, 3, 224, 320], flatten=True),
)
def prior_grid_generator(ctx: Context, params: Grid, priors: Tensor, features: Tensor, image: Tensor) -> Tensor:
    """A copy of each prior at each place of a feature map."""
    size = ctx.match(
        priors=(priors, "count 4"), features=(features, "batch _ height width"), image=(image, "batch _ _ _")
    )
    grid = size["height"], size["width"], size["count"]
    return priors.with_shape((ctx.product(grid), 4) if params.flatten else (*grid, 4))
