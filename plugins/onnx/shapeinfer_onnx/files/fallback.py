"""Operators that onnx defines and we have no rule for: through their function body, else by onnx's inference."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import onnx

from shapeinfer import Context, Params, Rule, ShapeInferError, ShapeMismatchError, Tensor, rule
from shapeinfer.dims import Dim
from shapeinfer.graph import Graph
from shapeinfer_onnx.element_types import DTYPE_NUMBERS
from shapeinfer_onnx.files import value_types
from shapeinfer_onnx.files.functions import run_function
from shapeinfer_onnx.files.onnx_errors import ONNX_ERRORS
from shapeinfer_onnx.files.operators import LARGEST_OPSET, domain_of, schema_of
from shapeinfer_onnx.files.scope import Attributes, FunctionReader, Scope, key_of

Inputs: TypeAlias = Sequence[Tensor | None]

_DTYPES_WITH_DATA = ("int32", "int64", "float32", "float64", "bool")


class Fallbacks:
    """Rules made from onnx's own definitions. Nodes that are alike share one."""

    def __init__(self, read_function: FunctionReader) -> None:
        self._read_function = read_function
        self._rules: dict[object, Rule] = {}

    def find(self, domain: str, type: str, node: onnx.NodeProto, attributes: Attributes, scope: Scope) -> Rule | None:
        """None where onnx doesn't define the operator either."""
        schema = schema_of(domain, type, scope.operators.versions.get(domain))
        if schema is None:
            return None
        given_inputs = tuple(map(bool, node.input))
        wanted_outputs = tuple(map(bool, node.output))
        key = scope.operators, domain, type, given_inputs, wanted_outputs, key_of(attributes)
        if key not in self._rules:
            self._rules[key] = _Operator(schema, node, attributes, scope, self._read_function).as_rule()
        return self._rules[key]


def _plain_copy(schema: onnx.defs.OpSchema, node: onnx.NodeProto, attributes: Attributes) -> onnx.NodeProto:
    """The node with numbered names for its tensors, and with values for its references to a function's attributes."""
    copy = onnx.NodeProto(op_type=schema.name, domain=schema.domain)
    copy.input.extend(f"in{index}" if name else "" for index, name in enumerate(node.input))
    copy.output.extend(f"out{index}" if name else "" for index, name in enumerate(node.output))
    for proto in node.attribute:
        value = attributes.get(proto.name)
        if not proto.ref_attr_name:
            copy.attribute.append(proto)
        elif value is not None and _holds_only_literals(value):
            copy.attribute.append(onnx.helper.make_attribute(proto.name, value, attr_type=proto.type or None))
    return copy


class _Operator:
    def __init__(
        self,
        schema: onnx.defs.OpSchema,
        node: onnx.NodeProto,
        attributes: Attributes,
        scope: Scope,
        read_function: FunctionReader,
    ) -> None:
        self._schema = schema
        self._node = _plain_copy(schema, node, attributes)
        self._attributes = attributes
        self._scope = scope
        self._read_function = read_function
        self._opset = scope.operators.versions.get(domain_of(schema.domain), LARGEST_OPSET)
        self._has_all_attributes = len(self._node.attribute) >= len(attributes)
        self._body = lru_cache(64)(self._read_body)

    def as_rule(self) -> Rule:
        def infer(ctx: Context, params: Params, *inputs: Tensor | None) -> list[Tensor]:
            omitted = [None] * (len(self._node.input) - len(inputs))
            return self._infer(ctx, [*inputs, *omitted])

        return rule(self._schema.name, domain=domain_of(self._schema.domain), kind="control", params=Params)(infer)

    def _infer(self, ctx: Context, inputs: Inputs) -> list[Tensor]:
        types = _serialized_types(inputs) if self._has_all_attributes else None
        body = self._body(types)
        if body is not None:
            return run_function(ctx, body, inputs[: len(body.input_names)])
        what = f"no rule for {self._schema.name} as of opset {self._schema.since_version}"
        if types is not None and self._schema.has_type_and_shape_inference_function:
            ctx.warn("unknown_type", f"{what}, so onnx's own inference is used")
            return self._infer_by_onnx(ctx, inputs)
        ctx.warn("unknown_type", f"{what}, so its outputs are unknown")
        return [Tensor(None)] * len(self._node.output)

    def _read_body(self, types: tuple[bytes, ...] | None) -> Graph | None:
        """The operator's function as a graph. None where it has none, or none that we can read."""
        try:
            function = self._function(types)
            if function is None or len(function.output) < len(self._node.output):
                return None
            for attribute in self._schema.attributes.values():
                if attribute.default_value.name:
                    function.attribute_proto.append(attribute.default_value)
            return self._read_function(function, self._attributes, self._scope)
        except (*ONNX_ERRORS, ShapeInferError):
            return None

    def _function(self, types: tuple[bytes, ...] | None) -> onnx.FunctionProto | None:
        """Some operators have one function, and for others onnx builds one from the node and its input types."""
        schema: Any = self._schema  # onnx's type stubs lack these methods
        versions = [version for version in schema.function_opset_versions if version <= self._opset]
        if versions:
            return onnx.FunctionProto.FromString(schema.get_function_with_opset_version(max(versions)))
        versions = [version for version in schema.context_dependent_function_opset_versions if version <= self._opset]
        if versions and types:
            node = self._node.SerializeToString()
            data = schema.get_context_dependent_function_with_opset_version(max(versions), node, types)
            return onnx.FunctionProto.FromString(data)
        return None

    def _infer_by_onnx(self, ctx: Context, inputs: Inputs) -> list[Tensor]:
        formulas: dict[str, Dim] = {}  # onnx passes a dim_param on as it is, so ours can be found again by their text

        def write_dim(dim: Dim) -> str:
            formulas[str(dim)] = dim
            return str(dim)

        types = {}
        data = {}
        for name, tensor in zip(self._node.input, inputs, strict=True):
            if tensor is None:
                continue
            types[name] = value_types.type_proto(tensor, write_dim) or onnx.TypeProto()
            if proto := _tensor_proto(name, tensor):
                data[name] = proto
        opsets = [onnx.helper.make_opsetid(self._schema.domain, self._schema.since_version)]
        try:
            found = onnx.shape_inference.infer_node_outputs(self._schema, self._node, types, data, None, opsets)
        except ONNX_ERRORS as error:
            raise ShapeMismatchError(f"onnx refuses it: {' '.join(str(error).split())[:300]}") from None
        return [_output(ctx, found.get(name, onnx.TypeProto()), formulas) for name in self._node.output]


def _serialized_types(inputs: Inputs) -> tuple[bytes, ...] | None:
    """The inputs' types as onnx takes them, with only their fixed sizes. None where a dtype is unknown."""
    types = []
    for tensor in inputs:
        proto = onnx.TypeProto() if tensor is None else value_types.type_proto(tensor, lambda dim: "")
        if proto is None:
            return None
        types.append(proto.SerializeToString())
    return tuple(types)


def _output(ctx: Context, proto: onnx.TypeProto, formulas: Mapping[str, Dim]) -> Tensor:
    """The tensor of a type that onnx has inferred."""
    sizes, dtype = value_types.sizes_of(proto)
    detail = value_types.detail_of(proto)
    if sizes is None:
        return Tensor(None, dtype, None, detail)
    shape: list[Dim] = []
    for size, dim in zip(sizes, proto.tensor_type.shape.dim, strict=False):
        if size is not None:
            shape.append(size)
        elif dim.dim_param in formulas:
            shape.append(formulas[dim.dim_param])
        else:
            shape.append(ctx.fresh("unknown_type"))
    return Tensor(tuple(shape), dtype, None, detail)


def _holds_only_literals(value: object) -> bool:
    """Whether a value is a number, a text or a tuple of them: no formula, tensor or graph."""
    items = value if type(value) is tuple else (value,)
    return all(isinstance(item, int | float | str) for item in items)


def _tensor_proto(name: str, tensor: Tensor) -> onnx.TensorProto | None:
    value: Any = tensor.value
    if value is None or not _holds_only_literals(value) or tensor.dtype not in _DTYPES_WITH_DATA:
        return None
    try:
        return onnx.helper.make_tensor(name, DTYPE_NUMBERS[tensor.dtype], tensor.shape, value)  # type: ignore[arg-type]
    except (ValueError, OverflowError, TypeError):
        return None
