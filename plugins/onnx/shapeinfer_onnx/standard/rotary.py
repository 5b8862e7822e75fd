"""Rotary position embeddings."""

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.params import Size
from shapeinfer.shapes import Shape
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.standard.heads import by_heads


class RotaryParams(Params):
    ignored = ("interleaved",)

    num_heads: Size | None = None
    rotary_embedding_dim: Size = 0


@onnx.rule(
    "RotaryEmbedding",
    since=23,
    kind="elementwise",
    example=example([2, 4, 5, 16], [50, 8], [50, 8], typed("int64", 2, 5)),
)
def rotary_embedding(
    ctx: Context,
    params: RotaryParams,
    x: Tensor,
    cos_cache: Tensor,
    sin_cache: Tensor,
    position_ids: Tensor | None = None,
) -> Tensor:
    """Rotate pairs of each head's features by the angles of their positions."""
    if x.shape is None:
        return x.without_value()
    heads = by_heads(ctx, x, params.num_heads, "the input", "num_heads", len(x.shape))
    batch, _, steps, size = ctx.dims(heads)
    rotated = params.rotary_embedding_dim or size
    ctx.require(rotated <= size, "rotary_embedding_dim must fit the head", expected=f"at most {size}", found=rotated)
    angles = ctx.exact_div(rotated, 2, "rotated size")
    cache: Shape = (batch, steps, angles)
    if position_ids is not None:
        cache = (ctx.dims(cos_cache, 2, what="cos_cache")[0], angles)
        ctx.require_shape(position_ids, (batch, steps), "the positions")
        ops.require_between(ctx, position_ids, 0, cache[0] - 1, "the positions must lie within the caches")
    ctx.require_shape(cos_cache, cache, "cos_cache")
    ctx.require_shape(sin_cache, cache, "sin_cache")
    y = x.without_value()
    ops.each_sample(ctx, [y], [x, cos_cache, sin_cache] if position_ids is None else [x, position_ids])
    return y
