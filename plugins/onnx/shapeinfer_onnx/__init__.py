"""ONNX operators and model files for shapeinfer."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from shapeinfer import Dialect, hookimpl
from shapeinfer.graph import Format
from shapeinfer_onnx import dialects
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
def shapeinfer_rules() -> list[Dialect]:
    return [dialects.onnx, dialects.ml, dialects.microsoft, dialects.nchwc]


@hookimpl
def shapeinfer_formats() -> list[Format]:
    return [FORMAT]
