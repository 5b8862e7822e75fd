"""The plugin's rules, grouped by what describes them: the standard's schemas or onnxruntime's."""

import onnx.defs

from shapeinfer_onnx import dialects

_LISTED = [rule for rule in dialects.onnx.rules if onnx.defs.has(rule.name, rule.since)]
_UNLISTED = [rule for rule in dialects.onnx.rules if rule not in _LISTED]

# Control flow and sequences have their tests in models/.
STANDARD_RULES = [rule for rule in _LISTED if rule.kind not in ("control", "sequence")]
ONNXRUNTIME_RULES = [*dialects.microsoft.rules, *dialects.nchwc.rules, *_UNLISTED]
