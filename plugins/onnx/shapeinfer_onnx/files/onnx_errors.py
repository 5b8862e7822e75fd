"""The errors of the package onnx."""

import onnx
from google.protobuf.message import DecodeError

# What onnx raises for a model that its C++ can't make sense of, or that is too deeply nested to come back from there.
ONNX_ERRORS = (
    onnx.shape_inference.InferenceError, onnx.checker.ValidationError, DecodeError,
    ValueError, RuntimeError, IndexError, OverflowError, MemoryError,
)  # fmt: skip
