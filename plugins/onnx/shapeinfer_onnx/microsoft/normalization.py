"""Normalizations that are fused with a residual, an embedding or an activation."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops, shapes
from shapeinfer.dims import eq
from shapeinfer.params import Count, Flag
from shapeinfer_onnx.declare import example, ignoring, operator, typed
from shapeinfer_onnx.microsoft.declare import SCALE, ZERO, contrib, require_rank
from shapeinfer_onnx.standard import normalization
from shapeinfer_onnx.standard.common import expect_shape, first_dtype

_EPSILON: type[Params] = ignoring("epsilon")
_SKIP_EXAMPLE = example([2, 5, 8], [2, 5, 8], [8])


class GroupNormParams(Params):
    groups: Count
    channels_last: Flag = True
    ignored = ("activation", "epsilon")


# onnxruntime writes this one into the default domain.
@operator("SimplifiedLayerNormalization", 1, "normalization", example([2, 5, 8], [8]), outputs=2)
def simplified_layer_norm(
    ctx: Context, params: normalization.LayerNormParams, X: Tensor, scale: Tensor
) -> list[Tensor]:
    """onnxruntime's RMS normalization. The second output is the inverse standard deviation."""
    output: Tensor = normalization.rms_normalization(ctx, params, X, scale)
    axes = () if X.shape is None else range(shapes.normalize_axis(params.axis, len(X.shape)), len(X.shape))
    return [output, ops.reduce(ctx, X.with_dtype(params.stash_type), axes, True)]


def _skip_norm(ctx: Context, params: Params, x: Tensor, skip: Tensor, *vectors: Tensor | None) -> list[Tensor]:
    require_rank(x, (2, 3), "the input")
    require_rank(skip, (2, 3), "the residual")
    statistics = None
    if x.shape is not None:
        for vector in vectors:
            expect_shape(ctx, vector, x.shape[-1:], "the scale and the biases")
        if skip.shape is not None:
            ctx.merge_shapes(x.shape[-2:], skip.shape[-2:], "the residual's last two sizes must be the input's")
            # The kernels repeat the residual as often as it takes, so its batch size is free.
            ctx.require(len(skip.shape) <= len(x.shape), "the residual can't have more axes than the input")
        statistics = (*x.shape[:-1], 1)
    output = x.with_dtype(first_dtype(x, skip))
    return [output, Tensor(statistics, "float32"), Tensor(statistics, "float32"), output]


SKIP_NORMS = [
    contrib(name, "normalization", _SKIP_EXAMPLE, summary=summary, inputs=inputs, params=_EPSILON, outputs=4)(
        _skip_norm
    )
    for name, summary, inputs in (
        (
            "SkipLayerNormalization",
            "Add a residual, then normalize the last axis. Also gives the mean, the inverse deviation and the sum.",
            ["input", "skip", "gamma", "beta?", "bias?"],
        ),
        (
            "SkipSimplifiedLayerNormalization",
            "Add a residual, then RMS-normalize the last axis. Also gives the mean, the inverse deviation and the sum.",
            ["input", "skip", "gamma", "bias?"],
        ),
    )
]


@contrib(
    "EmbedLayerNormalization",
    "normalization",
    example(typed("int32", 2, 5), None, [100, 8], [512, 8], None, [8], [8]),
    inputs=[
        "input_ids", "segment_ids?", "word_embedding", "position_embedding", "segment_embedding?", "gamma", "beta",
        "mask?", "position_ids?",
    ],
    params=ignoring("epsilon", "mask_index_type"),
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
    expect_shape(ctx, segment_ids, (batch, length), "segment_ids")
    expect_shape(ctx, mask, (batch, length), "the mask")
    hidden = ctx.dims(words, 2, what="the word embedding")[1]
    for table in filter(None, (positions, segments)):
        hidden = ctx.merge(hidden, ctx.dims(table, 2, what="an embedding")[1], "the embeddings must have one width")
    expect_shape(ctx, gamma, (hidden,), "gamma")
    expect_shape(ctx, beta, (hidden,), "beta")
    limit = ctx.dims(positions, 2)[0]
    if position_ids is None:
        reason = "the sequence must fit the position embedding"
        ctx.require((length <= limit) | eq(batch, 0), reason, expected=f"at most {limit}", found=length)
    else:
        rows, columns = ctx.dims(position_ids, 2, what="position_ids")
        ctx.merge(length, columns, "position_ids must have the sequence's length")
        shapes.broadcast_to(ctx, (rows,), (batch,), "the batch size of position_ids")
        if span := ops.span_of(position_ids):
            ops.require_indices(ctx, span.low, span.high, limit, (batch, length))
    output = Tensor((batch, length, hidden), first_dtype(words, gamma))
    return [output, Tensor((batch,), "int32"), output]


@contrib(
    "QEmbedLayerNormalization",
    "normalization",
    example(
        typed("int32", 2, 5), None, typed("uint8", 100, 8), typed("uint8", 512, 8), None, typed("uint8", 8),
        typed("uint8", 8), None, SCALE, SCALE, None, SCALE, SCALE, ZERO, ZERO, None, ZERO, ZERO,
    ),
    inputs=[
        "input_ids", "segment_ids?", "word_embedding_quant", "position_embedding_quant", "segment_embedding?",
        "gamma_quant", "beta_quant", "mask?", "word_embedding_scale", "position_embedding_scale",
        "segment_embedding_scale?", "gamma_scale", "beta_scale", "word_embedding_zero_point",
        "position_embedding_zero_point", "segment_embedding_zero_point?", "gamma_zero_point", "beta_zero_point",
    ],
    params=_EPSILON,
    outputs=2,
)  # fmt: skip
def quantized_embed_layer_norm(ctx: Context, params: Params, *inputs: Tensor | None) -> list[Tensor]:
    """EmbedLayerNormalization with quantized tables."""
    output, lengths, _ = embed_layer_norm(ctx, params, *inputs[:8])
    return [output.with_dtype("float32"), lengths]


@contrib("GroupNorm", "normalization", example([2, 16, 16, 64], [64], [64], groups=32, activation=1))
def group_norm(ctx: Context, params: GroupNormParams, X: Tensor, gamma: Tensor, beta: Tensor) -> Tensor:
    """Normalize groups of channels, which come last unless told otherwise."""
    if X.shape is not None:
        channels = ctx.dims(X, min_rank=3)[-1 if params.channels_last else 1]
        ctx.exact_div(channels, params.groups, "channels")
        expect_shape(ctx, gamma, (channels,), "gamma")
        expect_shape(ctx, beta, (channels,), "beta")
    return X.without_value()


@contrib(
    "SkipGroupNorm", "normalization", example([2, 16, 16, 64], [64], [64], [2, 64], groups=32, activation=1), outputs=2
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
        expect_shape(ctx, bias, (channels,), "the bias")
        if skip.rank == 2:
            expect_shape(ctx, skip, (X.shape[0], channels), "the residual")
        elif skip.shape is not None:
            shapes.broadcast_to(ctx, skip.shape, X.shape, "the residual")
    return [output, output]
