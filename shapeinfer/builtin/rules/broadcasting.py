"""Types that repeat a tensor."""

from __future__ import annotations

from shapeinfer import ops
from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.parameters import LayerParams
from shapeinfer.dialect import constant, example
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.params import Count, Int
from shapeinfer.shapes import normalize_axis


class TileParams(LayerParams):
    axis: Int
    tiles: Count

    slips = {"repeats": "tiles"}


@ie.rule("Tile", kind="rearrange", example=example([1, 128, 1, 1], axis=3, tiles=88))
def tile(ctx: Context, params: TileParams, data: Tensor) -> Tensor:
    """Repeat the input `tiles` times along an axis."""
    if data.shape is None:
        return data.with_shape(None)
    axis = normalize_axis(params.axis, len(data.shape))
    return ops.tile(ctx, data, [params.tiles if other == axis else 1 for other in range(len(data.shape))])


@ie.rule("Broadcast", kind="generate", example=example([3, 1], constant([2, 3, 4])))
def broadcast(ctx: Context, params: LayerParams, data: Tensor, target: Tensor) -> Tensor:
    """Repeat the input up to the shape in the second input."""
    ctx.require_rank(target, 1, what="the target shape")
    return ops.expand(ctx, data, ctx.sizes(target, "the target shape"), both_ways=False)


ie.variant(
    broadcast, "Expand", summary="Repeat the input up to the shape in the second input; the older name of Broadcast."
)
