"""Matrix products."""

from __future__ import annotations

from pydantic import Field

from shapeinfer import ops, shapes
from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.parameters import LayerParams
from shapeinfer.builtin.rules.weights import WeightedParams, WeightShapes, check_weights
from shapeinfer.dialect import example
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.params import Count, Flag


class FullyConnectedParams(WeightedParams):
    out_size: Count = Field(alias="out-size")

    slips = dict.fromkeys(("output", "out_features", "units"), "out-size")

    def weight_shapes(self, shape: shapes.Shape) -> WeightShapes:
        return {"weights": (self.out_size, *shape[1:]), "biases": (self.out_size,)}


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
    output = ops.linear(ctx, data, params.out_size, flatten_from=1)
    check_weights(ctx, params, data, weights, biases)
    return output


ie.variant(
    fully_connected,
    "InnerProduct",
    summary="Map all of each sample's elements to `out-size` outputs; the same as FullyConnected.",
)


@ie.rule("Gemm", kind="product", example=example([8, 16, 64], [8, 32, 64], transpose_b=True))
def gemm(ctx: Context, params: GemmParams, a: Tensor, b: Tensor, c: Tensor | None = None) -> Tensor:
    """The matrix product of A and B, plus C; the axes before the last two broadcast."""
    ctx.require_rank(a, min_rank=2, what="A")
    ctx.require_rank(b, min_rank=2, what="B")
    product = ops.matrix_product(ctx, a, b, transpose_a=params.transpose_a, transpose_b=params.transpose_b)
    if c is None:
        return product
    if product.shape is None or c.shape is None:
        return product.with_shape(None)
    # Unlike a bias, C may enlarge the batch.
    matrix = product.shape[-2:]
    shapes.broadcast_to(ctx, c.shape[-2:], matrix, "C")
    batch = shapes.broadcast(ctx, product.shape[:-2], c.shape[:-2])
    return product.with_shape((*batch, *matrix))
