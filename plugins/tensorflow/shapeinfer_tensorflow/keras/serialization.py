"""Objects as Keras writes them into JSON: each has a `module`, a `class_name` and a `config`.

These only name a type. No module is imported, and no function's bytecode is looked at.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from shapeinfer import Registry, get_limits

DOMAIN = "keras"

_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_FOR_TRAINING = ("_initializer", "_regularizer", "_constraint")
_INNER_OBJECTS = ("layer", "backward_layer", "cell", "cells", "layers", "activation")


def is_object(value: Any) -> bool:
    return isinstance(value, Mapping) and isinstance(value.get("class_name"), str)


def type_of(entry: Mapping[str, Any]) -> str:
    """The type of a layer or an operation, in our domain.

    A class of the user's own may be called like one of Keras's, so it goes by its registered name, `Package>Class`.
    """
    name, module = entry["class_name"], entry.get("module", "keras.layers")
    if name == "function":
        name = str(entry.get("config"))
    if not isinstance(module, str) or module.partition(".")[0] != "keras":
        registered = entry.get("registered_name")
        if isinstance(registered, str) and ">" in registered:
            return registered
        return str(name) if ">" in name else f"Custom>{name}"
    if module == "keras.src.ops.image":
        return f"ops.image.{_snake_case(name)}"
    if module == "keras.src.activations.activations":
        return f"ops.{name.lower()}"
    if module.startswith(("keras.src.ops", "keras.ops")):
        return f"ops.{_snake_case(name)}"
    return str(name)


def _snake_case(name: str) -> str:
    return _WORD_START.sub("_", name).lower()


def params_of(entry: Mapping[str, Any], registry: Registry) -> dict[str, Any]:
    """An object's parameters for its rule."""
    config = entry.get("config")
    if not isinstance(config, Mapping):
        return {}
    rules = registry.versions(type_of(entry), DOMAIN)
    if not rules or "build_config" not in rules[0].params.model_fields:
        keeps_name = not rules or ">" in rules[0].name or rules[0].name == "Lambda"
        return {key: value for key, value in config.items() if keeps_name or key != "name"}
    # Without these, most layers of a model equal an earlier one, and share its answers.
    params = {key: value for key, value in config.items() if key != "name" and not key.endswith(_FOR_TRAINING)}
    params["build_config"] = entry.get("build_config")
    return params


def is_known(entry: Any, registry: Registry, depth: int = 0) -> bool:
    """Whether an object has a rule, and so has each layer and function inside it."""
    if isinstance(entry, list):
        return all(is_known(item, registry, depth) for item in entry if is_object(item))
    if not is_object(entry):
        return True
    get_limits().check("max_nesting", depth, "the depth of nested layers")
    if not registry.versions(type_of(entry), DOMAIN):
        return False
    config = entry.get("config")
    if not isinstance(config, Mapping):
        return True
    return all(is_known(config[key], registry, depth + 1) for key in _INNER_OBJECTS if key in config)


def array_shape(value: Any) -> tuple[int, ...]:
    """The shape of a number, of nested lists, or of a serialized array."""
    if is_object(value) and isinstance(value.get("config"), Mapping):
        value = value["config"].get("value")
    value = value.tolist() if hasattr(value, "tolist") else value
    shape = []
    while isinstance(value, list | tuple):
        shape.append(len(value))
        value = value[0] if value else None
    return tuple(shape)
