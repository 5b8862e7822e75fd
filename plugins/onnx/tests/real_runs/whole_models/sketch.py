"""A model under construction, and the pieces that every kind of recipe uses. It may be valid at few sizes, or none."""

import random

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

BOOL, INT32, INT64 = TensorProto.BOOL, TensorProto.INT32, TensorProto.INT64
FLOAT16, FLOAT, DOUBLE = TensorProto.FLOAT16, TensorProto.FLOAT, TensorProto.DOUBLE
# N stays small, and no recipe multiplies L by M, so that tensors stay small too.
INPUTS = {"x": ("N", "L"), "y": ("M",)}
FAR = 2**63 - 1


class Sketch:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.opset = self.rng.choice([13, 16, 17, 18, 18, 19, 21])
        self.nodes = []
        self.outputs = []
        self._constants = []
        self._count = 0

    def one_of(self, *choices):
        return self.rng.choice(choices)

    def chance(self, probability=0.5):
        return self.rng.random() < probability

    def name(self, prefix="t"):
        self._count += 1
        return f"{prefix}{self._count}"

    def const(self, value, dtype=INT64):
        array = np.asarray(value, helper.tensor_dtype_to_np_dtype(dtype))
        self._constants.append(numpy_helper.from_array(array, self.name("c")))
        return self._constants[-1].name

    def op(self, type, *inputs, outputs=1, **attributes):
        """Add a node and give its output's name, or their names. Numbers and lists among the inputs are int64."""
        names = [given if isinstance(given, str) else self.const(given) for given in inputs]
        results = [self.name() for _ in range(outputs)]
        self.nodes.append(helper.make_node(type, names, results, results[0], **attributes))
        return results[0] if outputs == 1 else results

    def reduce(self, name, x, axis, keepdims=1):
        if name == "Sum" or self.opset >= 18:
            return self.op(f"Reduce{name}", x, [axis], keepdims=keepdims)
        return self.op(f"Reduce{name}", x, axes=[axis], keepdims=keepdims)

    def show(self, name):
        """Make a tensor an output. Not all are, since that would change how onnxruntime joins float operators."""
        if name not in self.outputs and name not in INPUTS:
            self.outputs.append(name)
        return name

    def body(self, build, *input_types):
        """The graph of the nodes that `build` adds. It is given the inputs' names, and gives a list of outputs."""
        outer, self.nodes = self.nodes, []
        inputs = [helper.make_value_info(self.name("in"), type) for type in input_types]
        results = [self.op("Identity", name) for name in build(*[value.name for value in inputs])]
        inner, self.nodes = self.nodes, outer
        return helper.make_graph(inner, self.name("body"), inputs, [onnx.ValueInfoProto(name=name) for name in results])

    def model(self):
        inputs = [helper.make_tensor_value_info(name, FLOAT, dims) for name, dims in INPUTS.items()]
        outputs = [onnx.ValueInfoProto(name=name) for name in self.outputs]
        graph = helper.make_graph(self.nodes, "random", inputs, outputs, self._constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)], ir_version=10)


def size_of(g, x, axis):
    """An axis' size, as a vector of one."""
    if g.opset >= 15 and g.chance():
        return g.op("Shape", x, start=axis, end=axis + 1)
    return g.op("Gather", g.op("Shape", x), [axis])


def size(g):
    return size_of(g, *g.one_of(("x", 1), ("x", 1), ("x", 1), ("y", 0), ("y", 0), ("x", 0)))


def limit(g):
    """A number on either side of the length up to which values are listed."""
    return g.one_of(2, 3, 5, 8, 12, 40, 300, 512, 1000, 2048)


def length(g):
    """A size, or a little arithmetic on sizes. It may be negative."""
    n = size(g)
    return g.one_of(
        *[lambda: n] * 5,
        lambda: g.op(g.one_of("Add", "Sub"), n, [g.one_of(1, 1, 2, 7)]),
        lambda: g.op("Div", n, [g.one_of(2, 3, 16)]),
        lambda: g.op(g.one_of("Min", "Max", "Mod"), n, [limit(g)]),
        lambda: g.op(g.one_of("Add", "Sub", "Min", "Max"), n, size(g)),
    )()


def scalar(g, vector):
    return g.op("Squeeze", vector, [0])


def joined(g, *vectors):
    return g.op("Concat", *vectors, axis=0)


def filled(g, shape, value=0, dtype=FLOAT):
    element = np.full(1, value, helper.tensor_dtype_to_np_dtype(dtype))
    return g.op("ConstantOfShape", shape, value=numpy_helper.from_array(element))


def table(g):
    """A float vector to look things up in."""
    return g.one_of(lambda: "y", lambda: filled(g, [limit(g)]), lambda: filled(g, length(g)))()


def use_number(g, number):
    """Use an int64 vector of one where its value decides a shape, or whether the model runs."""
    g.show(number)
    capped = g.op("Min", number, [6000])
    made = g.one_of(
        lambda: filled(g, capped),
        lambda: g.op("Range", 0, scalar(g, capped), 1),
        lambda: g.op("Slice", "x", [0], number, [1]),
        lambda: g.op("Gather", table(g), number),
        lambda: g.op("Add", filled(g, capped), table(g)),
        lambda: g.op("Reshape", "x", joined(g, [-1], capped)),
    )()
    g.show(made)
