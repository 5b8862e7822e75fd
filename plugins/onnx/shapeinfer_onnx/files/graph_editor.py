"""Adding, replacing and removing the nodes and constants of one graph."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import onnx

from shapeinfer import CannotReshapeError, ModelResult
from shapeinfer.dims import Dim
from shapeinfer.edits import Listed
from shapeinfer.errors import quote
from shapeinfer_onnx.element_types import DTYPE_NUMBERS
from shapeinfer_onnx.files.reader import layer_names
from shapeinfer_onnx.files.serialization import name_of
from shapeinfer_onnx.files.traversal import bodies, nodes_in

_PREFIX = "shapeinfer/"
_FREE_INITIALIZERS = 4  # before this IR version, each initializer must be an input of its graph too


class Names:
    """How often a model defines each name of a tensor and of a node, in all of its graphs."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        nodes = list(nodes_in(graph.node))
        graphs = [graph, *(body for node in nodes for body in bodies(node))]
        self.tensors = Counter(name for each in graphs for name in defined_in(each))
        self.nodes = Counter(node.name for node in nodes)
        self._counts: Counter[str] = Counter()

    def unused(self, stem: str) -> str:
        while True:
            self._counts[stem] += 1
            name = f"{stem}_{self._counts[stem]}"
            if name not in self.tensors and name not in self.nodes:
                return name


class GraphEditor:
    """Collects the changes to a graph's list of nodes, so that `finish` rebuilds that list once.

    `result` is the inference of this graph before any change.
    """

    def __init__(self, model: onnx.ModelProto, graph: onnx.GraphProto, result: ModelResult, names: Names) -> None:
        self.model = model
        self.graph = graph
        self.result = result
        self.names = names
        self.nodes = dict(zip(layer_names(graph.node), graph.node, strict=True))
        if not _is_sorted(graph):
            self.nodes = self._in_order_of_inference()
        self._first: list[onnx.NodeProto] = []
        self._before: dict[str, list[onnx.NodeProto]] = {}
        self._removed: set[str] = set()
        self._outputs = {value.name for value in graph.output}

    def _in_order_of_inference(self) -> dict[str, onnx.NodeProto]:
        """onnxruntime takes nodes in any order, but onnx.checker doesn't."""
        places = {layer.name: place for place, layer in enumerate(self.result.layers)}
        return dict(sorted(self.nodes.items(), key=lambda item: places[item[0]]))

    @cached_property
    def producers(self) -> dict[str, str]:
        """The layer that gives each tensor."""
        return {name_of(name): layer for layer, node in self.nodes.items() for name in node.output}

    @cached_property
    def _constants(self) -> set[str]:
        return {name for layer in self.result.layers if layer.kind == "constant" for name in layer.outputs}

    def is_constant(self, tensor: str) -> bool:
        return tensor in self._constants

    def shape_of(self, tensor: str, reader: str) -> tuple[Dim, ...]:
        shape = self.result[tensor].shape
        if shape is None:
            raise CannotReshapeError(f"the rank of {quote(tensor)} isn't known", layer=reader)
        return shape

    def new_name(self, kind: str) -> str:
        return self.names.unused(_PREFIX + kind)

    def insert_before(self, layer: str, *nodes: onnx.NodeProto) -> None:
        self._before.setdefault(layer, []).extend(nodes)

    def remove(self, layer: str) -> None:
        self._removed.add(layer)

    def add_constant(self, name: str, value: Listed) -> None:
        array = np.array(value.elements, onnx.helper.tensor_dtype_to_np_dtype(DTYPE_NUMBERS[value.dtype]))
        self.add_tensor(
            onnx.numpy_helper.from_array(array if value.shape is None else array.reshape(value.shape), name)
        )

    def add_tensor(self, tensor: onnx.TensorProto) -> None:
        """As an initializer where that is allowed. Some runtimes can't give one as an output."""
        needs_input = self.model.ir_version < _FREE_INITIALIZERS
        if tensor.name in self._outputs or (needs_input and self.graph is not self.model.graph):
            self._first.append(onnx.helper.make_node("Constant", [], [tensor.name], value=tensor))
            return
        self.graph.initializer.append(tensor)
        if needs_input:
            self.graph.input.append(onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims))

    def finish(self) -> None:
        nodes = list(self._first)
        for layer, node in self.nodes.items():
            nodes += self._before.get(layer, ())
            if layer not in self._removed:
                nodes.append(node)
        _replace(self.graph.node, nodes)


def defined_in(graph: onnx.GraphProto) -> set[str]:
    """The tensors of a graph itself, without those of its bodies."""
    names = {value.name for value in graph.input} | {tensor.name for tensor in graph.initializer}
    names |= {sparse.values.name for sparse in graph.sparse_initializer}
    return names | {name for node in graph.node for name in node.output if name}


def read_in(graph: onnx.GraphProto) -> set[str]:
    """The tensors that a graph or any body in it reads or gives."""
    return {value.name for value in graph.output} | {name for node in graph.node for name in _read_by(node)}


def _read_by(node: onnx.NodeProto) -> Iterator[str]:
    yield from node.input
    for body in bodies(node):
        yield from read_in(body) - defined_in(body)


def _is_sorted(graph: onnx.GraphProto) -> bool:
    pending = {name for node in graph.node for name in node.output if name}
    for node in graph.node:
        if not pending.isdisjoint(_read_by(node)):
            return False
        pending.difference_update(node.output)
    return True


def drop_unread_constants(graph: onnx.GraphProto, unread_before: set[str]) -> None:
    """Remove the constants that have lost their last reader, and what the graph says of tensors that are gone."""
    for node in graph.node:
        for body in bodies(node):
            drop_unread_constants(body, unread_before)
    kept = read_in(graph) | unread_before
    defaults = {tensor.name for tensor in graph.initializer}
    _keep(graph.input, lambda value: value.name in kept or value.name not in defaults)
    _keep(graph.initializer, lambda tensor: tensor.name in kept)
    _keep(graph.sparse_initializer, lambda sparse: sparse.values.name in kept)
    _keep(graph.node, lambda node: node.op_type != "Constant" or not kept.isdisjoint(node.output))
    defined = defined_in(graph)
    _keep(graph.value_info, lambda value: value.name in defined)
    _keep(graph.quantization_annotation, lambda annotation: annotation.tensor_name in defined)


def unread_in(graph: onnx.GraphProto) -> set[str]:
    """The tensors that nothing reads, those in bodies too."""
    inner = [unread_in(body) for node in graph.node for body in bodies(node)]
    return (defined_in(graph) - read_in(graph)).union(*inner)


def _keep(field: Any, is_kept: Callable[[Any], bool]) -> None:
    kept = [item for item in field if is_kept(item)]
    if len(kept) < len(field):
        _replace(field, kept)


def _replace(field: Any, items: Iterable[Any]) -> None:
    del field[:]
    field.extend(items)
