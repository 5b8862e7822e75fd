"""The walk keeps what operations record, also for layers that it answers from memory."""

from types import SimpleNamespace

import shapeinfer
from shapeinfer import Dialect, hookimpl
from shapeinfer.analysis.result import walk_of
from shapeinfer.dims import symbol
from shapeinfer.engine.records import Macs, ReshapeTarget

N = symbol("N")
acme = Dialect("acme")


@acme.rule("Square")
def square(ctx, params, x):
    """A product with a square matrix, which counts its work before it checks its input."""
    rows, columns = ctx.dims(x, 2)
    ctx.count_macs(rows, columns, columns)
    ctx.require(columns >= 2, "there must be two columns")
    return x.without_value()


def records(inputs, *layers):
    registry = shapeinfer.builtin_registry().with_plugins(
        {"acme": SimpleNamespace(shapeinfer_rules=hookimpl(lambda: acme.rules))}
    )
    result = shapeinfer.load({"inputs": inputs, "layers": list(layers)}, registry=registry).infer()
    return {node.name: found for node, found in walk_of(result).records.items()}


def squared(name, source):
    return {"name": name, "type": "Square", "domain": "acme", "inputs": [source]}


def test_equal_layers_each_have_their_records():
    flat = {"name": "flat", "type": "Reshape", "params": {"dim": [0, 2, -1]}, "inputs": ["b"]}
    assert records({"x": ["N", 4]}, squared("a", "x"), squared("b", "a"), flat) == {
        "a": (Macs((N, 4, 4)),),
        "b": (Macs((N, 4, 4)),),
        "flat": (ReshapeTarget((N, 4), (0, 2, -1), zero_copies=True),),
    }


def test_a_failed_layer_leaves_no_record():
    assert records({"x": [3, 1], "y": [3, 2]}, squared("a", "x"), squared("b", "y")) == {"b": (Macs((3, 2, 2)),)}
