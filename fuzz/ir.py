"""IR files, legacy and of versions 10 and 11. An input is the XML, then maybe a separator and the .bin."""

from __future__ import annotations

import copy
import struct
from collections.abc import Iterator
from random import Random
from typing import Any
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

from fuzz import values
from fuzz.checks import exercise_model
from fuzz.params import examples, mutate_layer, some_parameter
from fuzz.target import ROOT, Target

_SEPARATOR = b"\n--bin--\n"
_TYPES = (
    "FP32",
    "FP16",
    "I32",
    "I64",
    "U8",
    "BIN",
    "f32",
    "f16",
    "bf16",
    "i64",
    "i32",
    "u4",
    "u1",
    "boolean",
    "string",
)


def _text(value: Any) -> str:
    return ",".join(map(_text, value)) if isinstance(value, list) else str(value)


def _add_port(side: Element, id: int, shape: list[Any]) -> None:
    port = SubElement(side, "port", id=str(id))
    for size in shape:
        SubElement(port, "dim").text = str(size if isinstance(size, int) else -1)


def _one_layer(request: dict[str, Any]) -> bytes:
    """A request as a file. An input with a value is a constant."""
    legacy = request["domain"] == "ie"
    net = Element("net", name="one", version="6" if legacy else "11")
    layers, edges, weights = SubElement(net, "layers"), SubElement(net, "edges"), b""
    inputs = [given for given in request["inputs"] if given]
    last = Element("layer", id=str(len(inputs)), name="y", type=request["type"])
    last.attrib |= {"precision": "FP32"} if legacy else {"version": f"opset{request['version'] or 16}"}
    SubElement(last, "data", {name: _text(value) for name, value in request["params"].items()})
    reads, gives = SubElement(last, "input"), SubElement(last, "output")
    for id, given in enumerate(inputs):
        value = given.get("value")
        shape = given.get("shape", [len(value)] if isinstance(value, list) else []) or []
        numbers = value if isinstance(value, list) else [value]
        whole = all(isinstance(number, int) for number in numbers)
        if value is None:
            type = "Input" if legacy else "Parameter"
            content = b""
        else:
            type = "Const"
            code = "q" if whole else "f"
            content = struct.pack(f"<{len(numbers)}{code}", *numbers)
        place = {"offset": str(len(weights)), "size": str(len(content))}
        weights += content
        layer = SubElement(layers, "layer", id=str(id), name=f"x{id}", type=type)
        if legacy:
            layer.set("precision", "I64" if whole else "FP32")
            if value is not None:
                SubElement(SubElement(layer, "blobs"), "custom", place)
        else:
            layer.set("version", "opset1")
            data = {"shape": _text(shape), "element_type": "i64" if whole else "f32"}
            SubElement(layer, "data", data if value is None else data | place)
        _add_port(SubElement(layer, "output"), 0, shape)
        _add_port(reads, id, shape)
        ends = {"from-layer": id, "from-port": 0, "to-layer": len(inputs), "to-port": id}
        SubElement(edges, "edge", {name: str(end) for name, end in ends.items()})
    for index in range(request.get("num_outputs") or 1)[:8]:
        _add_port(gives, len(inputs) + index, [])
    layers.append(last)
    return bytes(tostring(net)) + _SEPARATOR + weights


def _requests() -> list[dict[str, Any]]:
    return examples("ie") + examples("openvino")


def _seeds() -> Iterator[bytes]:
    for path in (ROOT / "examples/tiny-legacy.xml", *sorted((ROOT / "fuzz/seeds").glob("*.xml"))):
        yield path.read_bytes()
        yield path.read_bytes() + _SEPARATOR + struct.pack("<4q", 1, 3, 0, -1)
    yield from (_one_layer(request) for request in _requests()[::6] if "'value'" in str(request))


def _mutate_element(rng: Random, root: Element) -> None:
    places = [(parent, child) for parent in root.iter() for child in parent]
    (parent, element), (_, other), roll = rng.choice(places), rng.choice(places), rng.random()
    if roll < 0.1:
        parent.remove(element)
    elif roll < 0.2:
        rng.choice((parent, other)).append(copy.deepcopy(element))
    elif roll < 0.25:
        root.set("version", str(rng.randint(0, 12)))
        root.set("batch", str(values.integer(rng)))
    elif roll < 0.4:
        layer = rng.choice(list(root.iter("layer")))
        data = layer.find("data")
        given = some_parameter(rng, layer.attrib["type"], "openvino" if "version" in layer.attrib else "ie")
        (SubElement(layer, "data") if data is None else data).attrib |= {k: _text(v) for k, v in given.items()}
    elif not element.attrib:
        element.text = values.text(rng, element.text or "")
    else:
        name = rng.choice(list(element.attrib))
        if roll < 0.47:
            del element.attrib[name]
        elif name in ("precision", "element_type") and roll < 0.9:
            element.set(name, rng.choice(_TYPES))
        elif roll < 0.65:
            element.set(name, rng.choice([alike.attrib[name] for alike in root.iter() if name in alike.attrib]))
        else:
            element.set(name, values.text(rng, element.attrib[name]))


def _mutate(rng: Random, data: bytes) -> bytes:
    xml, separator, weights = data.partition(_SEPARATOR)
    roll = rng.random()
    if roll < 0.07:
        request = copy.deepcopy(rng.choice(_requests()))
        mutate_layer(rng, request)
        return _one_layer(request)
    if roll < 0.1:
        return xml if separator else xml + _SEPARATOR + rng.randbytes(32)
    if roll < 0.2 and weights:
        at = rng.randrange(0, len(weights), 4)
        number = struct.pack("<Q", values.integer(rng) % 2**64)
        return xml + separator + weights[:at] + rng.choice((number, b"\0\0\x80\x7f", b"\xff" * 4)) + weights[at + 8 :]
    if b"<!ENTITY" in xml:
        return data
    root = fromstring(xml)
    _mutate_element(rng, root)
    return bytes(tostring(root)) + separator + weights


def _run(data: bytes) -> None:
    xml, separator, weights = data.partition(_SEPARATOR)
    exercise_model(xml, weights if separator else None)


TARGET = Target(_seeds, _mutate, _run, raw_share=0.2)
