"""The products, beside NumPy and hand arithmetic."""

import numpy as np
import pytest

from mac_counts import macs, macs_of_example
from shapeinfer import Context, InvalidInputsError, InvalidParamsError, ShapeMismatchError, Tensor, ops
from shapeinfer.dims import symbol

N, K = symbol("N"), symbol("K")
UNKNOWN = Tensor(None)


def tensor(*shape):
    return Tensor(shape, "float32")


@pytest.mark.parametrize(
    ("a", "b", "count"),
    [
        ((3, 4), (4, 5), 60),
        ((4,), (4,), 4),
        ((4,), (2, 4, 5), 40),
        ((2, 3, 4), (4,), 24),
        ((2, 1, 3, 4), (7, 4, 5), 840),
        ((0, 4), (4, 5), 0),
    ],
)
def test_matrix_product(a, b, count):
    ctx = Context()
    assert ops.matrix_product(ctx, tensor(*a), tensor(*b)) == tensor(*(np.ones(a) @ np.ones(b)).shape)
    assert macs(ctx) == count


def test_transposes_swap_the_last_axes_and_leave_vectors():
    ctx = Context()
    assert ops.matrix_product(ctx, tensor(2, 4, N), tensor(5, 4), transpose_a=True, transpose_b=True).shape == (2, N, 5)
    assert macs(ctx) == 40 * N
    assert ops.matrix_product(ctx, tensor(4), tensor(4, 5), transpose_a=True).shape == (5,)


def test_a_bias_broadcasts_to_the_product_and_never_enlarges_it():
    assert ops.matrix_product(Context(), tensor(3, 4), tensor(4, 5), tensor(3, 1)).shape == (3, 5)
    with pytest.raises(ShapeMismatchError, match="the bias"):
        ops.matrix_product(Context(), tensor(1, 4), tensor(4, 5), tensor(3, 5))


@pytest.mark.parametrize(
    "operation",
    [
        lambda ctx: ops.matrix_product(ctx, UNKNOWN, tensor(4, 5)),
        lambda ctx: ops.linear(ctx, Tensor(None, "float32"), 5),
        lambda ctx: ops.contraction(ctx, tensor(4, 5), UNKNOWN, [0], [0]),
        lambda ctx: ops.einsum(ctx, [UNKNOWN, tensor(4, 5)], "...i,ij"),
    ],
)
def test_an_unknown_rank_leaves_the_shape_and_the_count_unknown(operation):
    ctx = Context()
    assert operation(ctx) == Tensor(None, "float32")
    assert macs(ctx) is None


@pytest.mark.parametrize(("weights", "options"), [(tensor(8, 4), {}), (tensor(4, 8), {"kernel_layout": "IO"}), (8, {})])
def test_linear(weights, options):
    ctx = Context()
    assert ops.linear(ctx, tensor(N, 3, 4), weights, tensor(8), **options) == tensor(N, 3, 8)
    assert macs(ctx) == 96 * N


@pytest.mark.parametrize("weights", [tensor(8, 12), 8])
def test_linear_flattens(weights):
    ctx = Context()
    assert ops.linear(ctx, tensor(N, 3, 4), weights, flatten_from=1).shape == (N, 8)
    assert macs(ctx) == 96 * N
    assert ops.linear(ctx, UNKNOWN, weights, flatten_from=1).shape[1:] == (8,)


def test_linear_checks_its_inputs():
    with pytest.raises(ShapeMismatchError, match="expected 5, found 4"):
        ops.linear(Context(), tensor(2, 5), tensor(8, 4))
    with pytest.raises(ShapeMismatchError, match="the bias"):
        ops.linear(Context(), tensor(2, 4), tensor(8, 4), tensor(1))
    with pytest.raises(InvalidInputsError, match="rank 2 or more"):
        ops.linear(Context(), tensor(4), 8, flatten_from=1)


@pytest.mark.parametrize(
    ("x", "options", "shape", "count"),
    [
        (tensor(3, N, 4), {}, (3, N, 8), 96 * N),
        (tensor(N, 4), {"offsets": tensor(3)}, (N, 8), 32 * N),
        (tensor(N, 4), {"indices": tensor(N, 2)}, (N, 2, 8), 64 * N),
    ],
)
def test_grouped_product(x, options, shape, count):
    ctx = Context()
    assert ops.grouped_product(ctx, x, tensor(3, 8, 4), tensor(3, 8), **options).shape == shape
    assert macs(ctx) == count
    assert ops.grouped_product(ctx, x, tensor(3, 4, 8), kernel_layout="IO", **options).shape == shape


@pytest.mark.parametrize(
    ("x", "options"),
    [
        (tensor(2, 1, 4), {}),
        (tensor(1, 4), {"offsets": tensor(2)}),
        (tensor(1, 4), {"indices": Tensor((1, 2), "int64", (0, 3))}),
    ],
)
def test_a_grouped_product_needs_a_matrix_for_each_group(x, options):
    with pytest.raises(ShapeMismatchError, match="group"):
        ops.grouped_product(Context(), x, tensor(3, 8, 4), **options)


@pytest.mark.parametrize(("axes_a", "axes_b", "count"), [([1, 2], [1, 0], 120), ([-1], [0], 360), ([], [], 1440)])
def test_contraction(axes_a, axes_b, count):
    ctx = Context()
    expected = np.tensordot(np.ones((2, 3, 4)), np.ones((4, 3, 5)), (axes_a, axes_b)).shape
    assert ops.contraction(ctx, tensor(2, 3, 4), tensor(4, 3, 5), axes_a, axes_b).shape == expected
    assert macs(ctx) == count


def test_a_contraction_puts_its_batch_first():
    ctx = Context()
    assert ops.contraction(ctx, tensor(3, N, K), tensor(K, 5, N), [2], [0], batch_a=[1], batch_b=[2]).shape == (N, 3, 5)
    assert macs(ctx) == 15 * N * K
    with pytest.raises(InvalidParamsError, match="named twice"):
        ops.contraction(ctx, tensor(2, 2), tensor(2, 2), [0], [0], batch_a=[0], batch_b=[1])


@pytest.mark.parametrize(
    ("equation", "operands", "count"),
    [
        ("bij,bjk->bik", [(2, 3, 4), (2, 4, 5)], 120),
        ("...ij,...jk", [(2, 1, 3, 4), (7, 4, 5)], 840),
        ("ij,jk,kl->il", [(2, 3), (3, 4), (4, 5)], 24 + 40),
        ("ij,jk->k", [(2, 3), (3, 4)], 12),
        ("ii,i->", [(3, 3), (3,)], 3),
        ("ij,ij->ij", [(2, 3), (1, 3)], 0),
        ("i,j", [(2,), (3,)], 0),
        ("ij->j", [(2, 3)], 0),
    ],
)
def test_einsum(equation, operands, count):
    ctx = Context()
    result = ops.einsum(ctx, [tensor(*shape) for shape in operands], equation)
    assert result == tensor(*np.einsum(equation, *map(np.ones, operands)).shape)
    assert macs(ctx) == count


def test_an_equation_tells_the_rank_of_an_operand():
    assert ops.einsum(Context(), [UNKNOWN, tensor(4, N)], "ij,jk").shape[1:] == (N,)


def test_square_matrices():
    assert ops.inverse(Context(), tensor(N, 3, 3)) == tensor(N, 3, 3)
    assert ops.determinant(Context(), tensor(N, 3, 3)) == tensor(N)
    assert ops.determinant(Context(), UNKNOWN) == UNKNOWN
    with pytest.raises(ShapeMismatchError, match="square"):
        ops.determinant(Context(), tensor(2, 3))


@pytest.mark.parametrize(
    ("type", "count"),
    [
        ("ie/FullyConnected", 256 * 6 * 6 * 1000),
        ("ie/Gemm", 8 * 16 * 64 * 32),
        ("xla/dot_general", 8 * 4 * 16 * 5),
        ("openvino/MatMul", 10 * 8 * 16),
        ("openvino/GroupedMatMul", 10 * 8 * 16),
        ("onnx/QLinearMatMul", 10 * 16 * 8),
        ("onnx/GroupedMatMul", 6 * 2 * 16 * 8),
        ("com.microsoft/FusedMatMul", 10 * 16 * 7),
        ("com.microsoft/QGemm", 5 * 16 * 8),
        ("com.microsoft/MatMulNBits", 10 * 32 * 8),
        ("com.microsoft/MatMulBnb4", 10 * 32 * 8),
        ("com.microsoft/MoE", 10 * 2 * (16 * 32 + 32 * 16)),
        ("com.microsoft/QMoE", 10 * 2 * (16 * 32 + 32 * 16)),
    ],
)
def test_the_count_of_a_types_example(type, count):
    assert macs_of_example(type) == count


@pytest.mark.parametrize("broadcasts", [None, "b"])
def test_an_einsum_broadcasts_the_letters_that_may(broadcasts):
    operands = [tensor(1, 3), tensor(2, 3)]
    assert ops.einsum(Context(), operands, "bi,bi->b", broadcasts=broadcasts).shape == (2,)


@pytest.mark.parametrize("broadcasts", ["", "i"])
def test_an_einsum_needs_equal_sizes_for_other_letters_but_not_for_an_ellipsis(broadcasts):
    operands = [tensor(1, 3), tensor(2, 3)]
    assert ops.einsum(Context(), operands, "...i,...i->...", broadcasts=broadcasts).shape == (2,)
    with pytest.raises(ShapeMismatchError):
        ops.einsum(Context(), operands, "bi,bi->b", broadcasts=broadcasts)
