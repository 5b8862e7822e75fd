"""The operators of ONNX's default domain, but for control flow and sequences."""

from shapeinfer import Rule, rules_in
from shapeinfer_onnx.standard import (
    attention,
    convolution,
    elementwise,
    generating,
    growing,
    indexing,
    normalization,
    pooling,
    products,
    quantization,
    recurrent,
    reductions,
    reshaping,
    resizing,
    selecting,
    signals,
    slicing,
    text,
)

RULES: list[Rule] = rules_in(
    attention, convolution, elementwise, generating, growing, indexing, normalization, pooling, products, quantization,
    recurrent, reductions, reshaping, resizing, selecting, signals, slicing, text,
)  # fmt: skip
