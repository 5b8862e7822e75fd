"""The operators of ONNX's default domain, but for control flow and sequences."""

from shapeinfer import Rule

RULES: list[Rule] = []
