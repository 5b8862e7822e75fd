"""Reading and writing at given indices."""

from __future__ import annotations

from typing import Literal

from shapeinfer import Context, Params, Tensor, ops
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
    batch_dims = params.batch_dims
    if batch_dims < 0 and indices.rank is not None:
        batch_dims += indices.rank
    # OpenVINO answers an index that is out of range with zeros.
    return ops.gather(ctx, x, indices, axis, batch_dims=batch_dims, check=False)


@openvino.rule(
    "GatherElements", since=6, kind="rearrange", example=example([2, 12, 6], typed("int64", 2, 5, 6), axis=1)
)
def gather_elements(ctx: Context, params: Axis, x: Tensor, indices: Tensor) -> Tensor:
    """Take one element for each index, along an axis."""
    taken = ops.gather_elements(ctx, x, indices, params.axis)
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
    return ops.gather_nd(ctx, x, indices, params.batch_dims, check=True)


@openvino.rule(
    "GatherND", since=5, kind="rearrange", example=example([2, 12, 6], typed("int64", 2, 12, 5, 1), batch_dims=2)
)
def gather_nd_5(ctx: Context, params: Batched, x: Tensor, indices: Tensor) -> Tensor:
    """Take the slices that tuples of indices name, and merge the batch axes."""
    taken = ops.gather_nd(ctx, x, indices, params.batch_dims, check=True)
    if params.batch_dims <= 1:
        return taken
    return ops.flatten(ctx, taken, 0, params.batch_dims - 1)


@openvino.rule(
    "ScatterUpdate", since=3, kind="rearrange", example=example([2, 12, 6], typed("int64", 5), [2, 5, 6], constant(1))
)
def scatter_update(ctx: Context, params: Params, x: Tensor, indices: Tensor, updates: Tensor, axis: Tensor) -> Tensor:
    """Replace the slices that indices name along an axis."""
    ops.same_dtype(x, updates)
    ops.require_between(ctx, indices, 0, None, "an index can't be negative")
    return ops.scatter_slices(ctx, x, indices, updates, axis)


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
    return ops.scatter_elements(ctx, x, indices, updates, axis, accumulate=params.reduction != "none")


@openvino.rule("ScatterNDUpdate", since=3, kind="rearrange", example=example([2, 12, 6], typed("int64", 5, 2), [5, 6]))
def scatter_nd_update(ctx: Context, params: Reducing, x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """Replace or combine the slices that tuples of indices name."""
    ops.same_dtype(x, updates)
    if updates.rank in (0, 1):
        updates = _with_rank_of_places(ctx, updates, ops.gather_nd(ctx, x, indices))
    return ops.scatter_nd(ctx, x, indices, updates, accumulate=params.reduction != "none")


def _with_rank_of_places(ctx: Context, updates: Tensor, places: Tensor) -> Tensor:
    """OpenVINO takes a single update as a scalar or as a vector, whichever its place is."""
    if places.rank is None:
        return updates.with_shape(None)
    if {places.rank, updates.rank} != {0, 1}:
        return updates
    ctx.merge_shapes(places.shape or (1,), updates.shape or (1,), "the updates must fit their places")
    return ops.view(updates, places.shape)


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
    return ops.one_hot(
        ctx,
        indices,
        ctx.size(depth, "the depth"),
        params.axis,
        ops.same_dtype(on_value, off_value),
        on_value=ops.first_element(on_value),
        off_value=ops.first_element(off_value),
    )
