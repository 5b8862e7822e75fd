"""Rotary position embeddings."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.dims import Dim, eq, if_else
from shapeinfer.params import Size, missing_param
from shapeinfer.shapes import Shape
from shapeinfer_onnx.dialects import microsoft
from shapeinfer_onnx.flags import TrueIfOne

_WITHIN_CACHES = "the positions must lie within the caches"


class RotaryParams(Params):
    num_heads: Size = 0
    rotary_embedding_dim: Size = 0
    is_packed_batching: TrueIfOne = False
    ignored = ("interleaved", "scale")


def _head_size(ctx: Context, params: RotaryParams, dims: Shape, half: Dim) -> Dim:
    """At rank 3 the heads are merged. Without their number, the width of the caches, `half`, tells their size."""
    if len(dims) == 4:
        return dims[3]
    if params.num_heads:
        return ctx.exact_div(dims[2], params.num_heads, "hidden size")
    ctx.exact_div(dims[2], 2 * half, "hidden size")
    return 2 * half


def _rotated(ctx: Context, params: RotaryParams, x: Tensor, cos: Tensor, sin: Tensor) -> tuple[Dim, Dim, Dim]:
    """The batch size, the sequence length and the number of positions in the caches."""
    if params.rotary_embedding_dim and not params.num_heads:
        raise missing_param("num_heads", "beside 'rotary_embedding_dim'")
    ctx.require_rank(x, 3, 4)
    dims = ctx.dims(x)
    positions, half = ctx.dims(cos, 2, what="cos_cache")
    ctx.require_shape(sin, (positions, half), "sin_cache")
    size = _head_size(ctx, params, dims, half)
    rotated = params.rotary_embedding_dim or size
    ctx.require(rotated <= size, "rotary_embedding_dim must fit the head", expected=f"at most {size}", found=rotated)
    reason = "the caches must have an angle for each pair of the rotated part, or of the whole head"
    ctx.require(eq(half, rotated // 2) | eq(half, size // 2), reason, expected=rotated // 2, found=half)
    if not params.is_packed_batching:
        reason = "the sequence must fit the caches"
        ctx.require(dims[-2] <= positions, reason, expected=f"at most {positions}", found=dims[-2])
    return dims[0], dims[-2], positions


@microsoft.rule(
    "RotaryEmbedding", kind="elementwise", example=example([2, 5, 16], typed("int64", 2, 5), [64, 4], [64, 4])
)
def rotary_embedding(
    ctx: Context, params: RotaryParams, input: Tensor, position_ids: Tensor, cos_cache: Tensor, sin_cache: Tensor
) -> Tensor:
    """Rotate pairs of each head's features by their token's position."""
    ctx.require_rank(position_ids, 0, 1, 2, what="position_ids")
    if input.shape is None or position_ids.shape is None:
        return input.without_value()
    batch, length, positions = _rotated(ctx, params, input, cos_cache, sin_cache)
    if position_ids.rank == 2:
        ctx.require_shape(position_ids, (batch, length), "position_ids")
        ops.require_between(ctx, position_ids, 0, positions - 1, _WITHIN_CACHES)
    else:
        ctx.one_element(position_ids, "a first position")
        # Without a token, no position is read.
        steps = if_else(ctx.reduce(eq(batch * length, 0)), 0, length)
        ctx.require(steps <= positions, _WITHIN_CACHES, expected=f"at most {positions}", found=steps)
        if ctx.decide(eq(steps, 0)) is not True:
            ops.require_between(ctx, position_ids, 0, positions - steps, _WITHIN_CACHES)
    return input.without_value()


@microsoft.rule(
    "MRotaryEmbedding",
    kind="elementwise",
    example=example([2, 5, 16], typed("int64", 3, 2, 5), [64, 4], [64, 4], num_heads=2, mrope_section=[2, 1, 1]),
    ignored=["mrope_layout", "mrope_section"],
)
def multimodal_rotary_embedding(
    ctx: Context, params: RotaryParams, input: Tensor, position_ids: Tensor, cos_cache: Tensor, sin_cache: Tensor
) -> Tensor:
    """RotaryEmbedding with three positions per token: in time, height and width."""
    if input.shape is None:
        return input.without_value()
    if input.rank == 3 and not params.num_heads:
        raise missing_param("num_heads", "for an input of rank 3")
    batch, length, positions = _rotated(ctx, params, input, cos_cache, sin_cache)
    # This kernel is stricter than RotaryEmbedding's: it takes neither an odd part nor wider caches.
    _, half = ctx.dims(cos_cache, 2, what="cos_cache")
    rotated = params.rotary_embedding_dim or _head_size(ctx, params, input.shape, half)
    ctx.merge(rotated, 2 * half, "the rotated part must be twice as wide as the caches")
    ctx.require_shape(position_ids, (3, batch, length), "position_ids")
    ops.require_between(ctx, position_ids, 0, positions - 1, _WITHIN_CACHES)
    return input.without_value()


@microsoft.rule("GemmaRotaryEmbedding", kind="elementwise", example=example([2, 5, 8], *[[2, 4, 5, 8]] * 4), outputs=2)
def gemma_rotary_embedding(
    ctx: Context, params: Params, emb: Tensor, q: Tensor, q_rot: Tensor, k: Tensor, k_rot: Tensor
) -> list[Tensor]:
    """Rotate queries and keys by the angles in `emb`."""
    batch, _, length, size = ctx.dims(q, 4, what="q")
    ctx.require_shape(emb, (batch, length, size), "emb")
    return [q.without_value(), k.without_value()]
