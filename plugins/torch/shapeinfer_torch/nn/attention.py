"""MultiheadAttention."""

from __future__ import annotations

from typing import Any, Self

from pydantic import Field, model_validator

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import Count, Dtype, Flag, Float, Size, invalid_param
from shapeinfer_torch.aten.attention import check_dtypes
from shapeinfer_torch.dialects import nn
from shapeinfer_torch.nn.features import count_weights, require_features
from shapeinfer_torch.nn.products import project

_SWAP_BATCH = (1, 0, 2)


class MultiheadAttentionParams(Params):
    embed_dim: Count
    num_heads: Count
    dropout: Float = 0.0
    bias: Flag = True
    add_bias_kv: Flag = False
    add_zero_attn: Flag = False
    kdim: Size | None = Field(None, description="by default as embed_dim")
    vdim: Size | None = Field(None, description="by default as embed_dim")
    batch_first: Flag = False
    device: Any = None
    dtype: Dtype | None = None

    @model_validator(mode="after")
    def _check_heads(self) -> Self:
        if self.embed_dim % self.num_heads:
            raise invalid_param("embed_dim", f"a multiple of num_heads, {self.num_heads}", self.embed_dim)
        return self


def _heads(ctx: Context, params: MultiheadAttentionParams, x: Tensor, rank: int, what: str, size_name: str) -> Tensor:
    """An input after its projection, as `[batch, heads, length, size]`."""
    if getattr(params, size_name) is None:
        size_name = "embed_dim"
    x = x.with_shape(ctx.dims(x, rank, what=what))
    x = require_features(ctx, x, size_name, getattr(params, size_name), what=what)
    if rank == 2:
        x = ops.unsqueeze(ctx, x, [0])
    elif not params.batch_first:
        x = ops.transpose(ctx, x, _SWAP_BATCH)
    projected = project(ctx, x, params.embed_dim, params.dtype, bias=params.bias)
    return ops.split_heads(ctx, projected, params.num_heads)


@nn.rule(
    "MultiheadAttention",
    kind="product",
    outputs=2,
    example=example([5, 2, 16], [7, 2, 16], [7, 2, 16], embed_dim=16, num_heads=4),
)
def multihead_attention(
    ctx: Context,
    params: MultiheadAttentionParams,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    key_padding_mask: Tensor | None = None,
    attn_mask: Tensor | None = None,
) -> list[Tensor]:
    """Attention with several heads, followed by its weights, averaged over the heads. The batch is optional."""
    check_dtypes(query, key, value, key_padding_mask, attn_mask)
    ctx.require_rank(query, 2, 3, what="the query")
    rank = len(ctx.dims(query))
    queries = _heads(ctx, params, query, rank, "the query", "embed_dim")
    keys = _heads(ctx, params, key, rank, "the key", "kdim")
    values = _heads(ctx, params, value, rank, "the value", "vdim")

    batch, heads, targets, _ = ctx.dims(queries)
    sources = ctx.dims(keys)[2]
    ctx.require_shape(key_padding_mask, (batch, sources) if rank == 3 else (sources,), "the key padding mask")
    ctx.require_rank(attn_mask, 2, 3, what="the attention mask")
    if attn_mask is not None and attn_mask.rank == 3:
        ctx.require_shape(attn_mask, (batch * heads, targets, sources), "the attention mask")
    else:
        ctx.require_shape(attn_mask, (targets, sources), "the attention mask")

    sources = ctx.merge(sources, ctx.dims(values)[2], "each key must have a value")
    sources += int(params.add_bias_kv) + int(params.add_zero_attn)
    attended, scores = ops.attention(ctx, queries, keys.with_size(2, sources), values.with_size(2, sources))
    output = project(ctx, ops.merge_heads(ctx, attended), params.embed_dim, bias=params.bias)
    if params.add_bias_kv:
        count_weights(ctx, output.dtype, (2, params.embed_dim))
    weights = ops.reduce(ctx, scores, [1], keep_dims=False)
    if rank == 2:
        return [ops.squeeze(ctx, output, [0]), ops.squeeze(ctx, weights, [0])]
    return [output if params.batch_first else ops.transpose(ctx, output, _SWAP_BATCH), weights]
