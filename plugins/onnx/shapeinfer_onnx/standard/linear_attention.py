"""Recurrent linear attention, which keeps a matrix for each head in place of the keys and values."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from shapeinfer import Context, InvalidInputsError, Params, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.dims import eq
from shapeinfer.params import Count, Size
from shapeinfer.shapes import Shape
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.standard.outputs import wanted

UpdateRule: TypeAlias = Literal["linear", "gated", "delta", "gated_delta"]


def output_and_state(
    ctx: Context,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    *,
    query_heads: int,
    state_heads: int,
    output_heads: int,
    update_rule: UpdateRule,
) -> tuple[Shape, Shape]:
    """The shapes `[batch, steps, hidden]` and `[batch, state heads, key size, value size]`. Counts the products."""
    tokens = ctx.match(query=(query, "batch steps _"), key=(key, "batch steps _"), value=(value, "batch steps _"))
    batch, steps = tokens["batch"], tokens["steps"]
    key_size = ctx.dims(ops.split_heads(ctx, query, query_heads, what="the query"))[3]
    value_size = ctx.dims(ops.split_heads(ctx, value, state_heads, what="the value"))[3]
    # Each step writes to the state and reads the output from it. The delta rule first reads what the key finds there.
    products = state_heads + output_heads
    if "delta" in update_rule:
        products += state_heads
    ctx.count_macs(batch, steps, products, key_size, value_size)
    return (batch, steps, output_heads * value_size), (batch, state_heads, key_size, value_size)


class LinearAttentionParams(Params):
    ignored = ("chunk_size", "scale")

    q_num_heads: Count
    kv_num_heads: Count
    v_num_heads: Size = 0
    update_rule: UpdateRule = "gated_delta"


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
    output_heads = params.v_num_heads or params.q_num_heads
    ctx.exact_div(output_heads, params.kv_num_heads, "heads")
    if params.v_num_heads:
        ctx.merge(params.kv_num_heads, params.q_num_heads, "with v_num_heads, queries and keys need as many heads")
    output, state = output_and_state(
        ctx,
        query,
        key,
        value,
        query_heads=params.q_num_heads,
        state_heads=state_heads,
        output_heads=output_heads,
        update_rule=params.update_rule,
    )
    batch, steps, _ = output
    key_size = state[2]
    ctx.require_shape(key, (batch, steps, params.kv_num_heads * key_size), "the key")
    for gate, other_size, what in ((decay, state_heads * key_size, "the decay"), (beta, 1, "beta")):
        if gate is not None:
            last = ctx.dims(gate, 3, what=what)[2]
            ctx.require_shape(gate, (batch, steps, last), what)
            reason = f"the last size of {what} must be {state_heads} or {other_size}"
            ctx.require(eq(last, state_heads) | eq(last, other_size), reason, found=last)
    state = ctx.require_shape(past_state, state, "the past state")
    dtype = ops.first_dtype(query, key, value)
    state_dtype = dtype if past_state is None else past_state.dtype
    each_state = Tensor((batch, steps, *state[1:]), state_dtype)
    return wanted(ctx, [Tensor(output, dtype), Tensor(state, state_dtype), each_state], 2)
