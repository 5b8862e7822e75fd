"""Operators that take indices: gathers, scatters, one-hot and diagonals."""

from __future__ import annotations

from shapeinfer import Context, Tensor
from shapeinfer.dialect import example, typed
from shapeinfer.params import Int
from shapeinfer_tensorflow.dialects import tflite
from shapeinfer_tensorflow.tensorflow.rules import indexing, linalg
from shapeinfer_tensorflow.tensorflow.rules.attributes import int32
from shapeinfer_tensorflow.tflite.rules.options import TypedOptions, as_scalar, in_output_type

_INDICES = typed("int32", 5)

tflite.variant(indexing.gather_nd, "GATHER_ND")
tflite.variant(indexing.scatter_nd, "SCATTER_ND")
tflite.variant(linalg.matrix_diag, "MATRIX_DIAG", inputs=["diagonal"], example=example([2, 3]))
tflite.variant(linalg.matrix_set_diag, "MATRIX_SET_DIAG", inputs=["x", "diagonal"], example=example([2, 3, 4], [2, 3]))


class GatherOptions(indexing.GatherParams):
    axis: Int = 0


@tflite.rule("GATHER", kind="rearrange", example=example([10, 4], _INDICES))
def gather(ctx: Context, params: GatherOptions, x: Tensor, indices: Tensor) -> Tensor:
    """The slices that the indices name along an axis."""
    return indexing.gather(ctx, params, x, indices, Tensor((), "int32", (params.axis,)))


@tflite.rule("EMBEDDING_LOOKUP", kind="rearrange", example=example(_INDICES, [10, 4]))
def embedding_lookup(ctx: Context, params: TypedOptions, ids: Tensor, table: Tensor) -> Tensor:
    """The rows of a table that a vector names. A quantized table may give floats."""
    ctx.require_rank(ids, 1, what="the ids")
    ctx.require_rank(table, min_rank=2, what="the table")
    return in_output_type(params, indexing.gather(ctx, indexing.GatherParams(), table, ids))


@tflite.rule("ONE_HOT", kind="generate", example=example(_INDICES, int32(10), [], []))
def one_hot(
    ctx: Context, params: indexing.OneHotParams, indices: Tensor, depth: Tensor, on_value: Tensor, off_value: Tensor
) -> Tensor:
    """Insert an axis of `depth` places, of which each index marks one."""
    on, off = as_scalar(ctx, on_value, "the on value"), as_scalar(ctx, off_value, "the off value")
    return indexing.one_hot(ctx, params, indices, as_scalar(ctx, depth, "the depth"), on, off)
