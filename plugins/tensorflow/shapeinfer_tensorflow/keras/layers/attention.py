"""Attention layers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from shapeinfer import Context, Tensor, ops, shapes
from shapeinfer.dialect import example
from shapeinfer.dims import Dim
from shapeinfer.params import Count, Counts, Flag, Float, Ints, invalid_param
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras.arguments import KEYWORD
from shapeinfer_tensorflow.keras.layers.base import (
    LayerParams,
    add_weight,
    computed,
    require_built_rank,
    size_for_weights,
    training_options,
)

_QUERY, _VALUE = [2, 5, 8], [2, 7, 8]


class _ScoresParams(LayerParams):
    ignored: ClassVar[Iterable[str]] = ("seed",)

    return_attention_scores: Annotated[Flag, KEYWORD] = False
    use_causal_mask: Annotated[Flag, KEYWORD] = False


class AttentionParams(_ScoresParams):
    use_scale: Flag = False
    score_mode: Literal["dot", "concat"] = "dot"
    dropout: Float = 0.0


class AdditiveAttentionParams(_ScoresParams):
    use_scale: Flag = True
    dropout: Float = 0.0


def _scores(ctx: Context, params: AttentionParams | AdditiveAttentionParams, query: Tensor, key: Tensor) -> Tensor:
    additive = isinstance(params, AdditiveAttentionParams)
    if params.use_scale:
        add_weight(ctx, params, *(ctx.dims(query, min_rank=1)[-1:] if additive else ()))
    if isinstance(params, AttentionParams):
        if params.score_mode == "dot":
            ctx.require_rank(key, min_rank=2, what="the key")
            return ops.matrix_product(ctx, query, key, transpose_b=True)
        add_weight(ctx, params)
    sums = ops.elementwise(ctx, None, ops.unsqueeze(ctx, query, [-2]), ops.unsqueeze(ctx, key, [-3]))
    return ops.reduce(ctx, sums, [-1], keep_dims=False)


@keras.rule("Attention", kind="product", params=AttentionParams, example=example(_QUERY, _VALUE))
def attention(
    ctx: Context,
    params: AttentionParams | AdditiveAttentionParams,
    query: Tensor,
    value: Tensor,
    key: Tensor | None = None,
    query_mask: Tensor | None = None,
    value_mask: Tensor | None = None,
    key_mask: Tensor | None = None,
) -> list[Tensor]:
    """Attention with one head and no projections. The key is the value, unless it is given."""
    scores = _scores(ctx, params, computed(params, query), key or value)
    if params.use_causal_mask:
        scores = ops.elementwise(ctx, None, scores, Tensor((1, *ctx.dims(scores, min_rank=2)[-2:])))
    if value_mask is not None:
        per_query = params.use_causal_mask or value_mask.rank == 2
        scores = ops.elementwise(ctx, None, scores, ops.unsqueeze(ctx, value_mask, [-2]) if per_query else value_mask)
    output = ops.matrix_product(ctx, scores, value)
    if query_mask is not None:
        output = ops.elementwise(ctx, None, output, ops.unsqueeze(ctx, query_mask, [-1]))
    return [output, scores] if params.return_attention_scores else [output]


keras.variant(attention, "AdditiveAttention", params=AdditiveAttentionParams)


class _HeadsParams(_ScoresParams):
    ignored = (*training_options("kernel", "bias"), "flash_attention")

    sliding_window: Annotated[Count | None, KEYWORD] = None
    use_gate: Annotated[Flag, KEYWORD] = False


class MultiHeadParams(_HeadsParams):
    num_heads: Count
    key_dim: Count
    value_dim: Count | None = Field(None, description="by default as key_dim")
    dropout: Float = 0.0
    use_bias: Flag = True
    output_shape: Counts | None = None
    attention_axes: Ints | None = None


class GroupedQueryParams(_HeadsParams):
    head_dim: Count
    num_query_heads: Count
    num_key_value_heads: Count
    dropout: Float = 0.0
    use_bias: Flag = True


_Params = MultiHeadParams | GroupedQueryParams


def _projected(ctx: Context, params: _Params, x: Tensor, inputs: Sequence[Dim], outputs: Sequence[Dim]) -> Tensor:
    """A dense layer from the last axes, of the sizes `inputs`, to axes of the sizes `outputs`."""
    kernel = add_weight(ctx, params, *inputs, *outputs)
    if params.use_bias:
        add_weight(ctx, params, *outputs)
    count = len(inputs)
    return ops.contraction(ctx, computed(params, x), kernel, range(-count, 0), range(count))


def _heads(ctx: Context, params: _Params, x: Tensor, argument: str, heads: int, size: int) -> Tensor:
    """`[..., features]` as `[..., heads, size]`."""
    if params.built_shape(argument) is None and argument == "key":
        argument = "value"
    return _projected(ctx, params, x, [size_for_weights(ctx, params, x, -1, argument)], [heads, size])


def _mask(ctx: Context, params: _Params, query: Tensor, value: Tensor, masks: Sequence[Tensor | None]) -> Tensor | None:
    """All masks in one, which has the queries and the keys on its last two axes."""
    query_mask, value_mask, key_mask, attention_mask = masks
    parts = [ops.unsqueeze(ctx, mask, [-2]) for mask in (value_mask, key_mask) if mask is not None]
    if query_mask is not None:
        parts.append(ops.unsqueeze(ctx, query_mask, [-1]))
    if params.use_causal_mask or params.sliding_window:
        parts.append(Tensor((1, ctx.dims(query)[1], ctx.dims(value)[1])))
    if attention_mask is not None:
        parts.append(attention_mask)
    return ops.elementwise(ctx, None, *parts) if parts else None


def _attend(
    ctx: Context, params: _Params, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, axes: Sequence[int]
) -> tuple[Tensor, Tensor]:
    """Attention over `axes` of tensors `[..., heads, size]`. It gives one such tensor, and the scores."""
    rank = len(ctx.dims(query))
    others = [axis for axis in range(rank - 1) if axis not in axes]
    order = [*others, *axes, rank - 1]
    queries = [ctx.dims(query)[axis] for axis in axes]
    keys = [ctx.dims(key)[axis] for axis in axes]
    for axis in range(1, rank - 2):
        ctx.merge(ctx.dims(key)[axis], ctx.dims(value)[axis], "the key and the value must agree but for their features")
    flat = [ops.flatten(ctx, ops.transpose(ctx, x, order), len(others), -2) for x in (query, key, value)]
    # For sequences, Keras's explicit scores are matrix products, which broadcast the batch. Its fused kernel doesn't.
    is_explicit = params.dropout > 0 or params.return_attention_scores
    broadcasts = is_explicit and list(axes) == [1] and rank == 4
    output, flat_scores = ops.attention(ctx, *flat, broadcast="operands" if broadcasts else "none")
    scores = flat_scores.with_shape((*ctx.dims(flat_scores)[:-2], *queries, *keys))
    if mask is not None and mask.shape is not None:
        while len(ctx.dims(mask)) < len(ctx.dims(scores)):
            mask = ops.unsqueeze(ctx, mask, [-2 * len(axes) - 1])
        if not is_explicit and rank == 4 and len(axes) == 1:  # in the fused kernel, a mask repeats a lone query
            queries = list(shapes.broadcast(ctx, tuple(queries), ctx.dims(mask)[-2:-1]))
            scores = scores.with_size(-2, queries[0])
        shapes.broadcast_to(ctx, ctx.dims(mask), ctx.dims(scores), "the mask")
    *batch, _, size = ctx.dims(output)
    output = output.with_shape((*batch, *queries, size))
    return ops.transpose(ctx, output, [order.index(axis) for axis in range(rank)]), scores


def _results(
    ctx: Context, params: _Params, query: Tensor, heads: Tensor, scores: Tensor, output_shape: Sequence[Dim] | None
) -> list[Tensor]:
    features = size_for_weights(ctx, params, query, -1, "query")
    head_shape = ctx.dims(heads)[-2:]
    if params.use_gate:
        _projected(ctx, params, query, [features], head_shape)
    output = _projected(ctx, params, heads, head_shape, output_shape or [features])
    return [output, scores] if params.return_attention_scores else [output]


@keras.rule("MultiHeadAttention", kind="product", example=example(_QUERY, _VALUE, num_heads=2, key_dim=4))
def multi_head_attention(
    ctx: Context,
    params: MultiHeadParams,
    query: Tensor,
    value: Tensor,
    key: Tensor | None = None,
    query_mask: Tensor | None = None,
    value_mask: Tensor | None = None,
    key_mask: Tensor | None = None,
    attention_mask: Tensor | None = None,
) -> list[Tensor]:
    """Attention with several heads. The key is the value, unless it is given."""
    query = require_built_rank(ctx, params, query, "query")
    rank = len(ctx.dims(query, min_rank=2, what="the query"))
    value = value.with_shape(ctx.dims(value, rank, what="the value"))
    key = value if key is None else key.with_shape(ctx.dims(key, rank, what="the key"))
    stated = range(1, rank - 1) if params.attention_axes is None else params.attention_axes
    axes = shapes.normalize_axes(stated, rank, "attention_axes")
    if not axes:
        raise invalid_param("attention_axes", "an axis between the batch and the features", list(axes))
    heads, scores = _attend(
        ctx,
        params,
        _heads(ctx, params, query, "query", params.num_heads, params.key_dim),
        _heads(ctx, params, key, "key", params.num_heads, params.key_dim),
        _heads(ctx, params, value, "value", params.num_heads, params.value_dim or params.key_dim),
        _mask(ctx, params, query, value, (query_mask, value_mask, key_mask, attention_mask)),
        axes,
    )
    return _results(ctx, params, query, heads, scores, params.output_shape)


@keras.rule(
    "GroupQueryAttention",
    kind="product",
    aliases=["GroupedQueryAttention"],
    example=example(_QUERY, _VALUE, head_dim=4, num_query_heads=4, num_key_value_heads=2),
)
def grouped_query_attention(
    ctx: Context,
    params: GroupedQueryParams,
    query: Tensor,
    value: Tensor,
    key: Tensor | None = None,
    query_mask: Tensor | None = None,
    value_mask: Tensor | None = None,
    key_mask: Tensor | None = None,
    attention_mask: Tensor | None = None,
) -> list[Tensor]:
    """Attention in which groups of the query's heads share a key and a value."""
    count, shared, size = params.num_query_heads, params.num_key_value_heads, params.head_dim
    if count % shared:
        raise invalid_param("num_query_heads", f"a multiple of num_key_value_heads, which is {shared}", count)
    query = query.with_shape(ctx.dims(query, 3, what="the query"))
    value = value.with_shape(ctx.dims(value, 3, what="the value"))
    key = value if key is None else key.with_shape(ctx.dims(key, 3, what="the key"))
    heads, scores = _attend(
        ctx,
        params,
        _heads(ctx, params, query, "query", count, size),
        _heads(ctx, params, key, "key", shared, size).with_size(2, count),
        _heads(ctx, params, value, "value", shared, size).with_size(2, count),
        _mask(ctx, params, query, value, (query_mask, value_mask, key_mask, attention_mask)),
        [1],
    )
    return _results(ctx, params, query, heads, scores, None)
