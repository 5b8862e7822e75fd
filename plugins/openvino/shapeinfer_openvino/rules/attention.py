"""Attention, in full and over chosen blocks of keys."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops, shapes
from shapeinfer.dialect import constant, example, typed
from shapeinfer.dims import Dim, ceil_div
from shapeinfer.params import Count, Flag, invalid_param
from shapeinfer_openvino.dialect import openvino


class Attention(Params):
    causal: Flag = False


class Blocks(Params):
    key_block_size: Count


class SparseBlocks(Blocks):
    query_block_size: Count = 1


class IndexerBlocks(Blocks):
    token_budget: Count | None = None
    num_selection_heads: Count = 1


@openvino.rule(
    "ScaledDotProductAttention",
    since=13,
    kind="product",
    example=example([2, 4, 5, 8], [2, 4, 7, 8], [2, 4, 7, 16], [5, 7], causal=False),
)
def attention(
    ctx: Context,
    params: Attention,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None = None,
    scale: Tensor | None = None,
    sink: Tensor | None = None,
) -> Tensor:
    """Average the values, weighted by how well each query fits their keys."""
    dtype = ops.same_dtype(query, key, value)
    if scale is not None:
        ctx.one_element(scale, "the scale")
    for tensor, what in ((query, "the query"), (key, "the key"), (value, "the value")):
        ctx.require_rank(tensor, min_rank=3, what=what)
    # OpenVINO passes over a scalar mask, and any mask of causal attention.
    if params.causal or (mask is not None and mask.rank == 0):
        mask = None
    ctx.require_rank(mask, min_rank=2, what="the mask")
    output, _ = ops.attention(ctx, query, key, value, mask, broadcast="all")
    return output.with_dtype(dtype)


def _check_key_length(ctx: Context, key_length: Tensor | None, batch: Dim) -> None:
    if key_length is not None:
        shapes.broadcast_to(ctx, ctx.dims(key_length, 1, what="key_length"), (batch,), "key_length")


@openvino.rule(
    "SparseAttention",
    since=17,
    kind="product",
    example=example(
        [2, 4, 5, 8],
        [2, 2, 12, 8],
        [2, 2, 12, 16],
        typed("int32", 2, 1, 5, 3),
        typed("int32", 2, 1, 5),
        key_block_size=4,
    ),
    ignored=["causal"],
)
def sparse_attention(
    ctx: Context,
    params: SparseBlocks,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    block_indices: Tensor,
    block_count: Tensor,
    key_length: Tensor | None = None,
    scale: Tensor | None = None,
    sinks: Tensor | None = None,
) -> Tensor:
    """Attention over the blocks of keys that were chosen for each query."""
    size = ctx.match(
        query=(query, "batch heads queries depth"),
        block_indices=(block_indices, "batch selections query_blocks _"),
        block_count=(block_count, "batch selections query_blocks"),
        sinks=(sinks, "heads"),
    )
    query = query.with_shape((size["batch"], size["heads"], size["queries"], size["depth"]))
    output, _ = ops.attention(ctx, query, key, value, grouped_heads=True)
    _check_key_length(ctx, key_length, ctx.dims(output)[0])
    return output.with_dtype(ops.same_dtype(query, key, value))


@openvino.rule(
    "SparseAttentionIndexer",
    since=17,
    kind="product",
    example=example(
        [2, 4, 5, 8], [2, 6, 8], typed("int32", 2), [2, 5, 4], key_block_size=4, token_budget=12, num_selection_heads=2
    ),
    outputs=2,
)
def sparse_attention_indexer(
    ctx: Context, params: IndexerBlocks, query: Tensor, keys: Tensor, key_length: Tensor, weights: Tensor | None = None
) -> list[Tensor]:
    """Choose the best blocks of keys for each query, and count them."""
    if params.token_budget is None or params.token_budget % params.key_block_size:
        raise invalid_param("token_budget", f"a multiple of {params.key_block_size}", params.token_budget)
    size = ctx.match(
        query=(query, "batch heads queries depth"),
        keys=(keys, "batch blocks depth"),
        weights=(weights, "batch queries heads"),
    )
    ctx.exact_div(size["heads"], params.num_selection_heads, "number of heads")
    _check_key_length(ctx, key_length, size["batch"])
    ctx.count_macs(size["batch"], size["heads"], size["queries"], size["blocks"], size["depth"])
    shape = size["batch"], params.num_selection_heads, size["queries"]
    return [Tensor((*shape, params.token_budget // params.key_block_size), "int32"), Tensor(shape, "int32")]


@openvino.rule(
    "QSAPrepare",
    since=17,
    kind="product",
    example=example(
        [2, 5, 8], [2, 1, 8], constant([9, 6], "int32"), [2, 5, 4], [2, 5, 4], [8], [2, 3, 8], [2, 8], key_block_size=4
    ),
    outputs=3,
    ignored=["epsilon"],
)
def qsa_prepare(
    ctx: Context,
    params: Blocks,
    keys: Tensor,
    past_blocks: Tensor,
    key_length: Tensor,
    cos: Tensor,
    sin: Tensor,
    norm_weight: Tensor,
    past_keys: Tensor,
    past_rope: Tensor,
) -> list[Tensor]:
    """One index key for each complete block of keys, and the state of the incomplete block."""
    block = params.key_block_size
    if block < 2:
        raise invalid_param("key_block_size", "2 or more", block)
    size = ctx.match(
        keys=(keys, "batch tokens depth"),
        past_blocks=(past_blocks, "batch blocks depth"),
        past_keys=(past_keys, f"batch {block - 1} depth"),
    )
    batch, depth = size["batch"], size["depth"]
    _check_key_length(ctx, key_length, batch)
    rope = _rotation_state_size(ctx, cos, sin, past_rope)
    lengths = ctx.entries(key_length, "key_length")
    if lengths is None or None in lengths:
        blocks = ctx.fresh(ctx.cause(key_length), 0, size["blocks"] + ceil_div(size["tokens"], block))
    else:
        longest = ctx.maximum(0, *ctx.sizes(key_length, "key_length", len(lengths)))
        blocks = longest // block
    return [keys.with_shape(shape) for shape in ((batch, blocks, depth), (batch, block - 1, depth), (batch, rope))]


def _rotation_state_size(ctx: Context, cos: Tensor, sin: Tensor, past_rope: Tensor) -> Dim:
    """How many cosines and sines are kept for each sequence. Empty inputs turn the rotation off."""
    if cos.shape is not None:
        is_empty = ctx.decide(shapes.is_empty(cos.shape))
        if is_empty:
            return 0
        if is_empty is None:
            ctx.incomplete()  # the checks below don't apply at a size of 0
    size = ctx.match(cos=(cos, "_ tokens angles"), sin=(sin, "_ tokens angles"), past_rope=(past_rope, "_ both"))
    return ctx.merge(2 * size["angles"], size["both"], "past_rope must hold a cosine and a sine of each angle")
