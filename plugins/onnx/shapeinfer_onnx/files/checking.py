"""onnx.checker, for a model whose weights are elsewhere."""

from __future__ import annotations

import onnx

from shapeinfer import CannotReshapeError, ModelResult
from shapeinfer.errors import shorten
from shapeinfer_onnx.files import value_types
from shapeinfer_onnx.files.onnx_errors import ONNX_ERRORS
from shapeinfer_onnx.files.serialization import name_of
from shapeinfer_onnx.files.traversal import tensors_in
from shapeinfer_onnx.installed import why_too_old

_ELEMENT_FIELDS = frozenset((
    "raw_data", "float_data", "double_data", "int32_data", "int64_data", "uint64_data", "string_data",
))  # fmt: skip
_IN_MEMORY = "#weights"  # the checker looks for no file where a location starts with #


def require_valid(model: onnx.ModelProto, result: ModelResult) -> None:
    """Refuse a model that onnx.checker refuses. Outputs count as declared, where annotation is going to do that."""
    checked = onnx.ModelProto()
    checked.CopyFrom(model)
    for value in checked.graph.output:
        output = result.outputs[name_of(value.name)]
        if output.shape is not None and (type := value_types.type_proto(output)):
            value.type.CopyFrom(type)
    for tensor in tensors_in(checked):
        has_elements = any(field.name in _ELEMENT_FIELDS for field, _ in tensor.ListFields())
        if tensor.data_type and 0 not in tensor.dims and not has_elements:
            tensor.data_location = onnx.TensorProto.EXTERNAL
            del tensor.external_data[:]
            tensor.external_data.add(key="location", value=_IN_MEMORY)
    try:
        onnx.checker.check_model(checked)
    except ONNX_ERRORS as error:
        reason = why_too_old(model) or shorten(" ".join(str(error).split()), 400)
        raise CannotReshapeError(f"the new model would not pass onnx.checker: {reason}") from None
