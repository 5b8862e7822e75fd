"""Random networks that compute their targets from the input's shape, and their exports with those sizes folded in."""

import random
from math import prod

import numpy as np
import onnx
from onnx import helper, numpy_helper

from .engine import run

BATCH = "batch"
_MOST_AXES = 6
_MOST_ELEMENTS = 2000  # in one sample


class Network:
    """Each axis of the latest tensor is a list of factors: numbers, and the names of tensors that hold one size.

    No layer combines samples. `sizes` are those of the export, and only keep the tensors small.
    """

    def __init__(self, seed, sizes):
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.nodes, self.constants, self.lists = [], [], []
        self.tensor = "x"
        self.nodes.append(helper.make_node("Shape", ["x"], [BATCH], start=0, end=1))
        self.sizes = {BATCH: 1}
        self.axes = [[BATCH], [4], [self.size_of(2, sizes[0])], [self.size_of(3, sizes[1])]]
        steps = [
            self.transpose, self.transpose, self.merge, self.merge, self.split, self.split, self.unsqueeze, self.linear,
            self.softmax, self.attend, self.prepend_token, self.mean, self.convolve, self.resize_back, self.skip_first,
            self.residual, self.add_table,
        ]  # fmt: skip
        for _ in range(self.random.randint(6, 20)):
            self.random.choice(steps)()
        self.finish()

    def node(self, type, *inputs, **attributes):
        name = f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(type, inputs, [name], name=name, **attributes))
        return name

    def apply(self, type, *others, **attributes):
        self.tensor = self.node(type, self.tensor, *others, **attributes)

    def constant(self, array):
        self.constants.append(numpy_helper.from_array(np.asarray(array), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def weights(self, *shape):
        return self.constant(self.numbers.standard_normal(shape).astype("float32") / 2)

    def size_of(self, axis, size):
        name = self.node("Shape", self.tensor, start=axis, end=axis + 1)
        self.sizes[name] = size
        return name

    def size(self, factors):
        return prod(self.sizes.get(factor, factor) for factor in factors)

    def target(self, axes):
        entries = []
        for factors in axes:
            entry = self.constant([prod(factor for factor in factors if isinstance(factor, int))])
            for name in (factor for factor in factors if isinstance(factor, str)):
                entry = self.node("Mul", entry, name)
            entries.append(entry)
        self.lists.append(self.node("Concat", *entries, axis=0))
        return self.lists[-1]

    def reshape(self, axes):
        self.apply("Reshape", self.target(axes))
        self.axes = axes

    def permute(self, order):
        self.apply("Transpose", perm=order)
        self.axes = [self.axes[axis] for axis in order]

    def own_axis(self):
        """An axis without the batch, if there is one."""
        return self.random.choice([axis for axis, factors in enumerate(self.axes) if BATCH not in factors] or [None])

    def is_constant(self, axis):
        return all(isinstance(factor, int) for factor in self.axes[axis])

    def transpose(self):
        self.permute(self.random.sample(range(len(self.axes)), len(self.axes)))

    def merge(self):
        if len(self.axes) > 2:
            at = self.random.randrange(len(self.axes) - 1)
            self.reshape([*self.axes[:at], self.axes[at] + self.axes[at + 1], *self.axes[at + 2 :]])

    def split(self):
        at = self.random.randrange(len(self.axes))
        factors = [2, 2] if self.axes[at] == [4] else self.axes[at]
        if len(factors) > 1 and len(self.axes) < _MOST_AXES:
            cut = self.random.randrange(1, len(factors))
            self.reshape([*self.axes[:at], factors[:cut], factors[cut:], *self.axes[at + 1 :]])

    def unsqueeze(self):
        if len(self.axes) < _MOST_AXES:
            at = self.random.randint(0, len(self.axes))
            self.apply("Unsqueeze", self.constant([at]))
            self.axes = [*self.axes[:at], [], *self.axes[at:]]

    def linear(self):
        if self.is_constant(-1) and sum(map(self.size, self.axes)) < 40:
            self.apply("MatMul", self.weights(self.size(self.axes[-1]), 4))
            self.apply("Tanh")
            self.axes = [*self.axes[:-1], [4]]

    def softmax(self):
        if (axis := self.own_axis()) is not None:
            self.apply("Softmax", axis=axis)

    def attend(self):
        rank = len(self.axes)
        if BATCH not in self.axes[-1] + self.axes[-2]:
            keys = self.node("Transpose", self.tensor, perm=[*range(rank - 2), rank - 1, rank - 2])
            scores = self.node("Softmax", self.node("MatMul", self.tensor, keys))
            self.tensor = self.node("MatMul", scores, self.tensor)

    def with_axis(self, axis, factors):
        return [*self.axes[:axis], factors, *self.axes[axis + 1 :]]

    def prepend_token(self):
        axis = self.own_axis()
        if axis is None or prod(map(self.size, self.axes)) > _MOST_ELEMENTS:
            return
        token = self.node("Expand", self.weights(1), self.target(self.with_axis(axis, [])))
        self.tensor = self.node("Concat", token, self.tensor, axis=axis)
        self.resized(axis, self.size(self.axes[axis]) + 1)

    def resized(self, axis, size):
        self.axes = self.with_axis(axis, [size if self.is_constant(axis) else self.size_of(axis, size)])

    def skip_first(self):
        axis = self.own_axis()
        if axis is not None and self.size(self.axes[axis]) > 4:
            self.apply("Slice", *[self.constant([number]) for number in (1, 2**63 - 1, axis)])
            self.resized(axis, self.size(self.axes[axis]) - 1)

    def mean(self):
        if (axis := self.own_axis()) is not None:
            self.apply("Sub", self.node("ReduceMean", self.tensor, self.constant([axis])))

    def is_image(self):
        return len(self.axes) == 4 and BATCH in self.axes[0] and self.is_constant(1)

    def convolved(self, stride):
        weights = self.weights(self.size(self.axes[1]), self.size(self.axes[1]), 3, 3)
        return self.node("Conv", self.tensor, weights, pads=[1] * 4, strides=[stride] * 2)

    def convolve(self):
        if self.is_image() and min(map(self.size, self.axes[2:])) > 4:
            self.tensor = self.convolved(2)
            for axis in (2, 3):
                self.resized(axis, (self.size(self.axes[axis]) + 1) // 2)

    def resize_back(self):
        if self.is_image():
            self.apply("Add", self.node("Resize", self.convolved(2), "", "", self.target(self.axes)))

    def residual(self):
        """There and back by another way, so that two branches must agree on where the batch is."""
        skip, axes = self.tensor, self.axes
        order = self.random.sample(range(len(axes)), len(axes))
        self.permute(order)
        permuted = self.axes
        self.merge()
        self.softmax()
        self.reshape(permuted)
        self.permute(np.argsort(order).tolist())
        self.apply("Add", skip)

    def add_table(self):
        shape = [self.size(factors) if self.is_constant(axis) else 1 for axis, factors in enumerate(self.axes)]
        self.apply("Add", self.weights(*shape))

    def finish(self):
        """The result is `[batch, rest]`."""
        (at,) = [axis for axis, factors in enumerate(self.axes) if BATCH in factors]
        cut = self.axes[at].index(BATCH)
        self.reshape([*self.axes[:at], self.axes[at][:cut], [BATCH], self.axes[at][cut + 1 :], *self.axes[at + 1 :]])
        self.permute([at + 1, *(axis for axis in range(len(self.axes)) if axis != at + 1)])
        self.reshape([[BATCH], [factor for factors in self.axes[1:] for factor in factors]])
        self.nodes.append(helper.make_node("Identity", [self.tensor], ["y"], name="y"))

    def model(self, shape, nodes, constants, outputs=()):
        x, y = (helper.make_tensor_value_info(*given) for given in (("x", 1, shape), ("y", 1, [None, None])))
        graph = helper.make_graph(nodes, "g", [x], [y, *map(helper.make_empty_tensor_value_info, outputs)], constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=10)

    def dynamic(self):
        return self.model(["N", 4, "H", "W"], self.nodes, self.constants)

    def exported(self, shape, optimized):
        """With the sizes that onnxruntime computes. An optimizer writes a transpose of 1s as a reshape."""
        names = [node.output[0] for node in self.nodes[:-1]]
        values = run(self.model(shape, self.nodes, self.constants, names), {"x": tuple(shape)})
        constants = [*self.constants, *(numpy_helper.from_array(values[name], name) for name in self.lists)]
        nodes = []
        for node in self.nodes:
            name = node.output[0]
            if values[name].dtype == np.int64:
                continue
            moved = [axis for axis in _order(node) if values[name].shape[_order(node).index(axis)] != 1]
            if optimized and node.op_type == "Transpose" and moved == sorted(moved):
                constants.append(numpy_helper.from_array(np.array(values[name].shape), f"{name}_shape"))
                nodes.append(helper.make_node("Reshape", [node.input[0], f"{name}_shape"], [name], name=name))
            else:
                nodes.append(node)
        read = {name for node in nodes for name in node.input}
        model = self.model(shape, nodes, [constant for constant in constants if constant.name in read])
        onnx.checker.check_model(model)
        return model


def _order(node):
    return list(node.attribute[0].ints) if node.op_type == "Transpose" else []
