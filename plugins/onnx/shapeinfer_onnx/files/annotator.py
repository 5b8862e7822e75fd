"""Writing a model again, with the inferred shapes as its declarations."""

from __future__ import annotations

from pathlib import Path

import onnx

from shapeinfer import InvalidRequestError, ModelResult, Tensor
from shapeinfer.graph import Source
from shapeinfer_onnx.files.constants import LeftOut, constant
from shapeinfer_onnx.files.data_copies import bring_external_data
from shapeinfer_onnx.files.declarations import declare
from shapeinfer_onnx.files.detection import Encoding
from shapeinfer_onnx.files.disputed_sizes import disputed_sizes, write_as_text
from shapeinfer_onnx.files.serialization import Editable, name_of, parse, serialize
from shapeinfer_onnx.files.traversal import sparse_tensors_in
from shapeinfer_onnx.installed import RELEASE, why_too_old

_ENCODINGS: dict[str, Encoding] = {
    **dict.fromkeys((".onnxtxt", ".onnxtext"), "onnxtxt"),
    **dict.fromkeys((".txtpb", ".textproto", ".prototxt", ".pbtxt"), "textproto"),
    **dict.fromkeys((".json", ".onnxjson"), "json"),
}


def annotate(source: Source, result: ModelResult, destination: Path | None) -> bytes:
    """The destination's suffix chooses the encoding, as in `onnx.save`."""
    editable = Editable(source.data)
    model = editable.model
    _refuse_overrides(editable, result, source)
    at_zero = result.allowing_zero()
    disputed = disputed_sizes(source.data, result, at_zero)
    declare(model, result, at_zero, branches=disputed is None)
    if disputed:
        write_as_text(model.graph, disputed)
    if destination is None:
        return editable.serialized().read()
    encoding = _ENCODINGS.get(destination.suffix.lower(), "binary")
    if encoding == "onnxtxt":
        _require_printable(model)
    bring_external_data(model, source, destination)
    data = editable.serialized()
    return data.read() if encoding == "binary" else serialize(parse(data), encoding)


def _require_printable(model: onnx.ModelProto) -> None:
    """Without a word, onnx's printer leaves out sparse tensors, and the elements of dtypes that it doesn't know."""
    if reason := why_too_old(model):
        raise InvalidRequestError(f"the model can't be written as .onnxtxt: {reason}, or save it as .onnx")
    if sparse_tensors_in(model):
        raise InvalidRequestError("an .onnxtxt file can't hold this model's sparse tensors: save it as .onnx")
    if RELEASE < (1, 22):  # it doesn't quote a formula, and so can't read its own text
        raise InvalidRequestError("writing .onnxtxt needs onnx 1.22: upgrade onnx, or save the model as .onnx")


def _refuse_overrides(editable: Editable, result: ModelResult, source: Source) -> None:
    """The file would keep an input's default beside shapes that don't hold for it."""
    graph = editable.model.graph
    inputs = {value.name for value in graph.input}
    defaults = {proto.name: proto for proto in graph.initializer if proto.name in inputs}
    for name, proto in defaults.items():
        if not _is_default(result[name_of(name)], constant(proto, source, LeftOut(editable.skeleton))):
            message = f"input {name_of(name)[:100]!r} has a default in the file that these shapes don't hold for"
            raise InvalidRequestError(f"{message}: annotate without replacing it", field="inputs")


def _is_default(used: Tensor, default: Tensor) -> bool:
    if used.shape != default.shape or used.dtype != default.dtype:
        return False
    return used.value is None or _comparable(used) == _comparable(default)


def _comparable(tensor: Tensor) -> list[object]:
    """The value, in a form in which NaN equals itself."""
    return [element if element == element else "nan" for element in tensor.value or ()]
