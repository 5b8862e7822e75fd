"""Parsing `tf.train.Example` records, with which many served models begin."""

from __future__ import annotations

from shapeinfer import Context, Tensor
from shapeinfer.dialect import example, typed
from shapeinfer.params import Dtype, Ints, invalid_param
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes, of_partial_shape

_RECORDS = typed("string", 8)
_NONE = typed("string", 0)


class FeatureParams(Attributes):
    sparse_types: tuple[Dtype, ...] = ()
    Tdense: tuple[Dtype, ...] = ()
    dense_shapes: tuple[Ints, ...] = ()
    ragged_value_types: tuple[Dtype, ...] = ()
    ragged_split_types: tuple[Dtype, ...] = ()

    ignored = ("Ndense", "Nsparse", "num_sparse")


@tensorflow.rule(
    "ParseExampleV2",
    example=example(_RECORDS, _NONE, _NONE, typed("string", 1), _NONE, [3], Tdense=["float32"], dense_shapes=[[3]]),
)
def parse_example(ctx: Context, params: FeatureParams, serialized: Tensor, *keys_and_defaults: Tensor) -> list[Tensor]:
    """The features of each record: the parts of the sparse ones, then the dense ones, then the ragged ones."""
    if len(params.dense_shapes) != len(params.Tdense):
        raise invalid_param("dense_shapes", "a shape for each dtype in Tdense", params.dense_shapes)
    ctx.require_rank(serialized, 0, 1, what="the records")
    batch = ctx.dims(serialized)
    rank = len(batch) + 1
    counts = [ctx.fresh("data") for _ in params.sparse_types]
    dense = zip(params.dense_shapes, params.Tdense, strict=True)
    return [
        *[Tensor((count, rank), "int64") for count in counts],
        *[Tensor((count,), dtype) for count, dtype in zip(counts, params.sparse_types, strict=True)],
        *[Tensor((rank,), "int64", (*batch, ctx.fresh("data"))) for _ in counts],
        *[of_partial_shape(ctx, (*batch, *shape), dtype) for shape, dtype in dense],
        *[Tensor((ctx.fresh("data"),), dtype) for dtype in params.ragged_value_types],
        *[Tensor((batch[0] + 1 if batch else ctx.fresh("data"),), dtype) for dtype in params.ragged_split_types],
    ]


tensorflow.variant(
    parse_example,
    "ParseExample",
    example=example(_RECORDS, _NONE, typed("string"), [3], Tdense=["float32"], dense_shapes=[[3]]),
)
