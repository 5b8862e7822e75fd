"""Operators that onnx defines and we have no rule for: through their function body, else by onnx's inference."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import onnx

from shapeinfer import Context, Params, Rule, ShapeInferError, ShapeMismatchError, Tensor, rule
from shapeinfer.dims import Dim
from shapeinfer.graph import Graph
from shapeinfer_onnx.element_types import DTYPE_NUMBERS
from shapeinfer_onnx.files import value_types
from shapeinfer_onnx.files.functions import run_function
from shapeinfer_onnx.files.operators import domain_of
from shapeinfer_onnx.files.reader import Reader, Scope
from shapeinfer_onnx.files.serialization import ONNX_ERRORS

Inputs: TypeAlias = Sequence[Tensor | None]


def rule_from_schema(
    schema: onnx.defs.OpSchema, node: onnx.NodeProto, attributes: dict[str, Any], scope: Scope
) -> Rule:
    operator = _Operator(schema, node, attributes, scope)

    def infer(ctx: Context, params: Params, *inputs: Tensor | None) -> list[Tensor]:
        return operator.infer(ctx, [*inputs, *[None] * (len(operator.node.input) - len(inputs))])

    return rule(schema.name, domain=domain_of(schema.domain), kind="control", params=Params)(infer)


class _Operator:
    def __init__(
        self, schema: onnx.defs.OpSchema, node: onnx.NodeProto, attributes: dict[str, Any], scope: Scope
    ) -> None:
        self.schema, self.attributes, self.scope = schema, attributes, scope
        self.version = min(scope.operators.versions.get(domain_of(schema.domain), 1 << 30), 1 << 30)
        self.node = onnx.NodeProto(op_type=schema.name, domain=schema.domain)
        self.node.input.extend(f"in{index}" if name else "" for index, name in enumerate(node.input))
        self.node.output.extend(f"out{index}" if name else "" for index, name in enumerate(node.output))
        for proto in node.attribute:
            if not proto.ref_attr_name:
                self.node.attribute.append(proto)
            elif (value := attributes.get(proto.name)) is not None and _is_plain(value):
                self.node.attribute.append(onnx.helper.make_attribute(proto.name, value, attr_type=proto.type or None))
        self.is_complete = len(self.node.attribute) >= len(attributes)
        self.body = lru_cache(64)(self._body)

    def infer(self, ctx: Context, inputs: Inputs) -> list[Tensor]:
        types = [tensor and value_types.type_proto(tensor, lambda dim: "") for tensor in inputs]
        is_typed = self.is_complete and all(t is not None for t, x in zip(types, inputs, strict=True) if x)
        body = self.body(tuple(t.SerializeToString() if t else b"" for t in types) if is_typed else None)
        if body is not None:
            return run_function(ctx, body, inputs[: len(body.input_names)])
        what = f"no rule for {self.schema.name} as of opset {self.schema.since_version}"
        if is_typed and self.schema.has_type_and_shape_inference_function:
            ctx.warn("unknown_type", f"{what}, so onnx's own inference stands in")
            return self._by_onnx(ctx, inputs)
        ctx.warn("unknown_type", f"{what}, so its outputs are unknown")
        return [Tensor(None)] * len(self.node.output)

    def _body(self, types: tuple[bytes, ...] | None) -> Graph | None:
        """The operator's function, which may hang on the input types."""
        schema: Any = self.schema
        try:
            if versions := [v for v in schema.function_opset_versions if v <= self.version]:
                data = schema.get_function_with_opset_version(max(versions))
            elif types and (
                versions := [v for v in schema.context_dependent_function_opset_versions if v <= self.version]
            ):
                data = schema.get_context_dependent_function_with_opset_version(
                    max(versions), self.node.SerializeToString(), types
                )
            else:
                return None
            function = onnx.FunctionProto.FromString(data)
            function.attribute_proto.extend(a.default_value for a in schema.attributes.values() if a.default_value.name)
            if len(function.output) < len(self.node.output):
                return None
            return Reader(self.scope.operators.registry, None).function(function, self.attributes, self.scope)
        except (*ONNX_ERRORS, ShapeInferError):
            return None

    def _by_onnx(self, ctx: Context, inputs: Inputs) -> list[Tensor]:
        dims: dict[str, Dim] = {}

        def spell(dim: Dim) -> str:
            dims[str(dim)] = dim
            return str(dim)

        given = {name: tensor for name, tensor in zip(self.node.input, inputs, strict=True) if tensor}
        types = {name: value_types.type_proto(tensor, spell) or onnx.TypeProto() for name, tensor in given.items()}
        data = {name: proto for name, tensor in given.items() if (proto := _tensor_proto(name, tensor))}
        opsets = [onnx.helper.make_opsetid(self.schema.domain, self.schema.since_version)]
        try:
            found = onnx.shape_inference.infer_node_outputs(self.schema, self.node, types, data, None, opsets)
        except ONNX_ERRORS as error:
            raise ShapeMismatchError(f"onnx refuses it: {' '.join(str(error).split())[:300]}") from None
        outputs = []
        for name in self.node.output:
            type = found.get(name, onnx.TypeProto())
            sizes, dtype = value_types.sizes_of(type)
            pairs = zip(sizes or (), type.tensor_type.shape.dim, strict=False)
            known = [dims.get(dim.dim_param) if size is None else size for size, dim in pairs]
            shape = tuple(ctx.fresh("unknown_type") if size is None else size for size in known)
            outputs.append(Tensor(None if sizes is None else shape, dtype, None, value_types.detail_of(type)))
        return outputs


def _is_plain(value: object) -> bool:
    return all(isinstance(item, int | float | str) for item in (value if type(value) is tuple else (value,)))


def _tensor_proto(name: str, tensor: Tensor) -> onnx.TensorProto | None:
    value: Any = tensor.value
    if value is None or not _is_plain(value) or tensor.dtype not in ("int32", "int64", "float32", "float64", "bool"):
        return None
    try:
        return onnx.helper.make_tensor(name, DTYPE_NUMBERS[tensor.dtype], tensor.shape, value)  # type: ignore[arg-type]
    except (ValueError, OverflowError, TypeError):
        return None
