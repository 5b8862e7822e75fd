"""ONNX models: binary, and each of the text encodings."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from random import Random
from typing import Any

import onnx
from onnx import TensorProto, helper

from fuzz import values
from fuzz.checks import exercise_model
from fuzz.params import examples, mutate_layer
from fuzz.target import ROOT, Target

_DOMAINS = {"onnx": "", "ai.onnx.ml": "ai.onnx.ml", "com.microsoft": "com.microsoft"}
_TEXT_ENCODINGS = ("onnxtxt", "textproto", "json")
_ELEMENT_TYPES = {"int64": TensorProto.INT64, "int32": TensorProto.INT32, "bool": TensorProto.BOOL}


def _one_node(request: dict[str, Any]) -> bytes:
    """A request as a model. An input with a value is an initializer."""
    domain, names, inputs, constants = _DOMAINS[request["domain"]], [], [], []
    for index, given in enumerate(request["inputs"]):
        names.append(f"x{index}" if given else "")
        if given and (value := given.get("value")) is not None:
            numbers = value if isinstance(value, list) else [value]
            type = TensorProto.INT64 if all(isinstance(number, int) for number in numbers) else TensorProto.FLOAT
            shape = given.get("shape", [len(numbers)] if numbers is value else [])
            constants.append(helper.make_tensor(names[-1], type, shape, numbers))
        elif given:
            type = _ELEMENT_TYPES.get(given.get("dtype"), TensorProto.FLOAT)
            inputs.append(helper.make_tensor_value_info(names[-1], type, given.get("shape")))
    outputs = [f"y{index}" for index in range(request.get("num_outputs") or 1)[:8]]
    node = helper.make_node(request["type"], names, outputs, domain=domain, **request["params"])
    graph = helper.make_graph([node], "g", inputs, list(map(helper.make_empty_tensor_value_info, outputs)), constants)
    opset = helper.make_opsetid(domain, request["version"] or (1 if domain else 23))
    return bytes(helper.make_model(graph, opset_imports=[opset]).SerializeToString())


def _encoded(model: onnx.ModelProto, encoding: str) -> bytes:
    return bytes(onnx.serialization.registry.get(encoding).serialize_proto(model))


def _seeds() -> Iterator[bytes]:
    yield (ROOT / "examples/unet.onnx").read_bytes()
    for index, path in enumerate(sorted((ROOT / "plugins/onnx/tests/models/edges").glob("*.onnxtxt"))):
        model = onnx.parser.parse_model(path.read_text())
        yield path.read_bytes()
        yield model.SerializeToString()
        if index < 2:
            yield _encoded(model, _TEXT_ENCODINGS[index + 1])


def _messages(message: Any) -> Iterator[Any]:
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            parts = value if field.is_repeated else [value]
            for part in parts:
                yield from _messages(part)


def _scalar(rng: Random, field: Any, old: Any, messages: list[Any]) -> Any:
    if field.type == field.TYPE_STRING:
        names = [name for message in messages if isinstance(message, onnx.NodeProto) for name in message.output]
        if field.name == "op_type" and rng.random() < 0.8:
            return rng.choice(examples("onnx"))["type"]
        if field.name == "dim_param":
            return str(values.dim(rng))
        return rng.choice((*names, "", "location", "offset")) if rng.random() < 0.6 else values.text(rng, old or "")
    if field.type == field.TYPE_BYTES:
        return rng.choice((rng.randbytes(rng.choice((0, 1, 4, 8, 16))), b"\xff" * len(old or b"")))
    if field.type in (field.TYPE_FLOAT, field.TYPE_DOUBLE):
        return values.real(rng)
    return rng.randint(0, 28) if field.name.endswith(("type", "version")) else values.integer(rng)


def _mutate_field(rng: Random, model: onnx.ModelProto) -> None:
    """Change any field of any message: mostly one that is set."""
    messages = list(_messages(model))
    message, roll = rng.choice(messages), rng.random()
    present = [field for field, _ in message.ListFields()]
    field = rng.choice(present if present and rng.random() < 0.75 else list(message.DESCRIPTOR.fields))
    old = getattr(message, field.name)
    if roll < 0.08:
        message.ClearField(field.name)
    elif field.is_repeated and old and roll < 0.2:
        del old[rng.randrange(len(old))]
    elif field.message_type:
        alike = [copy.deepcopy(other) for other in messages if other.DESCRIPTOR is field.message_type][:20]
        part = old.add() if field.is_repeated else old
        part.SetInParent()
        if alike:
            part.CopyFrom(rng.choice(alike))
    elif not field.is_repeated:
        setattr(message, field.name, _scalar(rng, field, old, messages))
    elif old and roll < 0.8:
        at = rng.randrange(len(old))
        old[at] = _scalar(rng, field, old[at], messages)
    else:
        old.append(_scalar(rng, field, None, messages))


def _mutate(rng: Random, data: bytes) -> bytes:
    if rng.random() < 0.07:
        request = copy.deepcopy(rng.choice(examples(rng.choice(("onnx", "onnx", *_DOMAINS)))))
        mutate_layer(rng, request)
        return _one_node(request)
    if data[:1] != b"\x08":  # the field that a binary model starts with
        return values.text(rng, data.decode()).encode()
    model = onnx.ModelProto.FromString(data)
    for _ in range(rng.choice((1, 1, 2, 3))):
        _mutate_field(rng, model)
    return _encoded(model, rng.choice(_TEXT_ENCODINGS[1:]) if rng.random() < 0.03 else "protobuf")


TARGET = Target(_seeds, _mutate, exercise_model, raw_share=0.25)
