"""Attention on queries, keys and values that are projected already, and their rotary embedding."""

from __future__ import annotations

from shapeinfer import Context, InvalidInputsError, Params, Tensor, dtypes, ops
from shapeinfer.dims import Dim, eq
from shapeinfer.params import Count, Flag, Size
from shapeinfer_onnx.declare import constant, example, ignoring, typed
from shapeinfer_onnx.microsoft.attention import AttentionParams
from shapeinfer_onnx.microsoft.declare import contrib, dtype_of, require_rank, require_shape
from shapeinfer_onnx.microsoft.heads import cached_length, check_bias, check_mask, known_size


class GroupQueryParams(Params):
    num_heads: Count
    kv_num_heads: Count
    sliding_window_cache: Flag = False
    ignored = (
        "causal", "do_rotary", "k_norm_epsilon", "k_quant_type", "kv_cache_bit_width", "local_window_size",
        "q_norm_epsilon", "qk_norm_epsilon", "qk_output", "rotary_interleaved", "scale", "smooth_softmax", "softcap",
        "sparse_block_size", "v_quant_type",
    )  # fmt: skip


class RotaryParams(Params):
    num_heads: Size = 0
    rotary_embedding_dim: Size = 0
    ignored = ("interleaved", "is_packed_batching", "scale")


def _require_pair(first: Tensor | None, second: Tensor | None, names: str) -> None:
    if (first is None) != (second is None):
        raise InvalidInputsError(f"{names} go together: expected both or neither, found one", expected=2, found=1)


def _split_heads(
    ctx: Context, heads: int, query: Tensor, key: Tensor | None, value: Tensor | None
) -> tuple[Dim, Dim, Dim, Dim, Dim]:
    """The batch size, the numbers of queries and keys, and the head sizes of keys and values, from any layout."""
    if key is None:
        _require_pair(key, value, "key and value")
        require_rank(query, (3, 5), "a query that holds the keys and values")
        batch, length, *rest = ctx.dims(query)
        head_size = rest[-1] if query.rank == 5 else ctx.exact_div(rest[0], 3 * heads, "hidden size")
        if query.rank == 5:
            require_shape(ctx, query, (batch, length, heads, 3, head_size), "the query")
        return batch, length, length, head_size, head_size
    batch, length, width = ctx.dims(query, 3, what="the query")
    head_size = ctx.exact_div(width, heads, "hidden size")
    if value is None:
        keys = ctx.dims(key, 5, what="a key that holds the values")[1]
        require_shape(ctx, key, (batch, keys, heads, 2, head_size), "the key")
        return batch, length, keys, head_size, head_size
    require_rank(key, (3, 4), "the key")
    if key.rank == 4 or (key.rank is None and value.rank == 4):
        keys = cached_length(ctx, key, batch, heads, head_size, "the key")
        value_size = ctx.dims(value, 4, what="the value")[3]
        require_shape(ctx, value, (batch, heads, keys, value_size), "the value")
    elif key.rank is None and value.rank is None:
        keys, value_size = ctx.fresh("unknown_rank"), ctx.fresh("unknown_rank")
    else:
        keys = ctx.dims(key, 3, what="the key")[1]
        value_size = ctx.exact_div(ctx.dims(value, 3, what="the value")[2], heads, "values' hidden size")
        require_shape(ctx, key, (batch, keys, width), "the key")
        require_shape(ctx, value, (batch, keys, heads * value_size), "the value")
    return batch, length, keys, head_size, value_size


@contrib("MultiHeadAttention", "product", example([2, 5, 16], [2, 7, 16], [2, 7, 24], num_heads=2), outputs=4)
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
    require_shape(ctx, bias, (heads * (2 * head_size + value_size),), "the bias")
    _require_pair(past_key, past_value, "past_key and past_value")
    total: Dim | None = keys
    capacity = keys
    if past_key is not None and past_value is not None:
        cached = cached_length(ctx, past_key, batch, heads, head_size, "past_key")
        require_shape(ctx, past_value, (batch, heads, cached, value_size), "past_value")
        total = capacity = cached + keys
        if past_sequence_length is not None:
            used = known_size(past_sequence_length)
            total, capacity = None if used is None else used + keys, cached
    check_mask(ctx, key_padding_mask, batch, length, total)
    check_bias(ctx, attention_bias, batch, heads, length, total)
    dtype = dtype_of(query, key, value)
    outputs = [
        Tensor((batch, length, heads * value_size), dtype),
        Tensor((batch, heads, capacity, head_size), dtype),
        Tensor((batch, heads, capacity, value_size), dtype),
    ]
    if ctx.num_outputs is None or ctx.num_outputs > 3:
        outputs.append(Tensor((batch, heads, length, ctx.fresh("data") if total is None else total), dtype))
    return outputs


@contrib(
    "DecoderMaskedMultiHeadAttention",
    "product",
    example(
        [2, 1, 64], [2, 1, 64], [2, 1, 64], None, None, [2, 2, 9, 32], [2, 2, 9, 32], constant([3], "int32"),
        num_heads=2, past_present_share_buffer=1,
    ),
    inputs=[
        "query", "key?", "value?", "mask_index?", "attention_bias?", "past_key?", "past_value?",
        "past_sequence_length?", "beam_width?", "cache_indirection?", "bias?",
    ],
    outputs=4,
)  # fmt: skip
def decoder_multi_head_attention(ctx: Context, params: AttentionParams, *inputs: Tensor | None) -> list[Tensor]:
    """MultiHeadAttention for one new token per sequence, with caches that are updated in place."""
    query, key, value, _, _, past_key, past_value, used, _, _, bias = (*inputs, *[None] * 10)[:11]
    used = (used or Tensor((1,))) if params.past_present_share_buffer else None
    outputs: list[Tensor] = multi_head_attention(
        ctx, params, query, key, value, bias, None, None, past_key, past_value, used
    )
    if outputs[0].shape is not None:
        ctx.merge(1, outputs[0].shape[1], "there must be one query per sequence")
    return outputs


def _grouped(
    ctx: Context, params: GroupQueryParams, query: Tensor, key: Tensor | None, value: Tensor | None
) -> tuple[Dim, Dim, Dim]:
    """The batch size, the number of queries and the head size, where several heads share their keys and values."""
    heads, shared = params.num_heads, params.kv_num_heads
    ctx.exact_div(heads, shared, "number of query heads")
    _require_pair(key, value, "key and value")
    batch, length, width = ctx.dims(query, 3, what="the query")
    head_size = ctx.exact_div(width, heads + 2 * shared if key is None else heads, "hidden size")
    if key is not None:
        dims = (batch, ctx.dims(key, 3, what="the key")[1], shared * head_size)
        require_shape(ctx, key, dims, "the key")
        require_shape(ctx, value, dims, "the value")
    return batch, length, head_size


@contrib(
    "GroupQueryAttention",
    "product",
    example(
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
    _require_pair(past_key, past_value, "past_key and past_value")
    ctx.one_element(total_length, "total_sequence_length")
    total = known_size(total_length)
    if total is not None:
        ctx.require(total >= 1, "total_sequence_length must be at least 1", found=total)
    output = Tensor((batch, length, params.num_heads * head_size), dtype_of(query, key))
    cache = output.with_shape((batch, params.kv_num_heads, 0, head_size))
    if past_key is not None:
        # A quantized cache has its own dtype, and may pack two numbers into an element.
        cached_length(ctx, past_key, batch, params.kv_num_heads, None, "past_key")
        cache = Tensor(past_key.shape or ctx.dims(past_key, 4), dtype_of(past_key, past_value))
        require_shape(ctx, past_value, ctx.dims(cache), "past_value")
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


@contrib(
    "SparseAttention",
    "product",
    example(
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
    require_shape(ctx, past_value, ctx.dims(cache), "past_value")
    return [query.with_shape((batch, length, params.num_heads * head_size)), cache, cache]


def _rotated(ctx: Context, params: RotaryParams, x: Tensor, cos: Tensor, sin: Tensor) -> tuple[Dim, Dim, Dim]:
    """The batch size, the sequence length and the number of positions in the caches."""
    require_rank(x, (3, 4), "the input")
    dims = ctx.dims(x)
    positions, half = ctx.dims(cos, 2, what="cos_cache")
    require_shape(ctx, sin, (positions, half), "sin_cache")
    if params.rotary_embedding_dim:
        ctx.require(half >= params.rotary_embedding_dim // 2, "the caches must cover the rotated part", found=half)
    elif x.rank == 3 and not params.num_heads:
        ctx.exact_div(dims[2], 2 * half, "hidden size")
    return dims[0], dims[-2], positions


@contrib("RotaryEmbedding", "elementwise", example([2, 5, 16], typed("int64", 2, 5), [64, 4], [64, 4]))
def rotary_embedding(
    ctx: Context, params: RotaryParams, input: Tensor, position_ids: Tensor, cos_cache: Tensor, sin_cache: Tensor
) -> Tensor:
    """Rotate pairs of each head's features by their token's position."""
    require_rank(position_ids, (0, 1, 2), "position_ids")
    if input.shape is not None and position_ids.shape is not None:
        batch, length, positions = _rotated(ctx, params, input, cos_cache, sin_cache)
        span = ops.span_of(position_ids)
        last = None if span is None else span.high
        if position_ids.rank == 2:
            require_shape(ctx, position_ids, (batch, length), "position_ids")
        else:
            ctx.one_element(position_ids, "a first position")
            last = length - 1 if last is None else last + length - 1
        if last is not None:
            fits = (last < positions) | eq(batch * length, 0)
            ctx.require(fits, "the positions must lie within the caches", expected=f"below {positions}", found=last)
    return input.without_value()


@contrib(
    "MRotaryEmbedding",
    "elementwise",
    example([2, 5, 16], typed("int64", 3, 2, 5), [64, 4], [64, 4], mrope_section=[2, 1, 1]),
    params=ignoring("mrope_layout", "mrope_section", base=RotaryParams),
)
def multimodal_rotary_embedding(
    ctx: Context, params: RotaryParams, input: Tensor, position_ids: Tensor, cos_cache: Tensor, sin_cache: Tensor
) -> Tensor:
    """RotaryEmbedding with three positions per token: in time, height and width."""
    if input.shape is not None:
        batch, length, _ = _rotated(ctx, params, input, cos_cache, sin_cache)
        require_shape(ctx, position_ids, (3, batch, length), "position_ids")
    return input.without_value()
