"""Normalizations that are quantized, or fused with a residual, an embedding or an activation."""

from __future__ import annotations

from typing import Any

from shapeinfer import Context, Params, Tensor, ops, shapes
from shapeinfer.dialect import example, typed
from shapeinfer.dims import eq
from shapeinfer.params import Count, Flag
from shapeinfer_onnx.attribute_types import LastAxisParams
from shapeinfer_onnx.dialects import microsoft
from shapeinfer_onnx.microsoft.examples import SCALE, ZERO
from shapeinfer_onnx.microsoft.orders import ORDERS


class GroupNormParams(Params):
    groups: Count
    channels_last: Flag = True
    ignored = ("activation", "epsilon")


@microsoft.rule(
    "SkipLayerNormalization",
    kind="normalization",
    example=example([2, 5, 8], [2, 5, 8], [8]),
    inputs=["input", "skip", "gamma", "beta?", "bias?"],
    ignored=["epsilon"],
    outputs=4,
)
def skip_norm(
    ctx: Context,
    params: Params,
    x: Tensor,
    skip: Tensor,
    gamma: Tensor,
    beta: Tensor | None = None,
    bias: Tensor | None = None,
) -> list[Tensor]:
    """Add a residual, then normalize the last axis. Also gives the mean, the inverse deviation and the sum."""
    ctx.require_rank(x, 2, 3)
    ctx.require_rank(skip, 2, 3, what="the residual")
    y, statistic = ops.layer_norm(ctx, x, gamma, beta, axis=-1)
    if x.shape is not None:
        ctx.require_shape(bias, x.shape[-1:], "the bias")
        if skip.shape is not None:
            ctx.merge_shapes(x.shape[-2:], skip.shape[-2:], "the residual's last two sizes must be the input's")
            # The kernels repeat the residual as often as it takes, so its batch may have any size.
            ctx.require(len(skip.shape) <= len(x.shape), "the residual can't have more axes than the input")
    y = y.with_dtype(ops.first_dtype(x, skip))
    statistic = statistic.with_dtype("float32")
    return [y, statistic, statistic, y]


microsoft.variant(
    skip_norm,
    "SkipSimplifiedLayerNormalization",
    summary="Add a residual, then RMS-normalize the last axis. Also gives the mean, the inverse deviation and the sum.",
    inputs=["input", "skip", "gamma", "bias?"],
)


@microsoft.rule(
    "EmbedLayerNormalization",
    kind="normalization",
    example=example(typed("int32", 2, 5), None, [100, 8], [512, 8], None, [8], [8]),
    inputs=[
        "input_ids", "segment_ids?", "word_embedding", "position_embedding", "segment_embedding?", "gamma", "beta",
        "mask?", "position_ids?",
    ],
    ignored=["epsilon", "mask_index_type"],
    outputs=3,
)  # fmt: skip
def embed_layer_norm(
    ctx: Context,
    params: Params,
    ids: Tensor,
    segment_ids: Tensor | None,
    words: Tensor,
    positions: Tensor,
    segments: Tensor | None,
    gamma: Tensor,
    beta: Tensor,
    mask: Tensor | None = None,
    position_ids: Tensor | None = None,
) -> list[Tensor]:
    """Sum the word, position and segment embeddings, and normalize. Also gives the mask's lengths and the sum."""
    batch, length = ctx.dims(ids, 2, what="input_ids")
    ctx.require_shape(segment_ids, (batch, length), "segment_ids")
    ctx.require_shape(mask, (batch, length), "the mask")
    hidden = ctx.dims(words, 2, what="the word embedding")[1]
    for table in filter(None, (positions, segments)):
        hidden = ctx.merge(hidden, ctx.dims(table, 2, what="an embedding")[1], "the embeddings must have one width")
    ctx.require_shape(gamma, (hidden,), "gamma")
    ctx.require_shape(beta, (hidden,), "beta")
    limit = ctx.dims(positions, 2)[0]
    if position_ids is None:
        reason = "the sequence must fit the position embedding"
        ctx.require((length <= limit) | eq(batch, 0), reason, expected=f"at most {limit}", found=length)
    else:
        rows, columns = ctx.dims(position_ids, 2, what="position_ids")
        ctx.merge(length, columns, "position_ids must have the sequence's length")
        shapes.broadcast_to(ctx, (rows,), (batch,), "the batch size of position_ids")
    for indices, embedding in ((ids, words), (segment_ids, segments), (position_ids, positions)):
        if embedding is not None and embedding.shape is not None:
            count = embedding.shape[0]
            ops.require_between(ctx, indices, 0, count - 1, f"the indices must lie within an embedding of {count} rows")
    output = Tensor((batch, length, hidden), ops.first_dtype(words, gamma))
    return [output, Tensor((batch,), "int32"), output]


@microsoft.rule(
    "QEmbedLayerNormalization",
    kind="normalization",
    example=example(
        typed("int32", 2, 5), None, typed("uint8", 100, 8), typed("uint8", 512, 8), None, typed("uint8", 8),
        typed("uint8", 8), None, SCALE, SCALE, None, SCALE, SCALE, ZERO, ZERO, None, ZERO, ZERO,
    ),
    inputs=[
        "input_ids", "segment_ids?", "word_embedding_quant", "position_embedding_quant", "segment_embedding?",
        "gamma_quant", "beta_quant", "mask?", "word_embedding_scale", "position_embedding_scale",
        "segment_embedding_scale?", "gamma_scale", "beta_scale", "word_embedding_zero_point",
        "position_embedding_zero_point", "segment_embedding_zero_point?", "gamma_zero_point", "beta_zero_point",
    ],
    ignored=["epsilon"],
    outputs=2,
)  # fmt: skip
def quantized_embed_layer_norm(ctx: Context, params: Params, *inputs: Any) -> list[Tensor]:
    """EmbedLayerNormalization with quantized tables."""
    output, lengths, _ = embed_layer_norm(ctx, params, *inputs[:8])
    return [output.with_dtype("float32"), lengths]


@microsoft.rule(
    "GroupNorm", kind="normalization", example=example([2, 16, 16, 64], [64], [64], groups=32, activation=1)
)
def group_norm(ctx: Context, params: GroupNormParams, X: Tensor, gamma: Tensor, beta: Tensor) -> Tensor:
    """Normalize groups of channels, which come last unless told otherwise."""
    ctx.require_rank(X, min_rank=3)
    return ops.group_norm(ctx, X, gamma, beta, params.groups, layout="N...C" if params.channels_last else "NC...")


@microsoft.rule(
    "SkipGroupNorm",
    kind="normalization",
    example=example([2, 16, 16, 64], [64], [64], [2, 64], groups=32, activation=1),
    outputs=2,
)
def skip_group_norm(
    ctx: Context,
    params: GroupNormParams,
    X: Tensor,
    gamma: Tensor,
    beta: Tensor,
    skip: Tensor,
    bias: Tensor | None = None,
) -> list[Tensor]:
    """Add a residual and a bias, then normalize groups of channels. The second output is the sum."""
    output = group_norm(ctx, params, X, gamma, beta)
    if X.shape is not None:
        channels = X.shape[-1 if params.channels_last else 1]
        ctx.require_shape(bias, (channels,), "the bias")
        if skip.rank == 2:
            ctx.require_shape(skip, (X.shape[0], channels), "the residual")
        elif skip.shape is not None:
            shapes.broadcast_to(ctx, skip.shape, X.shape, "the residual")
    return [output, output]


@microsoft.rule(
    "GatedRMSNorm",
    kind="normalization",
    example=example([2, 5, 16], [8], [2, 5, 16]),
    ignored=["activation", "epsilon"],
)
def gated_rms_norm(ctx: Context, params: Params, X: Tensor, scale: Tensor, gate: Tensor) -> Tensor:
    """RMS-normalize each head along the last axis, and multiply by an activated gate."""
    if X.shape is not None:
        ctx.exact_div(ctx.dims(X, min_rank=1)[-1], ctx.product(scale.shape or ()), "hidden size")
        ctx.require_shape(gate, X.shape, "the gate")
    return X.without_value()


@microsoft.rule(
    "QLinearSoftmax",
    kind="normalization",
    example=example(typed("uint8", 2, 8), SCALE, ZERO, SCALE, ZERO, opset=13),
    inputs=["X", "X_scale", "x_zero_point?", "y_scale", "y_zero_point"],
    ignored=["opset"],
)
def softmax(ctx: Context, params: LastAxisParams, x: Tensor, *scales: Tensor | None) -> Tensor:
    """Softmax on quantized numbers."""
    return ops.normalize(ctx, x, [params.axis])


microsoft.unary(
    "BiasSoftmax",
    kind="normalization",
    inputs=["data", "bias"],
    summary="Add a bias, then apply softmax.",
    example=example([2, 4, 8], [2, 1, 8], is_inner_broadcast=1),
    ignored=["axis", "is_inner_broadcast"],
)
microsoft.unary(
    "QOrderedLayerNormalization",
    kind="normalization",
    dtype="int8",
    inputs=["X", "scale_X", "scale", "B?", "scale_Y"],
    summary="LayerNormalization on int8.",
    example=example(typed("int8", 2, 5, 32), SCALE, [32], [32], SCALE),
    ignored=[*ORDERS, "axis", "epsilon"],
)
