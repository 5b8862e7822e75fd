"""The parts that onnxruntime's attention operators have in common: masks, biases and caches."""

from __future__ import annotations

from shapeinfer import Context, InvalidInputsError, Tensor, as_dim, shapes
from shapeinfer.dims import Dim, eq


def check_mask(ctx: Context, mask: Tensor | None, batch: Dim, length: Dim, total: Dim | None) -> None:
    """A padding mask: lengths per sequence, or flags for the `total` keys, which is None where it isn't known."""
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
        fits = eq(first, batch) & (True if total is None else eq(last, total))
        fits |= eq(last, 1) & (eq(first, 1) | eq(first, batch))
        ctx.require(fits, "the mask must have a flag for each key", expected=(batch, total), found=mask.shape)
    elif mask.rank == 3:
        ctx.require_shape(mask, (batch, length, last if total is None else total), "the mask")
    else:
        ctx.require_shape(mask, (batch, 1, last, last), "the mask")
        if total is not None:
            ctx.require(last >= total, "the mask must cover the keys", expected=f"at least {total}", found=last)


def check_bias(ctx: Context, bias: Tensor | None, batch: Dim, heads: int, length: Dim, total: Dim | None) -> None:
    """What is added to the scores. It may be shared by the sequences and by the heads."""
    if bias is not None and bias.shape is not None:
        dims = ctx.dims(bias, 4, what="the attention bias")
        shapes.broadcast_to(ctx, dims[:2], (batch, heads), "the attention bias")
        ctx.merge(length, dims[2], "the attention bias must have a row for each query")
        if total is not None:
            ctx.merge(total, dims[3], "the attention bias must have a column for each key")


def cached_length(ctx: Context, past: Tensor, batch: Dim, heads: int, head_size: Dim | None, what: str) -> Dim:
    """The length of a cache of shape (batch, heads, length, head size)."""
    dims = ctx.dims(past, 4, what=what)
    ctx.require_shape(past, (batch, heads, dims[2], dims[3] if head_size is None else head_size), what)
    return dims[2]


def known_size(ctx: Context, tensor: Tensor | None) -> Dim | None:
    """The size in a tensor of one element, where it is known. No output hangs on it, so nothing warns."""
    value = tensor.value if tensor is not None else None
    size = as_dim(value[0]) if value and len(value) == 1 else None
    if size is not None:
        ctx.require(size >= 0, "a sequence's length can't be negative", found=size)
    return size


def require_pair(first: Tensor | None, second: Tensor | None, names: str) -> None:
    if (first is None) != (second is None):
        raise InvalidInputsError(f"{names} go together: expected both or neither, found one", expected=2, found=1)
