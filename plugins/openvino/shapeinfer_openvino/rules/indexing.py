"""Reading and writing at given indices."""

from __future__ import annotations

from typing import Literal

from shapeinfer import Context, Params, Tensor, ops, shapes
from shapeinfer.dialect import constant, example, typed
from shapeinfer.params import Int
from shapeinfer_openvino.dialect import openvino
from shapeinfer_openvino.rules.attributes import Axis, Word


class Batched(Params):
    batch_dims: Int = 0


class Reducing(Params):
    reduction: Word[Literal["none", "sum", "sub", "prod", "min", "max", "mean"]] = "none"


@openvino.rule("Gather", since=1, kind="rearrange", example=example([2, 12, 6], typed("int64", 2, 5), constant(1)))
def gather(ctx: Context, params: Batched, x: Tensor, indices: Tensor, axis: Tensor) -> Tensor:
    """Take the slices that indices name along an axis."""
    along = ctx.axis(axis, x.rank)
    if x.shape is None or indices.shape is None:
        return x.with_shape(None)
    batch = params.batch_dims + (len(indices.shape) if params.batch_dims < 0 else 0)
    if along is None:
        rank = len(x.shape) + len(indices.shape) - 1 - batch
        ctx.require(0 <= batch <= min(len(indices.shape), len(x.shape) - 1), "batch_dims is out of range", found=batch)
        return ops.unknown_sizes(ctx, x.with_shape([1] * rank), axis)
    # OpenVINO answers an index that is out of range with zeros.
    return ops.gather(ctx, x, indices, along, batch_dims=batch, check=False)


@openvino.rule(
    "GatherElements", since=6, kind="rearrange", example=example([2, 12, 6], typed("int64", 2, 5, 6), axis=1)
)
def gather_elements(ctx: Context, params: Axis, x: Tensor, indices: Tensor) -> Tensor:
    """Take one element for each index, along an axis."""
    if x.rank == indices.rank == 1:  # with its value, as shapes are picked from this way too
        return ops.gather(ctx, x, indices, params.axis, check=False)
    taken = ops.gather_elements(ctx, x, indices.without_value(), params.axis)
    if x.shape is not None and indices.shape is not None:
        for axis, (size, count) in enumerate(zip(x.shape, indices.shape, strict=True)):
            if axis != params.axis % len(x.shape):
                ctx.merge(size, count, f"on axis {axis}, the indices must be as long as the data")
    return taken


@openvino.rule(
    "GatherND", since=8, kind="rearrange", example=example([2, 12, 6], typed("int64", 2, 5, 1), batch_dims=1)
)
def gather_nd(ctx: Context, params: Batched, x: Tensor, indices: Tensor) -> Tensor:
    """Take the slices that tuples of indices name."""
    return ops.gather_nd(ctx, x, indices, params.batch_dims)


@openvino.rule(
    "GatherND", since=5, kind="rearrange", example=example([2, 12, 6], typed("int64", 2, 12, 5, 1), batch_dims=2)
)
def gather_nd_5(ctx: Context, params: Batched, x: Tensor, indices: Tensor) -> Tensor:
    """Take the slices that tuples of indices name, and merge the batch axes."""
    taken = ops.gather_nd(ctx, x, indices, params.batch_dims)
    if params.batch_dims <= 1 or taken.shape is None:
        return taken
    return ops.view(taken, shapes.merge_axes(ctx, taken.shape, 0, params.batch_dims - 1))


@openvino.rule(
    "ScatterUpdate", since=3, kind="rearrange", example=example([2, 12, 6], typed("int64", 5), [2, 5, 6], constant(1))
)
def scatter_update(ctx: Context, params: Params, x: Tensor, indices: Tensor, updates: Tensor, axis: Tensor) -> Tensor:
    """Replace the slices that indices name along an axis."""
    ops.same_dtype(x, updates)
    along = ctx.axis(axis, x.rank) if axis.value is not None else None
    if along is not None and updates.shape is not None:
        replaced = ops.gather(ctx, x.without_value(), indices, along, check=False).shape
        ctx.merge_shapes(
            updates.shape if replaced is None else replaced, updates.shape, "the updates must fit their places"
        )
    return ops.overwritten(x, indices, updates)


@openvino.rule(
    "ScatterElementsUpdate",
    since=3,
    kind="rearrange",
    example=example([2, 12, 6], typed("int64", 2, 5, 6), [2, 5, 6], constant(1)),
    ignored=["use_init_val"],
)
def scatter_elements_update(
    ctx: Context, params: Reducing, x: Tensor, indices: Tensor, updates: Tensor, axis: Tensor
) -> Tensor:
    """Replace or combine one element for each index, along an axis."""
    ops.same_dtype(x, updates)
    if axis.value is not None:
        ctx.axis(axis, x.rank)
    if x.rank is not None:
        ctx.require_rank(indices, x.rank, what="the tensor of indices")
    if indices.shape is not None and updates.shape is not None:
        ctx.merge_shapes(indices.shape, updates.shape, "each index needs one update")
    return ops.overwritten(x, indices, updates) if params.reduction == "none" else x.without_value()


@openvino.rule("ScatterNDUpdate", since=3, kind="rearrange", example=example([2, 12, 6], typed("int64", 5, 2), [5, 6]))
def scatter_nd_update(ctx: Context, params: Reducing, x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """Replace or combine the slices that tuples of indices name."""
    ops.same_dtype(x, updates)
    replaced = ops.gather_nd(ctx, x, indices).shape
    if replaced is not None and updates.shape is not None:
        # One element may come as a scalar or as a vector.
        ctx.merge_shapes(replaced or (1,), updates.shape or (1,), "the updates must fit their places")
    return ops.overwritten(x, indices, updates) if params.reduction == "none" else x.without_value()


@openvino.rule(
    "OneHot",
    since=1,
    kind="generate",
    example=example(typed("int64", 2, 5), constant(10), constant(1.0), constant(0.0), axis=-1),
    ignored=["negative_indices_mode"],
)
def one_hot(ctx: Context, params: Axis, indices: Tensor, depth: Tensor, on_value: Tensor, off_value: Tensor) -> Tensor:
    """A new axis that marks each index."""
    ctx.match(on_value=(on_value, ""), off_value=(off_value, ""))
    return ops.one_hot(ctx, indices, ctx.size(depth, "the depth"), params.axis, ops.same_dtype(on_value, off_value))
