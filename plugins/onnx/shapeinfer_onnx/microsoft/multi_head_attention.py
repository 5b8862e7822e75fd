"""Attention on queries, keys and values that are projected already."""

from __future__ import annotations

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import constant, example
from shapeinfer_onnx.dialects import microsoft
from shapeinfer_onnx.microsoft.heads import AttentionParams, attend, check_padding_mask, require_pair


def _by_heads(
    ctx: Context, heads: int, query: Tensor, key: Tensor | None, value: Tensor | None
) -> tuple[Tensor, Tensor, Tensor]:
    """The query, the key and the value as `[batch, heads, length, size]`, however they are packed."""
    if key is None:
        require_pair(key, value, "key and value")
        ctx.require_rank(query, 3, 5, what="a query that holds the keys and values")
        if query.rank == 5:
            each = _unpacked(ctx, query, heads, 3, "the query")
        else:
            each = ops.split_heads(ctx, query, 3 * heads, what="the query").with_size(1, heads)
        return each, each, each
    split_query = ops.split_heads(ctx, query, heads, what="the query")
    if value is None:
        each = _unpacked(ctx, key, heads, 2, "a key that holds the values")
        return split_query, each, each
    ctx.require_rank(key, 3, 4, what="the key")
    if key.rank == 3 or (key.rank is None and value.rank == 3):
        hidden = ctx.merge(ctx.dims(query, 3)[2], ctx.dims(key, 3)[2], "queries and keys must have one hidden size")
        key = key.with_size(2, hidden)
        key = ops.split_heads(ctx, key, heads, what="the key")
        return split_query, key, ops.split_heads(ctx, value, heads, what="the value")
    shape = ctx.require_shape(value, ctx.dims(key, 4, what="the key"), "the value")
    return split_query, key.with_shape(shape), value.with_shape(shape)


def _unpacked(ctx: Context, packed: Tensor, heads: int, parts: int, what: str) -> Tensor:
    """One part of `[batch, length, heads, parts, size]`, as `[batch, heads, length, size]`."""
    batch, length, _, _, size = ctx.dims(packed, 5, what=what)
    ctx.require_shape(packed, (batch, length, heads, parts, size), what)
    return packed.with_shape((batch, heads, length, size))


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
        ctx.count_macs(None)
        return [query.with_shape(None)] * 4
    query, key, value = _by_heads(ctx, params.num_heads, query, key, value)
    key_size, value_size = ctx.dims(query)[3], ctx.dims(value)[3]
    ctx.require_shape(bias, (params.num_heads * (2 * key_size + value_size),), "the bias")
    outputs = attend(
        ctx,
        query,
        key,
        value,
        bias=attention_bias,
        past_key=past_key,
        past_value=past_value,
        filled=past_sequence_length,
    )
    check_padding_mask(ctx, key_padding_mask, ctx.dims(outputs[3]))
    dtype = ops.first_dtype(query, key, value)
    return [output.with_dtype(dtype) for output in outputs]


@microsoft.rule(
    "DecoderMaskedMultiHeadAttention",
    kind="product",
    example=example(
        [2, 1, 64], [2, 1, 64], [2, 1, 64], None, None, [2, 2, 9, 32], [2, 2, 9, 32], constant([3], "int32"),
        num_heads=2, past_present_share_buffer=1,
    ),
    outputs=4,
)  # fmt: skip
def decoder_multi_head_attention(
    ctx: Context,
    params: AttentionParams,
    query: Tensor,
    key: Tensor | None = None,
    value: Tensor | None = None,
    mask_index: Tensor | None = None,
    attention_bias: Tensor | None = None,
    past_key: Tensor | None = None,
    past_value: Tensor | None = None,
    past_sequence_length: Tensor | None = None,
    beam_width: Tensor | None = None,
    cache_indirection: Tensor | None = None,
    bias: Tensor | None = None,
) -> list[Tensor]:
    """MultiHeadAttention for one new token per sequence, with caches that are updated in place."""
    filled = None
    if params.past_present_share_buffer:
        filled = past_sequence_length or Tensor((1,))
    ctx.require_rank(mask_index, 2, what="the mask")
    mask = mask_index
    if mask is not None and filled is not None:
        ctx.incomplete()  # the length of a mask beside a shared buffer goes unchecked
        mask = None
    outputs = multi_head_attention(
        ctx,
        params,
        query,
        key,
        value,
        bias,
        mask,
        attention_bias,
        past_key=past_key,
        past_value=past_value,
        past_sequence_length=filled,
    )
    if outputs[0].shape is not None:
        ctx.merge(1, outputs[0].shape[1], "there must be one query per sequence")
    return outputs
