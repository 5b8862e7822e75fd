"""Attention, linear attention and rotary embeddings."""

from collections.abc import Sequence
from typing import Literal

from shapeinfer import Context, InvalidInputsError, InvalidParamsError, Params, Tensor, ops
from shapeinfer.dims import eq
from shapeinfer.params import Count, Size
from shapeinfer.shapes import Shape, broadcast_to
from shapeinfer_onnx.declare import example, operator, typed
from shapeinfer_onnx.standard.common import expect_shape, first_dtype, variant, wanted


def _by_heads(ctx: Context, x: Tensor, heads: int | None, what: str, attribute: str, rank: int) -> Shape:
    """`[batch, heads, steps, head size]`, of a tensor that has that shape or `[batch, steps, heads*head size]`."""
    if rank != 3:
        return ctx.dims(x, 4, what=what)
    if not heads:
        raise InvalidParamsError(f"inputs of rank 3 need {attribute}", expected=attribute, field=f"params.{attribute}")
    batch, steps, hidden = ctx.dims(x, 3, what=what)
    return batch, heads, steps, ctx.exact_div(hidden, heads, f"hidden size of {what}")


class AttentionParams(Params):
    ignored = (
        "is_causal", "qk_matmul_output_mode", "scale", "softcap", "softmax_precision", "left_window_size",
        "right_window_size",
    )  # fmt: skip

    q_num_heads: Size | None = None
    kv_num_heads: Size | None = None


@operator("Attention", 24, "product", example([2, 8, 5, 16], [2, 2, 7, 16], [2, 2, 7, 32], [5, 7]))
def attention(
    ctx: Context,
    params: AttentionParams,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    past_key: Tensor | None = None,
    past_value: Tensor | None = None,
    nonpad_kv_seqlen: Tensor | None = None,
) -> Sequence[Tensor]:
    """Scaled dot-product attention. Further outputs hold the keys and values so far, and the scores."""
    if (past_key is None) != (past_value is None):
        raise InvalidInputsError("expected past_key and past_value together, found one of them")
    dtype, default = first_dtype(query, key), 1 if past_key is None else 3
    rank = query.rank or key.rank or value.rank
    if rank is None:
        return wanted(ctx, [Tensor(None, own) for own in (dtype, dtype, value.dtype, dtype)], default)
    own_batch, heads, steps, size = _by_heads(ctx, query, params.q_num_heads, "the query", "q_num_heads", rank)
    keys = _by_heads(ctx, key, params.kv_num_heads, "the key", "kv_num_heads", rank)
    values = _by_heads(ctx, value, params.kv_num_heads, "the value", "kv_num_heads", rank)
    batch, kv_heads, total = ctx.merge_shapes(keys[:3], values[:3], "the keys and the values must pair up")
    batch = ctx.merge(own_batch, batch, "the batch sizes must agree")
    size = ctx.merge(size, keys[3], "queries and keys must have one head size")
    ctx.exact_div(heads, kv_heads, "query heads")
    if past_key is not None:
        past = ctx.dims(past_key, 4, what="the past key")[2]
        expect_shape(ctx, past_key, (batch, kv_heads, past, size), "the past key")
        expect_shape(ctx, past_value, (batch, kv_heads, past, values[3]), "the past value")
        total += past
    if attn_mask is not None and attn_mask.shape:
        *leading, covered = attn_mask.shape
        broadcast_to(ctx, leading, (batch, heads, steps), "the mask")
        ctx.require(covered <= total, "the mask can't be longer than the keys", expected=total, found=covered)
    expect_shape(ctx, nonpad_kv_seqlen, (batch,), "nonpad_kv_seqlen")
    outputs = [
        Tensor((batch, steps, heads * values[3]) if rank == 3 else (batch, heads, steps, values[3]), dtype),
        Tensor((batch, kv_heads, total, size), dtype),
        Tensor((batch, kv_heads, total, values[3]), value.dtype),
        Tensor((batch, heads, steps, total), dtype),
    ]
    return wanted(ctx, outputs, default)


attention_23 = variant(attention, 23, inputs=["query", "key", "value", "attn_mask?", "past_key?", "past_value?"])


class LinearAttentionParams(Params):
    ignored = ("chunk_size", "scale")

    q_num_heads: Count
    kv_num_heads: Count
    v_num_heads: Size = 0
    update_rule: Literal["linear", "gated", "delta", "gated_delta"] = "gated_delta"


@operator(
    "LinearAttention",
    27,
    "recurrent",
    example([2, 5, 64], [2, 5, 32], [2, 5, 16], q_num_heads=4, kv_num_heads=2, update_rule="linear"),
    outputs=2,
)
def linear_attention(
    ctx: Context,
    params: LinearAttentionParams,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    past_state: Tensor | None = None,
    decay: Tensor | None = None,
    beta: Tensor | None = None,
) -> Sequence[Tensor]:
    """Recurrent linear attention, and its last state. A third output holds the state after each step."""
    for needed, tensor, name in (("gated", decay, "decay"), ("delta", beta, "beta")):
        if tensor is None and needed in params.update_rule:
            raise InvalidInputsError(f"the update rule {params.update_rule!r} needs the input {name}", expected=name)
    state_heads = params.v_num_heads or params.kv_num_heads
    heads = params.v_num_heads or params.q_num_heads
    ctx.exact_div(heads, params.kv_num_heads, "heads")
    if params.v_num_heads:
        ctx.merge(params.kv_num_heads, params.q_num_heads, "with v_num_heads, queries and keys need as many heads")
    batch, _, steps, size = _by_heads(ctx, query, params.q_num_heads, "the query", "q_num_heads", 3)
    batch, steps, _ = expect_shape(ctx, key, (batch, steps, params.kv_num_heads * size), "the key")
    width = _by_heads(ctx, value, state_heads, "the value", "v_num_heads", 3)[3]
    batch, steps, _ = expect_shape(ctx, value, (batch, steps, state_heads * width), "the value")
    for gate, other, what in ((decay, state_heads * size, "the decay"), (beta, 1, "beta")):
        if gate is not None:
            last = ctx.dims(gate, 3, what=what)[2]
            expect_shape(ctx, gate, (batch, steps, last), what)
            reason = f"the last size of {what} must be {state_heads} or {other}"
            ctx.require(eq(last, state_heads) | eq(last, other), reason, found=last)
    state = expect_shape(ctx, past_state, (batch, state_heads, size, width), "the past state")
    dtype = first_dtype(query, key, value)
    kept = dtype if past_state is None else past_state.dtype
    output = Tensor((batch, steps, heads * width), dtype)
    return wanted(ctx, [output, Tensor(state, kept), Tensor((batch, steps, *state[1:]), kept)], 2)


class RotaryParams(Params):
    ignored = ("interleaved",)

    num_heads: Size | None = None
    rotary_embedding_dim: Size = 0


@operator("RotaryEmbedding", 23, "elementwise", example([2, 4, 5, 16], [50, 8], [50, 8], typed("int64", 2, 5)))
def rotary_embedding(
    ctx: Context,
    params: RotaryParams,
    x: Tensor,
    cos_cache: Tensor,
    sin_cache: Tensor,
    position_ids: Tensor | None = None,
) -> Tensor:
    """Rotate pairs of each head's features by the angles of their positions."""
    if x.shape is None:
        return x.without_value()
    batch, _, steps, size = _by_heads(ctx, x, params.num_heads, "the input", "num_heads", len(x.shape))
    rotated = params.rotary_embedding_dim or size
    ctx.require(rotated <= size, "rotary_embedding_dim must fit the head", expected=f"at most {size}", found=rotated)
    angles = ctx.exact_div(rotated, 2, "rotated size")
    cache: Shape = (batch, steps, angles)
    if position_ids is not None:
        cache = (ctx.dims(cos_cache, 2, what="cos_cache")[0], angles)
        expect_shape(ctx, position_ids, (batch, steps), "the positions")
        if span := ops.span_of(position_ids):
            ops.require_indices(ctx, span.low, span.high, cache[0], (batch, steps))
    expect_shape(ctx, cos_cache, cache, "cos_cache")
    expect_shape(ctx, sin_cache, cache, "sin_cache")
    return x.without_value()
