"""Attention on queries, keys and values that are projected already."""

from __future__ import annotations

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import constant, example
from shapeinfer.dims import Dim
from shapeinfer_onnx.dialects import microsoft
from shapeinfer_onnx.microsoft.attention import AttentionParams
from shapeinfer_onnx.microsoft.heads import cached_length, check_bias, check_mask, known_size, require_pair


def _split_heads(
    ctx: Context, heads: int, query: Tensor, key: Tensor | None, value: Tensor | None
) -> tuple[Dim, Dim, Dim, Dim, Dim]:
    """The batch size, the numbers of queries and keys, and the head sizes of keys and values, from any layout."""
    if key is None:
        require_pair(key, value, "key and value")
        ctx.require_rank(query, 3, 5, what="a query that holds the keys and values")
        batch, length, *rest = ctx.dims(query)
        head_size = rest[-1] if query.rank == 5 else ctx.exact_div(rest[0], 3 * heads, "hidden size")
        if query.rank == 5:
            ctx.require_shape(query, (batch, length, heads, 3, head_size), "the query")
        return batch, length, length, head_size, head_size
    batch, length, width = ctx.dims(query, 3, what="the query")
    head_size = ctx.exact_div(width, heads, "hidden size")
    if value is None:
        keys = ctx.dims(key, 5, what="a key that holds the values")[1]
        ctx.require_shape(key, (batch, keys, heads, 2, head_size), "the key")
        return batch, length, keys, head_size, head_size
    ctx.require_rank(key, 3, 4, what="the key")
    if key.rank == 4 or (key.rank is None and value.rank == 4):
        keys = cached_length(ctx, key, batch, heads, head_size, "the key")
        value_size = ctx.dims(value, 4, what="the value")[3]
        ctx.require_shape(value, (batch, heads, keys, value_size), "the value")
    elif key.rank is None and value.rank is None:
        keys, value_size = ctx.fresh("unknown_rank"), ctx.fresh("unknown_rank")
    else:
        keys = ctx.dims(key, 3, what="the key")[1]
        value_size = ctx.exact_div(ctx.dims(value, 3, what="the value")[2], heads, "values' hidden size")
        ctx.require_shape(key, (batch, keys, width), "the key")
        ctx.require_shape(value, (batch, keys, heads * value_size), "the value")
    return batch, length, keys, head_size, value_size


@microsoft.rule(
    "MultiHeadAttention", kind="product", example=example([2, 5, 16], [2, 7, 16], [2, 7, 24], num_heads=2), outputs=4
)
def multi_head_attention(
    ctx: Context,
    params: AttentionParams,
    query: Tensor,
    key: Tensor | None = None,
    value: Tensor | None = None,
    bias: Tensor | None = None,
    key_padding_mask: Tensor | None = None,
    attention_bias: Tensor | None = None,
    past_key: Tensor | None = None,
    past_value: Tensor | None = None,
    past_sequence_length: Tensor | None = None,
    cache_indirection: Tensor | None = None,
) -> list[Tensor]:
    """Self or cross attention. Also gives the caches of keys and values, and the scores."""
    if key is None and query.shape is None:
        return [query.with_shape(None)] * 4
    heads = params.num_heads
    batch, length, keys, head_size, value_size = _split_heads(ctx, heads, query, key, value)
    ctx.require_shape(bias, (heads * (2 * head_size + value_size),), "the bias")
    require_pair(past_key, past_value, "past_key and past_value")
    total: Dim | None = keys
    capacity = keys
    if past_key is not None and past_value is not None:
        cached = cached_length(ctx, past_key, batch, heads, head_size, "past_key")
        ctx.require_shape(past_value, (batch, heads, cached, value_size), "past_value")
        total = capacity = cached + keys
        if past_sequence_length is not None:
            used = known_size(ctx, past_sequence_length)
            total, capacity = None if used is None else used + keys, cached
    check_mask(ctx, key_padding_mask, batch, length, total)
    check_bias(ctx, attention_bias, batch, heads, length, total)
    dtype = ops.first_dtype(query, key, value)
    outputs = [
        Tensor((batch, length, heads * value_size), dtype),
        Tensor((batch, heads, capacity, head_size), dtype),
        Tensor((batch, heads, capacity, value_size), dtype),
    ]
    if ctx.num_outputs is None or ctx.num_outputs > 3:
        outputs.append(Tensor((batch, heads, length, ctx.fresh("data") if total is None else total), dtype))
    return outputs


@microsoft.rule(
    "DecoderMaskedMultiHeadAttention",
    kind="product",
    example=example(
        [2, 1, 64], [2, 1, 64], [2, 1, 64], None, None, [2, 2, 9, 32], [2, 2, 9, 32], constant([3], "int32"),
        num_heads=2, past_present_share_buffer=1,
    ),
    inputs=[
        "query", "key?", "value?", "mask_index?", "attention_bias?", "past_key?", "past_value?",
        "past_sequence_length?", "beam_width?", "cache_indirection?", "bias?",
    ],
    outputs=4,
)  # fmt: skip
def decoder_multi_head_attention(
    ctx: Context, params: AttentionParams, query: Tensor, *others: Tensor | None
) -> list[Tensor]:
    """MultiHeadAttention for one new token per sequence, with caches that are updated in place."""
    key, value, _, _, past_key, past_value, used, _, _, bias = (*others, *[None] * 10)[:10]
    used = (used or Tensor((1,))) if params.past_present_share_buffer else None
    outputs = multi_head_attention(ctx, params, query, key, value, bias, None, None, past_key, past_value, used)
    if outputs[0].shape is not None:
        ctx.merge(1, outputs[0].shape[1], "there must be one query per sequence")
    return outputs
