"""The elements of a graph's constants, for the few edits that must see them."""

from __future__ import annotations

from math import prod
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from shapeinfer.graph import Source
from shapeinfer_onnx.files.onnx_errors import ONNX_ERRORS
from shapeinfer_onnx.files.serialization import Editable, name_of
from shapeinfer_onnx.files.traversal import dense_constants


class StoredTensors:
    """Reads one tensor at a time, wherever its elements are."""

    def __init__(self, editable: Editable, source: Source) -> None:
        self._editable = editable
        self._source = source
        self._tensors = dense_constants(editable.model.graph)

    def array(self, name: str) -> NDArray[Any] | None:
        """None for what is no dense tensor, and where its elements are missing."""
        if name not in self._tensors:
            return None
        tensor = self._editable.with_elements(self._tensors[name])
        try:
            if tensor.data_location == onnx.TensorProto.EXTERNAL and not self._load_external(tensor):
                return None
            return np.asarray(onnx.numpy_helper.to_array(tensor))
        except (KeyError, TypeError, *ONNX_ERRORS):  # KeyError is for a dtype that onnx doesn't know
            return None

    def _load_external(self, tensor: onnx.TensorProto) -> bool:
        entries = {entry.key: entry.value for entry in tensor.external_data}
        blob = self._source.external_file(name_of(entries.get("location", "")))
        offset = int(entries.get("offset", 0))
        if blob is None or offset < 0:
            return False
        size = prod(tensor.dims) * onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type).itemsize
        tensor.raw_data = blob.read(offset, size)
        tensor.data_location = onnx.TensorProto.DEFAULT
        del tensor.external_data[:]
        return True
