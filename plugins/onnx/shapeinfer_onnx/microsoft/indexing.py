"""The gather from a quantized table, and Trilu."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.params import Count, Int
from shapeinfer_onnx.dialects import microsoft
from shapeinfer_onnx.standard import indexing


class BlockGatherParams(Params):
    gather_axis: Int = 0
    bits: Count = 4
    ignored = ("block_size", "quantize_axis")


@microsoft.rule(
    "GatherBlockQuantized",
    kind="rearrange",
    example=example(typed("uint8", 100, 16), typed("int64", 2, 5), [100, 1], block_size=32),
)
def gather_blocks(
    ctx: Context,
    params: BlockGatherParams,
    data: Tensor,
    indices: Tensor,
    scales: Tensor,
    zero_points: Tensor | None = None,
) -> Tensor:
    """Gather from a table that is quantized in blocks. Along its last axis, a uint8 table packs several numbers."""
    if data.shape is None:
        return scales.with_shape(None)
    *leading, width = ctx.dims(data, min_rank=1)
    if data.dtype in ("uint8", None):
        ctx.require(params.bits in (2, 4, 8), "bits must divide a byte", expected="2, 4 or 8", found=params.bits)
        unpacked = width * (8 // params.bits)
        if data.dtype is None and params.bits != 8:
            ctx.warn("missing_value", "the dtype of the table isn't known, so the output's last size isn't either")
            unpacked = ctx.fresh("missing_value", width, unpacked)
        width = unpacked
    return ops.gather(ctx, scales.with_shape((*leading, width)), indices, params.gather_axis, check=False)


microsoft.variant(
    indexing.triangle, inputs=["X", "k?"], summary="Keep a triangle of each matrix.", example=example([4, 4])
)
