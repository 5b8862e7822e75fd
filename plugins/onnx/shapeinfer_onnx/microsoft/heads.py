"""The parts that onnxruntime's attention operators have in common: masks, biases and caches."""

from __future__ import annotations

from shapeinfer import Context, InvalidInputsError, Params, Tensor, as_dim, ops, shapes
from shapeinfer.dims import Dim, eq
from shapeinfer.params import Count, Counts, Flag
from shapeinfer.shapes import Shape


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


def attend(
    ctx: Context,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    *,
    bias: Tensor | None = None,
    past_key: Tensor | None = None,
    past_value: Tensor | None = None,
    filled: Tensor | None = None,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Attention on tensors that are split into heads. Gives the merged output, the two caches and the scores.

    With `filled`, the past is a buffer that is updated in place, and that tensor holds how much of it is in use.
    """
    key_cache, value_cache = ops.key_value_cache(ctx, key, value, past_key, past_value)
    keys, values = key_cache, value_cache
    if past_key is not None and filled is not None:
        capacity = ctx.dims(past_key, 4)[2]
        past_length = known_size(ctx, filled)
        if past_length is None:
            past_length = ctx.fresh("data")
        else:
            total = past_length + ctx.dims(key)[2]
            ctx.require(total <= capacity, "the keys must fit the buffer", expected=f"at most {capacity}", found=total)
        keys = keys.with_size(2, past_length + ctx.dims(key)[2])
        values = values.with_size(2, past_length + ctx.dims(value)[2])
        key_cache, value_cache = key_cache.with_size(2, capacity), value_cache.with_size(2, capacity)
    output, scores = ops.attention(ctx, query, keys, values)
    check_bias(ctx, bias, ctx.dims(scores))
    return ops.merge_heads(ctx, output), key_cache, value_cache, scores


def check_mask_index(ctx: Context, mask: Tensor | None, scores: Shape) -> None:
    """Attention's mask, which holds lengths for each sequence, or a flag for each key."""
    batch, _, length, total = scores
    if mask is None or mask.shape is None:
        return
    ctx.require_rank(mask, 1, 2, 3, 4, what="the mask")
    first, last = mask.shape[0], mask.shape[-1]
    if mask.rank == 1:
        fits = eq(first, batch) | eq(first, 2 * batch) | eq(first, 3 * batch + 2)
        reason = "a mask of lengths must hold one or two per sequence, or three and two more"
        ctx.require(fits, reason, expected=batch, found=first)
    elif mask.rank == 2:
        # A single column masks nothing, and is accepted for any batch.
        fits = eq(first, batch) & eq(last, total)
        fits |= eq(last, 1) & (eq(first, 1) | eq(first, batch))
        ctx.require(fits, "the mask must have a flag for each key", expected=(batch, total), found=mask.shape)
    elif mask.rank == 3:
        ctx.require_shape(mask, (batch, length, total), "the mask")
    else:
        ctx.require_shape(mask, (batch, 1, last, last), "the mask")
        ctx.require(last >= total, "the mask must cover the keys", expected=f"at least {total}", found=last)


def check_padding_mask(ctx: Context, mask: Tensor | None, scores: Shape) -> None:
    """MultiHeadAttention's mask, which has fewer forms than Attention's."""
    batch, _, length, total = scores
    if mask is None or mask.shape is None:
        return
    ctx.require_rank(mask, 1, 2, 3, what="the mask")
    if mask.rank == 1:
        (count,) = mask.shape
        fits = eq(count, batch) | eq(count, 3 * batch + 2)
        reason = "a mask of lengths must hold one per sequence, or three and two more"
        ctx.require(fits, reason, expected=batch, found=count)
    elif mask.rank == 2:
        ctx.require_shape(mask, (batch, total), "the mask")
    else:
        ctx.require_shape(mask, (batch, length, total), "the mask")


def check_bias(ctx: Context, bias: Tensor | None, scores: Shape) -> None:
    """What is added to the scores. It may be shared by the sequences and by the heads."""
    if bias is not None and bias.shape is not None:
        batch, heads, length, total = scores
        dims = ctx.dims(bias, 4, what="the attention bias")
        shapes.broadcast_to(ctx, dims[:2], (batch, heads), "the attention bias")
        ctx.merge(length, dims[2], "the attention bias must have a row for each query")
        ctx.merge(total, dims[3], "the attention bias must have a column for each key")


def known_size(ctx: Context, tensor: Tensor) -> Dim | None:
    """The size in a tensor of one element, where it is known. Unlike `ctx.size`, it doesn't warn where it isn't."""
    value = tensor.value
    if value is None or len(value) != 1:
        return None
    size = as_dim(value[0])
    if size is not None:
        ctx.require(size >= 0, "a sequence's length can't be negative", found=size)
    return size


def require_pair(first: Tensor | None, second: Tensor | None, names: str) -> None:
    if (first is None) != (second is None):
        raise InvalidInputsError(f"{names} go together: expected both or neither, found one", expected=2, found=1)
