"""Operators that repeat a tensor or its elements."""

from __future__ import annotations

from shapeinfer import (
    Context,
    Params,
    Tensor,
    ops,
)
from shapeinfer.dialect import constant, example
from shapeinfer.params import Int, invalid_param
from shapeinfer_torch.arguments import SymInt, SymInts
from shapeinfer_torch.aten.creation import require_sizes
from shapeinfer_torch.aten.promotion import INTEGER, require_category
from shapeinfer_torch.dialects import aten


class ExpandParams(Params):
    ignored = ("implicit",)

    size: SymInts


@aten.rule("expand", kind="rearrange", aliases=["broadcast_to"], example=example([3, 1], size=[2, -1, 4]))
def expand(ctx: Context, params: ExpandParams, self: Tensor) -> Tensor:
    """Broadcast to a size, in which -1 keeps an axis as it is."""
    return ops.expand(ctx, self, params.size, both_ways=False, minus_one_copies=True)


@aten.rule("expand_as", kind="rearrange", example=example([3, 1], [2, 3, 4]))
def expand_as(ctx: Context, params: Params, self: Tensor, other: Tensor) -> Tensor:
    """Broadcast to the shape of `other`."""
    return ops.expand(ctx, self, other.shape, both_ways=False)


@aten.rule("broadcast_tensors", kind="rearrange", example=example([3, 1], [2, 1, 4]))
def broadcast_tensors(ctx: Context, params: Params, *tensors: Tensor) -> list[Tensor]:
    """Broadcast tensors to their common shape."""
    if not tensors:
        return []
    shape = ops.elementwise(ctx, None, *tensors).shape
    return [ops.expand(ctx, x, shape, both_ways=False) for x in tensors]


class RepeatParams(Params):
    repeats: SymInts


@aten.rule("repeat", kind="rearrange", example=example([2, 3], repeats=[4, 1, 2]))
def repeat(ctx: Context, params: RepeatParams, self: Tensor) -> Tensor:
    """Repeat the tensor along each axis. Further counts add axes at the front."""
    if self.rank is not None and len(params.repeats) < self.rank:
        raise invalid_param("repeats", f"at least {self.rank} counts", params.repeats)
    require_sizes(ctx, params.repeats, "a count")
    return ops.tile(ctx, self, params.repeats, leading_ones=self.rank is not None)


class TileParams(Params):
    dims: SymInts


@aten.rule("tile", kind="rearrange", example=example([2, 3], dims=[2]))
def tile(ctx: Context, params: TileParams, self: Tensor) -> Tensor:
    """Repeat the tensor along its last axes."""
    require_sizes(ctx, params.dims, "a count")
    return ops.tile(ctx, self, params.dims, leading_ones=True)


class OutputSizeParams(Params):
    output_size: SymInt | None = None


class InterleaveParams(OutputSizeParams):
    dim: Int | None = None


@aten.rule("repeat_interleave", kind="rearrange", example=example([2, 3], constant(2), dim=1))
def repeat_interleave(ctx: Context, params: InterleaveParams, self: Tensor, repeats: Tensor) -> Tensor:
    """Repeat each slice along an axis: all equally often, or each by its own count."""
    require_category(repeats.dtype, INTEGER, "the repeats")
    return ops.repeat_elements(ctx, self, repeats, params.dim, total=params.output_size)


@aten.rule("repeat_interleave.Tensor", kind="generate", example=example(constant([1, 2, 3])))
def repeated_positions(ctx: Context, params: OutputSizeParams, repeats: Tensor) -> Tensor:
    """Each position of a vector of counts, as often as its count says."""
    require_category(repeats.dtype, INTEGER, "the repeats")
    positions = repeats.with_shape(ctx.dims(repeats, 1, what="the repeats"))
    return ops.repeat_elements(ctx, positions, repeats, 0, total=params.output_size)
