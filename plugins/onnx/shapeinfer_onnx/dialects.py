"""The domains of ONNX operators."""

from collections.abc import Mapping, Sequence
from typing import Any

from shapeinfer import Context, Tensor
from shapeinfer.dialect import Dialect


def _evaluate(
    ctx: Context, name: str, attributes: Mapping[str, Any], inputs: Sequence[Tensor | None]
) -> list[Tensor] | None:
    from shapeinfer_onnx.evaluator import evaluate  # it imports onnx, which is slow

    return evaluate(ctx, name, attributes, inputs)


# None has `channels_first`, since an ONNX tensor need not be an image.
onnx = Dialect(
    "onnx",
    declared_in=["shapeinfer_onnx.standard", "shapeinfer_onnx.microsoft.default_domain"],
    stoppable=True,
    example_dtype="float32",
    evaluator=_evaluate,
)
ml = Dialect("ai.onnx.ml", declared_in="shapeinfer_onnx.ml", stoppable=True, example_dtype="float32")
microsoft = Dialect("com.microsoft", declared_in="shapeinfer_onnx.microsoft", stoppable=True, example_dtype="float32")
# In a model that onnxruntime saved after optimizing it for one processor.
# Tensors keep Conv's order of axes, with their channels padded to whole blocks.
nchwc = Dialect("com.microsoft.nchwc", declared_in="shapeinfer_onnx.microsoft", stoppable=True, example_dtype="float32")
