"""Operators that keep the elements in their order, under another shape."""

from __future__ import annotations

from shapeinfer import (
    Context,
    Params,
    Tensor,
    ops,
    shapes,
)
from shapeinfer.dialect import example
from shapeinfer.params import Int, Ints, invalid_param
from shapeinfer_torch.arguments import SymInt, SymInts
from shapeinfer_torch.aten.axes import wrap_dim, wrap_dims
from shapeinfer_torch.aten.creation import require_sizes
from shapeinfer_torch.dialects import aten


class ViewParams(Params):
    size: SymInts


@aten.rule("view", kind="rearrange", aliases=["_unsafe_view"], example=example([2, 3, 4], size=[2, -1]))
def view(ctx: Context, params: ViewParams, self: Tensor) -> Tensor:
    """The same elements in another shape. The input's strides are taken to allow it."""
    return ops.reshape(ctx, self, params.size, zero_copies=False)


class ReshapeParams(Params):
    shape: SymInts


@aten.rule("reshape", kind="rearrange", example=example([2, 3, 4], shape=[2, -1]))
def reshape(ctx: Context, params: ReshapeParams, self: Tensor) -> Tensor:
    """The same elements in another shape, of which one size may be -1."""
    return ops.reshape(ctx, self, params.shape, zero_copies=False)


@aten.rule("view_as", kind="rearrange", aliases=["reshape_as"], example=example([2, 3, 4], [6, 4]))
def view_as(ctx: Context, params: Params, self: Tensor, other: Tensor) -> Tensor:
    """The same elements in the shape of `other`."""
    return ops.reshape(ctx, self, other.shape, zero_copies=False)


class FlattenParams(Params):
    start_dim: Int = 0
    end_dim: Int = -1


@aten.rule("flatten", kind="rearrange", example=example([2, 3, 4], start_dim=1))
def flatten(ctx: Context, params: FlattenParams, self: Tensor) -> Tensor:
    """Merge the axes from `start_dim` to `end_dim`. A scalar becomes a vector."""
    if self.shape is None:
        return self.with_shape(None)
    first = wrap_dim(params.start_dim, len(self.shape), "start_dim")
    last = wrap_dim(params.end_dim, len(self.shape), "end_dim")
    if first > last:
        raise invalid_param("end_dim", f"an axis from start_dim ({first}) on", params.end_dim)
    return ops.flatten(ctx, ops.view(self, self.shape or (1,)), first, last)


@aten.rule("ravel", kind="rearrange", example=example([2, 3, 4]))
def ravel(ctx: Context, params: Params, self: Tensor) -> Tensor:
    """All elements as one vector."""
    return ops.reshape(ctx, self, (-1,), zero_copies=False)


class UnflattenParams(Params):
    dim: Int
    sizes: SymInts


@aten.rule("unflatten", kind="rearrange", example=example([2, 12], dim=1, sizes=[3, -1]))
def unflatten(ctx: Context, params: UnflattenParams, self: Tensor) -> Tensor:
    """Make several axes of one."""
    if not params.sizes:
        raise invalid_param("sizes", "at least one size", [])
    return ops.unflatten(ctx, self, params.dim, params.sizes)


class SqueezeParams(Params):
    dim: Ints | None = None


@aten.rule("squeeze", kind="rearrange", example=example([2, 1, 4], dim=1))
def squeeze(ctx: Context, params: SqueezeParams, self: Tensor) -> Tensor:
    """Remove the axes of size 1: all of them, or those among `dim`."""
    axes = params.dim
    if axes is not None and self.shape is not None:
        axes = wrap_dims(axes, len(self.shape))
    return ops.squeeze(ctx, self, axes, other_sizes="keep")


class UnsqueezeParams(Params):
    dim: Int


@aten.rule("unsqueeze", kind="rearrange", example=example([2, 3], dim=1))
def unsqueeze(ctx: Context, params: UnsqueezeParams, self: Tensor) -> Tensor:
    """Insert an axis of size 1."""
    return ops.unsqueeze(ctx, self, [params.dim])


def at_least(ctx: Context, x: Tensor, rank: int) -> Tensor:
    """The tensor with a rank of at least 1, 2 or 3. A vector becomes a row, and a matrix gains a last axis."""
    for new_rank, axis in ((1, 0), (2, 0), (3, -1)):
        if x.rank is not None and x.rank < new_rank <= rank:
            x = ops.unsqueeze(ctx, x, [axis])
    return x


def _declare_at_least(rank: int) -> None:
    @aten.rule(f"atleast_{rank}d", kind="rearrange", example=example([4]))
    def one(ctx: Context, params: Params, self: Tensor) -> Tensor:
        """Add axes of size 1 to a tensor of a lower rank."""
        return at_least(ctx, self, rank)

    @aten.rule(f"atleast_{rank}d.Sequence", kind="rearrange", example=example([4], [2, 3]))
    def several(ctx: Context, params: Params, *tensors: Tensor) -> list[Tensor]:
        """Add axes of size 1 to each tensor of a lower rank."""
        return [at_least(ctx, x, rank) for x in tensors]


for _rank in (1, 2, 3):
    _declare_at_least(_rank)


class AsStridedParams(Params):
    size: SymInts
    stride: SymInts
    storage_offset: SymInt | None = None


@aten.rule("as_strided", kind="rearrange", example=example([4, 4], size=[2, 2], stride=[4, 1]))
def as_strided(ctx: Context, params: AsStridedParams, self: Tensor) -> Tensor:
    """A view of the input's storage, by a size and a stride for each axis."""
    shapes.check_length(params.stride, len(params.size), "the strides")
    require_sizes(ctx, params.size)
    require_sizes(ctx, params.stride, "a stride")
    if params.storage_offset is not None:
        require_sizes(ctx, [params.storage_offset], "the offset")
    # The view must lie within the storage, which may be larger than the input.
    ctx.incomplete()
    return self.with_shape(params.size)


@aten.rule(
    "resize_", kind="rearrange", aliases=["resize"], example=example([4, 4], size=[2, 3]), ignored=["memory_format"]
)
def resize(ctx: Context, params: ViewParams, self: Tensor) -> Tensor:
    """A tensor of any other size. Elements are dropped, or added uninitialized."""
    require_sizes(ctx, params.size)
    return self.with_shape(params.size)


@aten.rule("resize_as_", kind="rearrange", aliases=["resize_as"], example=view_as.example, ignored=["memory_format"])
def resize_as(ctx: Context, params: Params, self: Tensor, the_template: Tensor) -> Tensor:
    """`resize_` to the shape of another tensor."""
    return self.with_shape(the_template.shape)
