"""The operators that onnxruntime adds to the standard, and that its optimizers and quantizers write."""

from shapeinfer import Rule, rules_in
from shapeinfer_onnx.microsoft import (
    activations,
    attention,
    blocked,
    decoders,
    general,
    generation,
    grouped,
    multi_head,
    normalization,
    ordered,
    products,
    quantized,
    rotary,
    unlisted,
    windows,
)

RULES: list[Rule] = rules_in(
    activations, attention, blocked, decoders, general, generation, grouped, multi_head, normalization, ordered,
    products, quantized, rotary, unlisted, windows,
)  # fmt: skip
