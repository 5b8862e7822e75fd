"""Attention, in full and over chosen blocks of keys."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops, shapes
from shapeinfer.dialect import constant, example, typed
from shapeinfer.dims import Dim, any_of, ceil_div, eq
from shapeinfer.params import Count, Flag, invalid_param
from shapeinfer_openvino.dialect import openvino


class Attention(Params):
    causal: Flag = False


class Blocks(Params):
    key_block_size: Count
    query_block_size: Count = 1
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
    mask = None if params.causal or mask is None or mask.rank == 0 else mask
    if any(tensor is not None and tensor.shape is None for tensor in (query, key, value, mask)):
        return Tensor(None, dtype)
    named = {"the query": query, "the key": key, "the value": value}
    q, k, v = (ctx.dims(tensor, min_rank=3, what=what) for what, tensor in named.items())
    scores = shapes.matrix_product(ctx, q, k, transpose_b=True)
    if mask is not None:
        scores = shapes.broadcast(ctx, scores, ctx.dims(mask, min_rank=2, what="the mask"))
    return Tensor(shapes.matrix_product(ctx, scores, v), dtype)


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
    inputs=["query", "key", "value", "block_indices", "block_count", "key_length?", "scale?", "sinks?"],
    ignored=["causal"],
)
def sparse_attention(ctx: Context, params: Blocks, *inputs: Tensor | None) -> Tensor:
    """Attention over the blocks of keys that were chosen for each query."""
    query, key, value, indices, count, key_length, _, sinks = (*inputs, None, None, None)[:8]
    size = ctx.match(
        query=(query, "batch heads queries depth"),
        key=(key, "batch key_heads keys depth"),
        value=(value, "batch key_heads keys value_depth"),
        block_indices=(indices, "batch selections query_blocks _"),
        block_count=(count, "batch selections query_blocks"),
        sinks=(sinks, "heads"),
    )
    ctx.exact_div(size["heads"], size["key_heads"], "number of query heads")
    _check_key_length(ctx, key_length, size["batch"])
    return Tensor(
        (size["batch"], size["heads"], size["queries"], size["value_depth"]), ops.same_dtype(query, key, value)
    )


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
    ctx: Context, params: Blocks, query: Tensor, keys: Tensor, key_length: Tensor, weights: Tensor | None = None
) -> list[Tensor]:
    """Choose the best blocks of keys for each query, and count them."""
    if params.token_budget is None or params.token_budget % params.key_block_size:
        raise invalid_param("token_budget", f"a multiple of {params.key_block_size}", params.token_budget)
    size = ctx.match(
        query=(query, "batch heads queries depth"),
        keys=(keys, "batch _ depth"),
        weights=(weights, "batch queries heads"),
    )
    ctx.exact_div(size["heads"], params.num_selection_heads, "number of heads")
    _check_key_length(ctx, key_length, size["batch"])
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
    inputs=["keys", "past_blocks", "key_length", "cos", "sin", "norm_weight", "past_keys", "past_rope"],
    ignored=["epsilon"],
)
def qsa_prepare(ctx: Context, params: Blocks, *inputs: Tensor) -> list[Tensor]:
    """One index key for each complete block of keys, and the state of the incomplete block."""
    keys, past_blocks, key_length, cos, sin, _, past_keys, past_rope = inputs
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
    rope: Dim = 0  # empty inputs turn the rotation off
    if not ctx.decide(any_of([eq(dim, 0) for dim in cos.shape or ()])):
        turned = ctx.match(cos=(cos, "_ tokens turned"), sin=(sin, "_ tokens turned"), past_rope=(past_rope, "_ both"))
        rope = ctx.merge(2 * turned["turned"], turned["both"], "past_rope must hold a cosine and a sine of each angle")
    lengths = ctx.entries(key_length, "key_length")
    if lengths is None or None in lengths:
        blocks = ctx.fresh(ctx.cause(key_length), 0, size["blocks"] + ceil_div(size["tokens"], block))
    else:
        blocks = ctx.maximum(0, *ctx.sizes(key_length, "key_length") or ()) // block
    return [keys.with_shape(shape) for shape in ((batch, blocks, depth), (batch, block - 1, depth), (batch, rope))]
