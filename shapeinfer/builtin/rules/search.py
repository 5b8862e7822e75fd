"""Types that find elements by their order."""

from __future__ import annotations

from shapeinfer import ops
from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.parameters import LayerParams
from shapeinfer.dialect import constant, example
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.params import Flag, Int


class TopKParams(LayerParams):
    axis: Int = -1

    ignored = ("mode", "sort")


class UniqueParams(LayerParams):
    return_inverse: Flag = False
    return_counts: Flag = False

    ignored = ("sorted",)


@ie.rule("TopK", kind="reduction", outputs=2, example=example([1, 1000], constant([5])))
def top_k(ctx: Context, params: TopKParams, data: Tensor, k: Tensor) -> list[Tensor]:
    """The `k` largest or smallest elements along an axis, and their indices."""
    values = ops.top_k(ctx, data, k, params.axis)
    return [values, values.with_dtype("int32")]


@ie.rule("Unique", kind="reduction", example=example([20], return_counts=True))
def unique(ctx: Context, params: UniqueParams, data: Tensor) -> list[Tensor]:
    """The distinct elements, then their indices and counts if asked for; the input's length is an upper bound."""
    ctx.require_rank(data, 1)
    distinct, _, inverse, counts = ops.unique(ctx, data, padded=True)
    outputs = [distinct]
    if params.return_inverse:
        outputs.append(inverse.with_dtype(None))
    if params.return_counts:
        outputs.append(counts.with_dtype(None))
    return outputs


@ie.rule("Bucketize", kind="elementwise", ignored=("with_right_bound",), example=example([32, 4], [10]))
def bucketize(ctx: Context, params: LayerParams, data: Tensor, boundaries: Tensor) -> Tensor:
    """The number of the bucket that each element falls into."""
    return data.with_dtype("int32")
