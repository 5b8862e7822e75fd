"""The fused parts of newer decoders: gates, linear attention and paged caches."""

from __future__ import annotations

from typing import Literal

from shapeinfer import Context, Params, Tensor
from shapeinfer.params import Count, Flag, Int, Size
from shapeinfer_onnx.declare import example, ignoring, typed
from shapeinfer_onnx.microsoft.declare import contrib
from shapeinfer_onnx.microsoft.grouped import GroupQueryParams
from shapeinfer_onnx.standard.common import expect_shape, first_dtype


class LinearAttentionParams(Params):
    q_num_heads: Count
    kv_num_heads: Count
    state_window: Size = 0
    ignored = ("chunk_size", "scale", "update_rule")


class CausalParams(Params):
    dilation: Count = 1
    channels_last: Flag = False
    ndim: Count = 1
    state_window: Size = 0
    state_length: Size = 0
    state_channels_last: Int = -1
    state_update_capacity: Size = 0
    input_channels: Size = 0
    ignored = ("activation", "input_channel_offset")


class PagedParams(GroupQueryParams):
    v_head_size: Size = 0
    kv_cache_layout: Literal["SEPARATE", "LATENT"] = "SEPARATE"


def _window(length: int) -> tuple[int, ...]:
    """The leading axis of a state that is kept for several steps."""
    return (length,) if length else ()


@contrib(
    "LinearAttention",
    "recurrent",
    example([2, 5, 32], [2, 5, 16], [2, 5, 8], q_num_heads=4, kv_num_heads=2, update_rule="linear"),
    inputs=["query", "key", "value", "past_state?", "decay?", "beta?"],
    outputs=2,
)
def linear_attention(
    ctx: Context,
    params: LinearAttentionParams,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    past: Tensor | None = None,
    *gates: Tensor | None,
) -> list[Tensor]:
    """Recurrent linear attention, and its state. Unlike the standard's, it may have more value heads than queries'."""
    batch, length, width = ctx.dims(query, 3, what="the query")
    key_size = ctx.exact_div(width, params.q_num_heads, "queries' hidden size")
    value_size = ctx.exact_div(ctx.dims(value, 3, what="the value")[2], params.kv_num_heads, "values' hidden size")
    for tensor, what in ((key, "the key"), (value, "the value")):
        ctx.merge_shapes((batch, length), ctx.dims(tensor, 3, what=what)[:2], f"{what} must have the query's tokens")
    state = (*_window(params.state_window), batch, params.kv_num_heads, key_size, value_size)
    output = query.with_shape((batch, length, max(params.q_num_heads, params.kv_num_heads) * value_size))
    return [output, (past or query).with_shape(expect_shape(ctx, past, state, "the past state"))]


@contrib("CausalConvWithState", "window", example([2, 8, 20], [8, 1, 4]), outputs=3)
def causal_conv(
    ctx: Context,
    params: CausalParams,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    past_state: Tensor | None = None,
) -> list[Tensor]:
    """A causal depthwise convolution, the samples that the next call needs, and the first rows of the input."""
    if input.shape is None or params.ndim > 1:
        return [input.without_value(), input.with_shape(past_state and past_state.shape), input.with_shape(None)]
    channels, _, kernel = ctx.dims(weight, 3, what="the weights")
    ctx.require(kernel >= 1, "the kernel can't be empty", found=kernel)
    expect_shape(ctx, weight, (channels, 1, kernel), "the weights")
    if params.channels_last:
        batch, length, *features = ctx.dims(input, min_rank=3)
        features = [params.input_channels] if params.input_channels else features
        output = input.with_shape((batch, length, *features))
    else:
        batch, *features, _ = ctx.dims(input, 3)
        output = input.without_value()
    channels = ctx.merge(channels, ctx.product(features), "the input channels must match the weights")
    expect_shape(ctx, bias, (channels,), "the bias")
    kept = params.state_length or (kernel - 1) * params.dilation
    last = params.channels_last if params.state_channels_last < 0 else params.state_channels_last
    state = (*_window(params.state_window), batch, *((kept, *features) if last else (channels, kept)))
    state = expect_shape(ctx, past_state, state, "the past state")
    return [output, input.with_shape(state), input.with_shape((batch, params.state_update_capacity, channels))]


@contrib("LinearAttentionGate", "elementwise", example([2, 5, 4], [4], [4], [2, 5, 4]), outputs=2)
def linear_attention_gate(
    ctx: Context, params: Params, a: Tensor, dt_bias: Tensor, decay_scale: Tensor, b: Tensor | None = None
) -> list[Tensor]:
    """The decay and the update rate that LinearAttention takes."""
    if a.shape is not None:
        heads = ctx.dims(a, min_rank=1)[-1]
        for shape in filter(None, (dt_bias.shape, decay_scale.shape)):
            ctx.merge(heads, ctx.product(shape), "each head must have a bias and a scale")
        expect_shape(ctx, b, a.shape, "b")
    return [a.without_value()] * 2


@contrib(
    "GatedRMSNorm", "normalization", example([2, 5, 16], [8], [2, 5, 16]), params=ignoring("activation", "epsilon")
)
def gated_rms_norm(ctx: Context, params: Params, X: Tensor, scale: Tensor, gate: Tensor) -> Tensor:
    """RMS-normalize each head along the last axis, and multiply by an activated gate."""
    if X.shape is not None:
        ctx.exact_div(ctx.dims(X, min_rank=1)[-1], ctx.product(scale.shape or ()), "hidden size")
        expect_shape(ctx, gate, X.shape, "the gate")
    return X.without_value()


@contrib("GatedAdd", "elementwise", example([2, 5, 16], [2, 5, 16], [2, 5, 1]))
def gated_add(
    ctx: Context, params: Params, X: Tensor, Y: Tensor, gate: Tensor, gate_weight: Tensor | None = None
) -> Tensor:
    """Add Y, scaled by a gate for each row, to X."""
    if X.shape is not None:
        width = 1 if gate_weight is None else ctx.dims(gate_weight, 2, what="gate_weight")[0]
        expect_shape(ctx, Y, X.shape, "Y")
        expect_shape(ctx, gate, (*X.shape[:-1], width), "the gate")
    return X.without_value()


@contrib(
    "SwiGLU",
    "elementwise",
    example([2, 5, 32]),
    params=ignoring("activation_alpha", "activation_beta", "limit", "round_activation"),
)
def swiglu(ctx: Context, params: Params, gate: Tensor, up: Tensor | None = None) -> Tensor:
    """Gate one tensor by SiLU of another. One input holds both along its last axis."""
    if gate.shape is None or up is not None:
        return gate.with_shape(gate.shape and expect_shape(ctx, up, gate.shape, "up"))
    *leading, width = ctx.dims(gate, min_rank=1)
    return gate.with_shape((*leading, ctx.exact_div(width, 2, "hidden size")))


@contrib("GemmaRotaryEmbedding", "elementwise", example([2, 5, 8], *[[2, 4, 5, 8]] * 4), outputs=2)
def gemma_rotary_embedding(
    ctx: Context, params: Params, emb: Tensor, q: Tensor, q_rot: Tensor, k: Tensor, k_rot: Tensor
) -> list[Tensor]:
    """Rotate queries and keys by the angles in `emb`."""
    batch, _, length, size = ctx.dims(q, 4, what="q")
    expect_shape(ctx, emb, (batch, length, size), "emb")
    return [q.without_value(), k.without_value()]


@contrib(
    "PagedAttention",
    "product",
    example(
        [7, 32], [7, 16], [7, 16], *[[10, 256, 2, 8]] * 2, typed("int32", 3), typed("int32", 2), typed("int32", 2, 4),
        num_heads=4, kv_num_heads=2,
    ),
    inputs=[
        "query", "key?", "value?", "key_cache", "value_cache?", "cumulative_sequence_length", "past_seqlens",
        "block_table", "cos_cache?", "sin_cache?", "slot_mapping?", "head_sink?", "q_norm_weight?", "k_norm_weight?",
        "k_scale?", "v_scale?", "attention_metadata?",
    ],
    params=ignoring("is_causal", "k_cache_dtype", "rotary_offset", "v_cache_dtype", base=PagedParams),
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
    output = Tensor((tokens, params.num_heads * (params.v_head_size or head_size)), first_dtype(query, key))
    return [output, *[cache.without_value() for cache in (key_cache, value_cache) if cache is not None]]
