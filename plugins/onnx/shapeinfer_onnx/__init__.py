"""ONNX operators and model files for shapeinfer."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from shapeinfer import Rule, hookimpl
from shapeinfer.graph import Format
from shapeinfer_onnx import dialects, microsoft, ml, standard  # noqa: F401 (importing the rules declares them)
from shapeinfer_onnx.files import FORMAT

if TYPE_CHECKING:
    import onnx


def infer_shapes(
    model: onnx.ModelProto, inputs: Any = None, *, sizes: Mapping[str, int] | None = None
) -> onnx.ModelProto:
    """A copy of the model that declares every tensor's shape. It raises the first failed layer's error.

    `inputs` and `sizes` are as for `Model.infer`.
    """
    from shapeinfer_onnx.files.live import with_shapes

    return with_shapes(model, inputs, sizes)


@hookimpl
def shapeinfer_rules() -> list[Rule]:
    return [*dialects.onnx.rules, *dialects.ml.rules, *dialects.microsoft.rules, *dialects.nchwc.rules]


@hookimpl
def shapeinfer_formats() -> list[Format]:
    return [FORMAT]
