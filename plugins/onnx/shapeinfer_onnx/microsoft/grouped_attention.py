"""Attention where several heads share their keys and values."""

from __future__ import annotations

from typing import Literal

from shapeinfer import Context, Params, Tensor, dtypes, ops
from shapeinfer.dialect import constant, example, typed
from shapeinfer.dims import Dim, eq
from shapeinfer.params import Count, Flag, Size
from shapeinfer_onnx.dialects import microsoft
from shapeinfer_onnx.microsoft.heads import cached_length, known_size, require_pair


class GroupQueryParams(Params):
    num_heads: Count
    kv_num_heads: Count
    sliding_window_cache: Flag = False
    ignored = (
        "causal", "do_rotary", "k_norm_epsilon", "k_quant_type", "kv_cache_bit_width", "local_window_size",
        "q_norm_epsilon", "qk_norm_epsilon", "qk_output", "rotary_interleaved", "scale", "smooth_softmax", "softcap",
        "sparse_block_size", "v_quant_type",
    )  # fmt: skip


def _grouped(
    ctx: Context, params: GroupQueryParams, query: Tensor, key: Tensor | None, value: Tensor | None
) -> tuple[Dim, Dim, Dim]:
    """The batch size, the number of queries and the head size, where several heads share their keys and values."""
    heads, shared = params.num_heads, params.kv_num_heads
    ctx.exact_div(heads, shared, "number of query heads")
    require_pair(key, value, "key and value")
    batch, length, width = ctx.dims(query, 3, what="the query")
    head_size = ctx.exact_div(width, heads + 2 * shared if key is None else heads, "hidden size")
    if key is not None:
        dims = (batch, ctx.dims(key, 3, what="the key")[1], shared * head_size)
        ctx.require_shape(key, dims, "the key")
        ctx.require_shape(value, dims, "the value")
    return batch, length, head_size


def _check_total(ctx: Context, total: Dim, added: Dim, cos_cache: Tensor | None = None) -> None:
    ctx.require(total >= added, "total_sequence_length must count the new keys", expected=added, found=total)
    if cos_cache is not None and cos_cache.shape:
        limit = cos_cache.shape[0]
        ctx.require(total <= limit, "the total length must fit cos_cache", expected=f"at most {limit}", found=total)


@microsoft.rule(
    "GroupQueryAttention",
    kind="product",
    example=example(
        [1, 1, 32], [1, 1, 16], [1, 1, 16], [1, 2, 6, 8], [1, 2, 6, 8], constant([6], "int32"), constant(7, "int32"),
        num_heads=4, kv_num_heads=2,
    ),
    inputs=[
        "query", "key?", "value?", "past_key?", "past_value?", "seqlens_k", "total_sequence_length", "cos_cache?",
        "sin_cache?", "position_ids?", "attention_bias?", "head_sink?", "k_scale?", "v_scale?", "q_norm_weight?",
        "k_norm_weight?", "query_seqlens?",
    ],
    outputs=4,
)  # fmt: skip
def group_query_attention(
    ctx: Context,
    params: GroupQueryParams,
    query: Tensor,
    key: Tensor | None,
    value: Tensor | None,
    past_key: Tensor | None,
    past_value: Tensor | None,
    lengths: Tensor,
    total_length: Tensor,
    *others: Tensor | None,
) -> list[Tensor]:
    """Attention where heads share keys and values. The caches hold the longer of the past and the total length."""
    batch, length, head_size = _grouped(ctx, params, query, key, value)
    require_pair(past_key, past_value, "past_key and past_value")
    ctx.one_element(total_length, "total_sequence_length")
    total = known_size(ctx, total_length)
    if total is not None:
        ctx.require(total >= 1, "total_sequence_length must be at least 1", found=total)
    if lengths.shape is not None:
        ctx.merge(batch, ctx.product(lengths.shape), "seqlens_k must have an element for each sequence")
    added = length if key is None else ctx.dims(key, 3)[1]
    if past_key is not None:
        # A layer that shares another's cache adds no keys.
        ctx.require(eq(added, length) | eq(added, 0), "each query must bring a key", expected=length, found=added)
    if total is not None and not params.sliding_window_cache:
        _check_total(ctx, total, added, *others[:1])
    output = Tensor((batch, length, params.num_heads * head_size), ops.first_dtype(query, key))
    cache = output.with_shape((batch, params.kv_num_heads, 0, head_size))
    if past_key is not None:
        # A quantized cache has its own dtype, and may pack two numbers into an element.
        cached_length(ctx, past_key, batch, params.kv_num_heads, None, "past_key")
        cache = Tensor(past_key.shape or ctx.dims(past_key, 4), ops.first_dtype(past_key, past_value))
        ctx.require_shape(past_value, ctx.dims(cache), "past_value")
    *leading, capacity, stored = ctx.dims(cache)
    if dtypes.is_float(cache.dtype):
        ctx.merge(head_size, stored, "the past must have the queries' head size")
    if not params.sliding_window_cache:
        # A past that is longer than the total is a buffer which the caller shares with the present.
        if total is None:
            ctx.missing(total_length, "total_sequence_length")
        capacity = ctx.fresh(ctx.cause(total_length), capacity) if total is None else ctx.maximum(capacity, total)
    cache = cache.with_shape((*leading, capacity, stored))
    outputs = [output, cache, cache]
    if ctx.num_outputs is None or ctx.num_outputs > 3:
        keys = ctx.fresh(ctx.cause(total_length), 1) if total is None else total
        outputs.append(output.with_shape((batch, params.num_heads, length, keys)))
    return outputs


@microsoft.rule(
    "SparseAttention",
    kind="product",
    example=example(
        [1, 1, 32], [1, 1, 16], [1, 1, 16], [1, 2, 32, 8], [1, 2, 32, 8], typed("int32", 1, 3), typed("int32", 1, 3),
        constant(1, "int32"), constant([1], "int32"), num_heads=4, kv_num_heads=2, sparse_block_size=16,
    ),
    inputs=[
        "query", "key?", "value?", "past_key", "past_value", "block_row_indices", "block_col_indices",
        "total_sequence_length", "key_total_sequence_lengths", "cos_cache?", "sin_cache?",
    ],
    outputs=3,
)  # fmt: skip
def sparse_attention(
    ctx: Context,
    params: GroupQueryParams,
    query: Tensor,
    key: Tensor | None,
    value: Tensor | None,
    past_key: Tensor,
    past_value: Tensor,
    *others: Tensor | None,
) -> list[Tensor]:
    """Block-sparse GroupQueryAttention, with caches that are updated in place."""
    batch, length, head_size = _grouped(ctx, params, query, key, value)
    capacity = cached_length(ctx, past_key, batch, params.kv_num_heads, head_size, "past_key")
    cache = query.with_shape((batch, params.kv_num_heads, capacity, head_size))
    ctx.require_shape(past_value, ctx.dims(cache), "past_value")
    return [query.with_shape((batch, length, params.num_heads * head_size)), cache, cache]


class PagedParams(GroupQueryParams):
    v_head_size: Size = 0
    kv_cache_layout: Literal["SEPARATE", "LATENT"] = "SEPARATE"


@microsoft.rule(
    "PagedAttention",
    kind="product",
    example=example(
        [7, 32], [7, 16], [7, 16], *[[10, 256, 2, 8]] * 2, typed("int32", 3), typed("int32", 2), typed("int32", 2, 4),
        num_heads=4, kv_num_heads=2,
    ),
    inputs=[
        "query", "key?", "value?", "key_cache", "value_cache?", "cumulative_sequence_length", "past_seqlens",
        "block_table", "cos_cache?", "sin_cache?", "slot_mapping?", "head_sink?", "q_norm_weight?", "k_norm_weight?",
        "k_scale?", "v_scale?", "attention_metadata?",
    ],
    ignored=["is_causal", "k_cache_dtype", "rotary_offset", "v_cache_dtype"],
    outputs=3,
)  # fmt: skip
def paged_attention(
    ctx: Context,
    params: PagedParams,
    query: Tensor,
    key: Tensor | None,
    value: Tensor | None,
    key_cache: Tensor,
    value_cache: Tensor | None,
    *others: Tensor | None,
) -> list[Tensor]:
    """GroupQueryAttention on tokens without padding, with caches in pages that are updated in place."""
    tokens, width = ctx.dims(query, 2, what="the query")
    packed = key is None and params.kv_cache_layout == "SEPARATE"
    head_size = ctx.exact_div(width, params.num_heads + 2 * params.kv_num_heads * packed, "hidden size")
    output = Tensor((tokens, params.num_heads * (params.v_head_size or head_size)), ops.first_dtype(query, key))
    return [output, *[cache.without_value() for cache in (key_cache, value_cache) if cache is not None]]
