"""What depends on the release of onnx that is installed. The rules don't."""

from __future__ import annotations

from collections.abc import Iterable

import onnx

RELEASE = tuple(int(part) for part in onnx.__version__.split(".")[:2])

# Before onnx 1.24, the reference implementation gives wrong values for some inputs of these operators.
_FAULTY_OPERATORS = frozenset((
    "CenterCropPad", "Conv", "GatherElements", "GlobalMaxPool", "LogSoftmax", "LpNormalization", "OneHot",
    "ReduceLogSumExp", "ReverseSequence", "Softplus",
))  # fmt: skip
# For these it does so only where a node has one of these attributes.
_FAULTY_ATTRIBUTES = {
    "Gemm": {"beta", "transA"},
    "ReduceL2": {"noop_with_empty_axes"},
    "ReduceLogSum": {"noop_with_empty_axes"},
    "ScatterElements": {"reduction"},
    "ScatterND": {"reduction"},
    "SpaceToDepth": {"mode"},
    "Unique": {"sorted"},
}


def has_faulty_reference(operator: str, attributes: Iterable[str]) -> bool:
    if RELEASE >= (1, 24):
        return False
    return operator in _FAULTY_OPERATORS or not _FAULTY_ATTRIBUTES.get(operator, set()).isdisjoint(attributes)


def why_too_old(model: onnx.ModelProto) -> str | None:
    """What to tell a user whose model is of a later IR version, and so may have dtypes that onnx doesn't know."""
    if model.ir_version <= onnx.IR_VERSION:
        return None
    return f"its IR version {model.ir_version} is too new for onnx {onnx.__version__}, so upgrade onnx"
