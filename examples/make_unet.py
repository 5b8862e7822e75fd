"""Write unet.onnx: a U-Net of four levels. It stores no weights: each is a ConstantOfShape, so the model still runs."""

from pathlib import Path

import onnx
from onnx import TensorProto, helper

WIDTHS = (8, 16, 32, 64, 128)
nodes: list[onnx.NodeProto] = []
sizes: list[TensorProto] = []


def add(name: str, type: str, *inputs: str, **attributes: object) -> str:
    nodes.append(helper.make_node(type, inputs, [name], name, **attributes))
    return name


def weights(layer: str, *shape: int) -> str:
    sizes.append(helper.make_tensor(f"{layer}.sizes", TensorProto.INT64, [len(shape)], shape))
    fill = helper.make_tensor("", TensorProto.FLOAT, [1], [0.01])
    return add(f"{layer}.weights", "ConstantOfShape", f"{layer}.sizes", value=fill)


def block(name: str, x: str, before: int, after: int) -> str:
    convolved = add(f"{name}.conv", "Conv", x, weights(name, after, before, 3, 3), kernel_shape=[3, 3], pads=[1] * 4)
    return add(name, "Relu", convolved)


x = block("down0", "x", 3, WIDTHS[0])
for level in range(1, len(WIDTHS)):
    x = add(f"pool{level}", "MaxPool", x, kernel_shape=[2, 2], strides=[2, 2])
    x = block(f"down{level}", x, WIDTHS[level - 1], WIDTHS[level])
for level in reversed(range(len(WIDTHS) - 1)):
    width = WIDTHS[level]
    kernel = weights(f"grow{level}", 2 * width, width, 2, 2)
    x = add(f"grow{level}", "ConvTranspose", x, kernel, kernel_shape=[2, 2], strides=[2, 2])
    x = block(f"up{level}", add(f"skip{level}", "Concat", f"down{level}", x, axis=1), 2 * width, width)
add("y", "Conv", x, weights("y", 2, WIDTHS[0], 1, 1), kernel_shape=[1, 1])

image = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["N", 3, "H", "W"])
classes = helper.make_tensor_value_info("y", TensorProto.FLOAT, [None] * 4)
graph = helper.make_graph(nodes, "unet", [image], [classes], sizes)
model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
onnx.checker.check_model(model, full_check=True)
onnx.save(model, Path(__file__).with_name("unet.onnx"))
