"""`GraphBuilder.repeat_layer`, through a format that builds a fixed graph."""

import pytest

import shapeinfer
from shapeinfer import Limits, Model, TooLargeError
from shapeinfer.graph import Blob, Format, GraphBuilder, Source


@pytest.fixture
def builder():
    builder = GraphBuilder(shapeinfer.builtin_registry())
    builder.add_input("x", [2, 3])
    return builder


def inferred(builder):
    graph = builder.build()
    format = Format(name="fixed", detect=lambda source: True, read=lambda source, registry: graph)
    return Model(graph, format, Source(Blob(b""))).infer()


def test_a_repeat_has_the_parameters_and_its_own_inputs(builder):
    number = builder.add_layer("a", "Concat", {"axis": 1}, ["x", "x"], ["y"])
    builder.repeat_layer(number, "b", ["y", "x", "x"], ["z"])
    assert inferred(builder)["z"].shape == (2, 12)


def test_a_repeat_may_come_before_what_it_reads(builder):
    number = builder.add_layer("a", "Concat", {"axis": 0}, ["x", "x"])
    builder.repeat_layer(number, "c", ["b", "x"])
    builder.repeat_layer(number, "b", ["a", "a"])
    result = inferred(builder)
    assert [layer.name for layer in result.layers] == ["x", "a", "b", "c"]
    assert result["c"].shape == (10, 3)


@pytest.mark.parametrize("outputs", [None, ["u", "v"]])
def test_a_repeat_has_as_many_outputs(builder, outputs):
    number = builder.add_layer("a", "ReLU", {}, ["x"], ["y"])
    with pytest.raises(ValueError, match="as many outputs"):
        builder.repeat_layer(number, "b", ["y"], outputs)


@pytest.mark.parametrize("limits", [Limits(max_layers=1), Limits(max_tensors_per_layer=2)])
def test_a_repeat_is_held_to_the_limits(limits):
    with limits.in_force():
        builder = GraphBuilder(shapeinfer.builtin_registry())
        number = builder.add_layer("a", "Concat", {"axis": 0}, ["x", "x"], ["y"])
        with pytest.raises(TooLargeError):
            builder.repeat_layer(number, "b", ["x", "x", "x"], ["z"])
