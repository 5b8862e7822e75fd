"""ONNX operators and model files for shapeinfer."""

from shapeinfer import Rule, hookimpl
from shapeinfer.graph import Format
from shapeinfer_onnx import control, microsoft, ml, standard
from shapeinfer_onnx.files import FORMAT


@hookimpl
def shapeinfer_rules() -> list[Rule]:
    return [*standard.RULES, *control.RULES, *ml.RULES, *microsoft.RULES]


@hookimpl
def shapeinfer_formats() -> list[Format]:
    return [FORMAT]
