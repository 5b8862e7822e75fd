"""Attention where several heads share their keys and values."""

from __future__ import annotations

from typing import Literal

from shapeinfer import Context, Params, Tensor, dtypes, ops
from shapeinfer.dialect import constant, example, typed
from shapeinfer.dims import Dim, eq
from shapeinfer.params import Count, Flag, Size
from shapeinfer_onnx.dialects import microsoft
from shapeinfer_onnx.microsoft.heads import known_size, require_pair


class GroupQueryParams(Params):
    num_heads: Count
    kv_num_heads: Count
    sliding_window_cache: Flag = False
    ignored = (
        "causal", "do_rotary", "k_norm_epsilon", "k_quant_type", "kv_cache_bit_width", "local_window_size",
        "q_norm_epsilon", "qk_norm_epsilon", "qk_output", "rotary_interleaved", "scale", "smooth_softmax", "softcap",
        "sparse_block_size", "v_quant_type",
    )  # fmt: skip


def _query_heads(
    ctx: Context, params: GroupQueryParams, query: Tensor, key: Tensor | None, value: Tensor | None
) -> Tensor:
    """The query as `[batch, heads, length, size]`. Without a key and a value, its input holds their heads too."""
    require_pair(key, value, "key and value")
    if key is None:
        packed = ops.split_heads(ctx, query, params.num_heads + 2 * params.kv_num_heads, what="the query")
        return packed.with_size(1, params.num_heads)
    query = ops.split_heads(ctx, query, params.num_heads, what="the query")
    batch, _, _, head_size = ctx.dims(query)
    dims = (batch, ctx.dims(key, 3, what="the key")[1], params.kv_num_heads * head_size)
    ctx.require_shape(key, dims, "the key")
    ctx.require_shape(value, dims, "the value")
    return query


def _attend(ctx: Context, params: GroupQueryParams, query: Tensor, total: Dim) -> tuple[Tensor, Tensor]:
    """The merged output and the scores, for `total` keys and values of the query's head size."""
    keys = query.with_size(1, params.kv_num_heads).with_size(2, total)
    output, scores = ops.attention(ctx, query, keys, keys, grouped_heads=True)
    return ops.merge_heads(ctx, output), scores


def _past(ctx: Context, batch: Dim, heads: int, past_key: Tensor, past_value: Tensor | None) -> Tensor:
    """One of two caches, which must both be `[batch, heads, capacity, size]`."""
    dims = ctx.dims(past_key, 4, what="past_key")
    shape = ctx.require_shape(past_key, (batch, heads, dims[2], dims[3]), "past_key")
    return Tensor(ctx.require_shape(past_value, shape, "past_value"), ops.first_dtype(past_key, past_value))


def _check_total(ctx: Context, total: Dim, added: Dim, cos_cache: Tensor | None) -> None:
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
    cos_cache: Tensor | None = None,
    *others: Tensor | None,
) -> list[Tensor]:
    """Attention where heads share keys and values. The caches hold the longer of the past and the total length."""
    query = _query_heads(ctx, params, query, key, value).with_dtype(ops.first_dtype(query, key))
    batch, _, length, head_size = ctx.dims(query)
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
        _check_total(ctx, total, added, cos_cache)

    if past_key is None:
        cache = query.with_shape((batch, params.kv_num_heads, 0, head_size))
    else:
        cache = _past(ctx, batch, params.kv_num_heads, past_key, past_value)
    _, _, capacity, stored_size = ctx.dims(cache)
    # A quantized cache may pack two numbers into an element.
    if dtypes.is_float(cache.dtype):
        ctx.merge(head_size, stored_size, "the past must have the queries' head size")
    if not params.sliding_window_cache:
        cache = cache.with_size(2, _present_length(ctx, capacity, total, total_length))

    if total is None:
        total = ctx.fresh(ctx.cause(total_length), 1)
    output, scores = _attend(ctx, params, query, total)
    return [output, cache, cache, scores]


def _present_length(ctx: Context, past: Dim, total: Dim | None, total_length: Tensor) -> Dim:
    """A past that is longer than the total is a buffer, which the caller shares with the present."""
    if total is not None:
        return ctx.maximum(past, total)
    ctx.missing(total_length, "total_sequence_length")
    return ctx.fresh(ctx.cause(total_length), past)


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
    block_row_indices: Tensor,
    block_col_indices: Tensor,
    total_length: Tensor,
    *others: Tensor | None,
) -> list[Tensor]:
    """Block-sparse GroupQueryAttention, with caches that are updated in place."""
    query = _query_heads(ctx, params, query, key, value)
    batch, _, _, head_size = ctx.dims(query)
    _, _, capacity, stored_size = ctx.dims(_past(ctx, batch, params.kv_num_heads, past_key, past_value))
    ctx.merge(head_size, stored_size, "the past must have the queries' head size")
    total = known_size(ctx, total_length)
    output, _ = _attend(ctx, params, query, ctx.fresh("data") if total is None else total)
    cache = query.with_shape((batch, params.kv_num_heads, capacity, head_size))
    return [output, cache, cache]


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
    heads = params.num_heads
    if key is None and params.kv_cache_layout == "SEPARATE":
        heads += 2 * params.kv_num_heads  # the query holds the keys and values too
    head_size = ctx.exact_div(width, heads, "hidden size")
    ctx.count_macs(None)  # only the data tells how many keys each token has
    output = Tensor((tokens, params.num_heads * (params.v_head_size or head_size)), ops.first_dtype(query, key))
    if value_cache is None:
        return [output, key_cache.without_value()]
    return [output, key_cache.without_value(), value_cache.without_value()]
