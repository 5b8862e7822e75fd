"""What the attributes of all operations share, and short ways to write their examples."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from shapeinfer import Context, Params, Tensor
from shapeinfer.dialect import constant
from shapeinfer.dims import Dim
from shapeinfer.params import Ints

# A shape as an attribute states it: -1 is any size, and None any rank.
PartialShape: TypeAlias = Ints | None

_TYPES_OF_INPUTS = """
    Index index_type key_dtype N shape_type SrcT T T_threshold Ta Taxis Tb Tblock_shape Tcomplex Tcond Tcrops Tdim
    TI Tidx Tin Tindex Tindices Tk Tkey Tlabels Tlen Tmultiples Tnumsegments Tpaddings Tparams Tperm Treal Tseed
    Tsegmentids Tshape Tshift Tval U value_dtype
"""
_ABOUT_VALUES = """
    acceptable_fraction adjoint align align_corners allowed_devices alpha antialias bad_indices_policy
    beam_width beta bias binary_output blank_index boundaries cell_clip centered chroma_downsampling
    clear_after_read clip_boxes compression container dct_method debug_name delimiter density_unit depth_radius
    encoding ensure_minimum_range epsilon extrapolation_value fancy_upscaling fill fill_mode
    filterbank_channel_count first_n forget_bias format frame_name grad_a grad_b grad_x grad_y half_pixel_centers
    identical_element_shapes include_batch_in_index init interpolation iou_threshold kernel_type key key_index
    little_endian lower lower_frequency_limit magnitude_squared max maxsplit merge_repeated message
    method min mode narrow_range noise normalized num_bits num_buckets offset optimize_size output_stream pad
    parallel_iterations pattern placeholder precision progressive quality range_given ratio replace_global reverse
    rewrite round_mode scale_after_normalization scientific seed seed2 separator shared_name shortest signed_input
    skip_empty sparse_gradient summarize template tensor_array_name tolerance Truncate try_recover_truncated
    uniform_noise unit upper_frequency_limit use_cudnn_on_gpu use_locking use_node_name_sharing use_peephole
    validate_indices value_index variance_epsilon vocab_size width x_density xmp_metadata y_density
"""


class Attributes(Params):
    """Attributes that only repeat the inputs' dtypes and number, or that bear on values alone, are ignored."""

    ignored = (*_TYPES_OF_INPUTS.split(), *_ABOUT_VALUES.split())


def int32(value: int | Sequence[int]) -> dict[str, Any]:
    """An example's scalar or vector."""
    return constant(value, "int32")


def int32_pairs(*pairs: tuple[int, int]) -> dict[str, Any]:
    """An example's matrix of two columns, such as paddings."""
    return {"shape": [len(pairs), 2], "dtype": "int32", "value": [entry for pair in pairs for entry in pair]}


def require_scalars(ctx: Context, **inputs: Tensor | None) -> None:
    for name, tensor in inputs.items():
        ctx.require_rank(tensor, 0, what=f"input '{name}'")


def open_sizes(ctx: Context, shape: Sequence[Dim | None] | None) -> tuple[Dim | None, ...] | None:
    """A partial shape, with None for each size that is -1, or may be."""
    if shape is None:
        return None
    for size in shape:
        if size is not None:
            ctx.require(size >= -1, "a size can't be below -1", found=size)
    return tuple(size if size is not None and ctx.decide(size >= 0) else None for size in shape)


def of_partial_shape(ctx: Context, shape: Sequence[Dim | None] | None, dtype: str | None) -> Tensor:
    """A tensor of which nothing is known but a partial shape."""
    sizes = open_sizes(ctx, shape)
    if sizes is None:
        return Tensor(None, dtype)
    return Tensor(tuple(ctx.fresh("data") if size is None else size for size in sizes), dtype)


def note_fused(ctx: Context, operands: Sequence[Tensor]) -> None:
    """The operands of fused operations, such as a bias, aren't checked. That matters where their sizes can vary."""
    if not all(isinstance(size, int) for operand in operands for size in operand.shape or ()):
        ctx.incomplete()
