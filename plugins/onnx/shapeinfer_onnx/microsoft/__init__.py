"""The operators that onnxruntime adds to the standard, and that its optimizers and quantizers write."""

from shapeinfer import Rule, rules_in
from shapeinfer_onnx.microsoft import activations, attention, multi_head, normalization

RULES: list[Rule] = rules_in(activations, attention, multi_head, normalization)
