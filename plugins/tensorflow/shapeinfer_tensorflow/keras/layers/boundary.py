"""The input of a model."""

from __future__ import annotations

from typing import Annotated, TypeAlias

from shapeinfer import Context, Params, Tensor
from shapeinfer.dialect import example
from shapeinfer.params import Dtype, Flag, Size, missing_param
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras.arguments import KEYWORD, LIST_AS_TEXT, NONE_AS_TEXT

_Shape: TypeAlias = Annotated[tuple[Annotated[Size | None, NONE_AS_TEXT], ...], LIST_AS_TEXT]


class InputParams(Params):
    ignored = ("name", "sparse", "ragged", "optional")

    shape: _Shape | None = None
    batch_size: Size | None = None
    dtype: Dtype = "float32"
    batch_shape: Annotated[_Shape | None, KEYWORD] = None
    check_sizes: Annotated[Flag, KEYWORD] = True  # a Functional model does, and a Sequential one doesn't


@keras.rule("InputLayer", kind="identity", aliases=["Input"], example=example([2, 8, 3], shape=[None, 3]))
def input_layer(ctx: Context, params: InputParams, inputs: Tensor) -> Tensor:
    """A tensor as a model takes it: in the stated dtype, and with a last axis of size 1 added or dropped to fit."""
    stated = params.batch_shape
    if stated is None:
        if params.shape is None:
            raise missing_param("shape", "without batch_shape")
        stated = (params.batch_size, *params.shape)
    dims = ctx.dims(inputs, len(stated)) if inputs.shape is None else inputs.shape
    if len(dims) == len(stated) + 1:
        ctx.merge(1, dims[-1], f"the model takes a rank of {len(stated)}, so a further axis must have size 1")
        dims = dims[:-1]
    elif len(dims) == len(stated) - 1 and stated[-1] == 1:
        dims = (*dims, 1)
    sizes = list(ctx.dims(inputs.with_shape(dims), len(stated)))
    for axis, size in enumerate(stated):
        if axis and size is not None and params.check_sizes:
            sizes[axis] = ctx.merge(size, sizes[axis], f"the model takes a size of {size} on axis {axis}")
    return Tensor(tuple(sizes), params.dtype)
