"""Inverses, solvers and decompositions of matrices. Leading axes are a batch."""

from __future__ import annotations

from typing import Literal

from shapeinfer import Context, Params, Tensor, ops, shapes
from shapeinfer.dialect import example
from shapeinfer.dims import all_of, eq
from shapeinfer.params import Flag
from shapeinfer_torch.aten.promotion import COMPLEX, COMPLEX_DTYPES, FLOAT, real_part, require_category
from shapeinfer_torch.dialects import aten

_SQUARE = example([2, 4, 4])
_OBLONG = example([2, 5, 3])


def _matrices(ctx: Context, x: Tensor) -> shapes.Shape:
    require_category(x.dtype, FLOAT + COMPLEX)
    return ctx.dims(x, min_rank=2)


def _transposed(ctx: Context, x: Tensor) -> Tensor:
    *batch, rows, columns = _matrices(ctx, x)
    return x.with_shape((*batch, columns, rows))


@aten.rule("linalg_inv", kind="product", example=_SQUARE)
def inverse(ctx: Context, params: Params, A: Tensor) -> Tensor:
    """A function of square matrices that keeps their shape."""
    _matrices(ctx, A)
    return ops.inverse(ctx, A)


aten.variant(inverse, "inverse", inputs=["self"])
aten.variant(inverse, "linalg_matrix_exp", inputs=["self"])
aten.variant(inverse, "matrix_exp", inputs=["self"])
for _name in ("linalg_cholesky", "cholesky", "cholesky_inverse"):
    aten.variant(inverse, _name, inputs=["self"], ignored=["upper"])


@aten.rule("linalg_matrix_power", kind="product", example=_SQUARE, ignored=["n"])
def matrix_power(ctx: Context, params: Params, self: Tensor) -> Tensor:
    """A whole power of square matrices."""
    return ops.inverse(ctx, self)


@aten.rule("linalg_inv_ex", kind="product", outputs=2, example=_SQUARE, ignored=["check_errors"])
def inverse_with_status(ctx: Context, params: Params, A: Tensor) -> list[Tensor]:
    """A function of square matrices that keeps their shape, followed by an error code for each."""
    return [inverse(ctx, params, A), ops.determinant(ctx, A).with_dtype("int32")]


aten.variant(inverse_with_status, "linalg_cholesky_ex", inputs=["self"], ignored=["upper"])


@aten.rule("linalg_det", kind="product", example=_SQUARE)
def determinant(ctx: Context, params: Params, A: Tensor) -> Tensor:
    """The determinant of square matrices, or its logarithm."""
    _matrices(ctx, A)
    return ops.determinant(ctx, A)


aten.variant(determinant, "det", inputs=["self"])
aten.variant(determinant, "logdet", inputs=["self"])


@aten.rule("linalg_slogdet", kind="product", outputs=2, example=_SQUARE)
def slogdet(ctx: Context, params: Params, A: Tensor) -> list[Tensor]:
    """The sign of each determinant, and the logarithm of its magnitude."""
    sign = determinant(ctx, params, A)
    return [sign, sign.with_dtype(real_part(A.dtype))]


aten.variant(slogdet, "slogdet", inputs=["self"])


@aten.rule("linalg_lu_factor", kind="product", outputs=2, example=_OBLONG, ignored=["pivot"])
def lu_factor(ctx: Context, params: Params, A: Tensor) -> list[Tensor]:
    """The two factors of the LU decomposition in one matrix, and its pivots."""
    *batch, rows, columns = _matrices(ctx, A)
    return [A.without_value(), Tensor((*batch, ctx.minimum(rows, columns)), "int32")]


@aten.rule("linalg_lu_factor_ex", kind="product", outputs=3, example=_OBLONG, ignored=["pivot", "check_errors"])
def lu_factor_with_status(ctx: Context, params: Params, A: Tensor) -> list[Tensor]:
    """`linalg_lu_factor`, followed by an error code for each matrix."""
    return [*lu_factor(ctx, params, A), Tensor(ctx.dims(A)[:-2], "int32")]


@aten.rule("linalg_lu", kind="product", outputs=3, example=_OBLONG)
def lu(ctx: Context, params: Params, A: Tensor) -> list[Tensor]:
    """The LU decomposition: the permutation, and the lower and the upper factor."""
    *batch, rows, _ = _matrices(ctx, A)
    return [A.with_shape((*batch, rows, rows)), *ops.qr(ctx, A)]


@aten.rule("_linalg_det", kind="product", outputs=3, example=_SQUARE)
def determinant_with_factors(ctx: Context, params: Params, A: Tensor) -> list[Tensor]:
    """`linalg_det`, followed by the outputs of `linalg_lu_factor`."""
    return [determinant(ctx, params, A), *lu_factor(ctx, params, A)]


@aten.rule("_linalg_slogdet", kind="product", outputs=4, example=_SQUARE)
def slogdet_with_factors(ctx: Context, params: Params, A: Tensor) -> list[Tensor]:
    """`linalg_slogdet`, followed by the outputs of `linalg_lu_factor`."""
    return [*slogdet(ctx, params, A), *lu_factor(ctx, params, A)]


@aten.rule("_linalg_check_errors", outputs=0, example=example([2]), ignored=["api_name", "is_matrix"])
def check_errors(ctx: Context, params: Params, info: Tensor) -> list[Tensor]:
    """Fail where an error code isn't 0, which data decides."""
    return []


@aten.rule("linalg_eig", kind="product", outputs=2, example=_SQUARE)
def eig(ctx: Context, params: Params, self: Tensor) -> list[Tensor]:
    """The complex eigenvalues and eigenvectors of square matrices."""
    vectors = inverse(ctx, params, self).with_dtype(COMPLEX_DTYPES.get(real_part(self.dtype) or ""))
    return [vectors.with_shape(ctx.dims(vectors)[:-1]), vectors]


@aten.rule("linalg_eigvals", kind="product", example=_SQUARE)
def eigvals(ctx: Context, params: Params, self: Tensor) -> Tensor:
    """The complex eigenvalues of square matrices."""
    return eig(ctx, params, self)[0]


@aten.rule("linalg_eigh", kind="product", outputs=2, example=_SQUARE, ignored=["UPLO"])
def eigh(ctx: Context, params: Params, self: Tensor) -> list[Tensor]:
    """The eigenvalues and the eigenvectors of symmetric matrices."""
    vectors = inverse(ctx, params, self)
    return [Tensor(ctx.dims(vectors)[:-1], real_part(self.dtype)), vectors]


@aten.rule("linalg_eigvalsh", kind="product", example=_SQUARE, ignored=["UPLO"])
def eigvalsh(ctx: Context, params: Params, self: Tensor) -> Tensor:
    """The eigenvalues of symmetric matrices."""
    return eigh(ctx, params, self)[0]


class EighParams(Params):
    ignored = ("UPLO",)

    compute_v: Flag = True


@aten.rule("_linalg_eigh", kind="product", outputs=2, example=_SQUARE)
def eigh_kernel(ctx: Context, params: EighParams, A: Tensor) -> list[Tensor]:
    """`linalg_eigh`. Without `compute_v`, an empty vector stands for the eigenvectors."""
    values, vectors = eigh(ctx, params, A)
    return [values, vectors if params.compute_v else A.with_shape((0,))]


class SvdParams(Params):
    ignored = ("driver",)

    full_matrices: Flag = True


@aten.rule("linalg_svd", kind="product", outputs=3, example=_OBLONG)
def svd(ctx: Context, params: SvdParams, A: Tensor) -> list[Tensor]:
    """The singular value decomposition: U, the singular values, and V transposed."""
    _matrices(ctx, A)
    left, values, right = ops.svd(ctx, A, full=params.full_matrices)
    return [left, values.with_dtype(real_part(A.dtype)), _transposed(ctx, right)]


@aten.rule("linalg_svdvals", kind="product", example=_OBLONG, ignored=["driver"])
def svdvals(ctx: Context, params: Params, A: Tensor) -> Tensor:
    """The singular values."""
    return svd(ctx, SvdParams(), A)[1]


class SvdKernelParams(SvdParams):
    full_matrices: Flag = False
    compute_uv: Flag = True


@aten.rule("_linalg_svd", kind="product", outputs=3, example=_OBLONG)
def svd_kernel(ctx: Context, params: SvdKernelParams, A: Tensor) -> list[Tensor]:
    """`linalg_svd`. Without `compute_uv`, empty vectors stand for U and V."""
    left, values, right = svd(ctx, params, A)
    if not params.compute_uv:
        left = right = A.with_shape((0,))
    return [left, values, right]


class OldSvdParams(Params):
    some: Flag = True
    compute_uv: Flag = True


@aten.rule("svd", kind="product", outputs=3, example=_OBLONG)
def old_svd(ctx: Context, params: OldSvdParams, self: Tensor) -> list[Tensor]:
    """The singular value decomposition: U, the singular values, and V."""
    left, values, right = svd(ctx, SvdParams(full_matrices=not (params.some and params.compute_uv)), self)
    return [left, values, _transposed(ctx, right)]


class QrParams(Params):
    mode: Literal["reduced", "complete", "r"] = "reduced"


@aten.rule("linalg_qr", kind="product", outputs=2, example=_OBLONG)
def qr(ctx: Context, params: QrParams, A: Tensor) -> list[Tensor]:
    """The QR decomposition. In the mode "r", Q is an empty vector."""
    _matrices(ctx, A)
    q, r = ops.qr(ctx, A, full=params.mode == "complete")
    return [A.with_shape((0,)) if params.mode == "r" else q, r]


@aten.rule("linalg_pinv", kind="product", example=_OBLONG, ignored=["atol", "rtol", "rcond", "hermitian"])
def pinv(ctx: Context, params: Params, self: Tensor) -> Tensor:
    """The pseudoinverse."""
    return _transposed(ctx, self)


aten.variant(pinv, "pinverse")


class SolveParams(Params):
    ignored = ("upper", "unitriangular", "check_errors")

    left: Flag = True


@aten.rule("linalg_solve_triangular", kind="product", example=example([2, 4, 4], [2, 4, 3]))
def solve_matrices(ctx: Context, params: SolveParams, self: Tensor, B: Tensor) -> Tensor:
    """The matrices X for which `self` times X is B, or without `left` X times `self`."""
    dtype = ops.same_dtype(self, B)
    require_category(dtype, FLOAT + COMPLEX)
    return ops.solve(ctx, self, B, left=params.left).with_dtype(dtype)


@aten.rule("linalg_solve", kind="product", example=example([2, 4, 4], [2, 4, 3]))
def solve(ctx: Context, params: SolveParams, A: Tensor, B: Tensor) -> Tensor:
    """The X for which A times X is B. B holds vectors if it is one, or has the shape of A without its last axis."""
    sizes, given = _matrices(ctx, A), ctx.dims(B, min_rank=1, what="B")
    holds_vectors: bool | None = len(given) == 1
    if len(given) > 1 and len(given) == len(sizes) - 1:
        holds_vectors = ctx.decide(all_of([eq(size, other) for size, other in zip(sizes, given, strict=False)]))
    if holds_vectors is None:
        return A.with_shape(None)  # the sizes decide the rank
    if not holds_vectors:
        return solve_matrices(ctx, params, A, B)
    ctx.require(params.left, "without left, B must hold matrices")
    solved = solve_matrices(ctx, params, A, B.with_shape((*given, 1)))
    return solved.with_shape(ctx.dims(solved)[:-1])


@aten.rule("linalg_solve_ex", kind="product", outputs=2, example=solve.example)
def solve_with_status(ctx: Context, params: SolveParams, A: Tensor, B: Tensor) -> list[Tensor]:
    """`linalg_solve`, followed by an error code for each matrix."""
    return [solve(ctx, params, A, B), lu_factor_with_status(ctx, params, A)[-1]]


@aten.rule("_linalg_solve_ex", kind="product", outputs=4, example=solve.example)
def solve_with_factors(ctx: Context, params: SolveParams, A: Tensor, B: Tensor) -> list[Tensor]:
    """`linalg_solve`, followed by the outputs of `linalg_lu_factor_ex`."""
    return [solve(ctx, params, A, B), *lu_factor_with_status(ctx, params, A)]


@aten.rule("cholesky_solve", kind="product", example=example([2, 4, 3], [2, 4, 4]), ignored=["upper"])
def cholesky_solve(ctx: Context, params: Params, self: Tensor, input2: Tensor) -> Tensor:
    """The solutions for the right-hand sides `self`, given the Cholesky factors `input2`."""
    return solve_matrices(ctx, SolveParams(), input2, self)
