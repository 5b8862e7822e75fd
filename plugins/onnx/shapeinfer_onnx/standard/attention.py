"""Attention and linear attention."""

from collections.abc import Sequence
from typing import Literal

from shapeinfer import Context, InvalidInputsError, Params, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.dims import eq
from shapeinfer.params import Count, Size
from shapeinfer.shapes import broadcast_to
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.standard.heads import by_heads
from shapeinfer_onnx.standard.outputs import wanted


class AttentionParams(Params):
    ignored = (
        "is_causal", "qk_matmul_output_mode", "scale", "softcap", "softmax_precision", "left_window_size",
        "right_window_size",
    )  # fmt: skip

    q_num_heads: Size | None = None
    kv_num_heads: Size | None = None


@onnx.rule("Attention", since=24, kind="product", example=example([2, 8, 5, 16], [2, 2, 7, 16], [2, 2, 7, 32], [5, 7]))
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
    dtype, default = ops.first_dtype(query, key), 1 if past_key is None else 3
    rank = query.rank or key.rank or value.rank
    if rank is None:
        return wanted(ctx, [Tensor(None, own) for own in (dtype, dtype, value.dtype, dtype)], default)
    own_batch, heads, steps, size = by_heads(ctx, query, params.q_num_heads, "the query", "q_num_heads", rank)
    keys = by_heads(ctx, key, params.kv_num_heads, "the key", "kv_num_heads", rank)
    values = by_heads(ctx, value, params.kv_num_heads, "the value", "kv_num_heads", rank)
    batch, kv_heads, total = ctx.merge_shapes(keys[:3], values[:3], "the keys and the values must pair up")
    batch = ctx.merge(own_batch, batch, "the batch sizes must agree")
    size = ctx.merge(size, keys[3], "queries and keys must have one head size")
    ctx.exact_div(heads, kv_heads, "query heads")
    if past_key is not None:
        past = ctx.dims(past_key, 4, what="the past key")[2]
        ctx.require_shape(past_key, (batch, kv_heads, past, size), "the past key")
        ctx.require_shape(past_value, (batch, kv_heads, past, values[3]), "the past value")
        total += past
    if attn_mask is not None and attn_mask.shape:
        *leading, covered = attn_mask.shape
        broadcast_to(ctx, leading, (batch, heads, steps), "the mask")
        ctx.require(covered <= total, "the mask can't be longer than the keys", expected=total, found=covered)
    ctx.require_shape(nonpad_kv_seqlen, (batch,), "nonpad_kv_seqlen")
    outputs = [
        Tensor((batch, steps, heads * values[3]) if rank == 3 else (batch, heads, steps, values[3]), dtype),
        Tensor((batch, kv_heads, total, size), dtype),
        Tensor((batch, kv_heads, total, values[3]), value.dtype),
        Tensor((batch, heads, steps, total), dtype),
    ]
    return wanted(ctx, outputs, default)


onnx.variant(attention, since=23, inputs=["query", "key", "value", "attn_mask?", "past_key?", "past_value?"])


class LinearAttentionParams(Params):
    ignored = ("chunk_size", "scale")

    q_num_heads: Count
    kv_num_heads: Count
    v_num_heads: Size = 0
    update_rule: Literal["linear", "gated", "delta", "gated_delta"] = "gated_delta"


@onnx.rule(
    "LinearAttention",
    since=27,
    kind="recurrent",
    example=example([2, 5, 64], [2, 5, 32], [2, 5, 16], q_num_heads=4, kv_num_heads=2, update_rule="linear"),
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
    batch, _, steps, size = by_heads(ctx, query, params.q_num_heads, "the query", "q_num_heads", 3)
    batch, steps, _ = ctx.require_shape(key, (batch, steps, params.kv_num_heads * size), "the key")
    width = by_heads(ctx, value, state_heads, "the value", "v_num_heads", 3)[3]
    batch, steps, _ = ctx.require_shape(value, (batch, steps, state_heads * width), "the value")
    for gate, other, what in ((decay, state_heads * size, "the decay"), (beta, 1, "beta")):
        if gate is not None:
            last = ctx.dims(gate, 3, what=what)[2]
            ctx.require_shape(gate, (batch, steps, last), what)
            reason = f"the last size of {what} must be {state_heads} or {other}"
            ctx.require(eq(last, state_heads) | eq(last, other), reason, found=last)
    state = ctx.require_shape(past_state, (batch, state_heads, size, width), "the past state")
    dtype = ops.first_dtype(query, key, value)
    kept = dtype if past_state is None else past_state.dtype
    output = Tensor((batch, steps, heads * width), dtype)
    return wanted(ctx, [output, Tensor(state, kept), Tensor((batch, steps, *state[1:]), kept)], 2)
