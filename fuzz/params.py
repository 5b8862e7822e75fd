"""Any rule of any domain. An input is a single-layer request, as JSON."""

from __future__ import annotations

import copy
import json
from collections.abc import Iterator
from functools import cache
from math import prod
from random import Random
from typing import Any

import shapeinfer
from fuzz import values
from fuzz.checks import check_answer, refusals_allowed
from fuzz.target import Target
from shapeinfer import Rule


@cache
def examples(domain: str | None = None) -> list[dict[str, Any]]:
    """The example of each version of each rule, as a request whose inputs are all objects."""
    registry = shapeinfer.default_registry()
    requests = []
    for newest in registry.rules(domain):
        for rule in registry.versions(newest.name, newest.domain):
            request = json.loads(json.dumps({"params": {}, "inputs": []} | dict(rule.example or {})))
            request["inputs"] = [{"shape": one} if isinstance(one, list) else one for one in request["inputs"]]
            version = None if rule is newest else rule.since
            requests.append({"type": rule.name, "domain": rule.domain, "version": version} | request)
    return requests


def _listed(schema: Any) -> Iterator[Any]:
    """The words and defaults that a JSON Schema names."""
    if isinstance(schema, dict):
        yield from schema.get("enum", ())
        yield from (schema[key] for key in ("const", "default") if key in schema)
        schema = list(schema.values())
    if isinstance(schema, list):
        for part in schema:
            yield from _listed(part)


@cache
def _fields(rule: Rule) -> list[tuple[str, list[Any]]]:
    properties = rule.params.model_json_schema().get("properties", {})
    return [(name, list(_listed(schema))) for name, schema in properties.items()]


def some_parameter(rng: Random, type: str, domain: str) -> dict[str, Any]:
    """One of a type's parameters, if it has any, with a value that it may well take."""
    rules = shapeinfer.default_registry().versions(type, domain)
    if not rules or not (fields := _fields(rng.choice(rules))):
        return {}
    name, listed = rng.choice(fields)
    if listed and rng.random() < (0.8 if len(listed) > 2 else 0.1):
        return {name: copy.deepcopy(rng.choice(listed))}
    return {name: values.integer(rng) if rng.random() < 0.4 else values.anything(rng)}


def mutate_layer(rng: Random, layer: dict[str, Any]) -> None:
    inputs, roll = layer["inputs"], rng.random()
    if roll < 0.22:
        layer.setdefault("params", {}).update(some_parameter(rng, layer["type"], layer.get("domain", "ie")))
    elif roll < 0.34:
        values.mutate(rng, layer.get("params"))
    elif roll < 0.37:
        layer[rng.choice(("num_outputs", "num_outputs", "version"))] = abs(values.integer(rng))
    elif roll < 0.43 or not inputs:
        inputs.append(rng.choice((None, values.tensor(rng), copy.deepcopy(rng.choice(inputs or [None])))))
    elif roll < 0.5:
        inputs[rng.randrange(len(inputs))] = values.tensor(rng)
    elif roll < 0.7:
        _rename_size(rng, [given for given in inputs if isinstance(given, dict)])
    elif roll < 0.8 and isinstance(given := rng.choice(inputs), dict):
        _change_value(rng, given)
    else:
        values.mutate(rng, inputs)


def _rename_size(rng: Random, tensors: list[dict[str, Any]]) -> None:
    """Sizes that are equal mostly have to be, so they change together."""
    shapes = [tensor["shape"] for tensor in tensors if tensor.get("shape") and "value" not in tensor]
    if shapes:
        old, new = rng.choice(rng.choice(shapes)), values.dim(rng)
        for shape in shapes:
            shape[:] = [new if size == old else size for size in shape]


def _change_value(rng: Random, tensor: dict[str, Any]) -> None:
    if not tensor.get("value"):
        shape = [rng.choice((1, 1, 2, 3)) for _ in (tensor.get("shape") or ())[:2]]
        tensor.update(shape=shape, value=[1] * prod(shape))
    value = tensor["value"]
    value[rng.randrange(len(value))] = rng.choice((values.integer, values.real, values.dim))(rng)


def _mutate(rng: Random, data: bytes) -> bytes:
    # The corpus drifts towards the rules with the most branches; this keeps the others in play.
    request = copy.deepcopy(rng.choice(examples())) if rng.random() < 0.2 else json.loads(data)
    for _ in range(rng.choice((1, 1, 2, 3))):
        mutate_layer(rng, request)
    return json.dumps(request).encode()


def _run(data: bytes) -> None:
    try:
        request = json.loads(data)
        arguments = request["type"], request["inputs"], request.get("params")
    except (ValueError, LookupError, TypeError, RecursionError):
        return
    options = {key: request[key] for key in ("domain", "version", "num_outputs") if key in request}
    with refusals_allowed():
        check_answer(shapeinfer.infer(*arguments, **options).to_json())


TARGET = Target(lambda: (json.dumps(request).encode() for request in examples()), _mutate, _run, raw_share=0.05)
