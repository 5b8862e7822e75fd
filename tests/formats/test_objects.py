"""Formats that take objects in memory."""

import json
from dataclasses import replace
from fractions import Fraction
from types import SimpleNamespace

import pytest

import shapeinfer
from shapeinfer import InvalidRequestError, PluginError, hookimpl


def registry_with(*serializers):
    registry = shapeinfer.builtin_registry()
    json_format = next(format for format in registry.formats if format.name == "json")
    formats = [replace(json_format, name=f"own{i}", serialize=serialize) for i, serialize in enumerate(serializers)]
    return registry.with_plugins({"acme": SimpleNamespace(shapeinfer_formats=hookimpl(lambda: formats))})


def serialize(model):
    if isinstance(model, Fraction):
        return json.dumps({"inputs": {"x": [model.numerator, model.denominator]}, "layers": []}).encode()
    return None


def test_the_format_that_knows_an_object_reads_it():
    model = shapeinfer.load(Fraction(2, 3), registry=registry_with(lambda model: 1 / 0, serialize))
    assert (model.format, model.infer()["x"].shape) == ("own1", (2, 3))


def test_an_object_that_no_format_takes_is_refused():
    with pytest.raises(InvalidRequestError, match="expected a path or bytes"):
        shapeinfer.load(2.5, registry=registry_with(serialize))


def test_a_serializer_that_gives_no_bytes_is_blamed():
    with pytest.raises(PluginError, match="acme"):
        shapeinfer.load(2.5, registry=registry_with(str))
