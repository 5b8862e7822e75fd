"""Constant."""

from typing import Annotated, Self

from pydantic import BeforeValidator, model_validator

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import Int, Ints, split_list
from shapeinfer_onnx.attribute_types import TensorAttribute
from shapeinfer_onnx.dialects import onnx


class ConstantParams(Params):
    value: TensorAttribute | None = None
    sparse_value: TensorAttribute | None = None
    value_float: float | None = None
    value_floats: Annotated[tuple[float, ...], BeforeValidator(split_list)] | None = None
    value_int: Int | None = None
    value_ints: Ints | None = None
    value_string: str | bytes | None = None
    value_strings: tuple[str | bytes, ...] | None = None

    @model_validator(mode="after")
    def _one_value(self) -> Self:
        if len(self.model_fields_set) != 1:
            found = " and ".join(sorted(self.model_fields_set)) or "none"
            raise ValueError(f"expected one attribute that holds the value, such as 'value'; found {found}")
        return self


@onnx.rule(
    "Constant", since=1, kind="generate", example=example(value={"shape": [2], "dtype": "int64", "value": [1, -1]})
)
def constant_tensor(ctx: Context, params: ConstantParams) -> Tensor:
    """The tensor that one of the attributes holds."""
    if (tensor := params.value or params.sparse_value) is not None:
        return tensor
    if params.value_int is not None:
        return Tensor((), "int64", (params.value_int,))
    if params.value_ints is not None:
        return Tensor((len(params.value_ints),), "int64", params.value_ints)
    if params.value_float is not None:
        return ops.cast(ctx, Tensor((), "float64", (params.value_float,)), "float32")
    if params.value_floats is not None:
        return ops.cast(ctx, Tensor((len(params.value_floats),), "float64", params.value_floats), "float32")
    return Tensor(() if params.value_strings is None else (len(params.value_strings),), "string")
