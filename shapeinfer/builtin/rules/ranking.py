"""Types that choose elements by their order or their likelihood."""

from __future__ import annotations

from shapeinfer import ops
from shapeinfer.builtin.rules.common import LayerParams, example, leading, require_shape, vector
from shapeinfer.engine.context import Context
from shapeinfer.engine.rule import rule
from shapeinfer.engine.tensor import Tensor
from shapeinfer.params import Count, Flag, Int


class ArgMaxParams(LayerParams):
    top_k: Count
    axis: Int | None = None
    out_max_val: Flag = False

    slips = {"k": "top_k"}


class TopKParams(LayerParams):
    axis: Int = -1

    ignored = ("mode", "sort")


class UniqueParams(LayerParams):
    return_inverse: Flag = False
    return_counts: Flag = False

    ignored = ("sorted",)


class DecoderParams(LayerParams):
    """No parameter decides the shape."""

    ignored = ("ctc_merge_repeated",)


@rule("ArgMax", kind="reduction", example=example([1, 21, 64, 64], top_k=1, axis=1))
def arg_max(ctx: Context, params: ArgMaxParams, data: Tensor) -> Tensor:
    """The `top_k` largest elements along `axis`, or without one, of each whole sample."""
    if params.axis is not None:
        return ops.top_k(ctx, data, params.top_k, params.axis)
    if data.shape is None:
        return data.with_shape(None)
    batch, *sample = ctx.dims(data, min_rank=1)
    rows = data.with_shape((batch, 1 + params.out_max_val, ctx.product(sample), *[1 for _ in sample[2:]]))
    return ops.top_k(ctx, rows, params.top_k, 2)


@rule("TopK", kind="reduction", outputs=2, example=example([1, 1000], vector(5)))
def top_k(ctx: Context, params: TopKParams, data: Tensor, k: Tensor) -> list[Tensor]:
    """The `k` largest or smallest elements along an axis, and their indices."""
    values = ops.top_k(ctx, data, ctx.scalar(k, "k"), params.axis, cause=ctx.cause(k))
    return [values, values.with_dtype("int32")]


@rule("Unique", kind="reduction", example=example([20], return_counts=True))
def unique(ctx: Context, params: UniqueParams, data: Tensor) -> list[Tensor]:
    """The distinct elements, then their indices and counts if asked for; the input's length is an upper bound."""
    shape = ctx.dims(data, 1)
    return [data.with_shape(shape), *[Tensor(shape)] * (params.return_inverse + params.return_counts)]


@rule("CTCGreedyDecoder", kind="sequence", example=example([88, 1, 71], [88, 1]))
def ctc_greedy_decoder(ctx: Context, params: DecoderParams, data: Tensor, mask: Tensor | None = None) -> Tensor:
    """The likeliest labels of `[T, N, C]` scores, as `[N, T, 1, 1]`; T is an upper bound on their number."""
    steps, batch = leading(ctx, data, 2)
    return data.with_shape((batch, steps, 1, 1))


@rule("GatherTree", kind="sequence", example=example([20, 2, 4], [20, 2, 4], [2], [1]))
def gather_tree(
    ctx: Context, params: LayerParams, step_ids: Tensor, parent_ids: Tensor, max_lengths: Tensor, end_token: Tensor
) -> Tensor:
    """Trace the beams of a search back from their last step, over `[T, B, W]` ids."""
    shape = ctx.dims(step_ids, 3, what="the step ids")
    shape = require_shape(ctx, parent_ids, shape, "the parent ids", "shaped like the step ids")
    require_shape(ctx, max_lengths, shape[1:2], "the lengths", "[batch]")
    ctx.one_element(end_token, "the end token")
    return step_ids.with_shape(shape)
