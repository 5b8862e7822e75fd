"""Operations on tensors, shared by every dialect. Each gives the shape, the dtype and, where it can, the value."""

from shapeinfer.ops.arithmetic import cast, elementwise, reduce, where
from shapeinfer.ops.control import Looped, Turn, iterate, join, truth_of
from shapeinfer.ops.generating import arange, fill, shape_of
from shapeinfer.ops.indexing import count_non_zero, gather_elements, gather_nd, non_zero, one_hot, overwritten, top_k
from shapeinfer.ops.masks import strided_slice
from shapeinfer.ops.ports import join_port, slice_port
from shapeinfer.ops.rearranging import concat, expand, reshape, squeeze, tile, transpose, unsqueeze, view
from shapeinfer.ops.resizing import depth_to_space, pad, space_to_depth
from shapeinfer.ops.scalars import Operation, compute, scaled_size
from shapeinfer.ops.selecting import Cut, gather, require_indices, slice_axes, split
from shapeinfer.ops.values import listed, small, span_of

__all__ = [
    "Cut",
    "Looped",
    "Operation",
    "Turn",
    "arange",
    "cast",
    "compute",
    "concat",
    "count_non_zero",
    "depth_to_space",
    "elementwise",
    "expand",
    "fill",
    "gather",
    "gather_elements",
    "gather_nd",
    "iterate",
    "join",
    "join_port",
    "listed",
    "non_zero",
    "one_hot",
    "overwritten",
    "pad",
    "reduce",
    "require_indices",
    "reshape",
    "scaled_size",
    "shape_of",
    "slice_axes",
    "slice_port",
    "small",
    "space_to_depth",
    "span_of",
    "split",
    "squeeze",
    "strided_slice",
    "tile",
    "top_k",
    "transpose",
    "truth_of",
    "unsqueeze",
    "view",
    "where",
]
