"""ONNX operators and model files for shapeinfer."""

from shapeinfer import Rule, hookimpl
from shapeinfer.graph import Format
from shapeinfer_onnx import dialects, microsoft, ml, standard  # noqa: F401 (importing the rules declares them)
from shapeinfer_onnx.files import FORMAT


@hookimpl
def shapeinfer_rules() -> list[Rule]:
    return [*dialects.onnx.rules, *dialects.ml.rules, *dialects.microsoft.rules, *dialects.nchwc.rules]


@hookimpl
def shapeinfer_formats() -> list[Format]:
    return [FORMAT]
