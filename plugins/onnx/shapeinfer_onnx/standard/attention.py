"""Scaled dot-product attention."""

from collections.abc import Sequence

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import Int
from shapeinfer.shapes import Shape, broadcast_to
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.standard.heads import by_heads
from shapeinfer_onnx.standard.outputs import wanted


class AttentionParams(Params):
    ignored = (
        "is_causal", "qk_matmul_output_mode", "scale", "softcap", "softmax_precision", "left_window_size",
        "right_window_size",
    )  # fmt: skip

    q_num_heads: Int | None = None
    kv_num_heads: Int | None = None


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
    dtype = ops.first_dtype(query, key)  # the values may have another
    output_count = 1 if past_key is None else 3
    batched = [query, key, value, past_key, past_value, nonpad_kv_seqlen]
    if attn_mask is not None and attn_mask.rank == 4:
        batched.append(attn_mask)
    rank = query.rank or key.rank or value.rank
    if rank is not None:
        query = _by_stated_heads(ctx, query, params.q_num_heads, "the query", "q_num_heads", rank)
        key = _by_stated_heads(ctx, key, params.kv_num_heads, "the key", "kv_num_heads", rank)
        value = _by_stated_heads(ctx, value, params.kv_num_heads, "the value", "kv_num_heads", rank)
    keys, values = ops.key_value_cache(ctx, key, value, past_key, past_value)
    output, scores = ops.attention(ctx, query, keys, values, grouped_heads=True)
    if scores.shape is not None:
        _check_mask(ctx, attn_mask, scores.shape)
        ctx.require_shape(nonpad_kv_seqlen, scores.shape[:1], "nonpad_kv_seqlen")
    if rank is None:
        output = output.with_shape(None)  # its heads may or may not be merged
    elif rank == 3:
        output = ops.merge_heads(ctx, output)
    outputs = [output.with_dtype(dtype), keys.with_dtype(dtype), values, scores.with_dtype(dtype)]
    ops.each_sample(ctx, outputs, batched)
    return wanted(ctx, outputs, output_count)


def _by_stated_heads(ctx: Context, x: Tensor, heads: int | None, what: str, attribute: str, rank: int) -> Tensor:
    """At rank 4 the count of heads is needless. One above 0 must be right even so."""
    stated = max(heads or 0, 0)
    x = by_heads(ctx, x, stated, what, attribute, rank)
    if stated:
        ctx.merge(stated, ctx.dims(x)[1], f"{what} must have {attribute} heads")
    return x


def _check_mask(ctx: Context, mask: Tensor | None, scores: Shape) -> None:
    """A mask broadcasts to the scores, except that one which is too short for the keys is padded."""
    if mask is None or not mask.shape:
        return
    broadcast_to(ctx, mask.shape[:-1], scores[:-1], "the mask")
    covered, keys = mask.shape[-1], scores[-1]
    ctx.require(covered <= keys, "the mask can't be longer than the keys", expected=keys, found=covered)


onnx.variant(attention, since=23, inputs=["query", "key", "value", "attn_mask?", "past_key?", "past_value?"])
