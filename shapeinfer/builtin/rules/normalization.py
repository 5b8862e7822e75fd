"""Normalizations and softmax. Each keeps the shape of its first input."""

from __future__ import annotations

from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.parameters import LayerParams
from shapeinfer.dialect import example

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
