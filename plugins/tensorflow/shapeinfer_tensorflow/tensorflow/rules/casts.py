"""Changing a tensor's dtype."""

from __future__ import annotations

from shapeinfer import Context, Tensor, dtypes, ops
from shapeinfer.dialect import example
from shapeinfer.params import Dtype
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes


class CastParams(Attributes):
    DstT: Dtype


@tensorflow.rule("Cast", kind="elementwise", example=example([2, 3], DstT="int32"))
def cast(ctx: Context, params: CastParams, x: Tensor) -> Tensor:
    """The elements in another dtype."""
    return ops.cast(ctx, x, params.DstT)


class BitcastParams(Attributes):
    type: Dtype


@tensorflow.rule("Bitcast", kind="rearrange", example=example([2, 3], type="uint8"))
def bitcast(ctx: Context, params: BitcastParams, x: Tensor) -> Tensor:
    """The same bytes as another dtype. A narrower one adds a last axis, and a wider one uses it up."""
    old, new = dtypes.bits(x.dtype), dtypes.bits(params.type)
    if old is None or new is None or x.shape is None:
        return Tensor(None, params.type)
    if old == new:
        return x.with_dtype(params.type)
    if old > new:
        return Tensor((*x.shape, old // new), params.type)
    *leading, parts = ctx.dims(x, min_rank=1)
    ctx.merge(new // old, parts, "the last axis must hold the parts of one wider element")
    return Tensor(tuple(leading), params.type)
