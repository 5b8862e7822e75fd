"""One convolution of an image with three channels, in each format. No framework is needed to write them."""

from __future__ import annotations

import io
import json
import zipfile
from collections.abc import Sequence
from typing import Any, NamedTuple

import flatbuffers
import numpy as np
import onnx
import tflite
from google.protobuf import text_format
from tensorboard.compat.proto.graph_pb2 import GraphDef
from tensorboard.compat.proto.meta_graph_pb2 import MetaGraphDef


class Convolution(NamedTuple):
    """With a stride of 1, no padding and no bias."""

    filters: int
    kernel: int

    def output(self, size: int) -> int:
        return size - self.kernel + 1


def onnx_file(layer: Convolution, shape: Sequence[int | str], *, flattened: bool = False) -> bytes:
    nodes = "c = Conv(x, w) y = Reshape(c, target)" if flattened else "y = Conv(x, w)"
    signature = f"g (float[{','.join(map(str, shape))}] x) => (float[] y)"
    model = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": 19]> {signature} {{ {nodes} }}')
    weights = np.zeros((layer.filters, 3, layer.kernel, layer.kernel), "float32")
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    if flattened:
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.array([1, -1]), "target"))
    return bytes(model.SerializeToString())


def _zipped(members: dict[str, str]) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def pt2(layer: Convolution) -> bytes:
    def tensor(name: str) -> dict[str, Any]:
        return {"as_tensor": {"name": name}}

    def floats(*sizes: dict[str, Any]) -> dict[str, Any]:
        return {"dtype": 7, "sizes": sizes, "device": {"type": "cpu"}}

    height = {"as_expr": {"expr_str": "Symbol('s0', positive=True, integer=True)"}}
    image = floats({"as_int": 1}, {"as_int": 3}, height, {"as_int": 32})
    weights = floats(*({"as_int": size} for size in (layer.filters, 3, layer.kernel, layer.kernel)))
    arguments = [{"name": "input", "arg": tensor("x")}, {"name": "weight", "arg": tensor("w")}]
    graph = {
        "inputs": [tensor("w"), tensor("x")],
        "outputs": [tensor("y")],
        "nodes": [{"target": "torch.ops.aten.conv2d.default", "inputs": arguments, "outputs": [tensor("y")]}],
        "tensor_values": {"w": weights, "x": image},
    }
    signature: Any = {"input_specs": [{"parameter": {}}, {"user_input": {}}], "output_specs": [{"user_output": {}}]}
    program = {
        "graph_module": {"graph": graph, "signature": signature},
        "range_constraints": {},
        "schema_version": {"major": 8, "minor": 20},
    }
    return _zipped({"net/archive_format": "pt2", "net/models/model.json": json.dumps(program)})


def keras(layer: Convolution) -> bytes:
    configs = {
        "InputLayer": {"name": "x", "batch_shape": [None, None, None, 3], "dtype": "float32"},
        "Conv2D": {"name": "y", "filters": layer.filters, "kernel_size": [layer.kernel] * 2, "use_bias": False},
    }
    layers = [{"module": "keras.layers", "class_name": name, "config": config} for name, config in configs.items()]
    model = {"module": "keras", "class_name": "Sequential", "config": {"name": "net", "layers": layers}}
    return _zipped({"metadata.json": "{}", "config.json": json.dumps(model)})


def _tensorflow_nodes(layer: Convolution) -> str:
    image = "dim { size: -1 } " * 3 + "dim { size: 3 }"
    weights = " ".join(f"dim {{ size: {size} }}" for size in (layer.kernel, layer.kernel, 3, layer.filters))
    return f"""
        node {{ name: "x" op: "Placeholder"
            attr {{ key: "dtype" value {{ type: DT_FLOAT }} }}
            attr {{ key: "shape" value {{ shape {{ {image} }} }} }} }}
        node {{ name: "w" op: "Const"
            attr {{ key: "dtype" value {{ type: DT_FLOAT }} }}
            attr {{ key: "value" value {{ tensor {{ dtype: DT_FLOAT tensor_shape {{ {weights} }} }} }} }} }}
        node {{ name: "y" op: "Conv2D" input: ["x", "w"]
            attr {{ key: "T" value {{ type: DT_FLOAT }} }}
            attr {{ key: "strides" value {{ list {{ i: [1, 1, 1, 1] }} }} }}
            attr {{ key: "padding" value {{ s: "VALID" }} }} }}
    """


def graph_def(layer: Convolution) -> bytes:
    return bytes(text_format.Parse(_tensorflow_nodes(layer), GraphDef()).SerializeToString())


def saved_model(layer: Convolution) -> bytes:
    text = f"""
        meta_info_def {{ tags: "serve" }}
        graph_def {{ {_tensorflow_nodes(layer)} }}
        signature_def {{ key: "serving_default" value {{
            inputs {{ key: "image" value {{ name: "x:0" dtype: DT_FLOAT }} }}
            outputs {{ key: "features" value {{ name: "y:0" dtype: DT_FLOAT }} }} }} }}
    """
    meta_graph: bytes = text_format.Parse(text, MetaGraphDef()).SerializeToString()
    # tensorboard lacks the outer message. It is the version, 1, and the meta graph after a length of two bytes.
    high, low = divmod(len(meta_graph), 128)
    return bytes([0x08, 1, 0x12, 0x80 | low, high]) + meta_graph


def tflite_file(layer: Convolution) -> bytes:
    builder = flatbuffers.Builder()

    def table(kind: str, **fields: Any) -> Any:
        getattr(tflite, f"{kind}Start")(builder)
        for name, value in fields.items():
            getattr(tflite, f"{kind}Add{name}")(builder, value)
        return getattr(tflite, f"{kind}End")(builder)

    def numbers(*values: int) -> Any:
        return builder.CreateNumpyVector(np.array(values, "int32"))

    def tables(*offsets: Any) -> Any:
        builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            builder.PrependUOffsetTRelative(offset)
        return builder.EndVector()

    def tensor(name: str, *shape: int, buffer: int = 0) -> Any:
        sizes = {"Shape": numbers(*map(abs, shape)), "ShapeSignature": numbers(*shape)}
        return table("Tensor", Name=builder.CreateString(name), Buffer=buffer, **sizes)

    weights = np.zeros((layer.filters, layer.kernel, layer.kernel, 3), "float32")
    buffers = tables(table("Buffer"), table("Buffer", Data=builder.CreateByteVector(weights.tobytes())))
    x, w, y = tensor("x", 1, -1, -1, 3), tensor("w", *weights.shape, buffer=1), tensor("y", 1, -1, -1, layer.filters)
    operator = table(
        "Operator",
        Inputs=numbers(0, 1, -1),
        Outputs=numbers(2),
        BuiltinOptionsType=tflite.BuiltinOptions.Conv2DOptions,
        BuiltinOptions=table("Conv2DOptions", Padding=tflite.Padding.VALID, StrideH=1, StrideW=1),
    )
    graph = table(
        "SubGraph", Tensors=tables(x, w, y), Operators=tables(operator), Inputs=numbers(0), Outputs=numbers(2)
    )
    number = tflite.BuiltinOperator.CONV_2D
    codes = tables(table("OperatorCode", BuiltinCode=number, DeprecatedBuiltinCode=number))
    builder.Finish(table("Model", Version=3, OperatorCodes=codes, Subgraphs=tables(graph), Buffers=buffers), b"TFL3")
    return bytes(builder.Output())
