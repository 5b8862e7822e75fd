"""The parts of a model's config, checked as they are read: its layers, their calls, and the tensors of those."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

import shapeinfer
from shapeinfer import UnreadableModelError
from shapeinfer.errors import quote
from shapeinfer_tensorflow.keras.serialization import is_object, type_of

Entry: TypeAlias = Mapping[str, Any]


class Port(NamedTuple):
    """One output of one call of a layer."""

    layer: str
    call: int
    output: int


class Call(NamedTuple):
    args: list[Any]
    kwargs: dict[str, Any]


def unreadable(what: str, expected: str, found: object) -> UnreadableModelError:
    return UnreadableModelError(f"{what}: expected {expected}, found {quote(found)}", expected=expected)


def subclassed_model(name: str) -> UnreadableModelError:
    return UnreadableModelError(
        f"{quote(name)} is no Sequential or Functional model, so its graph is in its code, which is never run. "
        "Make one with keras.Model(inputs, model.call(inputs)), or give the SavedModel that model.export() writes"
    )


def _from_keras_2() -> UnreadableModelError:
    return UnreadableModelError(
        "the model is from Keras 2. Load it in Keras 3, and save it again: "
        'keras.saving.load_model(path, compile=False).save("new.keras"), '
        "or for its JSON, keras.models.model_from_json(text).to_json()"
    )


def config_of(entry: Entry) -> Mapping[str, Any]:
    config = entry.get("config")
    return config if isinstance(config, Mapping) else {}


def is_functional(entry: Entry) -> bool:
    """A subclass that is made from inputs and outputs has the same config, so the class's name doesn't tell."""
    return config_of(entry).keys() >= {"layers", "input_layers", "output_layers"}


def is_model(entry: Entry) -> bool:
    return is_functional(entry) or type_of(entry) == "Sequential"


def layers_of(config: Mapping[str, Any]) -> dict[str, Entry]:
    """A model's layers by name."""
    entries = config.get("layers")
    if not isinstance(entries, list) or not entries:
        raise unreadable("a model's layers", "a list of them", entries)
    layers: dict[str, Entry] = {}
    for entry in entries:
        if not is_object(entry):
            raise unreadable("a layer", "an object with a class_name", entry)
        if "batch_input_shape" in config_of(entry):
            raise _from_keras_2()
        name = entry.get("name", config_of(entry).get("name"))
        if not isinstance(name, str) or not name or not name.isprintable():
            raise unreadable(f"the name of a layer of the class {quote(entry['class_name'])}", "a text", name)
        if name in layers:
            raise UnreadableModelError(f"two layers are named {quote(name)}", found=name)
        layers[name] = entry
    return layers


def calls_of(name: str, entry: Entry) -> list[Call]:
    nodes = entry.get("inbound_nodes", [])
    if not isinstance(nodes, list):
        raise unreadable(f"the inbound_nodes of layer {quote(name)}", "a list", nodes)
    calls = []
    for node in nodes:
        if isinstance(node, list):
            raise _from_keras_2()
        if not isinstance(node, dict) or type(node.get("args")) is not list or type(node.get("kwargs")) is not dict:
            raise unreadable(f"a call of layer {quote(name)}", "args and kwargs", node)
        calls.append(Call(node["args"], node["kwargs"]))
    return calls


def expanded_size(config: Mapping[str, Any], depth: int = 1) -> int:
    """How many layers a model has, with each call of a nested model written out."""
    shapeinfer.get_limits().check("max_nesting", depth, "the depth of nested models")
    total = 0
    for name, entry in layers_of(config).items():
        inner = expanded_size(config_of(entry), depth + 1) if is_model(entry) else 0
        total += max(len(calls_of(name, entry)), 1) * (inner + 1)
    return total


def is_tensor(value: Any) -> bool:
    return type(value) is dict and value.get("class_name") == "__keras_tensor__"


def port_of(history: Any) -> Port:
    match history:
        case [str(layer), int(call), int(output)] if call >= 0 and output >= 0:
            shapeinfer.get_limits().check("max_tensors_per_layer", output + 1, "the number of a layer's outputs")
            return Port(layer, int(call), int(output))
    raise unreadable("a tensor", "[layer, call, output]", history)


def port_of_tensor(tensor: Entry) -> Port:
    return port_of(config_of(tensor).get("keras_history"))


def leaves(value: Any, depth: int = 0) -> Iterator[Any]:
    """What lists and dicts hold, in Keras's order: a dict goes by its sorted keys. A serialized object is a leaf."""
    if isinstance(value, list):
        items = value
    elif isinstance(value, dict) and not is_object(value):
        items = [value[key] for key in sorted(value)]
    else:
        yield value
        return
    shapeinfer.get_limits().check("max_nesting", depth, "the depth of a call's arguments")
    for item in items:
        yield from leaves(item, depth + 1)


def ports_in(structure: Any, depth: int = 0) -> list[Port]:
    """A model's inputs or outputs, which are one port, or lists and dicts of them."""
    shapeinfer.get_limits().check("max_nesting", depth, "the depth of a model's inputs and outputs")
    if isinstance(structure, dict):
        structure = [structure[key] for key in sorted(structure, key=str)]
    if not isinstance(structure, list | tuple) or not structure or isinstance(structure[0], str):
        return [port_of(structure)]
    return [port for item in structure for port in ports_in(item, depth + 1)]
