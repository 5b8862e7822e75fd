"""Operations on tensors, shared by every dialect. Each gives the shape, the dtype and, where it can, the value."""

from shapeinfer.ops.attention import attention, key_value_cache, merge_heads, split_heads
from shapeinfer.ops.axis_maps.recording import each_sample
from shapeinfer.ops.branches import branch, join, truth_of
from shapeinfer.ops.broadcasting import expand, meshgrid, repeat_elements, tile
from shapeinfer.ops.casts import cast
from shapeinfer.ops.concatenation import concat, split, split_balanced, split_by_size, split_evenly, stack, unstack
from shapeinfer.ops.containers import OptionalInfo, Run, SequenceInfo, optional, sequence
from shapeinfer.ops.convolution import convolution, deformable_convolution, transposed_convolution
from shapeinfer.ops.creation import arange, eye, fill, multinomial, shape_of, size_of
from shapeinfer.ops.decoding import ctc_greedy_decoder, gather_tree
from shapeinfer.ops.diagonals import diagonal, embed_diagonal
from shapeinfer.ops.elementwise import between, clip, elementwise, glu, same_shape, where
from shapeinfer.ops.index_checks import check_indices, require_between, require_indices
from shapeinfer.ops.indexing import (
    gather,
    gather_elements,
    gather_nd,
    one_hot,
    overwritten,
    scatter_elements,
    scatter_nd,
    scatter_slices,
)
from shapeinfer.ops.induction import Looped, Turn
from shapeinfer.ops.joined_sequences import concat_sequence
from shapeinfer.ops.linalg import qr, solve, svd
from shapeinfer.ops.loops import iterate, scan
from shapeinfer.ops.losses import ctc_loss, nll_loss
from shapeinfer.ops.normalization import batch_norm, group_norm, instance_norm, layer_norm, normalize
from shapeinfer.ops.padding import pad
from shapeinfer.ops.patches import col2im, extract_patches, unfold
from shapeinfer.ops.permutation import (
    batch_to_space,
    depth_to_space,
    flip,
    move_axes,
    reverse_sequence,
    roll,
    shuffle_channels,
    space_to_batch,
    space_to_depth,
    transpose,
)
from shapeinfer.ops.pooling import adaptive_pool, global_pool, pool, reduce_window, unpool
from shapeinfer.ops.ports import join_port, slice_port
from shapeinfer.ops.products import contraction, determinant, einsum, grouped_product, inverse, linear, matrix_product
from shapeinfer.ops.promotion import first_dtype, promoted_dtype, same_dtype
from shapeinfer.ops.quantization import fake_quantize
from shapeinfer.ops.recurrent import rnn
from shapeinfer.ops.reductions import Reduction, accumulate, arg_reduce, reduce
from shapeinfer.ops.regions import roi_pool
from shapeinfer.ops.reshaping import flatten, flatten_to_matrix, reshape, squeeze, unflatten, unsqueeze, view
from shapeinfer.ops.resizing import affine_grid, grid_sample, resize, scaled_size
from shapeinfer.ops.scalars import Operation, compute
from shapeinfer.ops.search import compress, count_non_zero, non_zero, search_sorted, top_k, top_k_with_indices, unique
from shapeinfer.ops.sequences import sequence_at, sequence_erase, sequence_insert, split_to_sequence
from shapeinfer.ops.signals import dft, istft, stft
from shapeinfer.ops.slicing import Cut, crop, slice_axes, slice_ranges, update_slice
from shapeinfer.ops.sparse import embedding_bag, segment_reduce, sparse_fill_empty_rows, sparse_to_dense
from shapeinfer.ops.subscripts import Pick, index, strided_slice
from shapeinfer.ops.suppression import non_max_suppression
from shapeinfer.ops.values import first_element, listed, small, span_of
from shapeinfer.shapes.convolution import Window

__all__ = [
    "Cut",
    "Looped",
    "Operation",
    "OptionalInfo",
    "Pick",
    "Reduction",
    "Run",
    "SequenceInfo",
    "Turn",
    "Window",
    "accumulate",
    "adaptive_pool",
    "affine_grid",
    "arange",
    "arg_reduce",
    "attention",
    "batch_norm",
    "batch_to_space",
    "between",
    "branch",
    "cast",
    "check_indices",
    "clip",
    "col2im",
    "compress",
    "compute",
    "concat",
    "concat_sequence",
    "contraction",
    "convolution",
    "count_non_zero",
    "crop",
    "ctc_greedy_decoder",
    "ctc_loss",
    "deformable_convolution",
    "depth_to_space",
    "determinant",
    "dft",
    "diagonal",
    "each_sample",
    "einsum",
    "elementwise",
    "embed_diagonal",
    "embedding_bag",
    "expand",
    "extract_patches",
    "eye",
    "fake_quantize",
    "fill",
    "first_dtype",
    "first_element",
    "flatten",
    "flatten_to_matrix",
    "flip",
    "gather",
    "gather_elements",
    "gather_nd",
    "gather_tree",
    "global_pool",
    "glu",
    "grid_sample",
    "group_norm",
    "grouped_product",
    "index",
    "instance_norm",
    "inverse",
    "istft",
    "iterate",
    "join",
    "join_port",
    "key_value_cache",
    "layer_norm",
    "linear",
    "listed",
    "matrix_product",
    "merge_heads",
    "meshgrid",
    "move_axes",
    "multinomial",
    "nll_loss",
    "non_max_suppression",
    "non_zero",
    "normalize",
    "one_hot",
    "optional",
    "overwritten",
    "pad",
    "pool",
    "promoted_dtype",
    "qr",
    "reduce",
    "reduce_window",
    "repeat_elements",
    "require_between",
    "require_indices",
    "reshape",
    "resize",
    "reverse_sequence",
    "rnn",
    "roi_pool",
    "roll",
    "same_dtype",
    "same_shape",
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
    "shuffle_channels",
    "size_of",
    "slice_axes",
    "slice_port",
    "slice_ranges",
    "small",
    "solve",
    "space_to_batch",
    "space_to_depth",
    "span_of",
    "sparse_fill_empty_rows",
    "sparse_to_dense",
    "split",
    "split_balanced",
    "split_by_size",
    "split_evenly",
    "split_heads",
    "split_to_sequence",
    "squeeze",
    "stack",
    "stft",
    "strided_slice",
    "svd",
    "tile",
    "top_k",
    "top_k_with_indices",
    "transpose",
    "transposed_convolution",
    "truth_of",
    "unflatten",
    "unfold",
    "unique",
    "unpool",
    "unsqueeze",
    "unstack",
    "update_slice",
    "view",
    "where",
]
