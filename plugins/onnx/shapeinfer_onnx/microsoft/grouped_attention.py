"""Attention where several heads share their keys and values."""

from __future__ import annotations

from typing import Literal

from shapeinfer import Context, InvalidInputsError, Params, Tensor, as_dim, dtypes, ops
from shapeinfer.dialect import constant, example, typed
from shapeinfer.dims import Dim, Truth, eq, ne
from shapeinfer.params import Count, Int, Size, invalid_param
from shapeinfer_onnx.dialects import microsoft
from shapeinfer_onnx.flags import TrueIfOne
from shapeinfer_onnx.microsoft.heads import check_bias, known_size, require_pair


class GroupQueryParams(Params):
    num_heads: Count
    kv_num_heads: Count
    sliding_window_cache: TrueIfOne = False
    local_window_size: Int = -1
    do_rotary: TrueIfOne = False
    ignored = (
        "causal", "k_norm_epsilon", "k_quant_type", "kv_cache_bit_width", "q_norm_epsilon", "qk_norm_epsilon",
        "qk_output", "rotary_interleaved", "scale", "smooth_softmax", "softcap", "sparse_block_size", "v_quant_type",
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


def _check_query(ctx: Context, query: Tensor, lengths: Tensor) -> None:
    batch, _, length, head_size = ctx.dims(query)
    ctx.require((batch >= 1) & (length >= 1) & (head_size >= 1), "the query can't be empty")
    ctx.exact_div(head_size, 8, "head size")
    ctx.require_rank(lengths, min_rank=1, what="seqlens_k")
    if lengths.shape is not None:
        ctx.merge(batch, ctx.product(lengths.shape), "seqlens_k must have an element for each sequence")


def _check_window(ctx: Context, params: GroupQueryParams, capacity: Dim) -> None:
    """A sliding cache holds a window's keys, whatever the total length."""
    window = params.local_window_size
    if window < 1:
        raise invalid_param("local_window_size", "at least 1 for a sliding cache", window)
    ctx.require(capacity >= window, "a sliding cache must hold the window", expected=window, found=capacity)


def _check_total(ctx: Context, total: Dim, past: Dim, added: Dim) -> None:
    """The past either grows by the new keys, or is a buffer with room for them."""
    reason = "total_sequence_length must be the past plus the new keys, or fit the past"
    ctx.require(eq(total, past + added) | (total <= past), reason, expected=past + added, found=total)


def _least_elements(indices: Tensor) -> list[Dim]:
    """The known elements that may be a tensor's least."""
    if span := ops.span_of(indices):
        return [span.low]
    return [element for element in map(as_dim, ops.listed(indices) or ()) if element is not None]


def _rotary_rows(ctx: Context, head_size: Dim, cos_cache: Tensor, sin_cache: Tensor | None) -> Dim:
    """How many positions the tables of angles have."""
    rows, angles = ctx.require_shape(sin_cache, ctx.dims(cos_cache, 2, what="cos_cache"), "sin_cache")
    ctx.exact_div(head_size, 16, "size of a rotated head")
    ctx.exact_div(angles, 8, "columns of cos_cache")
    ctx.require(2 * angles <= head_size, "cos_cache can't rotate more than a head", found=2 * angles)
    return rows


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
    sin_cache: Tensor | None = None,
    position_ids: Tensor | None = None,
    bias: Tensor | None = None,
    head_sink: Tensor | None = None,
    k_scale: Tensor | None = None,
    v_scale: Tensor | None = None,
    q_norm_weight: Tensor | None = None,
    k_norm_weight: Tensor | None = None,
    query_lengths: Tensor | None = None,
) -> list[Tensor]:
    """Attention where heads share keys and values. The caches hold the longer of the past and the total length."""
    query = _query_heads(ctx, params, query, key, value).with_dtype(ops.first_dtype(query, key))
    batch, heads, length, head_size = ctx.dims(query)
    _check_query(ctx, query, lengths)
    require_pair(past_key, past_value, "past_key and past_value")
    require_pair(cos_cache, sin_cache, "cos_cache and sin_cache")
    ctx.require_shape(head_sink, (heads,), "head_sink")
    ctx.require_shape(query_lengths, (batch,), "query_seqlens")
    ctx.require_rank(total_length, 0, 1, what="total_sequence_length")
    ctx.one_element(total_length, "total_sequence_length")

    added = length if key is None else ctx.dims(key, 3)[1]
    brings_keys = eq(added, length)
    if past_key is not None and not params.sliding_window_cache:
        brings_keys |= eq(added, 0)  # a layer that shares another's cache adds no keys
    ctx.require(brings_keys, "each query must bring a key", expected=length, found=added)

    if past_key is None:
        cache = query.with_shape((batch, params.kv_num_heads, 0, head_size))
    else:
        cache = _past(ctx, batch, params.kv_num_heads, past_key, past_value)
    _, _, capacity, stored_size = ctx.dims(cache)
    # A quantized cache may pack two numbers into an element.
    if dtypes.is_float(cache.dtype):
        ctx.merge(head_size, stored_size, "the past must have the queries' head size")

    total = known_size(ctx, total_length)
    if params.sliding_window_cache:
        _check_window(ctx, params, capacity)
    else:
        cache = cache.with_size(2, _present_length(ctx, capacity, total, total_length))
    if total is not None:
        ctx.require(total >= 1, "total_sequence_length must be at least 1", found=total)
        if not params.sliding_window_cache:
            ctx.require(total >= added, "total_sequence_length must count the new keys", expected=added, found=total)
    if total is None or query_lengths is not None:
        ctx.incomplete()  # with query_seqlens the total is only a bound, and the data tells how much past is needed
    else:
        _check_lengths(ctx, params, query, lengths, total, capacity, added)
    if cos_cache is not None:
        rows = _rotary_rows(ctx, head_size, cos_cache, sin_cache)
        _check_positions(ctx, params, length, lengths, total, position_ids, rows)
    elif params.do_rotary:
        raise InvalidInputsError("do_rotary needs cos_cache and sin_cache: found neither", field="inputs.7")
    if position_ids is not None:
        sequences, positions = ctx.dims(position_ids, 2, what="position_ids")
        ctx.merge(batch, sequences, "position_ids must have a row for each sequence")
        ctx.require(positions >= length, "each query must have a position", expected=length, found=positions)

    if total is None:
        total = ctx.fresh(ctx.cause(total_length), 1)
    output, scores = _attend(ctx, params, query, total)
    check_bias(ctx, bias, ctx.dims(scores))
    return [output, cache, cache, scores]


def _check_lengths(
    ctx: Context, params: GroupQueryParams, query: Tensor, lengths: Tensor, total: Dim, past: Dim, added: Dim
) -> None:
    """`lengths` holds the position of each sequence's last token. A first prompt is as long as the total."""
    batch, _, length, _ = ctx.dims(query)
    is_first_prompt = eq(length, total)
    reason = "several new tokens after a past need a batch of 1"
    ctx.require(eq(length, 1) | is_first_prompt | eq(batch, 1), reason, expected=1, found=batch)
    least = _least_elements(lengths)
    if params.sliding_window_cache:
        may_be_padded: Truth = False
        if not least:
            ctx.incomplete()
    else:
        may_be_padded = is_first_prompt
        _check_total(ctx, total, past, added)
        ops.check_indices(ctx, lengths, ctx.maximum(past, total))
    for last in least:
        fits = (last >= length - 1) | (may_be_padded & (last >= 0))
        ctx.require(fits, "seqlens_k must count the new tokens", expected=f"at least {length - 1}", found=last)


def _check_positions(
    ctx: Context,
    params: GroupQueryParams,
    length: Dim,
    lengths: Tensor,
    total: Dim | None,
    position_ids: Tensor | None,
    rows: Dim,
) -> None:
    """Every position must have one of the `rows` of angles."""
    ops.check_indices(ctx, lengths, rows)
    if total is None:
        return
    ctx.require(total <= rows, "the total length must fit cos_cache", expected=f"at most {rows}", found=total)
    if position_ids is None or not params.do_rotary:
        return
    reason = f"position_ids must lie within a cos_cache of {rows}"
    # A first prompt counts on from its first position, and reads no other.
    if not ctx.decide(eq(length, total)):
        ops.check_indices(ctx, position_ids, rows)
        for position in _least_elements(position_ids):
            ctx.require(position >= 0, reason, found=position)
    first = as_dim(ops.first_element(position_ids))
    if first is not None:
        ctx.require(ne(length, total) | ((first >= 0) & (first + length <= rows)), reason, found=first)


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
