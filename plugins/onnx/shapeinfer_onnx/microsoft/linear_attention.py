"""Recurrent linear attention, and its gates."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor
from shapeinfer.dialect import example
from shapeinfer.params import Count, Size
from shapeinfer_onnx.dialects import microsoft
from shapeinfer_onnx.standard.linear_attention import UpdateRule, output_and_state


class LinearAttentionParams(Params):
    q_num_heads: Count
    kv_num_heads: Count
    state_window: Size = 0
    update_rule: UpdateRule = "gated_delta"
    ignored = ("chunk_size", "scale")


@microsoft.rule(
    "LinearAttention",
    kind="recurrent",
    example=example([2, 5, 32], [2, 5, 16], [2, 5, 8], q_num_heads=4, kv_num_heads=2, update_rule="linear"),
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
    output, state = output_and_state(
        ctx,
        query,
        key,
        value,
        query_heads=params.q_num_heads,
        state_heads=params.kv_num_heads,
        output_heads=max(params.q_num_heads, params.kv_num_heads),
        update_rule=params.update_rule,
    )
    if params.state_window:
        state = (params.state_window, *state)  # the states after several steps
    state = ctx.require_shape(past, state, "the past state")
    state_dtype = query.dtype if past is None else past.dtype
    return [query.with_shape(output), Tensor(state, state_dtype)]


@microsoft.rule("LinearAttentionGate", kind="elementwise", example=example([2, 5, 4], [4], [4], [2, 5, 4]), outputs=2)
def linear_attention_gate(
    ctx: Context, params: Params, a: Tensor, dt_bias: Tensor, decay_scale: Tensor, b: Tensor | None = None
) -> list[Tensor]:
    """The decay and the update rate that LinearAttention takes."""
    if a.shape is not None:
        heads = ctx.dims(a, min_rank=1)[-1]
        for per_head in (dt_bias, decay_scale):
            if per_head.shape:
                ctx.merge(heads, ctx.product(per_head.shape), "each head must have a bias and a scale")
        ctx.require_shape(b, a.shape, "b")
    return [a.without_value()] * 2
