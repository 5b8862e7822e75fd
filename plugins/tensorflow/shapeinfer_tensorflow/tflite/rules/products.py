"""Matrix products."""

from __future__ import annotations

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.dims import Dim, eq
from shapeinfer.params import Flag
from shapeinfer_tensorflow.dialects import tflite
from shapeinfer_tensorflow.tensorflow.rules import products
from shapeinfer_tensorflow.tflite.rules.options import TypedOptions, flat_bias, in_output_type


class FullyConnectedOptions(TypedOptions):
    keep_num_dims: Flag = False

    ignored = ("weights_format",)


@tflite.rule("FULLY_CONNECTED", kind="product", example=example([2, 4, 8], [10, 8], [10]))
def fully_connected(
    ctx: Context, params: FullyConnectedOptions, x: Tensor, weights: Tensor, bias: Tensor | None = None
) -> Tensor:
    """A dense layer. Without `keep_num_dims`, the input is cut into rows of the weights' width."""
    _, width = ctx.dims(weights, 2, what="the weight matrix")
    ctx.require(width >= 1, "the weight matrix needs a column")
    if not params.keep_num_dims:
        x = _in_rows(ctx, x, width)
    return in_output_type(params, ops.linear(ctx, x, weights, flat_bias(ctx, bias)))


def _in_rows(ctx: Context, x: Tensor, width: Dim) -> Tensor:
    if x.shape is None:
        return x.with_shape((ctx.fresh("unknown_rank"), width))
    if x.shape[1:] == (width,):
        return x
    count = ctx.product(x.shape)
    if ctx.decide(eq(count % width, 0)) is False:
        ctx.warn("shape_mismatch", f"the input's {count} elements don't fill rows of {width}, so the last are dropped")
    return x.with_shape((count // width, width))


class BatchMatMulOptions(TypedOptions):
    adj_x: Flag = False
    adj_y: Flag = False


@tflite.rule("BATCH_MATMUL", kind="product", example=example([2, 3, 4], [2, 4, 5]))
def batch_matmul(ctx: Context, params: BatchMatMulOptions, x: Tensor, y: Tensor) -> Tensor:
    """The products of matrices, whose leading axes broadcast."""
    attributes = products.BatchMatMulParams(adj_x=params.adj_x, adj_y=params.adj_y)
    return in_output_type(params, products.batch_matmul_v2(ctx, attributes, x, y))
