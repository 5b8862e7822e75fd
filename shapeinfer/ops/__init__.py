"""Operations on tensors, shared by every dialect. Each gives the shape, the dtype and, where it can, the value."""

from shapeinfer.ops.arithmetic import cast, elementwise, reduce, where
from shapeinfer.ops.generating import arange, fill, shape_of
from shapeinfer.ops.rearranging import concat, expand, reshape, squeeze, tile, transpose, unsqueeze, view
from shapeinfer.ops.scalars import Operation, compute, scaled_size
from shapeinfer.ops.selecting import Cut, Pick, gather, index, require_indices, slice_axes, split
from shapeinfer.ops.values import listed, small, span_of

__all__ = [
    "Cut",
    "Operation",
    "Pick",
    "arange",
    "cast",
    "compute",
    "concat",
    "elementwise",
    "expand",
    "fill",
    "gather",
    "index",
    "listed",
    "reduce",
    "require_indices",
    "reshape",
    "scaled_size",
    "shape_of",
    "slice_axes",
    "small",
    "span_of",
    "split",
    "squeeze",
    "tile",
    "transpose",
    "unsqueeze",
    "view",
    "where",
]
