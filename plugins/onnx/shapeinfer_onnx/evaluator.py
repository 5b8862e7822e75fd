"""The values of small tensors that no rule follows, from onnx's reference implementation.

Only operators on which it agrees with onnxruntime are listed here. Where the two may round differently, a float is
given by its bounds.
"""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from fractions import Fraction
from math import prod
from typing import Any, TypeAlias

import numpy as np
import onnx
from numpy.typing import NDArray

from shapeinfer import Context, Tensor, dtypes, ops
from shapeinfer_onnx.installed import has_faulty_reference

Array: TypeAlias = NDArray[Any]

# These move, compare or count elements, or take one step of arithmetic.
_EXACT = frozenset((
    "BitCast", "CenterCropPad", "Clip", "Compress", "DepthToSpace", "EyeLike", "GatherElements", "GatherND",
    "GlobalMaxPool", "Hardmax", "IsInf", "IsNaN", "LeakyRelu", "MatMulInteger", "NonZero", "OneHot", "PRelu", "Pad",
    "ReduceL2", "ReverseSequence", "ScatterElements", "ScatterND", "Shrink", "SpaceToDepth", "ThresholdedRelu",
    "Trilu", "Unique",
))  # fmt: skip
# These add products, in an order that is the engine's choice.
_SUMS = frozenset(("Conv", "CumSum", "Einsum", "Gemm", "MatMul"))
# Each engine has its own approximation of these.
_APPROXIMATE = frozenset((
    "Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "Celu", "Cos", "Cosh", "Elu", "Erf", "Exp", "Gelu",
    "HardSigmoid", "HardSwish", "Log", "LogSoftmax", "LpNormalization", "Mish", "ReduceLogSum", "ReduceLogSumExp",
    "Selu", "Sigmoid", "Sin", "Sinh", "Softmax", "Softplus", "Softsign", "Tan", "Tanh",
))  # fmt: skip
# The reference has only the meaning that these have had since this opset.
_SINCE = {"Hardmax": 13, "LogSoftmax": 13, "Softmax": 13}

_DTYPES = frozenset((
    "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float16", "float32", "float64",
))  # fmt: skip
_TOLERANCE = 1e-5  # about a hundred times a float32's precision
_EXACT_FLOATS = 1 << 24  # a float32 holds every whole number up to this


def evaluate(
    ctx: Context, name: str, attributes: Mapping[str, Any], inputs: Sequence[Tensor | None]
) -> list[Tensor] | None:
    """An operator's outputs with their values. None where onnxruntime's may be others."""
    opset = min(ctx.version or onnx.defs.onnx_opset_version(), onnx.defs.onnx_opset_version())
    if opset < _SINCE.get(name, 1) or any(tensor and tensor.dtype not in _DTYPES for tensor in inputs):
        return None
    if name not in _EXACT | _SUMS | _APPROXIMATE or has_faulty_reference(name, attributes):
        return None
    # The reference checks little, so what it raises for a wrong node may be any error.
    try:
        with warnings.catch_warnings(action="ignore"):
            return _outputs(ctx, name, opset, attributes, inputs)
    except Exception:
        return None


def _outputs(
    ctx: Context, name: str, opset: int, attributes: Mapping[str, Any], inputs: Sequence[Tensor | None]
) -> list[Tensor] | None:
    arrays = [None if tensor is None else _array(tensor) for tensor in inputs]
    count = ctx.num_outputs or 1
    results = _run(name, opset, attributes, arrays, count)
    has_halves = any(tensor and tensor.dtype == "float16" for tensor in inputs)
    outputs = []
    for index, result in enumerate(results):
        dtype = result.dtype.name
        if not dtypes.is_float(dtype):
            if name in _APPROXIMATE:
                return None
            outputs.append(_tensor(result, dtype))
            continue
        error: Any = 0.0
        if name in _APPROXIMATE:
            error = _TOLERANCE * np.maximum(abs(result), 1)
        elif name in _SUMS:
            error = _error_of_sums(name, opset, attributes, arrays, count)[index]
        if has_halves:
            dtype = "float16"
        wide = result.astype("float64")
        outputs.append(ops.between(ctx, _tensor(wide - error, dtype), _tensor(wide + error, dtype)))
    return outputs


def _array(tensor: Tensor) -> Array:
    dtype = "float32" if tensor.dtype == "float16" else tensor.dtype  # as onnxruntime computes it
    return np.array(tensor.value, dtype).reshape(ops.small(tensor.shape) or ())


def _tensor(array: Array, dtype: str) -> Tensor:
    elements = np.ravel(array).tolist()
    return Tensor(np.shape(array), dtype, tuple(map(int, elements) if dtype == "bool" else elements))


def _run(
    name: str, opset: int, attributes: Mapping[str, Any], arrays: Sequence[Array | None], count: int
) -> list[Array]:
    from onnx.reference import ReferenceEvaluator  # it takes half a second to import, and few models need it

    inputs = ["" if array is None else f"in{index}" for index, array in enumerate(arrays)]
    outputs = [f"out{index}" for index in range(count)]
    node = onnx.helper.make_node(name, inputs, outputs, **attributes)
    graph = onnx.helper.make_graph(
        [node],
        name,
        [onnx.ValueInfoProto(name=input) for input in inputs if input],
        [onnx.ValueInfoProto(name=output) for output in outputs],
    )
    feeds = {input: array.copy() for input, array in zip(inputs, arrays, strict=True) if array is not None}
    return [np.asarray(result) for result in ReferenceEvaluator(graph, opsets={"": opset}).run(None, feeds)]


def _error_of_sums(
    name: str, opset: int, attributes: Mapping[str, Any], arrays: Sequence[Array | None], count: int
) -> list[Array]:
    """How far another order of summation can lead. That is 0 where a float holds every partial sum."""
    factors = {key: abs(value) for key, value in attributes.items() if isinstance(value, float)}
    positive = [abs(array) if array is not None and array.dtype.kind == "f" else array for array in arrays]
    totals = _run(name, opset, {**attributes, **factors}, positive, count)
    operands = [np.ravel(array).tolist() for array in positive if array is not None]
    operands += [[factor] for factor in factors.values()]
    # Every term is a multiple of one over this.
    denominator = prod(max((Fraction(number).denominator for number in numbers), default=1) for numbers in operands)
    limit = _EXACT_FLOATS / denominator
    return [np.where(total <= limit, 0.0, 4 * _TOLERANCE * total) for total in totals]
