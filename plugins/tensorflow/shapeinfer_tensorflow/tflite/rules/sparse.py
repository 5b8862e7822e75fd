"""Operators on segments and sparse tensors."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer_tensorflow.dialects import tflite
from shapeinfer_tensorflow.tensorflow.rules import sparse
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes, int32
from shapeinfer_tensorflow.tflite.rules.options import as_scalar

tflite.variant(sparse.sparse_to_dense, "SPARSE_TO_DENSE", ignored=["validate_indices"])


@tflite.rule("SEGMENT_SUM", kind="sparse", example=sparse.segment_sum.example)
def segment_sum(ctx: Context, params: Attributes, data: Tensor, segment_ids: Tensor) -> Tensor:
    """Add up the rows that share a segment. Unlike in TensorFlow, no segment may be left out."""
    result = sparse.segment_sum(ctx, params, data, segment_ids)
    ids = ops.listed(segment_ids) or ()
    if all(isinstance(segment, int) for segment in ids):
        segments = set(ids)
        has_no_gap = segments == set(range(len(segments)))
        ctx.require(has_no_gap, "the segment ids must count from 0 without a gap", found=list(ids))
    return result


@tflite.rule("UNSORTED_SEGMENT_SUM", kind="sparse", example=example([4, 3], int32([0, 0, 1, 2]), int32(3)))
def unsorted_segment(ctx: Context, params: Attributes, data: Tensor, ids: Tensor, num_segments: Tensor) -> Tensor:
    """Reduce the slices that share a segment. The ids may have several axes, which the segments replace."""
    return sparse.unsorted_segment_sum(ctx, params, data, ids, as_scalar(ctx, num_segments, "the number of segments"))


tflite.variant(unsorted_segment, "UNSORTED_SEGMENT_MAX")
tflite.variant(unsorted_segment, "UNSORTED_SEGMENT_MIN")


@tflite.rule("UNSORTED_SEGMENT_PROD", kind="sparse", example=unsorted_segment.example)
def segment_product(ctx: Context, params: Attributes, data: Tensor, ids: Tensor, num_segments: Tensor) -> Tensor:
    """Multiply the slices that share a segment."""
    result = unsorted_segment(ctx, params, data, ids, num_segments)
    shape = ops.small(result.shape)
    if data.rank != 1 or ids.rank != 1 or shape is None:
        return result
    # A vector keeps its value, since the converter computes the shapes around an einsum this way.
    elements, segments = ops.listed(data), ops.listed(ids)
    if elements is None or segments is None or not all(isinstance(segment, int) for segment in segments):
        return result
    products = list(ops.fill(ctx, shape, 1, data.dtype).value or ())
    for element, segment in zip(elements, segments, strict=True):
        if isinstance(segment, int) and segment >= 0:  # a negative id drops its element
            products[segment] = ops.compute(ctx, "multiply", (products[segment], element), data.dtype)
    return Tensor(shape, data.dtype, tuple(products))


@tflite.rule(
    "EMBEDDING_LOOKUP_SPARSE",
    kind="sparse",
    example=example(typed("int32", 5), typed("int32", 5, 2), int32([3, 4]), [5], [10, 8]),
    ignored=["combiner"],
)
def embedding_lookup_sparse(
    ctx: Context, params: Params, ids: Tensor, indices: Tensor, dense_shape: Tensor, weights: Tensor, table: Tensor
) -> Tensor:
    """Combine the rows of a table that a sparse tensor of ids names, along its last axis."""
    ctx.match(
        ids=(ids, "count"), indices=(indices, "count rank"), shape=(dense_shape, "rank"), weights=(weights, "count")
    )
    row = ctx.dims(table, min_rank=2, what="the table")[1:]
    sizes = ctx.sizes(dense_shape, "the dense shape")
    return Tensor(None if sizes is None else (*sizes[:-1], *row), "float32")
