"""Changing the elements' type."""

from __future__ import annotations

from typing import Annotated

from shapeinfer import ops
from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.parameters import LENIENT, LayerParams
from shapeinfer.dialect import example, typed
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.params import Dtype


class ConvertParams(LayerParams):
    precision: Annotated[Dtype | None, LENIENT] = None


@ie.rule("Convert", kind="elementwise", example=example(typed("int32", 1, 128), precision="FP32"))
def convert(ctx: Context, params: ConvertParams, data: Tensor, *rest: Tensor) -> Tensor:
    """Change the elements' type to `precision`."""
    return ops.cast(ctx, data, params.precision) if params.precision else data.with_dtype(None)
