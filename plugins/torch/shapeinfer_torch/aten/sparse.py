"""Looking up the rows of a table, singly or in bags."""

from __future__ import annotations

from typing import Literal

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.params import Flag, invalid_param
from shapeinfer_torch.aten.indices import INDEX_DTYPES, require_dtype, require_from_start
from shapeinfer_torch.aten.promotion import FLOAT, INTEGER, require_category
from shapeinfer_torch.dialects import aten

BAG_MODES = ("sum", "mean", "max")  # in the order of their numbers


def look_up(ctx: Context, weight: Tensor, indices: Tensor) -> Tensor:
    """The row of `weight` for each index."""
    require_dtype(indices, INDEX_DTYPES, "the input")
    rows, width = ctx.dims(weight, 2, what="the weight")
    require_from_start(ctx, indices, rows)
    return ops.gather(ctx, ops.view(weight, (rows, width)), indices, 0)


def reduce_bags(
    ctx: Context,
    weight: Tensor,
    indices: Tensor,
    offsets: Tensor | None,
    per_sample_weights: Tensor | None,
    mode: str,
    include_last_offset: bool,
) -> Tensor:
    """One row for each bag. Without offsets, the bags are the rows of `indices`."""
    require_category(weight.dtype, FLOAT, "the weight")
    if per_sample_weights is not None and mode != "sum":
        raise invalid_param("mode", "'sum', since there are per_sample_weights", mode)
    ops.same_dtype(weight, per_sample_weights)
    if offsets is not None:
        require_category(offsets.dtype, INTEGER, "the vector of offsets")
    look_up(ctx, weight, indices)
    return ops.embedding_bag(ctx, weight, indices, offsets, per_sample_weights, include_last_offset=include_last_offset)


@aten.rule(
    "embedding", ignored=["padding_idx", "scale_grad_by_freq", "sparse"], example=example([10, 4], typed("int64", 2, 3))
)
def embedding(ctx: Context, params: Params, weight: Tensor, indices: Tensor) -> Tensor:
    """The row of a table for each index."""
    return look_up(ctx, weight, indices)


@aten.rule("embedding_renorm", ignored=["max_norm", "norm_type"], example=example([10, 4], typed("int64", 2, 3)))
def embedding_renorm(ctx: Context, params: Params, self: Tensor, indices: Tensor) -> Tensor:
    """A table in which the rows that the indices name are scaled down to a greatest norm."""
    require_dtype(indices, INDEX_DTYPES)
    ops.check_indices(ctx, indices, ctx.dims(self, 2)[0])
    return self.without_value()


class EmbeddingBagParams(Params):
    ignored = ("scale_grad_by_freq", "sparse", "padding_idx")
    mode: Literal[0, 1, 2] = 0
    include_last_offset: Flag = False


@aten.rule("embedding_bag", outputs=4, example=example([10, 4], typed("int64", 6), typed("int64", 2)))
def embedding_bag(
    ctx: Context,
    params: EmbeddingBagParams,
    weight: Tensor,
    indices: Tensor,
    offsets: Tensor,
    per_sample_weights: Tensor | None = None,
) -> list[Tensor]:
    """The sum, mean or maximum of each bag of a table's rows, and three tensors for the backward pass."""
    mode = BAG_MODES[params.mode]
    output = reduce_bags(ctx, weight, indices, offsets, per_sample_weights, mode, params.include_last_offset)
    dtype = ops.promoted_dtype(indices, offsets)
    (count,) = ctx.dims(indices, 1)
    bags, width = ctx.dims(output, 2)
    if mode == "sum":
        # A sum doesn't need these, so their sizes depend on the kernel that PyTorch picks.
        count = ctx.fresh("data", 0, count)
        if params.include_last_offset:
            bags = ctx.fresh("data", bags, bags + 1)
    max_indices = Tensor((bags, width) if mode == "max" else (bags,), dtype)
    return [output, Tensor((count,), dtype), Tensor((bags,), dtype), max_indices]


aten.variant(embedding_bag, "_embedding_bag")
aten.variant(embedding_bag, "_embedding_bag_forward_only")
