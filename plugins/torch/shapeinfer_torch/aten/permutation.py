"""Operators that put the axes or the elements in another order, and those on diagonals."""

from __future__ import annotations

from shapeinfer import (
    Context,
    Params,
    Tensor,
    ops,
    shapes,
)
from shapeinfer.dialect import example
from shapeinfer.params import Int, Ints, invalid_param
from shapeinfer_torch.arguments import SymInt, SymInts
from shapeinfer_torch.aten.axes import wrap_dim, wrap_dims
from shapeinfer_torch.dialects import aten


class DimsParams(Params):
    dims: Ints


@aten.rule("permute", kind="rearrange", example=example([2, 3, 4], dims=[0, 2, 1]))
def permute(ctx: Context, params: DimsParams, self: Tensor) -> Tensor:
    """Put the axes in another order."""
    ctx.require_rank(self, len(params.dims))
    return ops.transpose(ctx, self, shapes.normalize_axes(params.dims, len(params.dims), "dim"))


def _swapped(ctx: Context, x: Tensor, first: int, second: int) -> Tensor:
    if x.shape is None:
        return x.with_shape(None)
    rank = len(x.shape)
    first, second = wrap_dim(first, rank), wrap_dim(second, rank)
    if first == second:
        return x
    return ops.move_axes(ctx, x, (first, second), (second, first))


class TransposeParams(Params):
    dim0: Int
    dim1: Int


@aten.rule("transpose", kind="rearrange", aliases=["swapdims"], example=example([2, 3, 4], dim0=1, dim1=2))
def transpose(ctx: Context, params: TransposeParams, self: Tensor) -> Tensor:
    """Swap two axes."""
    return _swapped(ctx, self, params.dim0, params.dim1)


class SwapaxesParams(Params):
    axis0: Int
    axis1: Int


@aten.rule("swapaxes", kind="rearrange", example=example([2, 3, 4], axis0=1, axis1=2))
def swapaxes(ctx: Context, params: SwapaxesParams, self: Tensor) -> Tensor:
    """Swap two axes."""
    return _swapped(ctx, self, params.axis0, params.axis1)


@aten.rule("t", kind="rearrange", example=example([2, 3]))
def t(ctx: Context, params: Params, self: Tensor) -> Tensor:
    """Transpose a matrix. A vector or a scalar stays."""
    ctx.require_rank(self, 0, 1, 2)
    return ops.transpose(ctx, self)


@aten.rule("numpy_T", kind="rearrange", example=example([2, 3]))
def reverse_axes(ctx: Context, params: Params, self: Tensor) -> Tensor:
    """Reverse the order of the axes."""
    return ops.transpose(ctx, self)


@aten.rule("mT", kind="rearrange", aliases=["mH", "adjoint"], example=example([2, 3, 4]))
def transpose_matrices(ctx: Context, params: Params, self: Tensor) -> Tensor:
    """Swap the last two axes."""
    if self.rank == 0:
        return self
    ctx.require_rank(self, min_rank=2)
    return _swapped(ctx, self, -2, -1)


@aten.rule("matrix_H", kind="rearrange", example=example([2, 3]))
def conjugate_transpose(ctx: Context, params: Params, self: Tensor) -> Tensor:
    """The conjugate transpose of a matrix."""
    ctx.require_rank(self, 0, 2)
    return ops.transpose(ctx, self)


class MovedimParams(Params):
    source: Ints
    destination: Ints


@aten.rule("movedim", kind="rearrange", aliases=["moveaxis"], example=example([2, 3, 4], source=1, destination=-1))
def movedim(ctx: Context, params: MovedimParams, self: Tensor) -> Tensor:
    """Move axes to other positions. The rest keep their order."""
    shapes.check_length(params.destination, len(params.source), "destination", "source")
    if self.shape is None:
        return self.with_shape(None)
    rank = len(self.shape)
    return ops.move_axes(ctx, self, wrap_dims(params.source, rank), wrap_dims(params.destination, rank))


@aten.rule("flip", kind="rearrange", example=example([2, 3, 4], dims=[1]))
def flip(ctx: Context, params: DimsParams, self: Tensor) -> Tensor:
    """Reverse the elements along axes."""
    if self.shape is None:
        return self.with_shape(None)
    return ops.flip(ctx, self, wrap_dims(params.dims, len(self.shape)))


@aten.rule("flipud", kind="rearrange", example=example([2, 3]))
def flipud(ctx: Context, params: Params, self: Tensor) -> Tensor:
    """Reverse the elements along axis 0."""
    return ops.flip(ctx, self, [0])


@aten.rule("fliplr", kind="rearrange", example=example([2, 3]))
def fliplr(ctx: Context, params: Params, self: Tensor) -> Tensor:
    """Reverse the elements along axis 1."""
    return ops.flip(ctx, self, [1])


class RollParams(Params):
    shifts: SymInts
    dims: Ints = ()


@aten.rule("roll", kind="rearrange", example=example([2, 3, 4], shifts=[1], dims=[2]))
def roll(ctx: Context, params: RollParams, self: Tensor) -> Tensor:
    """Shift the elements along axes, round the ends. Without `dims`, they shift as one vector."""
    shapes.check_length(params.shifts, len(params.dims) or 1, "the shifts")
    return ops.roll(ctx, self, params.dims)


class Rot90Params(Params):
    k: Int = 1
    dims: Ints = (0, 1)


@aten.rule("rot90", kind="rearrange", example=example([2, 3, 4]))
def rot90(ctx: Context, params: Rot90Params, self: Tensor) -> Tensor:
    """Turn the plane of two axes by `k` quarters."""
    if len(params.dims) != 2:
        raise invalid_param("dims", "two axes", params.dims)
    first, second = wrap_dims(params.dims, len(ctx.dims(self, min_rank=2)))
    turned = self.without_value()
    return _swapped(ctx, turned, first, second) if params.k % 2 else turned


class DiagonalParams(Params):
    offset: SymInt = 0
    dim1: Int = 0
    dim2: Int = 1


@aten.rule("diagonal", kind="rearrange", example=example([3, 4, 2]))
def diagonal(ctx: Context, params: DiagonalParams, self: Tensor) -> Tensor:
    """A diagonal of two axes, as the last axis."""
    return ops.diagonal(ctx, self, params.offset, params.dim1, params.dim2)


class DiagEmbedParams(DiagonalParams):
    dim1: Int = -2
    dim2: Int = -1


@aten.rule("diag_embed", kind="rearrange", example=example([2, 3]))
def diag_embed(ctx: Context, params: DiagEmbedParams, self: Tensor) -> Tensor:
    """Square matrices that have the last axis on a diagonal."""
    return ops.embed_diagonal(ctx, self, params.offset, params.dim1, params.dim2)


aten.variant(diagonal, "linalg_diagonal", params=DiagEmbedParams, inputs=["A"])


class DiagParams(Params):
    diagonal: SymInt = 0


@aten.rule("diag", kind="rearrange", example=example([3]))
def diag(ctx: Context, params: DiagParams, self: Tensor) -> Tensor:
    """A matrix's diagonal, or the matrix that has a vector on its diagonal."""
    ctx.require_rank(self, 1, 2)
    if self.rank == 1:
        return ops.embed_diagonal(ctx, self, params.diagonal)
    return ops.diagonal(ctx, self, params.diagonal)


class DiagflatParams(Params):
    offset: SymInt = 0


@aten.rule("diagflat", kind="rearrange", example=example([2, 3]))
def diagflat(ctx: Context, params: DiagflatParams, self: Tensor) -> Tensor:
    """The matrix that has all of the input's elements on a diagonal."""
    return ops.embed_diagonal(ctx, self.with_shape([ctx.product(ctx.dims(self))]), params.offset)
