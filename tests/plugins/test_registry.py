"""Plugins given as objects, as tests and embedders give them."""

import sys
from types import SimpleNamespace
from typing import Annotated

import pytest
from pydantic import AfterValidator

import shapeinfer
from harness import ROOT
from shapeinfer import PluginError, Tensor, builtin_registry, hookimpl, rule
from shapeinfer.graph import Format, GraphBuilder
from shapeinfer.registry import hooks

HOOKS = [name for name, value in vars(hooks).items() if hasattr(value, "shapeinfer_spec")]
BAD_SIZES = [Tensor((size,)) for size in (-1, 1.5, "N", True, None)]


def plugin(rules=(), formats=()):
    return SimpleNamespace(shapeinfer_rules=hookimpl(lambda: rules), shapeinfer_formats=hookimpl(lambda: formats))


def registry_with(**plugins):
    return builtin_registry().with_plugins(plugins)


def giving(size, name, **options):
    return rule(name, **options)(lambda ctx, params, x: Tensor((size,)))


def size_of(registry, type, **options):
    return shapeinfer.infer(type, [(1,)], registry=registry, **options).shapes[0][0]


def errors(registry):
    return {info.name: info.error for info in registry.plugins if info.error}


@pytest.mark.parametrize("hook", HOOKS)
def test_each_hook_is_called_and_documented(hook):
    assert hook in registry_with(acme=plugin()).plugins[-1].hooks
    assert f"def {hook}(" in (ROOT / "docs" / "plugins.md").read_text("utf-8")


def test_adding_a_plugin_leaves_the_first_registry_as_it_was():
    extended = registry_with(acme=plugin([giving(7, "Seven", domain="acme", aliases=["VII"])]))
    assert size_of(extended, "seven", domain="acme") == size_of(extended, "vii", domain="acme") == 7
    assert "acme" not in builtin_registry().domains


def test_the_version_chooses_the_rule():
    registry = registry_with(acme=plugin([giving(n, "Op", domain="acme", since=n) for n in (9, 3)]))
    assert [size_of(registry, "Op", domain="acme", version=version) for version in (3, 8, 9, None)] == [3, 3, 9, 9]
    with pytest.raises(shapeinfer.UnknownTypeError, match="3 or later"):
        size_of(registry, "Op", domain="acme", version=2)


def test_a_type_is_replaced_only_on_request():
    refused = registry_with(acme=plugin([giving(7, "ReLU")]))
    assert "replaces=True" in errors(refused)["acme"]
    assert size_of(refused, "ReLU") == 1
    assert size_of(registry_with(acme=plugin([giving(7, "ReLU", replaces=True)])), "ReLU") == 7


def test_a_replacement_takes_the_aliases_too():
    original, replacement = (
        giving(1, "Op", domain="acme", aliases=["Alias"]),
        giving(7, "Op", domain="acme", replaces=True),
    )
    assert size_of(registry_with(a=plugin([original]), b=plugin([replacement])), "Alias", domain="acme") == 7


def test_a_plugin_may_replace_the_type_of_one_that_loads_after_it():
    first, second = giving(1, "Op", domain="acme", replaces=True), giving(2, "Op", domain="acme")
    registry = registry_with(a=plugin([first]), b=plugin([second]))
    assert (errors(registry), size_of(registry, "Op", domain="acme")) == ({}, 1)


def test_a_replacement_may_have_a_rule_for_each_version():
    registry = registry_with(acme=plugin([giving(n, "ReLU", since=n, replaces=True) for n in (2, 5)]))
    assert [size_of(registry, "ReLU", version=version) for version in (2, 5)] == [2, 5]


def test_two_replacements_clash():
    registry = registry_with(**{name: plugin([giving(7, "ReLU", replaces=True)]) for name in "ab"})
    assert list(errors(registry)) == ["b"]
    assert "'a'" in errors(registry)["b"]


@pytest.mark.parametrize("name", ["Input", "Output", "Memory", "Const", "CONST"])
def test_protected_types_stay(name):
    for taker in (giving(7, name, replaces=True), giving(7, "Other", aliases=[name], replaces=True)):
        registry = registry_with(acme=plugin([taker]))
        assert "protected" in errors(registry)["acme"]
        assert registry.find(name).plugin == "builtin"


@pytest.mark.parametrize(
    "returned",
    [None, 5, (1, 2), [None], Tensor(3), Tensor((1,), "real"), Tensor((2,), "int64", (1, 2, 3)), *BAD_SIZES],
    ids=repr,
)
def test_nonsense_from_a_rule_names_its_plugin(returned):
    registry = registry_with(acme=plugin([rule("Op", domain="acme")(lambda ctx, params, x: returned)]))
    with pytest.raises(PluginError, match="plugin 'acme' returned nonsense"):
        size_of(registry, "Op", domain="acme")


def test_a_validator_that_exits_names_its_plugin():
    class Exiting(shapeinfer.Params):
        size: Annotated[int, AfterValidator(lambda size: sys.exit(3))]

    registry = registry_with(acme=plugin([giving(1, "Op", domain="acme", params=Exiting)]))
    with pytest.raises(PluginError, match="plugin 'acme' raised SystemExit"):
        size_of(registry, "acme/Op(size=1)")


def test_a_rule_can_not_guess_at_a_comparison():
    @rule("Op", domain="acme")
    def guessing(ctx, params, x):
        return x.with_shape((1,) if x.shape[0] > 4 else (2,))

    with pytest.raises(shapeinfer.NeedsConcreteError, match="'acme'"):
        shapeinfer.infer("Op", [("N",)], domain="acme", registry=registry_with(acme=plugin([guessing])))


def read_width(source, registry):
    builder = GraphBuilder(registry)
    builder.add_input("x", [int(source.data.read(2))])
    builder.add_layer("act", "ReLU", {}, ["x"], ["y"])
    return builder.build()


def width_format(**changes):
    parts = {
        "name": "width",
        "detect": lambda source: source.data.read(0, 2) == b"W=",
        "read": read_width,
        "annotate": lambda source, result, destination: b"W=%d" % result["y"].shape,
    }
    return Format(**parts | changes)


def fail(*arguments):
    raise KeyError("oops")


def test_a_format_reads_and_writes():
    model = shapeinfer.load(b"W=12", registry=registry_with(acme=plugin(formats=[width_format()])))
    assert (model.format, model.infer()["y"].shape) == ("width", (12,))
    assert model.annotate(model.infer({"x": [30]})) == b"W=30"


@pytest.mark.parametrize("fault", [fail, lambda *arguments: sys.exit(3)], ids=["raises", "exits"])
@pytest.mark.parametrize("part", ["detect", "read", "annotate"])
def test_a_failing_format_names_its_plugin_and_hides_no_other(part, fault):
    registry = registry_with(
        acme=plugin(formats=[width_format(**{part: fault})]),
        later=plugin(formats=[width_format(name="later", detect=lambda source: source.data.read(0, 2) == b"L=")]),
    )
    with pytest.raises(PluginError, match="plugin 'acme'"):
        model = shapeinfer.load(b"W=12", registry=registry)
        model.annotate(model.infer())
    assert shapeinfer.load(b"L=3", registry=registry).format == "later"


@pytest.mark.parametrize("part", ["read", "annotate"])
def test_nonsense_from_a_format_names_its_plugin(part):
    registry = registry_with(acme=plugin(formats=[width_format(**{part: lambda *arguments: None})]))
    with pytest.raises(PluginError, match="plugin 'acme'"):
        model = shapeinfer.load(b"W=12", registry=registry)
        model.annotate(model.infer())


def test_a_clash_of_formats_takes_the_plugins_rules_with_it():
    registry = registry_with(acme=plugin([giving(7, "Op", domain="acme")], [width_format(name="json")]))
    assert "'builtin'" in errors(registry)["acme"]
    assert "acme" not in registry.domains


def test_plugins_may_be_named_in_text_as_their_variables_name_them():
    def loaded(**choice):
        plugins = shapeinfer.builtin_registry().with_installed_plugins(**choice).plugins
        return {plugin.name for plugin in plugins if plugin.status == "loaded"} - {"builtin"}

    assert loaded(allow="xla, onnx-like", block="") == {"xla"}
    assert loaded(allow="xla,onnx", block="onnx") == {"xla"}
