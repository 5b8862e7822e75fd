"""Diagonals, and functions of matrices."""

from __future__ import annotations

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.dims import eq
from shapeinfer.params import Flag
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes, int32, require_scalars

_SQUARE = example([2, 3, 3])


@tensorflow.rule("MatrixBandPart", kind="elementwise", example=example([2, 4, 4], int32(-1), int32(0)))
def band_part(ctx: Context, params: Attributes, x: Tensor, num_lower: Tensor, num_upper: Tensor) -> Tensor:
    """Set the elements outside a band around the diagonal to 0."""
    require_scalars(ctx, num_lower=num_lower, num_upper=num_upper)
    *_, rows, columns = ctx.dims(x, min_rank=2)
    for count, size, name in ((num_lower, rows, "num_lower"), (num_upper, columns, "num_upper")):
        if count.content is not None and (diagonals := ctx.scalar(count, name)) is not None:
            ctx.require(diagonals <= size, f"{name} can't exceed the matrix", found=diagonals)
    return x.without_value()


@tensorflow.rule("Diag", kind="generate", example=example([3]))
def diag(ctx: Context, params: Attributes, diagonal: Tensor) -> Tensor:
    """A tensor of twice the rank, with the input on its diagonal."""
    return diagonal.with_shape(ctx.dims(diagonal, min_rank=1) * 2)


@tensorflow.rule("DiagPart", kind="rearrange", example=example([3, 3]))
def diag_part(ctx: Context, params: Attributes, x: Tensor) -> Tensor:
    """The diagonal of a tensor whose shape has two equal halves."""
    dims = ctx.dims(x, min_rank=2)
    half = len(dims) // 2
    return x.with_shape(ctx.merge_shapes(dims[:half], dims[half:], "the two halves of the shape must be equal"))


def _band(ctx: Context, k: Tensor | None) -> tuple[int, int] | None:
    """The lowest and the highest diagonal, where they are known."""
    ctx.require_rank(k, 0, 1, what="k")
    ends = (0,) if k is None else ctx.ints(k, "k")
    if ends is None:
        return None
    ctx.require(len(ends) in (1, 2), "k must name one diagonal, or the two ends of a band", found=ends)
    ctx.require(ends[0] <= ends[-1], "the band can't end below its start", found=ends)
    return ends[0], ends[-1]


@tensorflow.rule("MatrixDiagV3", kind="generate", example=example([2, 3], int32(0), int32(-1), int32(-1), []))
def matrix_diag(
    ctx: Context,
    params: Attributes,
    diagonal: Tensor,
    k: Tensor | None = None,
    num_rows: Tensor | None = None,
    num_cols: Tensor | None = None,
    padding_value: Tensor | None = None,
) -> Tensor:
    """Matrices with these diagonals. A size of -1 is the least that holds them."""
    band = _band(ctx, k)
    rows = -1 if num_rows is None else ctx.scalar(num_rows, "num_rows")
    columns = -1 if num_cols is None else ctx.scalar(num_cols, "num_cols")
    if band is None or rows is None or columns is None:
        return diagonal.with_shape(None)
    low, high = band
    *batch, length = ctx.dims(diagonal, min_rank=1 if low == high else 2)
    if low != high:
        ctx.merge(high - low + 1, batch.pop(), "the input needs a row for each diagonal of the band")
    least_rows, least_columns = length - min(high, 0), length + max(low, 0)
    if rows == columns == -1:
        rows = columns = ctx.maximum(least_rows, least_columns)
    rows = least_rows if rows == -1 else rows
    columns = least_columns if columns == -1 else columns
    ctx.require((rows >= least_rows) & (columns >= least_columns), "the matrix must hold the diagonals")
    ctx.require(eq(rows, least_rows) | eq(columns, least_columns), "the diagonals must reach an edge of the matrix")
    return diagonal.with_shape((*batch, rows, columns))


tensorflow.variant(matrix_diag, "MatrixDiagV2")
tensorflow.variant(matrix_diag, "MatrixDiag", inputs=["diagonal"], example=example([2, 3]))


@tensorflow.rule("MatrixDiagPartV3", kind="rearrange", example=example([2, 3, 4], int32(0), []))
def matrix_diag_part(
    ctx: Context, params: Attributes, x: Tensor, k: Tensor | None = None, padding_value: Tensor | None = None
) -> Tensor:
    """A diagonal of each matrix, or a row for each diagonal of a band."""
    band = _band(ctx, k)
    if band is None:
        return x.with_shape(None)
    low, high = band
    *batch, rows, columns = ctx.dims(x, min_rank=2)
    for end in filter(None, band):
        ctx.require((-rows < end) & (end < columns), "the diagonal must lie within the matrix", found=end)
    longest = ctx.minimum(rows + min(high, 0), columns - max(low, 0))
    return x.with_shape((*batch, longest) if low == high else (*batch, high - low + 1, longest))


tensorflow.variant(matrix_diag_part, "MatrixDiagPartV2")
tensorflow.variant(matrix_diag_part, "MatrixDiagPart", inputs=["x"], example=example([2, 3, 4]))


@tensorflow.rule("MatrixSetDiagV3", kind="rearrange", example=example([2, 3, 4], [2, 3], int32(0)))
def matrix_set_diag(ctx: Context, params: Attributes, x: Tensor, diagonal: Tensor, k: Tensor | None = None) -> Tensor:
    """Matrices with some of their diagonals replaced."""
    if x.shape is not None and (shape := matrix_diag_part(ctx, params, x, k).shape) is not None:
        ctx.require_shape(diagonal, shape, "the diagonals")
    return x.without_value()


tensorflow.variant(matrix_set_diag, "MatrixSetDiagV2")
tensorflow.variant(matrix_set_diag, "MatrixSetDiag", inputs=["x", "diagonal"], example=example([2, 3, 4], [2, 3]))


@tensorflow.rule("MatrixInverse", example=_SQUARE)
def matrix_inverse(ctx: Context, params: Attributes, x: Tensor) -> Tensor:
    """A function of square matrices that keeps their shape."""
    return ops.inverse(ctx, x)


tensorflow.variant(matrix_inverse, "Cholesky")
tensorflow.variant(matrix_inverse, "MatrixSquareRoot")


@tensorflow.rule("MatrixDeterminant", kind="reduction", example=_SQUARE)
def determinant(ctx: Context, params: Attributes, x: Tensor) -> Tensor:
    """The determinant of each square matrix."""
    return ops.determinant(ctx, x)


@tensorflow.rule("LogMatrixDeterminant", kind="reduction", outputs=2, example=_SQUARE)
def log_determinant(ctx: Context, params: Attributes, x: Tensor) -> list[Tensor]:
    """The sign of each determinant, and the logarithm of its magnitude."""
    return [ops.determinant(ctx, x)] * 2


@tensorflow.rule("MatrixTriangularSolve", example=example([2, 3, 3], [2, 3, 4]))
def triangular_solve(ctx: Context, params: Attributes, matrix: Tensor, rhs: Tensor) -> Tensor:
    """Solve triangular systems, whose leading axes broadcast."""
    return ops.solve(ctx, matrix, rhs)


@tensorflow.rule("MatrixSolve", example=example([2, 3, 3], [2, 3, 4]))
def solve(ctx: Context, params: Attributes, matrix: Tensor, rhs: Tensor) -> Tensor:
    """Solve linear systems."""
    ctx.merge_shapes(ctx.dims(matrix)[:-2], ctx.dims(rhs)[:-2], "the batch sizes must agree")
    return triangular_solve(ctx, params, matrix, rhs)


class FactorParams(Attributes):
    full_matrices: Flag = False


@tensorflow.rule("Qr", outputs=2, example=example([2, 4, 3]))
def qr(ctx: Context, params: FactorParams, x: Tensor) -> list[Tensor]:
    """An orthogonal and a triangular factor of each matrix."""
    return ops.qr(ctx, x, full=params.full_matrices)


class SvdParams(FactorParams):
    compute_uv: Flag = True


@tensorflow.rule("Svd", outputs=3, example=example([2, 4, 3]))
def svd(ctx: Context, params: SvdParams, x: Tensor) -> list[Tensor]:
    """The singular values of each matrix, and its left and right singular vectors."""
    left, values, right = ops.svd(ctx, x, full=params.full_matrices)
    if not params.compute_uv:
        left = right = x.with_shape(())
    return [values, left, right]


class EigenParams(Attributes):
    compute_v: Flag = True


@tensorflow.rule("SelfAdjointEigV2", outputs=2, example=_SQUARE)
def self_adjoint_eig(ctx: Context, params: EigenParams, x: Tensor) -> list[Tensor]:
    """The eigenvalues of each symmetric matrix, and its eigenvectors."""
    vectors = ops.inverse(ctx, x)
    return [x.with_shape(ctx.dims(vectors)[:-1]), vectors if params.compute_v else x.with_shape(())]
