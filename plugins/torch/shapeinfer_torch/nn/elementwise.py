"""Activations, dropouts and Identity."""

from __future__ import annotations

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from shapeinfer import (
    Context,
    Params,
    Tensor,
    ops,
)
from shapeinfer.dialect import example
from shapeinfer.params import Dtype, Flag, Size
from shapeinfer_torch.aten import elementwise
from shapeinfer_torch.aten.elementwise import Probability
from shapeinfer_torch.aten.promotion import COMPLEX, FLOAT, INTEGER, floating, require_category
from shapeinfer_torch.dialects import nn
from shapeinfer_torch.nn.features import count_weights

_EXAMPLE = example([2, 3, 4])


class InplaceParams(Params):
    inplace: Flag = False


class EluParams(Params):
    alpha: float = 1.0
    inplace: Flag = False


class CeluParams(EluParams):
    @model_validator(mode="after")
    def _divides_by_alpha(self) -> Self:
        if self.alpha == 0:
            raise ValueError("alpha can't be 0")
        return self


class GeluParams(Params):
    approximate: Literal["none", "tanh"] = "none"


class HardshrinkParams(Params):
    lambd: float = 0.5


class SoftshrinkParams(Params):
    lambd: Annotated[float, Field(ge=0)] = 0.5


class HardtanhParams(Params):
    min_val: float = -1.0
    max_val: float = 1.0
    inplace: Flag = False
    min_value: float | None = None  # the deprecated names win
    max_value: float | None = None

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        low = self.min_val if self.min_value is None else self.min_value
        high = self.max_val if self.max_value is None else self.max_value
        if high <= low:
            raise ValueError(f"max_val ({high}) must be greater than min_val ({low})")
        return self


class LeakyReluParams(Params):
    negative_slope: float = 0.01
    inplace: Flag = False


class RreluParams(Params):
    lower: float = 1 / 8
    upper: float = 1 / 3
    inplace: Flag = False

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        if self.upper < self.lower:
            raise ValueError(f"upper ({self.upper}) must be at least lower ({self.lower})")
        return self


class SoftplusParams(Params):
    beta: float = 1.0
    threshold: float = 20.0


class ThresholdParams(Params):
    threshold: float
    value: float
    inplace: Flag = False


def _activation(name: str, operator: str, params: type[Params] = Params, **required: Any) -> None:
    """Declare a layer that is an operator under another name. No argument of it decides a shape or a dtype."""
    rule = elementwise.PLAIN_RULES[operator]
    summary = "An activation function of each element."
    nn.variant(rule, name, params=params, inputs=["input"], summary=summary, example=example([2, 3, 4], **required))


_activation("CELU", "celu", CeluParams)
_activation("ELU", "elu", EluParams)
_activation("GELU", "gelu", GeluParams)
_activation("Hardshrink", "hardshrink", HardshrinkParams)
_activation("Hardsigmoid", "hardsigmoid", InplaceParams)
_activation("Hardswish", "hardswish", InplaceParams)
_activation("Hardtanh", "hardtanh", HardtanhParams)
_activation("LeakyReLU", "leaky_relu", LeakyReluParams)
_activation("LogSigmoid", "log_sigmoid")
_activation("Mish", "mish", InplaceParams)
_activation("ReLU", "relu", InplaceParams)
_activation("ReLU6", "relu6", InplaceParams)
_activation("RReLU", "rrelu", RreluParams)
_activation("SELU", "selu", InplaceParams)
_activation("SiLU", "silu", InplaceParams)
_activation("Sigmoid", "sigmoid")
_activation("Softplus", "softplus", SoftplusParams)
_activation("Softshrink", "softshrink", SoftshrinkParams)
_activation("Tanh", "tanh")
_activation("Threshold", "threshold", ThresholdParams, threshold=0.1, value=20)


@nn.rule("Softsign", kind="elementwise", example=_EXAMPLE)
def softsign(ctx: Context, params: Params, input: Tensor) -> Tensor:
    """An activation function of each element."""
    require_category(input.dtype, INTEGER + FLOAT + COMPLEX)
    return input.with_dtype(floating(input.dtype))


nn.variant(softsign, "Tanhshrink")
nn.variant(elementwise.glu, "GLU", inputs=["input"])


class PreluParams(Params):
    num_parameters: Size = 1
    init: float = 0.25
    device: Any = None
    dtype: Dtype | None = None


@nn.rule("PReLU", kind="elementwise", example=example([2, 3, 4], num_parameters=3))
def prelu(ctx: Context, params: PreluParams, input: Tensor) -> Tensor:
    """A leaky ReLU that learns one slope, or one for each channel."""
    require_category(ops.same_dtype(Tensor((), params.dtype), input), FLOAT)
    elementwise.require_slopes(ctx, input, params.num_parameters, "num_parameters")
    count_weights(ctx, params.dtype or input.dtype, (params.num_parameters,))
    return input.without_value()


@nn.rule("Identity", kind="identity", example=_EXAMPLE)
def identity(ctx: Context, params: Params, input: Tensor) -> Tensor:
    """The input itself."""
    return input


class DropoutParams(Params):
    p: Probability = 0.5
    inplace: Flag = False


@nn.rule("Dropout", kind="elementwise", example=_EXAMPLE)
def dropout(ctx: Context, params: DropoutParams, input: Tensor) -> Tensor:
    """Drop random elements or channels in training."""
    return input.without_value()


for _name in ("Dropout2d", "Dropout3d", "AlphaDropout", "FeatureAlphaDropout"):
    nn.variant(dropout, _name)


@nn.rule("Dropout1d", kind="elementwise", example=_EXAMPLE)
def dropout1d(ctx: Context, params: DropoutParams, input: Tensor) -> Tensor:
    """Drop random channels of a sequence in training."""
    ctx.require_rank(input, 2, 3)
    return input.without_value()
