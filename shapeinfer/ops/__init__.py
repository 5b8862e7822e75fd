"""Operations on tensors, shared by every dialect. Each gives the shape, the dtype and, where it can, the value."""

from shapeinfer.ops.attention import attention, key_value_cache, merge_heads, split_heads
from shapeinfer.ops.branches import branch, join, truth_of
from shapeinfer.ops.broadcasting import expand, tile
from shapeinfer.ops.casts import cast
from shapeinfer.ops.concatenation import concat, split
from shapeinfer.ops.containers import OptionalInfo, Run, SequenceInfo, optional, sequence
from shapeinfer.ops.creation import arange, fill, shape_of
from shapeinfer.ops.elementwise import elementwise, where
from shapeinfer.ops.indexing import (
    gather,
    gather_elements,
    gather_nd,
    one_hot,
    overwritten,
    require_indices,
    scatter_elements,
    scatter_nd,
    scatter_slices,
)
from shapeinfer.ops.induction import Looped, Turn
from shapeinfer.ops.loops import iterate, scan
from shapeinfer.ops.padding import pad
from shapeinfer.ops.permutation import depth_to_space, space_to_depth, transpose
from shapeinfer.ops.ports import join_port, slice_port
from shapeinfer.ops.products import contraction, determinant, einsum, grouped_product, inverse, linear, matrix_product
from shapeinfer.ops.promotion import first_dtype, same_dtype
from shapeinfer.ops.reductions import reduce
from shapeinfer.ops.regions import roi_pool
from shapeinfer.ops.reshaping import reshape, squeeze, unsqueeze, view
from shapeinfer.ops.resizing import affine_grid, grid_sample, resize, scaled_size
from shapeinfer.ops.scalars import Operation, compute
from shapeinfer.ops.search import compress, count_non_zero, non_zero, search_sorted, top_k, unique
from shapeinfer.ops.sequences import concat_sequence, sequence_at, sequence_erase, sequence_insert, split_to_sequence
from shapeinfer.ops.slicing import Cut, slice_axes, strided_slice
from shapeinfer.ops.sparse import embedding_bag, segment_reduce, sparse_fill_empty_rows, sparse_to_dense
from shapeinfer.ops.suppression import non_max_suppression
from shapeinfer.ops.values import first_element, listed, small, span_of, unknown_sizes

__all__ = [
    "Cut",
    "Looped",
    "Operation",
    "OptionalInfo",
    "Run",
    "SequenceInfo",
    "Turn",
    "affine_grid",
    "arange",
    "attention",
    "branch",
    "cast",
    "compress",
    "compute",
    "concat",
    "concat_sequence",
    "contraction",
    "count_non_zero",
    "depth_to_space",
    "determinant",
    "einsum",
    "elementwise",
    "embedding_bag",
    "expand",
    "fill",
    "first_dtype",
    "first_element",
    "gather",
    "gather_elements",
    "gather_nd",
    "grid_sample",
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
    "non_max_suppression",
    "non_zero",
    "one_hot",
    "optional",
    "overwritten",
    "pad",
    "reduce",
    "require_indices",
    "reshape",
    "resize",
    "roi_pool",
    "same_dtype",
    "scaled_size",
    "scan",
    "scatter_elements",
    "scatter_nd",
    "scatter_slices",
    "search_sorted",
    "segment_reduce",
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
    "sparse_fill_empty_rows",
    "sparse_to_dense",
    "split",
    "split_heads",
    "split_to_sequence",
    "squeeze",
    "strided_slice",
    "tile",
    "top_k",
    "transpose",
    "truth_of",
    "unique",
    "unknown_sizes",
    "unsqueeze",
    "view",
    "where",
]
