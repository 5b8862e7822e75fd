"""Matrix products."""

from __future__ import annotations

from pydantic import Field

from shapeinfer import ops, shapes
from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.inputs import leading_sizes
from shapeinfer.builtin.rules.parameters import LayerParams
from shapeinfer.dialect import example
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.params import Count, Flag


class FullyConnectedParams(LayerParams):
    out_size: Count = Field(alias="out-size")

    slips = dict.fromkeys(("output", "out_features", "units"), "out-size")


class GemmParams(LayerParams):
    transpose_a: Flag = False
    transpose_b: Flag = False

    ignored = ("alpha", "beta")
    slips = {"transA": "transpose_a", "transB": "transpose_b"}


@ie.rule("FullyConnected", kind="product", example=example([1, 256, 6, 6], **{"out-size": 1000}))
def fully_connected(
    ctx: Context,
    params: FullyConnectedParams,
    data: Tensor,
    weights: Tensor | None = None,
    biases: Tensor | None = None,
) -> Tensor:
    """Map all of each sample's elements to `out-size` outputs."""
    return data.with_shape((leading_sizes(ctx, data, 2)[0], params.out_size))


ie.variant(
    fully_connected,
    "InnerProduct",
    summary="Map all of each sample's elements to `out-size` outputs; the same as FullyConnected.",
)


@ie.rule("Gemm", kind="product", example=example([8, 16, 64], [8, 32, 64], transpose_b=True))
def gemm(ctx: Context, params: GemmParams, a: Tensor, b: Tensor, c: Tensor | None = None) -> Tensor:
    """The matrix product of A and B, plus C; the axes before the last two broadcast."""
    dtype = ops.first_dtype(a, b)
    if a.shape is None or b.shape is None or (c is not None and c.shape is None):
        return Tensor(None, dtype)
    left, right = ctx.dims(a, min_rank=2, what="A"), ctx.dims(b, min_rank=2, what="B")
    shape = shapes.matrix_product(ctx, left, right, params.transpose_a, params.transpose_b)
    addend = () if c is None else ctx.dims(c)
    shapes.broadcast_to(ctx, addend[-2:], shape[-2:], "C")
    return Tensor((*shapes.broadcast(ctx, shape[:-2], addend[:-2]), *shape[-2:]), dtype)
