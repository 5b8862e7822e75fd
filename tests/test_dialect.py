"""A stranger's dialect gets all that ours get."""

from types import SimpleNamespace

import pytest

import shapeinfer
from shapeinfer import Dialect, InvalidInputsError, Params, ShapeMismatchError, Tensor, dims, hookimpl, ops, rule
from shapeinfer.dialect import constant, example, typed
from shapeinfer.params import Count, Ints


def plugin_of(rules):
    return SimpleNamespace(shapeinfer_rules=hookimpl(lambda: rules))


def registry_with(*rules):
    registry = shapeinfer.default_registry().with_plugins({"acme": plugin_of(rules)})
    assert registry.plugins[-1].error is None
    return registry


def infer(dialect, type, inputs, params=None, **options):
    registry = registry_with(*dialect.rules)
    return shapeinfer.infer(type, inputs, params, domain=dialect.domain, registry=registry, **options)


def model_of(dialect, shape, *types, **params):
    """A chain of layers, named after their types."""
    layers = [
        {"name": type, "type": type, "domain": dialect.domain, "params": params, "inputs": [source]}
        for source, type in zip(("x", *types), types, strict=False)
    ]
    return shapeinfer.load({"inputs": {"x": shape}, "layers": layers}, registry=registry_with(*dialect.rules))


class Repeat(Params):
    times: Count


class View(Params):
    size: Ints


def repeat(ctx, params: Repeat, x, like=None):
    """Repeat the first axis."""
    return x.with_size(0, ctx.dims(x, min_rank=1)[0] * params.times)


def test_a_variant_is_its_base_but_for_the_changes():
    acme = Dialect("com.acme")
    base = acme.rule("Repeat", since=3, kind="rearrange", aliases=["Again"], example=example([2], times=2))(repeat)
    other = acme.variant(base, "Copies", inputs=["x"], ignored=["mode"])
    assert acme.rules == [base, other]
    assert (other.kind, other.summary, other.since, other.aliases) == ("rearrange", "Repeat the first axis.", 1, ())
    result = infer(acme, "Copies", [[2, 5]], {"times": 3, "mode": "fast"})
    assert (result.shapes, result.problems) == (((6, 5),), [])
    assert [problem.code for problem in infer(acme, "Repeat", [[2]], {"times": 3, "mode": 1}).problems] == [
        "unknown_param"
    ]
    with pytest.raises(InvalidInputsError, match="expected 1 "):
        infer(acme, "Copies", [[2], [2]], {"times": 3})


def test_unary_and_binary_types():
    acme = Dialect("acme")
    acme.unary("tanh", "gelu")
    acme.unary("neg", operation="negative")
    acme.unary("isnan", dtype="bool")
    acme.binary("add", operation="add")
    acme.binary("less", operation="less", dtype=ops.same_dtype)
    assert infer(acme, "gelu", [constant([1, 2])]).outputs == (Tensor((2,), "int64"),)
    assert infer(acme, "neg", [constant([1, 2])]).outputs[0].value == (-1, -2)
    assert infer(acme, "isnan", [typed("float32", 3)]).outputs == (Tensor((3,), "bool"),)
    assert infer(acme, "add", [[4, 1], typed("int8", 3)]).outputs == (Tensor((4, 3), "int8"),)
    assert infer(acme, "less", [constant([1, 5]), constant(3)]).outputs == (Tensor((2,), "bool", (1, 0)),)
    with pytest.raises(InvalidInputsError, match="one dtype"):
        infer(acme, "less", [typed("int8", 3), typed("float32", 3)])


def test_bare_shapes_of_an_example_get_the_dialects_dtype():
    declared = Dialect("acme", example_dtype="float16").rule("A", example=example([2], constant(0.5), times=2))(repeat)
    assert declared.example == {
        "params": {"times": 2},
        "inputs": [{"shape": [2], "dtype": "float16"}, {"shape": [], "dtype": "float32", "value": [0.5]}],
    }


@pytest.mark.parametrize(("channels_first", "words"), [(True, "height 9"), (False, "width 9"), (None, "9 on axis 2")])
def test_errors_name_an_axis_by_the_dialects_layout(channels_first, words):
    acme = Dialect("acme", channels_first=channels_first)
    acme.rule("cat")(lambda ctx, params, *inputs: ops.concat(ctx, inputs, 0))
    with pytest.raises(ShapeMismatchError, match=words):
        infer(acme, "cat", [[1, 3, 8, 8], [1, 3, 9, 8]])


@pytest.mark.parametrize("quick", [True, False])
def test_only_a_quick_rule_is_compiled(quick):
    seen = []
    acme = Dialect("acme", quick=quick)
    acme.rule("Repeat", params=Repeat)(lambda ctx, params, x: seen.append(x.shape) or repeat(ctx, params, x))
    layer = shapeinfer.layer("Repeat", {"times": 2}, domain="acme", registry=registry_with(*acme.rules))
    for size in range(1, 101):
        assert layer.shapes((size, 3)) == ((2 * size, 3),)
    assert ((100, 3) in seen) is not quick


@pytest.mark.parametrize(
    ("function", "complete"),
    [
        (lambda ctx, params, x: x, True),
        (lambda ctx, params, x: x.with_size(0, ctx.fresh("data", 0, 9)), True),
        (lambda ctx, params, x: ctx.incomplete() or x, False),
        (lambda ctx, params, x: x.with_shape(None), False),
        (lambda ctx, params, x: ctx.warn("unknown_type", "a guess takes the rule's place") or x, False),
        (lambda ctx, params, x: x.with_size(0, ctx.fresh("unknown_type")), False),
    ],
)
def test_whether_sizes_are_complete(function, complete):
    acme = Dialect("acme")
    acme.rule("a")(function)
    assert model_of(acme, ["N", 4], "a").compile().sizes().complete is complete


def test_an_input_of_unknown_rank_makes_sizes_incomplete():
    acme = Dialect("acme")
    acme.rule("a")(lambda ctx, params, x: Tensor(ctx.require_shape(x, (3, 4), "the input")))
    assert not model_of(acme, None, "a").compile().sizes().complete


def test_an_incomplete_rule_is_asked_again_at_each_size():
    def only_small(ctx, params, x):
        (size,) = x.shape
        if isinstance(size, int):
            ctx.require(size < 50, "the size must be small")
        else:
            ctx.incomplete()
        return x

    acme = Dialect("acme")
    acme.rule("a")(only_small)
    layer = shapeinfer.layer("a", domain="acme", registry=registry_with(*acme.rules))
    for size in range(1, 50):
        assert layer.shapes((size,)) == ((size,),)
    with pytest.raises(ShapeMismatchError):
        layer.shapes((50,))
    with pytest.raises(ShapeMismatchError):
        model_of(acme, ["N"], "a").compile()({"N": 50})


@pytest.mark.parametrize("zero_copies", [True, False])
def test_any_reshape_can_be_a_pin(zero_copies):
    acme = Dialect("acme")
    acme.rule("view", params=View)(lambda ctx, params, x: ops.reshape(ctx, x, params.size, zero_copies=zero_copies))
    (pin,) = model_of(acme, ["N", 4, 2], "view", size=[1, 8]).explain("view").pins
    assert (pin.layer, pin.condition, pin.target, pin.freeing_target) == ("view", "N == 1", (1, 8), (-1, 8))
    # Keeping two sizes takes a 0, which only some dialects have.
    (pin,) = model_of(acme, ["N", "2*N", 4, 2], "view", size=[1, 2, 8]).explain("view").pins
    assert (pin.freeing_target == (0, 0, 8)) is zero_copies


def marked(since=None, **options):
    """A Squeeze for ONNX that gives a shape which no real one gives."""
    version = {} if since is None else {"since": since}
    declare = rule("Squeeze", domain="onnx", replaces=True, **version, **options)
    return declare(lambda ctx, params, x: x.with_shape((77,)))


@pytest.mark.parametrize(
    ("since", "replaced"), [(1, [1, 12]), (12, [12]), (13, [13, 99]), (99, [99]), (None, [1, 12, 13, 99])]
)
def test_replacing_a_version_keeps_the_others(since, replaced):
    registry = registry_with(marked(since))
    for version in (1, 12, 13, 99):
        shapes = shapeinfer.infer("Squeeze", [[1, 2]], domain="onnx", version=version, registry=registry).shapes
        assert shapes == ((77,) if version in replaced else (2,),)


def test_two_plugins_may_replace_different_versions_but_not_the_same():
    plugins = {"a": plugin_of([marked(1)]), "b": plugin_of([marked(13)]), "c": plugin_of([marked(13)])}
    registry = shapeinfer.default_registry().with_plugins(plugins)
    assert [known.plugin for known in registry.versions("Squeeze", "onnx")] == ["b", "a"]
    assert "belongs to plugin 'b'" in registry.plugins[-1].error


def test_patterns_tie_sizes_across_inputs():
    acme = Dialect("acme")

    @acme.rule("scores")
    def scores(ctx, params, boxes, classes, weights=None):
        size = ctx.match(boxes=(boxes, "count 4"), classes=(classes, "count kinds _"), weights=(weights, "kinds"))
        return boxes.with_shape((size["count"], size["kinds"]))

    result = infer(acme, "scores", [["N", "C"], [7, "K", 2]])
    assert result.shapes == ((7, dims.symbol("K")),)
    assert {condition.expr for condition in result.conditions} == {"C == 4", "N == 7"}
    assert infer(acme, "scores", [{"shape": None}, [7, 3, 2], [3]]).shapes == ((7, 3),)
    with pytest.raises(ShapeMismatchError, match="kinds"):
        infer(acme, "scores", [[7, 4], [7, 3, 2], [5]])
    with pytest.raises(InvalidInputsError, match="rank 2"):
        infer(acme, "scores", [[7], [7, 3, 2]])
