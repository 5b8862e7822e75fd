"""OpenVINO itself, as the truth, and small IR files that both it and we read."""

import struct
import sys
from xml.sax.saxutils import quoteattr

import pytest

# Importing OpenVINO imports its converter, which reports that where the telemetry package is installed.
sys.modules["openvino.tools.ovc"] = None
sys.modules["openvino_telemetry"] = None

_CODES = {"int64": "q", "int32": "i", "float32": "f", "bool": "?"}
_NAMES = {"bool": "boolean", "string": "string", "bfloat16": "bf16"}


def _element_type(dtype):
    return _NAMES.get(dtype) or dtype[0] + "".join(filter(str.isdigit, dtype))


def _text(value):
    if isinstance(value, list):
        return ",".join(map(_text, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def _data(attributes):
    return f"<data {' '.join(f'{name}={quoteattr(_text(value))}' for name, value in attributes.items())}/>"


def _one_layer_ir(type, version, params, inputs, outputs=1):
    """The XML and the .bin of a layer called `it`. An input with a value is a constant, and others are `x0`, `x1`..."""
    layers, edges, weights, count = [], [], b"", len(inputs)
    for id, given in enumerate(inputs):
        shape = given["shape"]
        data = {"shape": "..." if shape is None else shape, "element_type": _element_type(given["dtype"])}
        if "value" in given:
            content = struct.pack(f"<{len(given['value'])}{_CODES[given['dtype']]}", *given["value"])
            data |= {"offset": len(weights), "size": len(content)}
            weights += content
        dims = "".join(f"<dim>{size if isinstance(size, int) else -1}</dim>" for size in shape or ())
        port = f'<output><port id="0" precision="UNSPECIFIED">{dims}</port></output>'
        kind = "Const" if "value" in given else "Parameter"
        layers.append(f'<layer id="{id}" name="x{id}" type="{kind}" version="opset1">{_data(data)}{port}</layer>')
        edges.append(f'<edge from-layer="{id}" from-port="0" to-layer="{count}" to-port="{id}"/>')
    ports = [f'<port id="{id}" precision="UNSPECIFIED"/>' for id in range(count + outputs)]
    layers.append(
        f'<layer id="{count}" name="it" type="{type}" version="opset{version}">{_data(params)}'
        f"<input>{''.join(ports[:count])}</input><output>{''.join(ports[count:])}</output></layer>"
    )
    layers.append(
        f'<layer id="{count + 1}" name="y" type="Result" version="opset1"><input><port id="0"/></input></layer>'
    )
    edges.append(f'<edge from-layer="{count}" from-port="{count}" to-layer="{count + 1}" to-port="0"/>')
    xml = f'<net name="one" version="11"><layers>{"".join(layers)}</layers><edges>{"".join(edges)}</edges></net>'
    return xml.encode(), weights + bytes(8)


@pytest.fixture(scope="session")
def one_layer_ir():
    return _one_layer_ir


@pytest.fixture(scope="session")
def ov():
    pytest.importorskip("openvino.passes")
    return sys.modules["openvino"]


@pytest.fixture(scope="session")
def core(ov):
    return ov.Core()
