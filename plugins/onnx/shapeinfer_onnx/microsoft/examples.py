"""The quantization parameters in the examples of quantized operators."""

from shapeinfer.dialect import typed

SCALE = typed("float32")
ZERO = typed("uint8")
