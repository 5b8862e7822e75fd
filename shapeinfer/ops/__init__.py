"""Operations on tensors, shared by every dialect. Each gives the shape, the dtype and, where it can, the value."""

from shapeinfer.ops.attention import attention, key_value_cache, merge_heads, split_heads
from shapeinfer.ops.branches import branch, join, truth_of
from shapeinfer.ops.broadcasting import expand, tile
from shapeinfer.ops.casts import cast
from shapeinfer.ops.concatenation import concat, split
from shapeinfer.ops.containers import OptionalInfo, Run, SequenceInfo, optional, sequence
from shapeinfer.ops.creation import arange, fill, shape_of
from shapeinfer.ops.elementwise import elementwise, where
from shapeinfer.ops.indexing import gather, gather_elements, gather_nd, one_hot, overwritten, require_indices
from shapeinfer.ops.induction import Looped, Turn
from shapeinfer.ops.loops import iterate, scan
from shapeinfer.ops.padding import pad
from shapeinfer.ops.permutation import depth_to_space, space_to_depth, transpose
from shapeinfer.ops.ports import join_port, slice_port
from shapeinfer.ops.products import contraction, determinant, einsum, grouped_product, inverse, linear, matrix_product
from shapeinfer.ops.promotion import first_dtype, same_dtype
from shapeinfer.ops.reductions import reduce
from shapeinfer.ops.reshaping import reshape, squeeze, unsqueeze, view
from shapeinfer.ops.scalars import Operation, compute, scaled_size
from shapeinfer.ops.search import count_non_zero, non_zero, top_k
from shapeinfer.ops.sequences import concat_sequence, sequence_at, sequence_erase, sequence_insert, split_to_sequence
from shapeinfer.ops.slicing import Cut, slice_axes, strided_slice
from shapeinfer.ops.values import first_element, listed, small, span_of, unknown_sizes

__all__ = [
    "Cut",
    "Looped",
    "Operation",
    "OptionalInfo",
    "Run",
    "SequenceInfo",
    "Turn",
    "arange",
    "attention",
    "branch",
    "cast",
    "compute",
    "concat",
    "concat_sequence",
    "contraction",
    "count_non_zero",
    "depth_to_space",
    "determinant",
    "einsum",
    "elementwise",
    "expand",
    "fill",
    "first_dtype",
    "first_element",
    "gather",
    "gather_elements",
    "gather_nd",
    "grouped_product",
    "inverse",
    "iterate",
    "join",
    "join_port",
    "key_value_cache",
    "linear",
    "listed",
    "matrix_product",
    "merge_heads",
    "non_zero",
    "one_hot",
    "optional",
    "overwritten",
    "pad",
    "reduce",
    "require_indices",
    "reshape",
    "same_dtype",
    "scaled_size",
    "scan",
    "sequence",
    "sequence_at",
    "sequence_erase",
    "sequence_insert",
    "shape_of",
    "slice_axes",
    "slice_port",
    "small",
    "space_to_depth",
    "span_of",
    "split",
    "split_heads",
    "split_to_sequence",
    "squeeze",
    "strided_slice",
    "tile",
    "top_k",
    "transpose",
    "truth_of",
    "unknown_sizes",
    "unsqueeze",
    "view",
    "where",
]
