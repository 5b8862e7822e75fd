"""Types that are written with their domain, and as calls."""

from types import SimpleNamespace

import pytest
from pydantic import Field

import shapeinfer
from shapeinfer import (
    Dialect,
    InvalidParamsError,
    InvalidRequestError,
    Params,
    TooLargeError,
    UnknownTypeError,
    hookimpl,
)
from shapeinfer.params import Count, Int, Ints

acme = Dialect("com.acme", positional=True, prefixes=["acme.layers", "layers"])


class Grow(Params):
    times: Count
    extra: Int = 0
    axes: Ints = (0,)


@acme.rule("Grow")
def grow(ctx, params: Grow, x):
    """Multiply some sizes, and add to them."""
    return x.with_shape(n * params.times + params.extra if axis in params.axes else n for axis, n in enumerate(x.shape))


acme.variant(grow, "odd/name(1)")
REGISTRY = shapeinfer.default_registry().with_plugins(
    {"acme": SimpleNamespace(shapeinfer_rules=hookimpl(lambda: acme.rules))}
)


def shape(type, params=None, **options):
    return shapeinfer.infer(type, [(5, 7)], params, registry=REGISTRY, **options).shapes[0]


@pytest.mark.parametrize(
    "type",
    [
        "com.acme/Grow(2, -1, (1,))",
        "com.acme/grow(2, axes=[1], extra=-1,)",
        "acme.layers.Grow(times=2, extra=-1, axes=1)",
        "com.acme/layers.Grow(2, -1, '1')",
        "  layers.Grow (\n  2,  # twice\n  -1, [1]\n)\n",
    ],
)
def test_spellings_of_one_layer(type):
    assert shape(type) == shape(type, domain="com.acme") == (5, 13)


def test_a_call_and_the_parameters_add_up():
    assert shape("Grow(3)", {"extra": 1}, domain="com.acme") == (16, 7)
    with pytest.raises(InvalidParamsError, match="'times' is given twice"):
        shape("layers.Grow(3)", {"times": 3})


def test_a_keyword_only_field_takes_no_argument_by_position():
    class Named(Params):
        scale: int = Field(1, kw_only=True)
        extra: int = 0

    other = Dialect("other", positional=True)
    other.rule("Add", params=Named)(lambda ctx, params, x: x.with_size(0, x.shape[0] * params.scale + params.extra))
    registry = REGISTRY.with_plugins({"other": SimpleNamespace(shapeinfer_rules=hookimpl(lambda: other.rules))})
    assert shapeinfer.infer("other/Add(3, scale=2)", [(5,)], registry=registry).shapes == ((13,),)
    with pytest.raises(InvalidParamsError, match="too many arguments"):
        shapeinfer.layer("other/Add(3, 2)", registry=registry)


def test_every_dialect_takes_arguments_by_name():
    assert shape("onnx/Transpose(perm=[1, 0])") == shape("Permute(order=(1, 0))") == (7, 5)
    with pytest.raises(InvalidParamsError, match="by name"):
        shape("onnx/Transpose([1, 0])")


def test_a_registered_name_is_never_taken_apart():
    assert shape("odd/name(1)", {"times": 2}, domain="com.acme") == (10, 7)


def test_a_json_graph_takes_calls():
    graph = {"inputs": {"x": [5, 7]}, "layers": [{"name": "y", "type": "layers.Grow(2)", "inputs": ["x"]}]}
    result = shapeinfer.load(graph, registry=REGISTRY).infer()
    assert (result["y"].shape, result.layers[-1].type) == ((10, 7), "Grow")


def test_no_domain_is_guessed():
    with pytest.raises(UnknownTypeError, match=r"write com\.acme/Grow$"):
        shape("Grow(2)")
    with pytest.raises(InvalidRequestError, match="but the domain 'onnx' is given"):
        shape("layers.Grow(2)", domain="onnx")


@pytest.mark.parametrize(
    "arguments",
    [
        *[
            "(2",
            "(2))",
            "(2)(3)",
            "(2).x",
            "(2) + 1",
            "(2); 1",
            "(times=2, 3)",
            "(times=2, times=3)",
            "(2\0)",
            "(\ud800)",
        ],
        *[
            "(1 + 1)",
            "(two)",
            "(*[2])",
            "(**{'times': 2})",
            "(lambda: 2)",
            "(f'{2}')",
            "(b'2')",
            "(2j)",
            "([n for n in ()])",
        ],
        *["(f(x))", "(f()())", "(__import__('os').getpid())", "({**a})", f"({'-' * 20_000}2)", f"({'9' * 5000})"],
    ],
    ids=lambda text: ascii(text[:30]),
)
def test_only_literals_and_nested_calls_are_read(arguments):
    with pytest.raises(InvalidRequestError, match="can't be read") as caught:
        shape(f"layers.Grow{arguments}")
    assert caught.value.field == "type"


def test_limits():
    with pytest.raises(InvalidParamsError, match="at most 3, found 4"):
        shape("layers.Grow(1, 2, 3, 4)")
    with pytest.raises(TooLargeError, match="depth"):
        shape(f"layers.Grow({'f(' * 40}1{')' * 40})")
    with pytest.raises(TooLargeError, match="characters"):
        shape(f"layers.Grow({'1,' * 60_000})")
