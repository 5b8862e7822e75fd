"""A graph under construction. Each node is run as it is added, so the generator never asks shapeinfer anything."""

import random

import numpy as np
from onnx import helper, numpy_helper

from .engine import RefusedError, Step, make_model

NAMES = ("N", "C", "H", "W")
OPSETS = (7, 9, 10, 11, 12, 13, 13, 14, 16, 17, 18, 18, 19, 20, 21, 22, 23, 24)


class Draft:
    def __init__(self, seed):
        self.seed = seed
        self.rng = rng = random.Random(seed)
        self.opset = rng.choice(OPSETS)
        self.sizes = {name: rng.choice([2, 3, 4, 4, 6, 8, 9, 12]) for name in NAMES}
        self.inputs = {}
        for index in range(rng.randint(1, 2)):
            names = rng.choice(["NCHW", "NCHW", "NCH", "NHW", "NH", "HW", "H"])
            self.inputs[f"x{index}"] = [name if rng.random() < 0.7 else rng.choice([1, 2, 3, 4, 8]) for name in names]
        # Every fifth graph only computes with sizes, which may then be large.
        self.only_sizes = seed % 5 == 4
        if self.only_sizes:
            self.inputs = {f"x{index}": [name] for index, name in enumerate(rng.sample(NAMES, 2))}
        self.constants = {}
        self.steps = []
        self.arrays = self.feeds(self.sizes)
        # The float tensors that recipes may build on.
        self.data = list(self.inputs)

    def feeds(self, sizes):
        """The inputs at these sizes, and the constants."""
        numbers = np.random.default_rng(self.seed)
        shapes = {name: [sizes.get(dim, dim) for dim in dims] for name, dims in self.inputs.items()}
        inputs = {name: numbers.integers(-2, 3, shape).astype(np.float32) for name, shape in shapes.items()}
        return inputs | self.constants

    def const(self, value, dtype=None):
        array = np.asarray(value)
        array = array.astype(dtype or (np.float32 if array.dtype.kind == "f" and array.size else np.int64))
        name = f"c{len(self.constants)}"
        self.constants[name] = self.arrays[name] = array
        return name

    def weights(self, *shape):
        return self.const(np.ones(shape), np.float32)

    def op(self, type, *inputs, outputs=1, **attributes):
        """Add a node and give its output's name, or their names. Numbers and lists among the inputs are constants."""
        names = [given if isinstance(given, str) else self.const(given) for given in inputs]
        results = [f"t{len(self.steps)}" + (f"_{index}" if index else "") for index in range(outputs)]
        attributes = {name: value for name, value in attributes.items() if value is not None and value != []}
        step = Step(
            helper.make_node(type, names, results, f"n{len(self.steps)}", **attributes), self.arrays, self.opset
        )
        self.arrays |= step.run(self.arrays)
        self.steps.append(step)
        return results[0] if outputs == 1 else results

    def with_axes(self, type, x, axes, since=13, **attributes):
        """A node whose axes were an attribute until opset `since`."""
        if self.opset >= since and axes is not None:
            return self.op(type, x, axes, **attributes)
        return self.op(type, x, axes=axes, **attributes)

    def pick(self, min_rank=0, max_rank=6):
        """A float tensor, more often a recent one, and its shape at the draft's sizes."""
        fitting = [name for name in self.data if min_rank <= self.arrays[name].ndim <= max_rank]
        if not fitting:
            raise RefusedError("no tensor of that rank")
        name = self.rng.choice(fitting[-2:] if self.chance(0.6) else fitting)
        return name, self.arrays[name].shape

    def chance(self, probability=0.5):
        return self.rng.random() < probability

    def maybe(self, value, since=0):
        """An attribute's value, or None to leave it out."""
        return value if self.opset >= since and self.chance() else None

    def ints(self, count, low, high):
        return [self.rng.randint(low, high) for _ in range(count)]

    def axis(self, rank):
        return self.axes(rank, 1)[0]

    def axes(self, rank, count=None):
        """Distinct axes, some counted from the end where the opset allows."""
        chosen = self.rng.sample(range(rank), count or self.rng.randint(1, rank))
        return [axis - rank if self.opset >= 11 and self.chance(0.3) else axis for axis in chosen]

    def run(self, sizes):
        """The steps that run at these sizes, and every array."""
        arrays, ran = self.feeds(sizes), []
        for step in self.steps:
            try:
                arrays |= step.run(arrays)
            except RefusedError:
                continue
            ran.append(step)
        return tuple(ran), arrays

    def model(self, steps):
        """The file of a graph with these steps."""
        nodes = [step.node for step in steps]
        read = {name for node in nodes for name in node.input}
        inputs = [helper.make_tensor_value_info(name, 1, dims) for name, dims in self.inputs.items()]
        constants = [numpy_helper.from_array(array, name) for name, array in self.constants.items() if name in read]
        outputs = [name for node in nodes for name in node.output if name not in read]
        return make_model(nodes, inputs, outputs, self.opset, constants)

    def history(self, name, arrays):
        """The nodes that lead to a tensor, with the shapes that ran, for a failure's message."""
        needed, lines = {name}, []
        for node in (step.node for step in reversed(self.steps)):
            if needed & set(node.output):
                needed |= set(node.input)
                given = [self._show(own, arrays) for own in node.input]
                given += [f"{a.name}={_attribute(a)}" for a in node.attribute]
                results = ", ".join(self._show(own, arrays) for own in node.output)
                lines.append(f"  {results} = {node.op_type}({', '.join(given)})")
        return "\n".join([f"  opset {self.opset}, inputs {self.inputs}", *reversed(lines)])

    def _show(self, name, arrays):
        array = arrays.get(name)
        if array is None:
            return name or "-"
        if name in self.constants and array.size <= 10 and array.ndim <= 2:
            return str(array.tolist())
        listed = array.size <= 8 and (array.dtype.kind != "f" or array.size == 1)
        return f"{name}{list(array.shape)}" + (f"={array.tolist()}" if listed else "")


def _attribute(attribute):
    value = helper.get_attribute_value(attribute)
    if attribute.type == attribute.GRAPH:
        return [f"{inner.op_type}({', '.join(inner.input)})" for inner in value.node]
    return numpy_helper.to_array(value).tolist() if attribute.type == attribute.TENSOR else value
