"""Keras models. An input is a model's JSON, which is read as it is or from an archive."""

from __future__ import annotations

import io
import json
import zipfile
from collections.abc import Iterator
from random import Random
from typing import Any

import shapeinfer
from fuzz import values
from fuzz.checks import choices_for, exercise_model
from fuzz.target import ROOT, Target


def _seeds() -> Iterator[bytes]:
    for path in sorted((ROOT / "plugins/tensorflow/tests/keras/recorded").glob("*.json")):
        yield json.dumps(json.loads(path.read_bytes())["config"]).encode()


def _layers(model: Any) -> Iterator[Any]:
    for layer in model["config"]["layers"]:
        yield layer
        if "layers" in layer["config"]:
            yield from _layers(layer)


def _mutate(rng: Random, data: bytes) -> bytes:
    model, roll = json.loads(data), rng.random()
    layers = list(_layers(model))
    layer = rng.choice(layers)
    if roll < 0.25:
        rule = rng.choice(shapeinfer.default_registry().rules("keras"))
        module, _, name = rule.name.rpartition(".")
        params = (rule.example or {}).get("params", {})
        layer.update(module=f"keras.src.{module or 'layers'}", class_name=name, config=params | {"name": "new"})
    elif roll < 0.45:
        key = rng.choice(["inbound_nodes", "build_config", "config"])
        layer[key] = rng.choice(layers).get(key)
    elif roll < 0.8:
        values.mutate(rng, layer)
    else:
        values.mutate(rng, model)
    return json.dumps(model).encode()


def _run(data: bytes) -> None:
    rng = choices_for(data)
    if rng.random() < 0.5:
        exercise_model(data)
        return
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("metadata.json", "{}")
        archive.writestr("config.json", data)
    packed = bytearray(buffer.getvalue())
    if rng.random() < 0.1:
        packed[-rng.randrange(1, 130)] = rng.randrange(256)  # in the directory at the archive's end
    exercise_model(bytes(packed))


TARGET = Target(_seeds, _mutate, _run, raw_share=0.05)
