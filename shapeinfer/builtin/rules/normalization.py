"""Normalizations and softmax. Each keeps the shape of its first input."""

from __future__ import annotations

from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.parameters import LayerParams
from shapeinfer.builtin.rules.weights import FactorParams, PerChannelParams, per_channel
from shapeinfer.dialect import example


class StatisticsParams(PerChannelParams):
    """No parameter decides the shape."""

    shares_weights = False


_WITH_WEIGHTS: dict[str, tuple[str, type[PerChannelParams]]] = {
    "BatchNormalization": ("Normalize each channel by its stored mean and variance.", StatisticsParams),
    "Normalize": ("Divide by the L2 norm, then scale.", FactorParams),
    "ScaleShift": ("Multiply each channel by a weight and add a bias.", PerChannelParams),
}
_NORMALIZATIONS = {
    "GRN": "Divide each position by its L2 norm across channels.",
    "LogSoftMax": "The logarithm of SoftMax along an axis.",
    "LRN": "Local response normalization.",
    "MVN": "Subtract the mean and, optionally, divide by the standard deviation.",
    "Norm": "Local response normalization; the same as LRN.",
    "SoftMax": "Turn scores along an axis into probabilities.",
}
_IGNORED = (
    "axis", "engine", "alpha", "beta", "k", "bias", "region", "local-size", "local_size", "eps", "epsilon",
    "across_spatial", "across_channels", "channel_shared", "normalize_variance", "broadcast",
)  # fmt: skip

for name, summary in _NORMALIZATIONS.items():
    ie.unary(
        name,
        kind="normalization",
        summary=summary,
        params=LayerParams,
        ignored=_IGNORED,
        inputs=("data", "*rest"),
        example=example([1, 64, 56, 56]),
    )
for name, (summary, params) in _WITH_WEIGHTS.items():
    ie.rule(
        name,
        kind="normalization",
        summary=summary,
        params=params,
        ignored=_IGNORED,
        example=example([1, 64, 56, 56]),
    )(per_channel)
