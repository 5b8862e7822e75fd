"""A result's `in`, iteration and indexing agree."""

import pickle

import pytest

import shapeinfer


@shapeinfer.rule("Sink", domain="test")
def sink(ctx, params, x):
    return []


class Plugin:
    @shapeinfer.hookimpl
    def shapeinfer_rules(self):
        return [sink]


@pytest.fixture(params=["inferred", "evaluated", "pickled"])
def result(request):
    layers = [
        {"name": "act", "type": "ReLU", "inputs": ["x"]},
        {"name": "halves", "type": "onnx/Split", "inputs": ["act"], "params": {"axis": 1, "num_outputs": 2}},
        {"name": "end", "type": "test/Sink", "inputs": ["act"]},
    ]
    registry = shapeinfer.default_registry().with_plugins({"test": Plugin()})
    model = shapeinfer.load({"inputs": {"x": ["N", 4]}, "layers": layers}, registry=registry)
    if request.param == "evaluated":
        return model.compile()({"N": 3})
    return model.infer() if request.param == "inferred" else pickle.loads(pickle.dumps(model.infer()))


def test_iteration_gives_each_tensor_once(result):
    assert sorted(result) == ["act:0", "halves:0", "halves:1", "x"]
    assert all(name in result and result[name] == result.tensors[name] for name in result)


@pytest.mark.parametrize("name", ["act", "halves"])
def test_a_short_name_is_in_it_too(result, name):
    assert name in result
    assert result[name] == result[f"{name}:0"]


@pytest.mark.parametrize("name", ["", "ac", "act:1", "halves:2", "end", "end:0", 0, None, ["act"]])
def test_what_is_not_in_it_cannot_be_indexed(result, name):
    assert name not in result
    with pytest.raises(KeyError):
        result[name]
