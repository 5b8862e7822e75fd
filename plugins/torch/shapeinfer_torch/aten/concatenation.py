"""Joining tensors along an axis, and splitting them."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer import (
    Context,
    NeedsConcreteError,
    Params,
    Tensor,
    ops,
    shapes,
)
from shapeinfer.dialect import example
from shapeinfer.dims import Dim, ceil_div, eq
from shapeinfer.params import Count, Int, missing_param
from shapeinfer_torch.arguments import SymInt, SymInts
from shapeinfer_torch.aten.reshaping import at_least
from shapeinfer_torch.dialects import aten


class DimParams(Params):
    dim: Int = 0


def _promoted(ctx: Context, tensors: Sequence[Tensor]) -> list[Tensor]:
    ctx.require(bool(tensors), "there must be an input")
    dtype = ops.promoted_dtype(*tensors)
    return [ops.cast(ctx, x, dtype) for x in tensors]


def _joined(ctx: Context, tensors: Sequence[Tensor], dim: int) -> Tensor:
    """Tensors joined along an axis. An empty vector is passed over, whatever the others' rank."""
    tensors = _promoted(ctx, tensors)
    for x in tensors:
        ctx.require_rank(x, min_rank=1)
    has_matrices = any(x.rank not in (None, 1) for x in tensors)
    if not has_matrices and any(x.shape is None for x in tensors):
        return tensors[0].with_shape(None)  # the vectors may all be empty, and so tell nothing of the rank
    parts = []
    for x in tensors:
        if has_matrices and x.rank == 1:
            (length,) = ctx.dims(x)
            ctx.require(eq(length, 0), "a vector must be empty to be joined with a higher rank", found=length)
        elif x.shape != (0,):
            parts.append(x)
    return ops.concat(ctx, parts, dim) if parts else tensors[0]


@aten.rule("cat", kind="rearrange", aliases=["concat", "concatenate"], example=example([2, 3], [2, 5], dim=1))
def cat(ctx: Context, params: DimParams, *tensors: Tensor) -> Tensor:
    """Join tensors along an axis."""
    return _joined(ctx, tensors, params.dim)


@aten.rule("stack", kind="rearrange", example=example([2, 3], [2, 3]))
def stack(ctx: Context, params: DimParams, *tensors: Tensor) -> Tensor:
    """Join tensors of one shape along a new axis."""
    return ops.stack(ctx, _promoted(ctx, tensors), params.dim)


@aten.rule("hstack", kind="rearrange", example=example([2, 3], [2, 5]))
def hstack(ctx: Context, params: Params, *tensors: Tensor) -> Tensor:
    """Join tensors along axis 1, or vectors end to end."""
    parts = [at_least(ctx, x, 1) for x in tensors]
    are_vectors = bool(parts) and len(ctx.dims(parts[0])) == 1
    return _joined(ctx, parts, 0 if are_vectors else 1)


@aten.rule("vstack", kind="rearrange", aliases=["row_stack"], example=example([2, 3], [3]))
def vstack(ctx: Context, params: Params, *tensors: Tensor) -> Tensor:
    """Join tensors along axis 0. A vector is one row."""
    return _joined(ctx, [at_least(ctx, x, 2) for x in tensors], 0)


@aten.rule("dstack", kind="rearrange", example=example([2, 3], [2, 3]))
def dstack(ctx: Context, params: Params, *tensors: Tensor) -> Tensor:
    """Join tensors along axis 2."""
    return _joined(ctx, [at_least(ctx, x, 3) for x in tensors], 2)


@aten.rule("column_stack", kind="rearrange", example=example([2, 3], [2]))
def column_stack(ctx: Context, params: Params, *tensors: Tensor) -> Tensor:
    """Join tensors along axis 1. A vector is one column."""
    parts = [at_least(ctx, x, 1) for x in tensors]
    return _joined(ctx, [ops.unsqueeze(ctx, x, [1]) if x.rank == 1 else x for x in parts], 1)


@aten.rule("block_diag", kind="rearrange", example=example([2, 3], [4, 5]))
def block_diag(ctx: Context, params: Params, *tensors: Tensor) -> Tensor:
    """Matrices along the diagonal of a larger one. A vector is one row."""
    blocks = [at_least(ctx, x, 2) for x in _promoted(ctx, tensors)]
    rows, columns = zip(*[ctx.dims(block, 2) for block in blocks], strict=True)
    return blocks[0].with_shape((ctx.sum(rows), ctx.sum(columns)))


class SplitParams(DimParams):
    split_size: SymInt


@aten.rule("split", kind="rearrange", aliases=["unsafe_split"], example=example([10, 3], split_size=4))
def split(ctx: Context, params: SplitParams, self: Tensor) -> list[Tensor]:
    """Cut an axis into parts of one size, and a shorter last one."""
    return ops.split_by_size(ctx, self, params.dim, params.split_size)


class SplitSizesParams(DimParams):
    split_size: SymInts


@aten.rule("split.sizes", kind="rearrange", example=example([10, 3], split_size=[4, 6]))
def split_sizes(ctx: Context, params: SplitSizesParams, self: Tensor) -> list[Tensor]:
    """Cut an axis into parts of these sizes."""
    return ops.split(ctx, self, params.dim, params.split_size)


class SplitWithSizesParams(DimParams):
    split_sizes: SymInts


@aten.rule(
    "split_with_sizes",
    kind="rearrange",
    aliases=["unsafe_split_with_sizes"],
    example=example([10, 3], split_sizes=[4, 6]),
)
def split_with_sizes(ctx: Context, params: SplitWithSizesParams, self: Tensor) -> list[Tensor]:
    """Cut an axis into parts of these sizes."""
    return ops.split(ctx, self, params.dim, params.split_sizes)


class ChunkParams(DimParams):
    chunks: Count


@aten.rule("chunk", kind="rearrange", aliases=["unsafe_chunk"], example=example([10, 3], chunks=2))
def chunk(ctx: Context, params: ChunkParams, self: Tensor) -> list[Tensor]:
    """Cut an axis into at most `chunks` parts of one size, and a shorter last one."""
    dims = ctx.dims(self, min_rank=1)
    axis = shapes.normalize_axis(params.dim, len(dims), "dim")
    whole = dims[axis]
    size = ceil_div(whole, params.chunks)
    # A rounded-up size may leave nothing for the last parts, which are then dropped. An empty axis keeps them all.
    gives_all = (whole > size * (params.chunks - 1)) | eq(whole, 0)
    if ctx.num_outputs == params.chunks or ctx.decide(gives_all):
        ctx.require(gives_all, f"the axis must be long enough for {params.chunks} chunks", found=whole)
        return ops.split_evenly(ctx, self, axis, params.chunks, uneven="shorter_last")
    ctx.require(whole >= 1, f"an empty axis gives {params.chunks} chunks", found=whole)
    return ops.split_by_size(ctx, self, axis, size)


@aten.rule("unbind", kind="rearrange", example=example([3, 4]))
def unbind(ctx: Context, params: DimParams, self: Tensor) -> list[Tensor]:
    """The slices along an axis, each without that axis."""
    return ops.unstack(ctx, self, params.dim)


class SectionsParams(Params):
    sections: SymInt | None = None
    indices: SymInts | None = None


class TensorSplitParams(SectionsParams, DimParams):
    pass


def _split_at(ctx: Context, x: Tensor, dim: int, indices: Sequence[Dim]) -> list[Tensor]:
    axis = shapes.normalize_axis(dim, len(ctx.dims(x)), "dim")
    cuts = [ops.Cut(start, stop) for start, stop in zip([None, *indices], [*indices, None], strict=True)]
    return [ops.slice_axes(ctx, x, {axis: cut}) for cut in cuts]


def _section_count(ctx: Context, sections: Dim | None) -> int:
    if sections is None:
        raise missing_param("sections", "without indices")
    if ctx.num_outputs is not None:
        sections = ctx.merge(ctx.num_outputs, sections, "there must be a section for each output")
    if not isinstance(sections, int):
        raise NeedsConcreteError("the number of sections isn't known: give num_outputs")
    return sections


@aten.rule("tensor_split", kind="rearrange", example=example([10, 3], sections=3))
def tensor_split(ctx: Context, params: TensorSplitParams, self: Tensor) -> list[Tensor]:
    """Cut an axis at `indices`, or into `sections` parts whose sizes differ by 1 at most."""
    if params.indices is not None:
        return _split_at(ctx, self, params.dim, params.indices)
    return ops.split_balanced(ctx, self, params.dim, _section_count(ctx, params.sections))


def _declare_split(name: str, axis: int, min_rank: int) -> None:
    @aten.rule(name, kind="rearrange", example=example([4, 4, 4], sections=2))
    def infer(ctx: Context, params: SectionsParams, self: Tensor) -> list[Tensor]:
        """Cut the rows (vsplit), columns (hsplit) or depth (dsplit) at `indices`, or into equal `sections`."""
        along = min(axis, len(ctx.dims(self, min_rank=min_rank)) - 1)
        if params.indices is not None:
            return _split_at(ctx, self, along, params.indices)
        return ops.split_evenly(ctx, self, along, _section_count(ctx, params.sections))


_declare_split("vsplit", axis=0, min_rank=2)
_declare_split("hsplit", axis=1, min_rank=1)
_declare_split("dsplit", axis=2, min_rank=3)
