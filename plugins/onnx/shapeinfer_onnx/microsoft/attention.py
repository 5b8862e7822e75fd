"""Attention that projects its own input, and the forms that work on sequences without their padding."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example, typed
from shapeinfer.dims import Dim
from shapeinfer_onnx.dialects import microsoft
from shapeinfer_onnx.microsoft.examples import SCALE
from shapeinfer_onnx.microsoft.heads import AttentionParams, attend, check_bias, check_mask_index
from shapeinfer_onnx.microsoft.orders import ORDERS

_OFFSETS = typed("int32", 2, 5), typed("int32", 3)


def _hidden_sizes(ctx: Context, params: AttentionParams, columns: Dim) -> tuple[Dim, Dim]:
    """The hidden size of the queries and keys, and that of the values, which share the weights' columns."""
    sizes = params.qkv_hidden_sizes
    if not sizes:
        hidden = ctx.exact_div(columns, 3, "weights' columns")
        return hidden, hidden
    ctx.require(len(sizes) == 3, "qkv_hidden_sizes must hold three sizes", found=sizes)
    ctx.merge(sum(sizes), columns, "qkv_hidden_sizes must add up to the weights' columns")
    return ctx.merge(sizes[0], sizes[1], "queries and keys must have one hidden size"), sizes[2]


def _project(
    ctx: Context, params: AttentionParams, x: Tensor, rank: int, weights: Tensor, bias: Tensor | None
) -> tuple[Tensor, Tensor]:
    """The keys, whose shape the queries have too, and the values."""
    x = Tensor(ctx.dims(x, rank), ops.first_dtype(x, weights))
    projected = ops.linear(ctx, x, weights, bias, kernel_layout="IO")
    key_size, value_size = _hidden_sizes(ctx, params, ctx.dims(projected)[-1])
    return projected.with_size(-1, key_size), projected.with_size(-1, value_size)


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
    key, value = _project(ctx, params, input, 3, weights, bias)
    key = ops.split_heads(ctx, key, params.num_heads, what="the key")
    value = ops.split_heads(ctx, value, params.num_heads, what="the value")
    if past is not None:
        # The past keys and values are stacked, and so have one shape.
        count, *each = ctx.dims(past, 5, what="the past")
        ctx.merge(2, count, "the past must hold keys and values on its first axis")
        past = past.with_shape(each)
    filled = None
    if params.past_present_share_buffer:
        filled = past_sequence_length or Tensor((1,))
    output, _, cache, scores = attend(
        ctx, key, key, value, bias=attention_bias, past_key=past, past_value=past, filled=filled
    )
    check_mask_index(ctx, mask_index, ctx.dims(scores))
    # Where the keys' head size differs, onnxruntime's cache has that of the values.
    return [output, cache.with_shape((2, *ctx.dims(cache)))]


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
    ctx: Context,
    params: AttentionParams,
    x: Tensor,
    weights: Tensor,
    bias: Tensor,
    mask_index: Tensor | None,
    past: Tensor,
    attention_bias: Tensor | None,
    past_sequence_length: Tensor,
    *beam_inputs: Tensor | None,
) -> list[Tensor]:
    """Attention for one new token per sequence."""
    if mask_index is not None or attention_bias is not None:
        ctx.incomplete()  # only a GPU kernel checks these, and its rules for them aren't followed here
    return attention(ctx, params, x, weights, bias, past=past, past_sequence_length=past_sequence_length)


@microsoft.rule(
    "LongformerAttention",
    kind="product",
    example=example([2, 8, 16], [16, 48], [48], [2, 8], [16, 48], [48], typed("int32", 2, 8), num_heads=2, window=2),
    inputs=["input", "weight", "bias", "mask", "global_weight", "global_bias", "global"],
)
def longformer_attention(
    ctx: Context,
    params: AttentionParams,
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    mask: Tensor,
    global_weight: Tensor,
    global_bias: Tensor,
    global_flags: Tensor,
) -> Tensor:
    """Attention within a sliding window, and to some global tokens."""
    batch, length, width = ctx.dims(x, 3)
    ctx.require_shape(mask, (batch, length), "the mask")
    ctx.require_shape(global_flags, (batch, length), "the global flags")
    ctx.count_macs(6, batch, length, width, width)  # local and global queries, keys and values
    projected = x.with_shape((batch, length, width))
    output, _ = ops.attention(ctx, projected, projected, projected)
    return output


def _attend_packed(
    ctx: Context, heads: int, key_size: Dim, value_size: Dim, offsets: Tensor, ends: Tensor, bias: Tensor | None
) -> None:
    """Check the packing, and count the attention on the padded batch that it stands for. The sizes are hidden sizes."""
    batch, length = ctx.dims(offsets, 2, what="token_offset")
    ctx.require_shape(ends, (batch + 1,), "cumulative_sequence_length")
    check_bias(ctx, bias, (batch, heads, length, length))
    key = Tensor((batch, length, key_size))
    ops.attention(ctx, key, key, Tensor((batch, length, value_size)))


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
    key, value = _project(ctx, params, input, 2, weights, bias)
    key_size, value_size = ctx.dims(key)[1], ctx.dims(value)[1]
    for size in (key_size, value_size):
        ctx.exact_div(size, params.num_heads, "hidden size")
    _attend_packed(
        ctx, params.num_heads, key_size, value_size, token_offset, cumulative_sequence_length, attention_bias
    )
    return input.with_shape(value.shape)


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
    if value is None:
        tokens, _, _, head_size = ctx.dims(query, 4, what="a query that holds the keys and values")
        ctx.require_shape(query, (tokens, params.num_heads, 3, head_size), "the query")
        key_size = value_size = params.num_heads * head_size
    else:
        tokens, key_size = ctx.dims(query, 2, what="the query")
        ctx.require_shape(key, (tokens, key_size), "the key")
        values, value_size = ctx.dims(value, 2, what="the value")
        tokens = ctx.merge(tokens, values, "each token must have a value")
    _attend_packed(ctx, params.num_heads, key_size, value_size, offsets, ends, attention_bias)
    return query.with_shape((tokens, value_size))


@microsoft.rule("RemovePadding", kind="rearrange", example=example([2, 5, 16], typed("int32", 2)), outputs=4)
def remove_padding(ctx: Context, params: Params, input: Tensor, sequence_token_count: Tensor) -> list[Tensor]:
    """List a batch's tokens without its padding. Also gives their offsets, the sequences' ends and the longest."""
    batch, length, width = ctx.dims(input, 3)
    ctx.require_shape(sequence_token_count, (batch,), "sequence_token_count")
    tokens = input.with_shape((ctx.fresh("data", 0, batch * length), width))
    return [tokens, Tensor((batch, length), "int32"), Tensor((batch + 1,), "int32"), Tensor((1,), "int32")]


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
)
def gated_position_bias(
    ctx: Context,
    params: AttentionParams,
    query_layer: Tensor,
    query_bias: Tensor,
    rel_pos: Tensor,
    weight: Tensor,
    bias: Tensor,
    eco_a: Tensor,
    token_offset: Tensor | None = None,
) -> Tensor:
    """An attention bias, gated by the queries."""
    ctx.require_rank(query_layer, 2, 3, what="the query")
    if token_offset is None:
        batch, length, _ = ctx.dims(query_layer, 3)
    else:
        batch, length = ctx.dims(token_offset, 2, what="token_offset")
    ctx.require_shape(rel_pos, (1, params.num_heads, length, length), "rel_pos")
    # Each head of each query is multiplied by the weights.
    ctx.count_macs(batch, length, params.num_heads, *ctx.dims(weight, 2, what="the weight matrix"))
    return query_layer.with_shape((batch, params.num_heads, length, length))


@microsoft.rule(
    "QOrderedAttention",
    kind="product",
    example=example(
        typed("int8", 2, 5, 32), *[SCALE] * 4, *[typed("int8", 32, 32)] * 3, *[SCALE] * 3,
        *[[32]] * 3, *[SCALE] * 3, num_heads=2,
    ),
    inputs=[
        "input", "scale_input", "scale_Q_gemm", "scale_K_gemm", "scale_V_gemm", "Q_weight", "K_weight", "V_weight",
        "scale_Q_weight", "scale_K_weight", "scale_V_weight", "Q_bias", "K_bias", "V_bias", "scale_QKT_gemm?",
        "scale_QKT_softmax?", "scale_values_gemm", "mask_index?", "past?", "attention_bias?",
    ],
    ignored=ORDERS,
)  # fmt: skip
def ordered_attention(
    ctx: Context,
    params: AttentionParams,
    x: Tensor,
    scale: Tensor,
    query_scale: Tensor,
    key_scale: Tensor,
    value_scale: Tensor,
    query_weights: Tensor,
    key_weights: Tensor,
    value_weights: Tensor,
    *others: Tensor | None,
) -> Tensor:
    """Attention on int8, with separate weights for queries, keys and values."""
    x = Tensor(ctx.dims(x, 3), "int8")

    def project(weights: Tensor, what: str) -> Tensor:
        projected = ops.linear(ctx, x, weights, kernel_layout="IO")
        return ops.split_heads(ctx, projected, params.num_heads, what=what)

    query = project(query_weights, "the query")
    key = project(key_weights, "the key")
    value = project(value_weights, "the value")
    output, _ = ops.attention(ctx, query, key, value)
    return ops.merge_heads(ctx, output)
