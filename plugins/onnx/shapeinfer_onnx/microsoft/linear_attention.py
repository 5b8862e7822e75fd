"""Recurrent linear attention, and its gates."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor
from shapeinfer.dialect import example
from shapeinfer.params import Count, Size
from shapeinfer_onnx.dialects import microsoft


class LinearAttentionParams(Params):
    q_num_heads: Count
    kv_num_heads: Count
    state_window: Size = 0
    ignored = ("chunk_size", "scale", "update_rule")


def _window(length: int) -> tuple[int, ...]:
    """The leading axis of a state that is kept for several steps."""
    return (length,) if length else ()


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
    batch, length, width = ctx.dims(query, 3, what="the query")
    key_size = ctx.exact_div(width, params.q_num_heads, "queries' hidden size")
    value_size = ctx.exact_div(ctx.dims(value, 3, what="the value")[2], params.kv_num_heads, "values' hidden size")
    for tensor, what in ((key, "the key"), (value, "the value")):
        ctx.merge_shapes((batch, length), ctx.dims(tensor, 3, what=what)[:2], f"{what} must have the query's tokens")
    state = (*_window(params.state_window), batch, params.kv_num_heads, key_size, value_size)
    output = query.with_shape((batch, length, max(params.q_num_heads, params.kv_num_heads) * value_size))
    return [output, (past or query).with_shape(ctx.require_shape(past, state, "the past state"))]


@microsoft.rule("LinearAttentionGate", kind="elementwise", example=example([2, 5, 4], [4], [4], [2, 5, 4]), outputs=2)
def linear_attention_gate(
    ctx: Context, params: Params, a: Tensor, dt_bias: Tensor, decay_scale: Tensor, b: Tensor | None = None
) -> list[Tensor]:
    """The decay and the update rate that LinearAttention takes."""
    if a.shape is not None:
        heads = ctx.dims(a, min_rank=1)[-1]
        for shape in filter(None, (dt_bias.shape, decay_scale.shape)):
            ctx.merge(heads, ctx.product(shape), "each head must have a bias and a scale")
        ctx.require_shape(b, a.shape, "b")
    return [a.without_value()] * 2
