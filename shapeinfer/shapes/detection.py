"""The shapes of detection layers: prior boxes, proposals, detections and YOLO's regions."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from shapeinfer.dims import Dim
from shapeinfer.errors import InvalidParamsError
from shapeinfer.shapes.checker import Checker, Shape

_SAME_RATIO = 1e-6


def prior_count(
    aspect_ratios: Sequence[float],
    *,
    flip: bool,
    min_sizes: int,
    max_sizes: int,
    scale_all_sizes: bool = True,
    fixed_sizes: int = 0,
    fixed_ratios: int = 0,
    densities: Sequence[int] = (),
) -> int:
    """How many prior boxes each position has. The sizes and `fixed_ratios` are the lengths of those lists.

    Each of `max_sizes` adds one box; a dialect that leaves them out in some mode passes 0.
    """
    if any(ratio <= 0 for ratio in aspect_ratios):
        message = f"the aspect ratios must be positive: found {min(aspect_ratios)}"
        raise InvalidParamsError(message, expected="positive ratios", found=aspect_ratios, field="params.aspect_ratio")
    all_ratios = [1, *aspect_ratios]
    if flip:
        all_ratios += [1 / ratio for ratio in aspect_ratios]
    ratios = 1 + sum(larger - smaller >= _SAME_RATIO for smaller, larger in pairwise(sorted(all_ratios)))
    if fixed_sizes:
        count = ratios * fixed_sizes
    elif scale_all_sizes:
        count = ratios * min_sizes
    else:
        count = ratios + min_sizes - 1
    return count + max_sizes + (fixed_ratios or ratios) * sum(density * density - 1 for density in densities)


def prior_boxes(ctx: Checker, grid: Sequence[Dim], priors: int) -> Shape:
    """A row of 4 coordinates for each of the `priors` at each position of a grid, and a row of their variances."""
    return (2, 4 * priors * ctx.product(grid))


def proposals(batch: Dim, per_image: Dim) -> tuple[Shape, Shape]:
    """The shapes of Faster R-CNN's proposed regions, each an image's number and 4 coordinates, and of their scores."""
    count = batch * per_image
    return (count, 5), (count,)


def detections(batch: Dim, per_image: Dim) -> Shape:
    """The shape of SSD's results. Each row has an image's number, a class, a score and 4 coordinates."""
    return (1, 1, batch * per_image, 7)


def yolo_regions(shape: Sequence[Dim], *, anchors: int, classes: int, coords: int) -> Shape:
    """`[N, C, H, W]` with a channel for each anchor's coordinates, confidence and classes.

    With its softmax, RegionYolo is `merge_axes` instead.
    """
    return (shape[0], anchors * (coords + 1 + classes), *shape[2:])
