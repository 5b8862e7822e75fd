"""Running seeded requests in real Keras, on TensorFlow's CPU kernels.

With SHAPEINFER_RECORD=1, the first answers of each test go into plugins/tensorflow/tests/keras/recorded, for the tests
that have no Keras. KERAS_TRIES sets how many requests each test makes.
"""

import json
import os
import random
import warnings
import zipfile

import keras
import tensorflow as tf

import keras_cases
import shapeinfer
from harness import ROOT

TRIES = int(os.environ.get("KERAS_TRIES", "5"))
RECORDED = ROOT / "plugins" / "tensorflow" / "tests" / "keras" / "recorded"
RECORDED_TRIES = 3

_CALL_ARGUMENTS = ("return_attention_scores", "use_causal_mask", "reverse", "training")
_LAYERS_OF_LISTS = (keras.layers.Add.__base__, keras.layers.HashedCrossing)
_CELLS = (keras.layers.SimpleRNNCell, keras.layers.GRUCell, keras.layers.LSTMCell)
REFUSALS = (ValueError, TypeError, IndexError, KeyError, RuntimeError, ZeroDivisionError, tf.errors.OpError)


def tensor(*shape, dtype="float32"):
    """An input of a request. It holds zeros when it is run."""
    return {"shape": list(shape), "dtype": dtype}


def sizes(rng, rank, most=5):
    return [rng.randint(1, most) for _ in range(rank)]


def spoiled(rng, shape, chance=0.15):
    """The shape, or now and then one with another size or rank."""
    shape, roll = list(shape), rng.random() / chance
    if roll < 0.7 and shape:
        shape[rng.randrange(len(shape))] = rng.choice([1, 1, 2, 3, 6])
    elif roll < 0.85:
        shape.append(2)
    elif roll < 1 and len(shape) > 1:
        shape.pop()
    return shape


def some(rng, **choices):
    """About half of these arguments, each with one of its values."""
    return {name: rng.choice(values) for name, values in choices.items() if rng.random() < 0.5}


def inner(name, **config):
    """A layer that is an argument of another."""
    return {"module": "keras.layers", "class_name": name, "config": config}


def compare(family, type, draw):
    """Compare our answers for a type with Keras's, on requests that `draw(rng)` gives as `(params, inputs)`."""
    rng = random.Random(type)
    working, failing = [], []
    while len(working) + len(failing) < TRIES or not working:
        assert working or len(failing) < 30, f"no request for {type} is valid, such as {failing[-1]}"
        params, inputs = draw(rng)
        request = {"domain": "keras", "type": type, "params": params, "inputs": inputs}
        with warnings.catch_warnings(action="ignore"):
            expect = outcome(request)
            keras_cases.check(request, expect)
            if not expect.get("error") and len(working) % 4 == 0:
                check_as_model(request, expect)
        (failing if expect.get("error") else working).append({"request": request, "expect": expect})
    if os.environ.get("SHAPEINFER_RECORD"):
        record(family, type, working[: RECORDED_TRIES - 1] + failing[:1])


def outcome(request):
    try:
        outputs, layer = call(request, [given and made(given) for given in request["inputs"]])
    except REFUSALS:
        return {"error": True}
    expect = {"shapes": [list(output.shape) for output in outputs], "dtypes": [output.dtype.name for output in outputs]}
    return expect if layer is None else expect | {"parameters": layer.count_params()}


def check_as_model(request, expect):
    """Assert that the same call, saved as a model, gives the same. This tests the reader, and each `get_config()`."""
    arguments, inputs = [], []
    for given in request["inputs"]:
        if given is None or "value" in given:
            arguments.append(given and made(given))
        else:
            inputs.append(keras.Input(batch_shape=given["shape"], dtype=given["dtype"]))
            arguments.append(inputs[-1])
    try:
        outputs, _ = call(request, arguments)
        text = keras.Model(inputs, outputs).to_json()
    except (*REFUSALS, AttributeError, NotImplementedError):
        return  # Keras's own shape inference refuses some calls that work
    result = shapeinfer.load(text.encode()).infer()
    assert not result.problems, f"{request}: {result.problems}"
    found = [(list(output.shape), output.dtype) for output in result.outputs.values()]
    if not any(isinstance(size, shapeinfer.dims.Expr) for shape, _ in found for size in shape):
        assert found == list(zip(expect["shapes"], expect["dtypes"], strict=True)), request


def made(given):
    if given["dtype"] is None:  # a Python number
        return given["value"][0]
    if "value" in given:
        return tf.constant(given["value"], given["dtype"], given["shape"])
    return tf.fill(given["shape"], "a b") if given["dtype"] == "string" else tf.zeros(given["shape"], given["dtype"])


def as_argument(value):
    if isinstance(value, dict) and "class_name" in value:
        return keras.saving.deserialize_keras_object(json.loads(json.dumps(value)))
    return list(map(as_argument, value)) if isinstance(value, list) else value


def call(request, tensors):
    """The outputs, and the layer if the type is one."""
    params = {name: as_argument(value) for name, value in request["params"].items()}
    slots = shapeinfer.default_registry().find(request["type"], "keras").inputs
    if request["type"].startswith("ops."):
        return keras.tree.flatten(call_operation(request["type"], params, slots, tensors)), None
    arguments = {name: params.pop(name) for name in _CALL_ARGUMENTS if name in params}
    if params.pop("masked", False):
        *tensors, arguments["mask"] = tensors
    build_config = params.pop("build_config", None)
    layer = getattr(keras.layers, request["type"], None) or getattr(keras, request["type"])
    layer = layer(**params)
    if build_config:
        layer.build_from_config(keras.tree.lists_to_tuples(build_config))
    return keras.tree.flatten(call_layer(layer, arguments, slots, tensors)), layer


def call_layer(layer, arguments, slots, tensors):
    first, *rest = tensors
    if isinstance(layer, _LAYERS_OF_LISTS):
        return layer(tensors)
    if isinstance(layer, keras.layers.Attention):
        return layer([given for given in tensors[:3] if given is not None], mask=tensors[3:] or None, **arguments)
    if isinstance(layer, _CELLS):
        return layer(first, rest)
    if slots[-1].name == "initial_state":
        return layer(first, initial_state=rest or None, **arguments)
    return layer(first, **{slot.name: given for slot, given in zip(slots[1:], rest, strict=False)}, **arguments)


def call_operation(type, params, slots, tensors):
    for name in ("strides", "dilation_rate"):
        if isinstance(params.get(name), list):
            params[name] = tuple(params[name])
    function = keras
    for part in type.split("."):
        function = getattr(function, part)
    if type == "ops.einsum":
        return function(params["subscripts"], *tensors)
    if type == "ops.get_item":
        return function(*tensors, tuple(params["key"]))
    if type == "ops.rearrange":
        return function(*tensors, params["pattern"], **params["axes_lengths"])
    takes_list = slots[-1].variadic or slots[-1].name == "imaginary"
    return function(tensors, **params) if takes_list else function(*tensors, **params)


def record(family, type, cases):
    """Replace a type's lines in its family's file."""
    path = RECORDED / f"{family}.jsonl"
    old = [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []
    kept = [case for case in old if case["request"]["type"] != type]
    ordered = sorted(kept + cases, key=lambda case: case["request"]["type"])
    path.write_text("".join(json.dumps(case, separators=(",", ":")) + "\n" for case in ordered))


def record_model(name, path, parameters, runs, outputs):
    """Keep a saved model's config, with what Keras gave for each run's inputs: its outputs, or None for an error."""
    if not os.environ.get("SHAPEINFER_RECORD"):
        return
    with zipfile.ZipFile(path) as archive:
        config = json.loads(archive.read("config.json"))
    recorded = {"parameters": parameters, "runs": list(zip(runs, outputs, strict=True)), "config": config}
    (RECORDED / f"{name}.json").write_text(json.dumps(recorded, separators=(",", ":")) + "\n")
