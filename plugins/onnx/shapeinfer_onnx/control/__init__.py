"""Control flow, sequences and optionals."""

from shapeinfer import rules_in
from shapeinfer_onnx.control import branching, loops, optionals, scans, sequences

RULES = rules_in(branching, loops, optionals, scans, sequences)
