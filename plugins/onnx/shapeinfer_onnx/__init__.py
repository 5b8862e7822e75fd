"""ONNX operators and model files for shapeinfer."""

from shapeinfer import Rule, hookimpl


@hookimpl
def shapeinfer_rules() -> list[Rule]:
    return []
