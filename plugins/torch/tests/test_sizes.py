"""Python's numbers in a program: arithmetic on sizes, and assertions. Python itself gives the expected values."""

import math
import operator

import pytest

import shapeinfer
from shapeinfer import Context, ShapeInferError, Tensor
from shapeinfer.dims import evaluate, holds, symbol

H = symbol("H")
BINARY = ["add", "sub", "mul", "floordiv", "mod", "pow", "lshift", "rshift", "eq", "ne", "lt", "le", "gt", "ge"]


def number(value):
    return Tensor((), None, (value,))


def call(name, *inputs, **params):
    """An operator's output, as the next node of a program gets it."""
    rule = shapeinfer.default_registry().find(name, "aten")
    return rule(Context(), rule.params(**params), *inputs)


def assert_formula(result, function):
    (formula,) = result.value
    assert [evaluate(formula, {"H": size}) for size in range(1, 40)] == [function(size) for size in range(1, 40)]


@pytest.mark.parametrize("name", BINARY)
def test_arithmetic_on_a_size(name):
    result = call(f"_operator.{name}", number(H - 5), number(3))
    assert_formula(result, lambda size: getattr(operator, name)(size - 5, 3))


@pytest.mark.parametrize(("name", "function"), [("sym_max", max), ("sym_min", min)])
def test_extremes(name, function):
    assert_formula(call(name, number(H), number(7)), lambda size: function(size, 7))


@pytest.mark.parametrize(("name", "function"), [("math.floor", math.floor), ("math.ceil", math.ceil), ("sym_int", int)])
def test_a_scaled_size_is_rounded(name, function):
    scaled = call("_operator.mul", call("sym_float", number(H)), number(0.75))
    assert_formula(call(name, scaled), lambda size: function(size * 0.75))
    assert_formula(call(name, call("_operator.truediv", number(H), number(3))), lambda size: function(size / 3))


def test_tests_combine_and_choose():
    between = call(
        "_operator.and_", call("_operator.ge", number(H), number(4)), call("_operator.lt", number(H), number(9))
    )
    assert_formula(call("sym_not", between), lambda size: not 4 <= size < 9)
    assert_formula(call("sym_ite", between, number(H), number(2)), lambda size: size if 4 <= size < 9 else 2)


def test_sizes_promote_as_python_numbers():
    x = Tensor((H, 4), "int32")
    (size,) = call("sym_size", x, dim=-2)
    assert size.value == (H,)
    assert call("sym_numel", x).value == (4 * H,)
    assert call("mul", Tensor((), "int32"), size).dtype == "int32"
    assert call("mul", x, call("sym_float", size)).dtype == "float32"
    assert call("mul", x, call("item", Tensor((), "float64"))).dtype == "float32"


def test_an_unknown_item_may_be_negative():
    (value,) = call("item", Tensor((1,), "int64")).value
    assert Context().decide(value >= 0) is None


@pytest.mark.parametrize(
    ("name", "value", "params", "valid"),
    [
        ("_assert_scalar", "H % 2", {}, [1, 3, 5]),
        ("sym_constrain_range", "H", {"min": 2, "max": 4}, [2, 3, 4]),
        ("sym_constrain_range_for_size", "H - 4", {}, [4, 5]),
    ],
)
def test_assertions_become_conditions(name, value, params, valid):
    result = shapeinfer.infer(name, [{"shape": [], "value": [value]}], params, domain="aten")
    assert [size for size in range(1, 6) if all(holds(c.predicate, {"H": size}) for c in result.conditions)] == valid


@pytest.mark.parametrize(
    ("name", "inputs", "params"),
    [
        ("_assert_tensor_metadata", [Tensor((2,), "int64")], {"dtype": "float32"}),
        ("_assert_tensor_metadata", [Tensor((2,), "int64")], {"size": [3]}),
        ("_operator.floordiv", [number(H), number(0)], {}),
        ("item", [Tensor((2,), "int64")], {}),
    ],
)
def test_refusals(name, inputs, params):
    with pytest.raises(ShapeInferError):
        call(name, *inputs, **params)
