"""From a file's subgraphs to graphs. The main one is read, and those that its operators name as bodies."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import tflite

from shapeinfer import Registry, Rule, UnreadableModelError, get_limits
from shapeinfer.graph import Graph, GraphBuilder, Source
from shapeinfer_tensorflow.tensorflow.files.signatures import no_signature
from shapeinfer_tensorflow.tflite.files.flatbuffer import Flatbuffer, damaged, decoding, names_of
from shapeinfer_tensorflow.tflite.files.options import (
    builtin_options,
    custom_bytes,
    custom_options,
    flex_options,
    parameter_names,
)
from shapeinfer_tensorflow.tflite.files.tensors import Constants, FileTensor, tensors_of

_Item = TypeVar("_Item")

_SCHEMA_VERSION = 3
_OMITTED = -1
_OPERATORS = names_of(tflite.BuiltinOperator)
# LiteRT takes these from the operator's last output, whatever its options say.
_DTYPE_PARAMETERS = ("output_type", "out_type", "out_data_type", "idx_out_type")


class _Type(NamedTuple):
    name: str
    domain: str
    rule: Rule | None
    is_custom: bool


def read_model(source: Source, registry: Registry) -> Graph:
    with decoding():
        graph = _Model(Flatbuffer(source.data), registry).main_graph(source.signature)
    source.data.read(0, 0)  # an error, if the file has changed meanwhile
    return graph


def metadata_of(source: Source) -> dict[str, str | list[str]]:
    with decoding():
        file = Flatbuffer(source.data)
        signatures = [file.text(table, "SignatureKey") for table in file.tables(file.model, "SignatureDefs")]
        # Converters sign this field, as in "MLIR Converted."
        return {"producer": file.text(file.model, "Description").rstrip("."), "signatures": signatures}


def _at(items: Sequence[_Item], index: int, what: str) -> _Item:
    if not 0 <= index < len(items):
        raise damaged(f"it refers to {what} {index}, but has {len(items)}")
    return items[index]


class _Model:
    """What the subgraphs of a file share."""

    def __init__(self, file: Flatbuffer, registry: Registry) -> None:
        if (version := file.model.Version()) != _SCHEMA_VERSION:
            message = f"expected version {_SCHEMA_VERSION} of TensorFlow Lite's schema, found {version}"
            raise UnreadableModelError(message, expected=_SCHEMA_VERSION, found=version)
        self.file = file
        self.registry = registry
        self.constants = Constants(file)
        self.types = [self._type_of(code) for code in file.tables(file.model, "OperatorCodes")]
        self._subgraphs = file.tables(file.model, "Subgraphs")
        self._bodies: dict[int, Graph] = {}
        self._being_read: list[int] = []

    def main_graph(self, key: str | None) -> Graph:
        """The subgraph of a signature, by default the first subgraph. Its keys are further names for its tensors."""
        file = self.file
        signatures = {file.text(table, "SignatureKey"): table for table in file.tables(file.model, "SignatureDefs")}
        if key is None:
            signature = next((table for table in signatures.values() if table.SubgraphIndex() == 0), None)
        elif (signature := signatures.get(key)) is None:
            raise no_signature(key, list(signatures))
        subgraph = self._read(signature.SubgraphIndex() if signature else 0)
        if signature:
            for entry in file.tables(signature, "Inputs") + file.tables(signature, "Outputs"):
                tensor = _at(subgraph.tensors, entry.TensorIndex(), "tensor")
                subgraph.builder.add_alias(file.text(entry, "Name"), tensor.name)
        return subgraph.builder.build()

    def body(self, index: int) -> Graph:
        if index not in self._bodies:
            self._bodies[index] = self._read(index).builder.build()
        return self._bodies[index]

    def passed_on(self, index: int) -> list[int]:
        """The positions at which a loop's body gives its input back."""
        table = _at(self._subgraphs, index, "subgraph")
        pairs = zip(self.file.numbers(table, "Inputs"), self.file.numbers(table, "Outputs"), strict=False)
        return [position for position, (given, returned) in enumerate(pairs) if given == returned]

    def _read(self, index: int) -> _Subgraph:
        if index in self._being_read:
            raise UnreadableModelError(f"subgraph {index} calls itself")
        get_limits().check("max_nesting", len(self._being_read), "the depth of nested graphs")
        self._being_read.append(index)
        subgraph = _Subgraph(self, _at(self._subgraphs, index, "subgraph"))
        self._being_read.pop()
        return subgraph

    def _type_of(self, code: Any) -> _Type:
        number = max(code.BuiltinCode(), code.DeprecatedBuiltinCode())
        is_custom = number == tflite.BuiltinOperator.CUSTOM
        name = self.file.text(code, "CustomCode") if is_custom else _OPERATORS.get(number, f"BUILTIN_{number}")
        domain = "tflite"
        if is_custom and name.startswith("Flex"):
            name, domain = name.removeprefix("Flex"), "tensorflow"
        rule = self.registry.find(name, domain) if self.registry.versions(name, domain) else None
        if is_custom and rule and domain == "tflite" and hasattr(tflite.BuiltinOperator, rule.name):
            # Names match in any letter case, but a custom "Pad" need not be what PAD is.
            return _Type(f"CUSTOM:{name}", domain, None, is_custom)
        return _Type(name, domain, rule, is_custom)


class _Subgraph:
    """Puts one subgraph into its `builder`."""

    def __init__(self, model: _Model, table: Any) -> None:
        self._model = model
        self._file = model.file
        self.builder = GraphBuilder(model.registry, exact_names=True)
        self.tensors = tensors_of(self._file, table)
        self._defined: set[str] = set()
        self._assigned: dict[str, FileTensor] = {}  # by the name of a variable's handle
        operators = self._file.tables(table, "Operators")
        operands = [self._operands(operator, "Inputs") for operator in operators]
        outputs = self._listed(table, "Outputs")
        self._used = {tensor.name: tensor for tensor in chain(*operands, outputs) if tensor}

        for tensor in self._listed(table, "Inputs"):
            shape = [None if size == -1 else size for size in tensor.signature] if tensor.dtype else None
            self.builder.add_input(tensor.name, {"shape": shape, "dtype": tensor.dtype})
            self._defined.add(tensor.name)
        for index, (operator, inputs) in enumerate(zip(operators, operands, strict=True)):
            self._add_operator(index, operator, inputs)
        for tensor in outputs:
            self.builder.add_output(tensor.name)
        for name, tensor in self._used.items():
            if name not in self._defined:
                is_parameter = False if tensor.table.IsVariable() else None
                self.builder.add_constant(name, model.constants.of(tensor), is_parameter=is_parameter)

    def _listed(self, table: Any, field: str) -> list[FileTensor]:
        return [_at(self.tensors, index, "tensor") for index in self._file.numbers(table, field)]

    def _operands(self, operator: Any, field: str) -> list[FileTensor | None]:
        indices = self._file.numbers(operator, field)
        return [None if index == _OMITTED else _at(self.tensors, index, "tensor") for index in indices]

    def _add_operator(self, index: int, operator: Any, inputs: list[FileTensor | None]) -> None:
        type = _at(self._model.types, operator.OpcodeIndex(), "operator code")
        outputs = self._operands(operator, "Outputs")
        results = [tensor for tensor in outputs if tensor]
        self._follow_variables(type, inputs)
        params = self._params(type, operator, results)
        # LiteRT never writes what a loop only passes on and nothing reads, so that has no shape.
        passed_on = set(params.get("invariant", ()))
        for position, tensor in enumerate(outputs):
            if tensor and position in passed_on and tensor.name not in self._used:
                outputs[position] = None
        name = results[0].name if results else f"{type.name}#{index}"
        self.builder.add_layer(
            name,
            type.rule or type.name,
            params,
            [tensor.name if tensor else None for tensor in inputs],
            [tensor.name if tensor else None for tensor in outputs],
            domain=type.domain,
            module=_module_of(name),
            source_line=f"operator {index}",  # the "node number" of LiteRT's errors
        )
        for tensor in results:
            self._defined.add(tensor.name)
            self.builder.declare(tensor.name, tensor.stated_shape, tensor.dtype)

    def _follow_variables(self, type: _Type, inputs: list[FileTensor | None]) -> None:
        """Give a read, as a second input, what an earlier operator has put into the variable."""
        match type.name, inputs:
            case "ASSIGN_VARIABLE", [FileTensor() as handle, FileTensor() as value]:
                self._assigned[handle.name] = value
            case "READ_VARIABLE", [FileTensor() as handle] if handle.name in self._assigned:
                inputs.append(self._assigned[handle.name])

    def _params(self, type: _Type, operator: Any, results: Sequence[FileTensor]) -> dict[str, Any]:
        rule = type.rule
        if rule is None:
            return {}
        if type.domain == "tensorflow":
            return flex_options(custom_bytes(self._file, operator), rule)
        if type.is_custom:
            return custom_options(custom_bytes(self._file, operator), rule)
        params = builtin_options(self._file, operator, rule)
        for name in parameter_names(rule.params):
            if name in _DTYPE_PARAMETERS and results:
                params[name] = results[-1].dtype
            elif name == "output_shape" and results:
                is_scalar = not results[0].signature and results[0].table.HasRank()
                params[name] = () if is_scalar else results[0].stated_shape
            elif name == "invariant" and "body_subgraph_index" in params:
                params[name] = self._model.passed_on(params["body_subgraph_index"])
        for name in params:
            if name.endswith("subgraph_index"):
                params[name] = self._model.body(params[name])
        return params


def _module_of(name: str) -> str:
    """A converter names a tensor after the operations that it fused, as in `net/conv/Relu;net/conv/BiasAdd`."""
    return name.partition(";")[0].rpartition("/")[0].replace("/", ".")
