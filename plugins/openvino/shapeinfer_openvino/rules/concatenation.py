"""Joining and splitting along an axis."""

from __future__ import annotations

from shapeinfer import Context, NeedsConcreteError, Params, Tensor, get_limits, ops
from shapeinfer.dialect import constant, example
from shapeinfer.dims import Dim
from shapeinfer.params import Count
from shapeinfer_openvino.dialect import openvino
from shapeinfer_openvino.rules.attributes import Axis


@openvino.rule("Concat", since=1, kind="rearrange", example=example([2, 8, 6], [2, 3, 6], axis=1))
def concat(ctx: Context, params: Axis, first: Tensor, *rest: Tensor) -> Tensor:
    """Join tensors along an axis."""
    ops.same_dtype(first, *rest)
    return ops.concat(ctx, (first, *rest), params.axis)


_MAX_UNKNOWN_LENGTHS = 64  # past this, what is left of the axis gets a name too: its formula would list them all


class Splitting(Params):
    num_splits: Count


@openvino.rule("Split", since=1, kind="rearrange", example=example([2, 12, 6], constant(1), num_splits=3))
def split(ctx: Context, params: Splitting, x: Tensor, axis: Tensor) -> list[Tensor]:
    """Cut an axis into equal parts."""
    count = params.num_splits
    get_limits().check("max_tensors_per_layer", count, "the number of a layer's outputs")
    along = ctx.axis(axis, x.rank)
    if along is None or x.shape is None:
        return [ops.unknown_sizes(ctx, x, axis, at_most=True)] * count
    return ops.split(ctx, x, along, [ctx.exact_div(x.shape[along], count, "size of the split axis")] * count)


@openvino.rule(
    "VariadicSplit", since=1, kind="rearrange", example=example([2, 12, 6], constant(1), constant([2, -1, 3]))
)
def variadic_split(ctx: Context, params: Params, x: Tensor, axis: Tensor, lengths: Tensor) -> list[Tensor]:
    """Cut an axis into parts of given lengths, of which one may be -1."""
    ctx.require_rank(lengths, 1, what="the list of lengths")
    given = ctx.entries(lengths, "the lengths")
    if given is None:
        if ctx.num_outputs is None:
            raise NeedsConcreteError("the number of outputs is the number of lengths; give that, or num_outputs")
        given = (None,) * ctx.num_outputs
    along = ctx.axis(axis, x.rank)
    if along is None or x.shape is None:
        return [ops.unknown_sizes(ctx, x, axis, at_most=True) for _ in given]
    ctx.require(given.count(-1) <= 1, "the lengths may hold one -1 at most", found=given)
    total = x.shape[along]
    # A length that isn't known may be the -1 too, so one such takes what is left.
    rest = given.index(-1) if -1 in given else given.index(None) if None in given else None
    if given.count(None) > _MAX_UNKNOWN_LENGTHS:
        given, rest = tuple(None if size == -1 else size for size in given), None
    sizes: list[Dim] = [
        0 if place == rest else ctx.fresh(ctx.cause(lengths), 0, total) if size is None else size
        for place, size in enumerate(given)
    ]
    if rest is not None:
        sizes[rest] = total - sum(sizes)
    return ops.split(ctx, x, along, sizes)
