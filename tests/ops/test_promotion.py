"""Dtype promotion against the tables in JAX's and PyTorch's manuals, and against NumPy."""

from itertools import permutations, product

import numpy as np
import pytest

from shapeinfer import Context, InvalidInputsError, Tensor, ops
from shapeinfer.dims import symbol

INTEGERS = ["bool", "uint8", "uint16", "uint32", "uint64", "int8", "int16", "int32", "int64"]
INEXACT = ["float16", "float32", "float64", "complex64", "complex128"]


def vector(dtype):
    return Tensor((2,), dtype)


def scalar(dtype):
    return Tensor((), dtype)


@pytest.mark.parametrize("names", [INTEGERS, INEXACT])
def test_integers_alone_and_inexact_numbers_alone_promote_as_in_numpy(names):
    for a, b in product(names, repeat=2):
        assert ops.promoted_dtype(vector(a), vector(b)) == np.promote_types(a, b).name


def test_any_float_wins_over_any_integer_as_in_jax():
    for integer, inexact in product(INTEGERS, ["bfloat16", *INEXACT]):
        assert ops.promoted_dtype(vector(integer), vector(inexact)) == inexact


@pytest.mark.parametrize(
    ("operands", "expected"),
    [
        ([vector("bfloat16"), vector("float16")], "float32"),
        ([vector("bfloat16"), vector("float32")], "float32"),
        ([vector("bfloat16"), vector("complex64")], "complex64"),
        ([vector("uint64"), vector("int8"), vector("float16")], "float16"),
        ([vector("uint8"), vector("int8"), vector("uint16")], "int32"),
        ([vector("float16"), scalar("float64")], "float64"),
        ([vector("uint8"), 300], "uint8"),
        ([vector("bfloat16"), 0.5], "bfloat16"),
        ([vector("float64"), 1j], "complex128"),
        ([vector("float16"), 1j], "complex64"),
        ([vector("bool"), True], "bool"),
    ],
)
def test_jax_in_any_order(operands, expected):
    for ordered in permutations(operands):
        assert ops.promoted_dtype(*ordered) == expected


@pytest.mark.parametrize(
    ("operands", "expected"),
    [
        ([vector("int32"), 5], "int32"),
        ([vector("int32"), 1.0], "float32"),
        ([vector("bool"), 5], "int64"),
        ([vector("int32"), symbol("N")], "int32"),
        ([vector("int32"), scalar("int64")], "int32"),
        ([vector("uint8"), scalar("int64")], "uint8"),
        ([vector("int64"), vector("int32")], "int64"),
        ([vector("bool"), scalar("int16")], "int16"),
        ([vector("float16"), scalar("float64")], "float16"),
        ([vector("int64"), scalar("float64"), 1.0], "float64"),
        ([vector("float32"), scalar("complex128")], "complex64"),
        ([scalar("int32"), scalar("int64")], "int64"),
        ([scalar("float16"), 1.0], "float16"),
    ],
)
def test_pytorch_in_any_order(operands, expected):
    for ordered in permutations(operands):
        assert ops.promoted_dtype(*ordered, scalars_yield=True) == expected


def test_what_is_not_known():
    unranked = Tensor(None, "float64")
    assert ops.promoted_dtype(vector("float32"), vector(None)) is None
    assert ops.promoted_dtype(vector("float32"), None) == "float32"
    assert ops.promoted_dtype(vector("float32"), unranked) == "float64"
    assert ops.promoted_dtype(vector("float32"), unranked, scalars_yield=True) is None
    assert ops.promoted_dtype(vector("complex64"), unranked, scalars_yield=True) is None
    assert ops.promoted_dtype(vector("int32"), unranked, scalars_yield=True) == "float64"


def test_strings_mix_with_nothing():
    assert ops.promoted_dtype(vector("string"), scalar("string"), scalars_yield=True) == "string"
    with pytest.raises(InvalidInputsError):
        ops.promoted_dtype(vector("string"), vector("int32"))


def test_it_is_a_policy_for_elementwise_operations():
    a, b = Tensor((2,), "uint8", (200, 3)), Tensor((), "int8", (100,))
    assert ops.elementwise(Context(), "add", a, b, dtype=ops.promoted_dtype) == Tensor((2,), "int16", (300, 103))
