"""The plugin's rules, grouped by what describes them: the standard's schemas or onnxruntime's."""

import onnx.defs

from harness import every_rule

# An older onnx has no schemas for the later opsets.
_RULES = [rule for rule in every_rule("onnx") if rule.since <= onnx.defs.onnx_opset_version()]
_LISTED = [rule for rule in _RULES if onnx.defs.has(rule.name, rule.since)]
_UNLISTED = [rule for rule in _RULES if rule not in _LISTED]

# Control flow and sequences have their tests in models/.
STANDARD_RULES = [rule for rule in _LISTED if rule.kind not in ("control", "sequence")]
ONNXRUNTIME_RULES = [*every_rule("com.microsoft"), *every_rule("com.microsoft.nchwc"), *_UNLISTED]
