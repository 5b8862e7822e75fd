"""Types whose one output has the shape of their first input, whatever else they are given."""

from __future__ import annotations

from functools import partial
from typing import Annotated

from shapeinfer import ops
from shapeinfer.builtin.rules.common import LENIENT, LayerParams, example
from shapeinfer.engine.context import Context
from shapeinfer.engine.rule import Kind, Rule, RuleFunction, rule
from shapeinfer.engine.tensor import Tensor
from shapeinfer.params import Dtype


class ActivationParams(LayerParams):
    """No parameter decides the shape."""

    ignored = (
        "type", "alpha", "beta", "gamma", "negative_slope", "n", "min", "max", "channel_shared", "engine",
        "filler_type", "filler_value", "mean", "std", "sparse", "variance_norm",
    )  # fmt: skip


class NormalizationParams(LayerParams):
    """No parameter decides the shape."""

    ignored = (
        "axis", "engine", "alpha", "beta", "k", "bias", "region", "local-size", "local_size", "eps", "epsilon",
        "across_spatial", "across_channels", "channel_shared", "normalize_variance", "broadcast",
    )  # fmt: skip


class ConvertParams(LayerParams):
    precision: Annotated[Dtype | None, LENIENT] = None


_ACTIVATIONS = {
    "Activation": "Apply the function that `type` names, such as sigmoid or tanh, to each element.",
    "Clamp": "Keep each element between `min` and `max`.",
    "ELU": "Exponential linear unit.",
    "HardSigmoid": "A sigmoid made of three straight lines.",
    "Logistic": "The logistic function of each element; the same as Sigmoid.",
    "PReLU": "Rectified linear unit with learned slopes below 0.",
    "ReLU": "Rectified linear unit, leaky where `negative_slope` is set.",
    "ReLU6": "Rectified linear unit with an upper limit, 6 by default.",
    "Selu": "Scaled exponential linear unit.",
    "Sigmoid": "The logistic function of each element.",
    "Softplus": "log(1 + exp(x)) of each element.",
    "Softsign": "x/(1 + abs(x)) of each element.",
    "TanH": "The hyperbolic tangent of each element.",
}
_NORMALIZATIONS = {
    "BatchNormalization": "Normalize each channel by its stored mean and variance.",
    "GRN": "Divide each position by its L2 norm across channels.",
    "LogSoftMax": "The logarithm of SoftMax along an axis.",
    "LRN": "Local response normalization.",
    "MVN": "Subtract the mean and, optionally, divide by the standard deviation.",
    "Norm": "Local response normalization; the same as LRN.",
    "Normalize": "Divide by the L2 norm, then scale.",
    "ScaleShift": "Multiply each channel by a weight and add a bias.",
    "SoftMax": "Turn scores along an axis into probabilities.",
}
_FUNCTIONS: dict[str, tuple[str, ops.Operation | None]] = {
    "Abs": ("absolute value", "abs"),
    "Acos": ("inverse cosine", None),
    "Acosh": ("inverse hyperbolic cosine", None),
    "Asin": ("inverse sine", None),
    "Asinh": ("inverse hyperbolic sine", None),
    "Atan": ("inverse tangent", None),
    "Atanh": ("inverse hyperbolic tangent", None),
    "Ceil": ("ceiling", "ceil"),
    "Cos": ("cosine", None),
    "Cosh": ("hyperbolic cosine", None),
    "Erf": ("error function", None),
    "Exp": ("exponential", None),
    "Floor": ("floor", "floor"),
    "Log": ("natural logarithm", None),
    "Neg": ("negative", "negative"),
    "Reciprocal": ("reciprocal", "reciprocal"),
    "Sign": ("sign", "sign"),
    "Sin": ("sine", None),
    "Sinh": ("hyperbolic sine", None),
    "Tan": ("tangent", None),
}


def _same_shape(ctx: Context, params: LayerParams, data: Tensor, *rest: Tensor) -> Tensor:
    return data.without_value()


def _folded(operation: ops.Operation, ctx: Context, params: LayerParams, data: Tensor, *rest: Tensor) -> Tensor:
    return ops.elementwise(ctx, operation, data)


def _declare(
    name: str, summary: str, kind: Kind, params: type[LayerParams], function: RuleFunction = _same_shape
) -> Rule:
    request = example([1, 64, 56, 56], **({"type": "sigmoid"} if name == "Activation" else {}))
    return rule(name, kind=kind, summary=summary, params=params, inputs=("data", "*rest"), example=request)(function)


RULES = [
    *[_declare(name, summary, "elementwise", ActivationParams) for name, summary in _ACTIVATIONS.items()],
    *[_declare(name, summary, "normalization", NormalizationParams) for name, summary in _NORMALIZATIONS.items()],
    *[
        _declare(
            name,
            f"The {result} of each element.",
            "elementwise",
            LayerParams,
            partial(_folded, operation) if operation else _same_shape,
        )
        for name, (result, operation) in _FUNCTIONS.items()
    ],
    _declare("PowerFile", "Shift each element by an amount that the weights give.", "elementwise", LayerParams),
]


@rule("Copy", kind="identity", example=example([1, 64, 56, 56]))
def copy(ctx: Context, params: LayerParams, data: Tensor, *rest: Tensor) -> Tensor:
    """Pass the input on unchanged."""
    return data


@rule("Convert", kind="elementwise", example=example({"shape": [1, 128], "dtype": "int32"}, precision="FP32"))
def convert(ctx: Context, params: ConvertParams, data: Tensor, *rest: Tensor) -> Tensor:
    """Change the elements' type to `precision`."""
    return ops.cast(ctx, data, params.precision) if params.precision else data.with_dtype(None)
