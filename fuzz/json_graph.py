"""JSON graphs."""

from __future__ import annotations

import copy
import json
from collections.abc import Iterator
from random import Random
from typing import Any

from fuzz import values
from fuzz.checks import exercise_model
from fuzz.params import examples, mutate_layer
from fuzz.target import ROOT, Target


def _append(graph: dict[str, Any], request: dict[str, Any], first: str | None = None) -> None:
    """Add a request as a layer, whose first input may be a tensor of the graph."""
    layer: dict[str, Any] = copy.deepcopy(request) | {"name": f"l{len(graph['layers'])}"}
    for index, given in enumerate(layer["inputs"]):
        if first and not index:
            layer["inputs"][0] = first
        elif given and "value" not in given:
            layer["inputs"][index] = name = f"{layer['name']}x{index}"
            graph["inputs"][name] = given
    graph["layers"].append(layer)


def _seeds() -> Iterator[bytes]:
    yield (ROOT / "examples/unet.json").read_bytes()
    yield (ROOT / "tests/formats/fixtures/graph-v1.json").read_bytes()
    for index, request in enumerate(examples()):
        if index % 8 == 0 or "layers" in json.dumps(request):
            graph: dict[str, Any] = {"inputs": {}, "layers": []}
            _append(graph, request)
            yield json.dumps(graph).encode()


def _mutate(rng: Random, data: bytes) -> bytes:
    graph, roll = json.loads(data), rng.random()
    if roll < 0.2:
        _append(graph, rng.choice(examples()), rng.choice(graph["layers"][-2:])["name"])
    elif roll < 0.4:
        mutate_layer(rng, rng.choice(graph["layers"]))
    elif roll < 0.6:
        shape = rng.choice(list(graph["inputs"].values()))["shape"]
        shape[rng.randrange(len(shape))] = values.dim(rng)
    else:
        values.mutate(rng, graph)
    return json.dumps(graph).encode()


TARGET = Target(_seeds, _mutate, exercise_model, raw_share=0.2)
