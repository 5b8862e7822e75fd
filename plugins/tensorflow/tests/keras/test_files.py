"""Reading models: names, unknown types, limits and broken files."""

import io
import json
import sys
import zipfile
from types import SimpleNamespace

import pytest

import shapeinfer
from shapeinfer import Dialect, InvalidRequestError, Limits, TooLargeError, UnreadableModelError, hookimpl


def tensor(layer, call=0, shape=None):
    config = {"shape": shape, "dtype": "float32", "keras_history": [layer, call, 0]}
    return {"class_name": "__keras_tensor__", "config": config}


def layer(class_name, name, *calls, module="keras.layers", **config):
    nodes = [{"args": [given], "kwargs": {}} for given in calls]
    entry = {"module": module, "class_name": class_name, "config": {"name": name} | config}
    return entry | {"name": name, "inbound_nodes": nodes}


def functional(name, layers, output, *calls, shape=(None, None, 4)):
    first = layer("InputLayer", "x", batch_shape=list(shape), dtype="float32")
    return layer("Functional", name, *calls, layers=[first, *layers], input_layers=["x", 0, 0], output_layers=output)


def archive(config, folder="", method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as file:
        file.writestr(f"{folder}metadata.json", "{}")
        file.writestr(f"{folder}config.json", json.dumps(config))
    return buffer.getvalue()


def chain(*layers):
    return functional("model", layers, [layers[-1]["name"], 0, 0])


CONV = layer("Conv1D", "conv", tensor("x"), filters=4, kernel_size=3) | {
    "build_config": {"input_shape": [None, None, 4]}
}
TOWER = functional("tower", [CONV], ["conv", 0, 0], tensor("x"), tensor("tower"))
TWICE = functional("model", [TOWER], ["tower", 2, 0])


@pytest.mark.parametrize(
    "data",
    [
        archive(TWICE),
        archive(TWICE, "model/", zipfile.ZIP_DEFLATED),
        json.dumps(TWICE).encode(),
        json.dumps(TWICE, indent=2, sort_keys=True).encode("utf-16"),
    ],
    ids=["archive", "zipped again", "json", "json in utf-16"],
)
def test_each_call_of_a_nested_model_has_its_own_tensors(data):
    result = shapeinfer.load(data).infer((2, 9, 4))
    assert result.format == "keras"
    assert [result[name].shape[1] for name in ("tower/conv", "tower", "tower#2/conv", "tower#2")] == [7, 7, 5, 5]


def test_an_error_names_the_call_and_the_module():
    (problem,) = shapeinfer.load(archive(TWICE)).infer((2, 4, 4)).problems
    assert problem.layer == "tower#2/conv"
    assert "in module tower.conv" in problem.message


def test_shared_weights_count_once_and_their_work_each_time():
    cost = shapeinfer.load(archive(TWICE)).cost((2, 9, 4))
    assert (cost.parameters, cost.macs, cost.complete) == (3 * 4 * 4 + 4, 2 * (7 + 5) * 3 * 4 * 4, True)


def test_weights_fix_the_channels_that_they_were_built_for():
    (problem,) = shapeinfer.load(archive(chain(CONV))).infer((2, 9, 5)).problems
    assert "built for a size of 4" in problem.message


def test_a_sequential_model_that_was_never_built_takes_any_input():
    config = layer("Sequential", "model", module="keras", layers=[layer("Dense", "dense", units=2)])
    assert shapeinfer.load(archive(config)).infer((5, 3))["dense"].shape == (5, 2)


def test_a_class_of_the_users_own_is_not_taken_for_that_of_keras():
    own = layer("Dense", "own", tensor("x"), module="this", units=7)
    data = archive(chain(own, layer("Flatten", "flat", tensor("own", shape=[None, 2, 3]))))
    result = shapeinfer.load(data).infer()
    (problem,) = result.problems
    assert (problem.code, problem.layer) == ("unknown_type", "own")
    assert "Custom>Dense" in problem.message
    assert result["flat"].shape[1] == 6  # from the shape that the file notes
    assert "this" not in sys.modules

    keras = Dialect("keras")
    keras.unary("Custom>Dense", ignored=["name", "units"])
    plugin = SimpleNamespace(shapeinfer_rules=hookimpl(lambda: keras.rules))
    result = shapeinfer.load(data, registry=shapeinfer.default_registry().with_plugins({"own": plugin})).infer(
        (2, 5, 4)
    )
    assert not result.problems
    assert result["flat"].shape == (2, 20)


def test_it_has_no_place_for_shapes_and_can_not_be_rewritten():
    model = shapeinfer.load(archive(TWICE))
    with pytest.raises(InvalidRequestError, match="the keras format has no place"):
        model.annotate(model.infer())
    with pytest.raises(shapeinfer.ShapeInferError, match="the keras format can't be rewritten"):
        model.reshape((1, 9, 4))


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (chain(layer("ReLU", "a", tensor("nothing"))), "which nothing produces"),
        (chain(layer("ReLU", "a", tensor("b")), layer("ReLU", "b", tensor("a"))), "cycle"),
        (chain(CONV, CONV), "two layers are named 'conv'"),
        (chain(layer("ReLU", "a", tensor("x", call=-1))), r"expected \[layer, call, output\]"),
        (chain(CONV | {"inbound_nodes": [[["x", 0, 0, {}]]]}), "from Keras 2"),
        (functional("model", [], ["x", 0, 0], shape=[None, "4"]), "batch_shape"),
        (layer("Sequential", "model", layers=[]), "a model's layers"),
        (layer("Net", "model", module="__main__"), "'Net' is no Sequential or Functional model"),
        ([], "a model's config"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_model_is_refused(config, message):
    with pytest.raises(UnreadableModelError, match=message):
        shapeinfer.load(archive(config))


@pytest.mark.parametrize(
    "text", ["// mine\n" + json.dumps(TWICE), json.dumps(TWICE)[:-1] + ",}"], ids=["comment", "comma"]
)
def test_text_that_keras_would_not_read_is_refused(text):
    with pytest.raises(UnreadableModelError, match="no valid JSON"):
        shapeinfer.load(text.encode())


def test_an_operand_that_is_no_number_is_unknown():
    add = layer("Add", "add", module="keras.src.ops.numpy")
    add["inbound_nodes"] = [{"args": [tensor("x"), {}], "kwargs": {}}]
    assert shapeinfer.load(archive(chain(add))).infer()["add"].shape is None


def test_wrappers_nest_only_so_deep():
    wrapper = layer("ReLU", "inner")
    for _ in range(300):
        wrapper = layer("TimeDistributed", "outer", tensor("x"), layer=wrapper)
    with pytest.raises(TooLargeError, match="SHAPEINFER_MAX_NESTING"):
        shapeinfer.load(archive(chain(wrapper)))


def nested(depth, calls):
    """Models in one another, of which each calls the next this often."""
    inner = layer("ReLU", "inner", tensor("x"))
    for _ in range(depth):
        inner = functional("inner", [inner], ["inner", 0, 0], *[tensor("x")] * calls)
    return inner


def test_limits():
    assert not shapeinfer.load(archive(nested(32, 1))).infer().problems
    with pytest.raises(TooLargeError, match="SHAPEINFER_MAX_NESTING"):
        shapeinfer.load(archive(nested(33, 1)))
    with pytest.raises(TooLargeError, match="SHAPEINFER_MAX_LAYERS"):
        shapeinfer.load(archive(nested(30, 2)))  # a small file, of a billion calls
    with Limits(max_member_bytes=100).in_force(), pytest.raises(TooLargeError, match="SHAPEINFER_MAX_MEMBER_BYTES"):
        shapeinfer.load(archive(TWICE, method=zipfile.ZIP_DEFLATED))
