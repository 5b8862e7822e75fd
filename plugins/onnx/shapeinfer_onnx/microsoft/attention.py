"""Attention that projects its own input, and the forms that work on sequences without their padding."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example, typed
from shapeinfer.dims import Dim
from shapeinfer.params import Count, Counts, Flag
from shapeinfer_onnx.dialects import microsoft
from shapeinfer_onnx.microsoft.examples import SCALE
from shapeinfer_onnx.microsoft.heads import check_bias, check_mask, known_size
from shapeinfer_onnx.microsoft.orders import ORDERS

_OFFSETS = typed("int32", 2, 5), typed("int32", 3)


class AttentionParams(Params):
    num_heads: Count
    qkv_hidden_sizes: Counts = ()
    past_present_share_buffer: Flag = False
    ignored = (
        "do_rotary",
        "mask_filter_value",
        "output_qk",
        "rotary_embedding_dim",
        "scale",
        "unidirectional",
        "window",
    )


def _projected(
    ctx: Context, params: AttentionParams, width: Dim, weights: Tensor, bias: Tensor | None
) -> tuple[Dim, Dim]:
    """The hidden sizes of the keys and of the values."""
    rows, columns = ctx.dims(weights, 2, what="the weights")
    ctx.merge(width, rows, "the weights must have a row for each of the input's features")
    ctx.require_shape(bias, (columns,), "the bias")
    keys: Dim
    values: Dim
    if sizes := params.qkv_hidden_sizes:
        ctx.require(len(sizes) == 3, "qkv_hidden_sizes must hold three sizes", found=sizes)
        ctx.merge(sum(sizes), columns, "qkv_hidden_sizes must add up to the weights' columns")
        keys, values = ctx.merge(sizes[0], sizes[1], "queries and keys must have one hidden size"), sizes[2]
    else:
        keys = values = ctx.exact_div(columns, 3, "weights' columns")
    for size in (keys, values):
        ctx.exact_div(size, params.num_heads, "hidden size")
    return keys, values


@microsoft.rule("Attention", kind="product", example=example([2, 5, 16], [16, 48], [48], num_heads=2), outputs=2)
def attention(
    ctx: Context,
    params: AttentionParams,
    input: Tensor,
    weights: Tensor,
    bias: Tensor | None = None,
    mask_index: Tensor | None = None,
    past: Tensor | None = None,
    attention_bias: Tensor | None = None,
    past_sequence_length: Tensor | None = None,
) -> list[Tensor]:
    """Project the input to queries, keys and values, and attend. The second output is the cache of both."""
    batch, length, width = ctx.dims(input, 3)
    keys, values = _projected(ctx, params, width, weights, bias)
    head_size = keys // params.num_heads
    total: Dim | None = length
    capacity = length
    if past is not None:
        cached = ctx.dims(past, 5, what="the past")[3]
        ctx.merge(keys, values, "with a past, keys and values must have one hidden size")
        ctx.require_shape(past, (2, batch, params.num_heads, cached, head_size), "the past")
        total = capacity = cached + length
        if params.past_present_share_buffer:
            used = known_size(ctx, past_sequence_length)
            total, capacity = None if used is None else used + length, cached
    check_mask(ctx, mask_index, batch, length, total)
    check_bias(ctx, attention_bias, batch, params.num_heads, length, total)
    dtype = ops.first_dtype(input, weights)
    return [Tensor((batch, length, values), dtype), Tensor((2, batch, params.num_heads, capacity, head_size), dtype)]


@microsoft.rule(
    "QAttention",
    kind="product",
    example=example(typed("uint8", 2, 5, 16), typed("uint8", 16, 48), [48], SCALE, SCALE, num_heads=2),
    outputs=2,
)
def quantized_attention(
    ctx: Context,
    params: AttentionParams,
    input: Tensor,
    weight: Tensor,
    bias: Tensor,
    input_scale: Tensor,
    weight_scale: Tensor,
    mask_index: Tensor | None = None,
    input_zero_point: Tensor | None = None,
    weight_zero_point: Tensor | None = None,
    past: Tensor | None = None,
) -> list[Tensor]:
    """Attention with a quantized input and weights."""
    outputs = attention(ctx, params, input, weight, bias, mask_index, past)
    return [output.with_dtype(ops.first_dtype(bias, input_scale)) for output in outputs]


@microsoft.rule(
    "DecoderMaskedSelfAttention",
    kind="product",
    example=example(
        [2, 1, 64], [64, 192], [192], None, [2, 2, 2, 32, 32], None, typed("int32", 1),
        num_heads=2, past_present_share_buffer=1,
    ),
    inputs=[
        "input", "weights", "bias", "mask_index?", "past", "attention_bias?", "past_sequence_length", "beam_width?",
        "cache_indirection?",
    ],
    outputs=2,
)  # fmt: skip
def decoder_self_attention(
    ctx: Context, params: AttentionParams, x: Tensor, weights: Tensor, bias: Tensor, *others: Tensor | None
) -> list[Tensor]:
    """Attention for one new token per sequence."""
    return attention(ctx, params, x, weights, bias, None, others[1])


@microsoft.rule(
    "LongformerAttention",
    kind="product",
    example=example([2, 8, 16], [16, 48], [48], [2, 8], [16, 48], [48], typed("int32", 2, 8), num_heads=2, window=2),
    inputs=["input", "weight", "bias", "mask", "global_weight", "global_bias", "global"],
)
def longformer_attention(ctx: Context, params: AttentionParams, x: Tensor, *others: Tensor) -> Tensor:
    """Attention within a sliding window, and to some global tokens."""
    dims = ctx.dims(x, 3)
    ctx.require_shape(others[2], dims[:2], "the mask")
    ctx.require_shape(others[5], dims[:2], "the global flags")
    return x.with_shape(dims)


def _check_packing(ctx: Context, heads: int, offsets: Tensor, ends: Tensor, bias: Tensor | None) -> None:
    batch, length = ctx.dims(offsets, 2, what="token_offset")
    ctx.require_shape(ends, (batch + 1,), "cumulative_sequence_length")
    check_bias(ctx, bias, batch, heads, length, length)


@microsoft.rule("PackedAttention", kind="product", example=example([7, 16], [16, 48], [48], *_OFFSETS, num_heads=2))
def packed_attention(
    ctx: Context,
    params: AttentionParams,
    input: Tensor,
    weights: Tensor,
    bias: Tensor,
    token_offset: Tensor,
    cumulative_sequence_length: Tensor,
    attention_bias: Tensor | None = None,
) -> Tensor:
    """Attention on the tokens of a batch without its padding."""
    tokens, width = ctx.dims(input, 2)
    _check_packing(ctx, params.num_heads, token_offset, cumulative_sequence_length, attention_bias)
    return input.with_shape((tokens, _projected(ctx, params, width, weights, bias)[1]))


@microsoft.rule(
    "PackedMultiHeadAttention",
    kind="product",
    example=example([7, 16], [7, 16], [7, 24], None, *_OFFSETS, num_heads=2),
    inputs=["query", "key?", "value?", "bias?", "token_offset", "cumulative_sequence_length", "attention_bias?"],
)
def packed_multi_head_attention(
    ctx: Context,
    params: AttentionParams,
    query: Tensor,
    key: Tensor | None,
    value: Tensor | None,
    bias: Tensor | None,
    offsets: Tensor,
    ends: Tensor,
    attention_bias: Tensor | None = None,
) -> Tensor:
    """MultiHeadAttention on the tokens of a batch without its padding."""
    _check_packing(ctx, params.num_heads, offsets, ends, attention_bias)
    if value is None:
        tokens, _, _, head_size = ctx.dims(query, 4, what="a query that holds the keys and values")
        ctx.require_shape(query, (tokens, params.num_heads, 3, head_size), "the query")
        return query.with_shape((tokens, params.num_heads * head_size))
    dims = ctx.dims(query, 2, what="the query")
    ctx.require_shape(key, dims, "the key")
    tokens, width = ctx.dims(value, 2, what="the value")
    return query.with_shape((ctx.merge(dims[0], tokens, "each token must have a value"), width))


@microsoft.rule("RemovePadding", kind="rearrange", example=example([2, 5, 16], typed("int32", 2)), outputs=4)
def remove_padding(ctx: Context, params: Params, input: Tensor, sequence_token_count: Tensor) -> list[Tensor]:
    """List a batch's tokens without its padding. Also gives their offsets, the sequences' ends and the longest."""
    batch, length, width = ctx.dims(input, 3)
    ctx.require_shape(sequence_token_count, (batch,), "sequence_token_count")
    tokens = input.with_shape((ctx.fresh("data", 0, batch * length), width))
    return [tokens, *[Tensor(shape, "int32") for shape in ((batch, length), (batch + 1,), (1,))]]


@microsoft.rule("RestorePadding", kind="rearrange", example=example([7, 16], _OFFSETS[0]))
def restore_padding(ctx: Context, params: Params, input: Tensor, token_offset: Tensor) -> Tensor:
    """Put a list of tokens back into a padded batch."""
    return input.with_shape((*ctx.dims(token_offset, 2, what="token_offset"), ctx.dims(input, 2)[1]))


@microsoft.rule(
    "RelativePositionBias",
    kind="generate",
    example=example([32, 8], constant(5), constant(5), max_distance=128),
    ignored=["is_bidirectional", "max_distance"],
)
def relative_position_bias(
    ctx: Context, params: Params, bias_table: Tensor, query_length: Tensor, key_length: Tensor
) -> Tensor:
    """T5's attention bias, by the binned distance between a query and a key."""
    lengths = ctx.size(query_length, "query_length"), ctx.size(key_length, "key_length")
    return bias_table.with_shape((1, ctx.dims(bias_table, 2, what="the table")[1], *lengths))


@microsoft.rule(
    "GatedRelativePositionBias",
    kind="generate",
    example=example([2, 5, 16], [16], [1, 2, 5, 5], [8, 4], [4], [1, 2, 1, 1], num_heads=2),
    inputs=["query_layer", "query_bias", "rel_pos", "weight", "bias", "eco_a", "token_offset?"],
)
def gated_position_bias(ctx: Context, params: AttentionParams, query: Tensor, *others: Tensor) -> Tensor:
    """An attention bias, gated by the queries."""
    ctx.require_rank(query, 2, 3, what="the query")
    packed = len(others) == 6
    batch, length = (ctx.dims(others[5], 2, what="token_offset") if packed else ctx.dims(query, 3))[:2]
    ctx.require_shape(others[1], (1, params.num_heads, length, length), "rel_pos")
    return query.with_shape((batch, params.num_heads, length, length))


@microsoft.rule(
    "QOrderedAttention",
    kind="product",
    example=example(
        typed("int8", 2, 5, 32), *[SCALE] * 4, *[typed("int8", 32, 32)] * 3, *[SCALE] * 3,
        *[[32]] * 3, *[SCALE] * 3, num_heads=2,
    ),
    inputs=[
        "input", "scale_input", *[f"scale_{part}_gemm" for part in "QKV"], *[f"{part}_weight" for part in "QKV"],
        *[f"scale_{part}_weight" for part in "QKV"], *[f"{part}_bias" for part in "QKV"], "scale_QKT_gemm?",
        "scale_QKT_softmax?", "scale_values_gemm", "mask_index?", "past?", "attention_bias?",
    ],
    ignored=ORDERS,
)  # fmt: skip
def ordered_attention(ctx: Context, params: AttentionParams, x: Tensor, *others: Tensor) -> Tensor:
    """Attention on int8, with separate weights for queries, keys and values."""
    batch, length, width = ctx.dims(x, 3)
    rows, columns = ctx.dims(others[6], 2, what="V_weight")
    ctx.merge(width, rows, "the weights must have a row for each of the input's features")
    ctx.exact_div(columns, params.num_heads, "hidden size")
    return Tensor((batch, length, columns), "int8")
