"""Inverses, solvers and decompositions, beside PyTorch."""

import pytest
import torch

from torch_requests import broadcastable, compare, sizes

PLAIN = "linalg_inv inverse linalg_matrix_exp linalg_cholesky linalg_inv_ex linalg_cholesky_ex linalg_det det logdet"
MORE = "linalg_slogdet slogdet linalg_eigh linalg_eigvalsh linalg_svdvals linalg_pinv"
OLDER = "matrix_exp cholesky cholesky_inverse pinverse"
FACTORS = "linalg_eig linalg_eigvals linalg_lu linalg_lu_factor linalg_lu_factor_ex _linalg_det _linalg_slogdet"
ARGUMENTS = {name: [{}] for name in f"{PLAIN} {MORE} {OLDER} {FACTORS}".split()} | {
    "_linalg_eigh": [{}, {"compute_v": False}],
    "_linalg_svd": [{}, {"full_matrices": True}, {"compute_uv": False}],
    "svd": [{}, {"some": False}, {"compute_uv": False}],
    "linalg_matrix_power": [{"n": 2}],
    "linalg_svd": [{}, {"full_matrices": False}],
    "linalg_qr": [{}, {"mode": "complete"}, {"mode": "r"}],
}


def on_regular_matrices(name):
    """Zeros have no inverse, so the first input is an identity."""

    def run(params, tensors):
        first, *others = tensors
        if first.ndim >= 2:
            first = first + torch.eye(*first.shape[-2:])
        return getattr(torch.ops.aten, name)(first, *others, **params)

    return run


@pytest.mark.parametrize("name", ARGUMENTS)
def test_functions_of_matrices(name):
    def draw(rng):
        return rng.choice(ARGUMENTS[name]), [[*sizes(rng, 0, 1, 2), 3, rng.choice([3, 3, 3, 2, 4])]]

    compare("linalg", "aten", name, draw, on_regular_matrices(name))


@pytest.mark.parametrize("name", ["linalg_solve", "linalg_solve_ex", "_linalg_solve_ex", "linalg_solve_triangular"])
def test_solvers(name):
    def draw(rng):
        batch = sizes(rng, 0, 1, 2)
        params = {"upper": True} if "triangular" in name else {}
        given = rng.choice([[*broadcastable(rng, batch), 3, rng.randint(2, 3)], [*batch, 3, 3], [*batch, 3], [3]])
        return params | {"left": rng.random() < 0.7}, [[*batch, 3, 3], given]

    compare("linalg", "aten", name, draw, on_regular_matrices(name))


def test_cholesky_solve():
    def draw(rng):
        batch = sizes(rng, 0, 1, 2)
        return {}, [[*batch, 3, 2], [*broadcastable(rng, batch), 3, 3]]

    compare("linalg", "aten", "cholesky_solve", draw)
