"""A model with our shapes as its declarations."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path

import onnx

from shapeinfer import InvalidRequestError, ModelResult, Tensor, TooLargeError
from shapeinfer.graph import Source
from shapeinfer_onnx.files import value_types
from shapeinfer_onnx.files.constants import constant
from shapeinfer_onnx.files.detection import Encoding
from shapeinfer_onnx.files.moving import bring_external_data
from shapeinfer_onnx.files.parsing import PROTOBUF_LIMIT, name_of, parse, serialize
from shapeinfer_onnx.files.traversal import bodies, nodes_in

_ENCODINGS: dict[str, Encoding] = {
    **dict.fromkeys((".onnxtxt", ".onnxtext"), "onnxtxt"),
    **dict.fromkeys((".txtpb", ".textproto", ".prototxt", ".pbtxt"), "textproto"),
    **dict.fromkeys((".json", ".onnxjson"), "json"),
}
_ONNX_ERRORS = (onnx.shape_inference.InferenceError, onnx.checker.ValidationError, ValueError, RuntimeError, IndexError)


def annotate(source: Source, result: ModelResult, destination: Path | None) -> bytes:
    """The destination's suffix chooses the encoding, as in `onnx.save`."""
    if len(source.data) > PROTOBUF_LIMIT:
        message = "one ONNX file can hold 2 GB at most: move the model's weights to external data first"
        raise TooLargeError(message, expected=f"at most {PROTOBUF_LIMIT}", found=len(source.data))
    folder = source.path and source.path.absolute().parent
    outline = parse(source.data, weights=False)
    _refuse_overrides(outline.graph, result, folder)
    _declare(outline, result)
    if not _satisfies_onnx(outline):
        outline = _as_onnx_accepts(outline)
    model = parse(source.data, weights=True)
    _declare(model, result)
    for name in ("value_info", "output"):
        model.graph.ClearField(name)  # type: ignore[arg-type]
        getattr(model.graph, name).extend(getattr(outline.graph, name))
    if destination is None:
        return serialize(model, "binary")
    bring_external_data(model, folder, destination)
    return serialize(model, _ENCODINGS.get(destination.suffix.lower(), "binary"))


def _refuse_overrides(graph: onnx.GraphProto, result: ModelResult, folder: Path | None) -> None:
    """The file would keep an input's default beside shapes that don't hold for it."""
    inputs = {value.name for value in graph.input}
    for name, proto in {proto.name: proto for proto in graph.initializer if proto.name in inputs}.items():
        default, used = constant(proto, folder), result[name_of(name)]
        if default[:2] != used[:2] or (used.value is not None and _comparable(used) != _comparable(default)):
            message = f"input {name_of(name)[:100]!r} has a default in the file that these shapes don't hold for"
            raise InvalidRequestError(f"{message}: annotate without replacing it", field="inputs")


def _comparable(tensor: Tensor) -> list[object]:
    """The value, in a form in which NaN equals itself."""
    return [element if element == element else "nan" for element in tensor.value or ()]


def _declare(model: onnx.ModelProto, result: ModelResult) -> None:
    graph, tensors = model.graph, result.tensors
    resized, reranked = _declare_inputs(graph, result)
    is_stale = resized or any(problem.code == "declared_differs" for problem in result.problems)
    old = {value.name: value for value in graph.value_info}
    outputs = {value.name for value in graph.output}
    names = [tensor.name for tensor in graph.initializer if tensor.name in old]
    names += [name for node in graph.node for name in node.output if name and isinstance(name, str)]
    inner = [old.get(name) or onnx.ValueInfoProto(name=name) for name in names if name not in outputs]
    types: dict[object, onnx.TypeProto | None] = {}
    for value in (*inner, *graph.output):
        tensor = tensors[name_of(value.name)]._replace(content=None)
        if tensor.dtype is None:
            tensor = tensor._replace(dtype=value_types.sizes_of(value.type)[1])
        if tensor not in types:
            types[tensor] = value_types.type_proto(tensor)
        if is_stale:
            # onnx's checker wants a shape on an output, though its sizes may be open.
            _forget_sizes(value.type, keep_rank=value.name in outputs)
        _update(value.type, types[tensor])
    del graph.value_info[:]
    graph.value_info.extend(value for value in inner if value.type.WhichOneof("value"))
    _forget_inner_sizes(model, tensors, keep_rank=not reranked)


def _declare_inputs(graph: onnx.GraphProto, result: ModelResult) -> tuple[bool, bool]:
    """Whether any input's sizes changed, and whether any one's rank did."""
    resized = reranked = False
    for value in graph.input:
        tensor = result.inputs.get(name_of(value.name))
        if tensor is None or not value.type.HasField("tensor_type"):
            continue
        sizes = value_types.sizes_of(value.type)[0]
        new = tensor.shape and tuple(size if isinstance(size, int) else None for size in tensor.shape)
        resized |= new != sizes
        reranked |= sizes is not None and tensor.rank != len(sizes)
        _update(value.type, value_types.type_proto(tensor))
    return resized, reranked


def _update(declared: onnx.TypeProto, ours: onnx.TypeProto | None) -> None:
    """Write what we know into a type, and keep its denotations."""
    kind = declared.WhichOneof("value")
    if ours is None:
        return
    if kind not in ("tensor_type", "sparse_tensor_type") or not ours.HasField("tensor_type"):
        if kind in (None, ours.WhichOneof("value")):
            declared.CopyFrom(ours)
        return
    part, own = value_types.tensor_part(declared), ours.tensor_type
    part.elem_type = own.elem_type
    if own.HasField("shape"):
        denotations = [dim.denotation for dim in part.shape.dim] if len(part.shape.dim) == len(own.shape.dim) else []
        part.shape.CopyFrom(own.shape)
        for dim, denotation in zip(part.shape.dim, denotations, strict=False):
            if denotation and isinstance(denotation, str):
                dim.denotation = denotation


def _forget_sizes(declared: onnx.TypeProto, *, keep_rank: bool, but: tuple[object, ...] = ()) -> None:
    """Leave a type's sizes open, but for those that equal the one at their place in `but`."""
    kind = declared.WhichOneof("value")
    if kind in ("sequence_type", "optional_type"):
        _forget_sizes(getattr(declared, kind).elem_type, keep_rank=keep_rank)
    elif kind in ("tensor_type", "sparse_tensor_type"):
        part = value_types.tensor_part(declared)
        for axis, dim in enumerate(part.shape.dim):
            if axis >= len(but) or not dim.HasField("dim_value") or dim.dim_value != but[axis]:
                dim.ClearField("value")
        if not keep_rank:
            part.ClearField("shape")


def _forget_inner_sizes(model: onnx.ModelProto, tensors: Mapping[str, Tensor], *, keep_rank: bool) -> None:
    """A body's sizes can differ with each call, and nothing shows whether those that it declares still hold."""
    for function in model.functions:
        for value in function.value_info:
            _forget_sizes(value.type, keep_rank=False)
    for holder in (model.graph, *model.functions):
        for node in nodes_in(holder.node):
            for body in bodies(node):
                for value in body.value_info:
                    _forget_sizes(value.type, keep_rank=False)
                for value, confirmed in _ports(node, body, tensors if holder is model.graph else {}):
                    _forget_sizes(value.type, keep_rank=keep_rank, but=confirmed)


def _ports(
    node: onnx.NodeProto, body: onnx.GraphProto, tensors: Mapping[str, Tensor]
) -> Iterator[tuple[onnx.ValueInfoProto, tuple[object, ...]]]:
    """A body's inputs and outputs, each with the sizes that are known to hold for it."""
    is_loop = node.op_type == "Loop"
    # onnxruntime shapes a Loop's counter and condition as declared, and after no iteration its stacked outputs too.
    for value in body.input[2 * is_loop :]:
        yield value, ()
    for index, value in enumerate(body.output[is_loop:]):
        is_stacked = is_loop and len(body.input) - 2 <= index < len(node.output)
        stacked = tensors.get(name_of(node.output[index])) if is_stacked else None
        yield value, (stacked.shape or ())[1:] if stacked else ()


def _satisfies_onnx(model: onnx.ModelProto) -> bool:
    """The inference in onnx's full check."""
    try:
        onnx.shape_inference.infer_shapes(model, strict_mode=True)
    except _ONNX_ERRORS:
        return False
    return True


def _as_onnx_accepts(annotated: onnx.ModelProto) -> onnx.ModelProto:
    """Where onnx's inference and onnxruntime disagree, as on some pooling sizes, onnx refuses the size that runs.

    It takes any size as text, so those that it doesn't confirm are written that way, if that satisfies it.
    """
    model = onnx.ModelProto()
    model.CopyFrom(annotated)
    values = [*model.graph.value_info, *model.graph.output]
    numbers = [(v.name, axis, dim, dim.dim_value) for v in values for axis, dim in _fixed_dims(v)]
    for *_, dim, size in numbers:
        dim.dim_param = str(size)
    try:
        graph = onnx.shape_inference.infer_shapes(model, strict_mode=True).graph
    except _ONNX_ERRORS:
        return annotated
    theirs = {(v.name, axis): dim.dim_value for v in (*graph.value_info, *graph.output) for axis, dim in _fixed_dims(v)}
    for name, axis, dim, size in numbers:
        if theirs.get((name, axis)) == size:
            dim.dim_value = size
    return model


def _fixed_dims(value: onnx.ValueInfoProto) -> list[tuple[int, onnx.TensorShapeProto.Dimension]]:
    return [(axis, dim) for axis, dim in enumerate(value.type.tensor_type.shape.dim) if dim.HasField("dim_value")]
