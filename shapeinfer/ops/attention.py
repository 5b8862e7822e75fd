"""Scaled dot-product attention, with the splitting of its heads and its cache of keys and values."""

from __future__ import annotations

from typing import Literal

from shapeinfer import shapes
from shapeinfer.dims import Dim
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import InvalidInputsError
from shapeinfer.ops.promotion import first_dtype
from shapeinfer.shapes import Shape


def attention(
    ctx: Context,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None = None,
    *,
    broadcast: Literal["none", "operands", "all"] = "none",
    grouped_heads: bool = False,
) -> tuple[Tensor, Tensor]:
    """Scaled dot-product attention. Gives the output and the scores.

    `query` is `[..., queries, size]`, `key` is `[..., keys, size]` and `value` is `[..., keys, value size]`.
    The output is `[..., queries, value size]`, and the scores are `[..., queries, keys]`.

    `broadcast` says what may differ in the leading axes. With "none" they are equal, and with "operands" they
    broadcast. In both cases `mask` must broadcast to the scores; with "all" it may also enlarge them.
    With `grouped_heads`, the last leading axis holds the heads, and the query's are a multiple of the others'.
    Both products count in full, whatever the mask.
    """
    dtype = first_dtype(query, key, value)
    ranks = [query.rank, key.rank, value.rank]
    if broadcast == "all" and mask is not None:
        ranks.append(mask.rank)
    known_ranks = [rank for rank in ranks if rank is not None]
    if not known_ranks or (None in ranks and broadcast != "none"):
        ctx.count_macs(None)
        return Tensor(None, dtype), Tensor(None, dtype)

    rank = known_ranks[0] if broadcast == "none" else None
    min_rank = 3 if grouped_heads else 2
    for tensor, what in ((query, "the query"), (key, "the key"), (value, "the value")):
        ctx.require_rank(tensor, min_rank=min_rank, what=what)
    *query_batch, queries, query_size = ctx.dims(query, rank, what="the query")
    *key_batch, keys, key_size = ctx.dims(key, rank, what="the key")
    *value_batch, values, value_size = ctx.dims(value, rank, what="the value")

    if broadcast == "none":
        reason = "the keys and the values must pair up"
        *key_batch, keys = ctx.merge_shapes((*key_batch, keys), (*value_batch, values), reason)
        value_batch, values = key_batch, keys
    if grouped_heads:
        key_batch = _with_repeated_heads(ctx, key_batch, query_batch[-1])
        value_batch = _with_repeated_heads(ctx, value_batch, query_batch[-1])
    if broadcast == "none":
        batch = ctx.merge_shapes(query_batch, key_batch, "queries and keys must agree on the batch and the heads")
        value_batch = list(batch)
    else:
        batch = shapes.broadcast(ctx, query_batch, key_batch)

    size = ctx.merge(query_size, key_size, "queries and keys must have one head size")
    scores: Shape = (*batch, queries, keys)
    ctx.count_macs(*scores, size)
    if mask is not None and mask.shape is not None:
        if broadcast == "all":
            scores = shapes.broadcast(ctx, scores, mask.shape)
        else:
            shapes.broadcast_to(ctx, mask.shape, scores, "the mask")

    keys = ctx.merge(scores[-1], values, "each key must have a value")
    output = (*shapes.broadcast(ctx, scores[:-2], tuple(value_batch)), scores[-2], value_size)
    ctx.count_macs(*output, keys)
    return Tensor(output, dtype), Tensor(scores, dtype)


def _with_repeated_heads(ctx: Context, leading: list[Dim], query_heads: Dim) -> list[Dim]:
    """The leading sizes of keys or values, once each head is repeated for the group of queries that shares it."""
    ctx.exact_div(query_heads, leading[-1], "number of query heads")
    return [*leading[:-1], query_heads]


def split_heads(ctx: Context, x: Tensor, heads: Dim, *, what: str = "the input") -> Tensor:
    """`[batch, length, heads*size]` as `[batch, heads, length, size]`. `what` names the tensor in errors."""
    batch, length, hidden = ctx.dims(x, 3, what=what)
    return x.with_shape((batch, heads, length, ctx.exact_div(hidden, heads, f"hidden size of {what}")))


def merge_heads(ctx: Context, x: Tensor) -> Tensor:
    """`[batch, heads, length, size]` as `[batch, length, heads*size]`."""
    batch, heads, length, size = ctx.dims(x, 4)
    return x.with_shape((batch, length, heads * size))


def key_value_cache(
    ctx: Context, key: Tensor, value: Tensor, past_key: Tensor | None, past_value: Tensor | None
) -> tuple[Tensor, Tensor]:
    """The keys and the values so far: the past ones, then the new ones.

    Each tensor is `[batch, heads, length, size]`. The two past ones have one length, and may be omitted together.
    """
    if past_key is None and past_value is None:
        return key.without_value(), value.without_value()
    if past_key is None or past_value is None:
        message = "past_key and past_value go together: expected both or neither, found one"
        raise InvalidInputsError(message, expected=2, found=1)
    past_length = ctx.dims(past_key, 4, what="the past key")[2]
    return _appended(ctx, past_key, past_length, key, "key"), _appended(ctx, past_value, past_length, value, "value")


def _appended(ctx: Context, past: Tensor, past_length: Dim, new: Tensor, name: str) -> Tensor:
    batch, heads, length, size = ctx.dims(new, 4, what=f"the {name}")
    batch, heads, past_length, size = ctx.require_shape(past, (batch, heads, past_length, size), f"the past {name}")
    return new.with_shape((batch, heads, past_length + length, size))
