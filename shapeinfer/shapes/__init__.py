"""Shape maths on dims, shared by every dialect. Each function takes a rule's `ctx` first, where it needs one."""

from shapeinfer.shapes.axes import check_length, check_permutation, normalize_axes, normalize_axis, per_axis
from shapeinfer.shapes.branches import join_dims
from shapeinfer.shapes.broadcasting import broadcast, broadcast_to
from shapeinfer.shapes.checker import Shape
from shapeinfer.shapes.concatenation import concatenate
from shapeinfer.shapes.convolution import check_groups, spatial_names, window_counts
from shapeinfer.shapes.detection import detections, prior_boxes, prior_count, proposals, yolo_regions
from shapeinfer.shapes.einsum import einsum
from shapeinfer.shapes.emptiness import is_empty
from shapeinfer.shapes.layouts import byte_size
from shapeinfer.shapes.products import matrix_product
from shapeinfer.shapes.reshaping import merge_axes, reshape
from shapeinfer.shapes.slicing import range_length, slice_range
from shapeinfer.shapes.windows import dilated, same_padding, transposed_window_size, window_count

__all__ = [
    "Shape",
    "broadcast",
    "broadcast_to",
    "byte_size",
    "check_groups",
    "check_length",
    "check_permutation",
    "concatenate",
    "detections",
    "dilated",
    "einsum",
    "is_empty",
    "join_dims",
    "matrix_product",
    "merge_axes",
    "normalize_axes",
    "normalize_axis",
    "per_axis",
    "prior_boxes",
    "prior_count",
    "proposals",
    "range_length",
    "reshape",
    "same_padding",
    "slice_range",
    "spatial_names",
    "transposed_window_size",
    "window_count",
    "window_counts",
    "yolo_regions",
]
