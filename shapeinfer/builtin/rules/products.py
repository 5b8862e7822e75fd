"""Matrix products."""

from __future__ import annotations

from pydantic import Field

from shapeinfer import shapes
from shapeinfer.builtin.rules.common import LayerParams, example, leading
from shapeinfer.engine.context import Context
from shapeinfer.engine.rule import rule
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


def _fully_connected(
    ctx: Context,
    params: FullyConnectedParams,
    data: Tensor,
    weights: Tensor | None = None,
    biases: Tensor | None = None,
) -> Tensor:
    return data.with_shape((leading(ctx, data, 2)[0], params.out_size))


RULES = [
    rule(name, kind="product", summary=summary, example=example([1, 256, 6, 6], **{"out-size": 1000}))(_fully_connected)
    for name, summary in (
        ("FullyConnected", "Map all of each sample's elements to `out-size` outputs."),
        ("InnerProduct", "Map all of each sample's elements to `out-size` outputs; the same as FullyConnected."),
    )
]


@rule("Gemm", kind="product", example=example([8, 16, 64], [8, 32, 64], transpose_b=True))
def gemm(ctx: Context, params: GemmParams, a: Tensor, b: Tensor, c: Tensor | None = None) -> Tensor:
    """The matrix product of A and B, plus C; the axes before the last two broadcast."""
    dtype = a.dtype or b.dtype
    if a.shape is None or b.shape is None or (c is not None and c.shape is None):
        return Tensor(None, dtype)
    left, right = ctx.dims(a, min_rank=2, what="A"), ctx.dims(b, min_rank=2, what="B")
    shape = shapes.matrix_product(ctx, left, right, params.transpose_a, params.transpose_b)
    addend = () if c is None else ctx.dims(c)
    shapes.broadcast_to(ctx, addend[-2:], shape[-2:], "C")
    return Tensor((*shapes.broadcast(ctx, shape[:-2], addend[:-2]), *shape[-2:]), dtype)
