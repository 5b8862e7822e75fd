"""Running a graph in onnxruntime node by node, so that one node's refusal costs only what depends on it."""

from functools import lru_cache

import numpy as np
import onnx
import onnxruntime
from onnx import helper
from onnxruntime.capi import onnxruntime_pybind11_state as state

REFUSALS = (state.Fail, state.InvalidArgument, state.InvalidGraph, state.NotImplemented, state.RuntimeException)
_MOST_ELEMENTS = 100_000
_FLOAT_REACH = 1 << 16
_WINDOWS = ("AveragePool", "Conv", "ConvTranspose", "LpPool", "MaxPool")


class RefusedError(Exception):
    """The node doesn't run on these inputs."""


def make_model(nodes, inputs, outputs, opset, constants=()):
    graph = helper.make_graph(nodes, "random", inputs, [onnx.ValueInfoProto(name=name) for name in outputs], constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10).SerializeToString()


@lru_cache(2048)
def _session(model):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


class Step:
    """One node. Its inputs declare no shapes, so only the kernel decides what comes out."""

    def __init__(self, node, arrays, opset):
        self.node = node
        alone = onnx.NodeProto(op_type=node.op_type, attribute=node.attribute)
        alone.input.extend(name and f"in{index}" for index, name in enumerate(node.input))
        alone.output.extend(f"out{index}" for index in range(len(node.output)))
        self._feeds = {own: name for own, name in zip(alone.input, node.input, strict=True) if name}
        read_by_bodies = {name for attribute in node.attribute for inner in attribute.g.node for name in inner.input}
        self._feeds |= {name: name for name in sorted(read_by_bodies) if name in arrays}
        inputs = [
            helper.make_tensor_value_info(own, helper.np_dtype_to_tensor_dtype(arrays[name].dtype), None)
            for own, name in self._feeds.items()
        ]
        self._model = make_model([alone], inputs, alone.output, opset)

    def run(self, arrays):
        """The outputs by name."""
        if any(name not in arrays for name in self._feeds.values()):
            raise RefusedError("an input is missing")
        feeds = {own: arrays[name] for own, name in self._feeds.items()}
        if reason := _left_out(self.node, list(feeds.values())):
            raise RefusedError(reason)
        try:
            outputs = _session(self._model).run(None, feeds)
        except REFUSALS as error:
            raise RefusedError(str(error)) from None
        if any(np.prod([size or 1 for size in output.shape]) > _MOST_ELEMENTS for output in outputs):
            raise RefusedError("too large to go on with")
        if self.node.op_type in _WINDOWS and (0 in outputs[0].shape[2:] or _overhangs(self.node, feeds["in0"].shape)):
            raise RefusedError("a window that has no place by the standard's formula counts as an error")
        return dict(zip(self.node.output, outputs, strict=True))


def _left_out(node, inputs):
    """Why the kernel isn't given these inputs: it would end the process, or what it gives is no truth to test by."""
    type = node.op_type
    if type in ("Div", "Mod") and inputs[1].dtype.kind == "i" and not inputs[1].all():
        return "a division by 0"
    if type in ("ConvTranspose", "Einsum", "GRU", "LSTM", "Scan", "Unique") and not all(array.size for array in inputs):
        return "an empty input"
    if type in ("CenterCropPad", "Resize") and (inputs[-1] < 0).any():
        return "a negative size"
    if type.startswith("Reduce") and not inputs[0].ndim and (inputs[1:] or any(a.ints for a in node.attribute)):
        return "a scalar has no axes"
    if type == "Concat":
        axis = node.attribute[0].i
        others = {array.shape[:axis] + array.shape[axis:][1:] for array in inputs}
        if len(others) > 1:
            return "an empty input that doesn't fit would leave part of the output unwritten"
    if type == "Cast" and node.attribute[0].i != onnx.TensorProto.INT64 and (abs(inputs[0]) > _FLOAT_REACH).any():
        return "past the sizes that formulas through floats are promised for"
    return None


def _overhangs(node, shape):
    """Whether a pool that rounds down has a window wider than its padded input. onnxruntime may give it one place."""
    given = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
    if not node.op_type.endswith("Pool") or given.get("ceil_mode"):
        return False
    sizes, kernel = np.array(shape[2:]), np.array(given["kernel_shape"])
    if given.get("auto_pad", b"").startswith(b"SAME"):
        strides = np.array(given.get("strides", 1))
        padded = (sizes - 1) // strides * strides + kernel
    else:
        padded = sizes + np.reshape(given.get("pads", [0, 0]), (2, -1)).sum(0)
    return bool((padded < (kernel - 1) * np.array(given.get("dilations", 1)) + 1).any())
