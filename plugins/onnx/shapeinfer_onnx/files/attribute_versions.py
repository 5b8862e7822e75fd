"""Attributes that decide an answer, and that an operator has only at some opsets.

A node with one of them at another opset is wrong, mostly because a tool changed the opset's number and nothing else.
onnxruntime refuses it. onnx's schemas tell the same, but loading them takes longer than inferring most models.
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from shapeinfer import Context, InvalidParamsError, Params, Rule, Tensor, rule
from shapeinfer_onnx.files.scope import Attributes


class Versions(NamedTuple):
    """An attribute exists from the opset `added`, and until before `removed`."""

    added: int = 1
    removed: int | None = None
    neutral: object = None  # the value, or each entry of a list, with which the attribute changes nothing

    def include(self, opset: int) -> bool:
        return self.added <= opset and (self.removed is None or opset < self.removed)

    def is_neutral(self, value: object) -> bool:
        entries = value if type(value) is tuple else (value,)
        return all(entry == self.neutral for entry in entries)


_REDUCTIONS = (
    "ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceMax", "ReduceMean", "ReduceMin", "ReduceProd",
    "ReduceSumSquare",
)  # fmt: skip
_BROADCASTS = ("Add", "And", "Div", "Equal", "Greater", "Less", "Mul", "Or", "Pow", "Sub", "Xor")
_QUANTIZATION = {"axis": Versions(13, neutral=1), "block_size": Versions(21, neutral=0)}

# The operators of the default domain.
ATTRIBUTE_VERSIONS: dict[str, dict[str, Versions]] = {
    **{name: {"axes": Versions(removed=18), "noop_with_empty_axes": Versions(18, neutral=0)} for name in _REDUCTIONS},
    **{name: {"axis": Versions(removed=7)} for name in _BROADCASTS},
    **{name: {"layout": Versions(14, neutral=0)} for name in ("GRU", "LSTM", "RNN")},
    **{name: {"select_last_index": Versions(12, neutral=0)} for name in ("ArgMax", "ArgMin")},
    "AveragePool": {"ceil_mode": Versions(10, neutral=0), "dilations": Versions(19, neutral=1)},
    "BatchNormalization": {"spatial": Versions(removed=9, neutral=1), "training_mode": Versions(14, neutral=0)},
    "CausalConvWithState": {"dilation": Versions(29, neutral=1)},
    "Clip": {"min": Versions(removed=11), "max": Versions(removed=11)},
    "DFT": {"axis": Versions(17, removed=20)},
    "DequantizeLinear": _QUANTIZATION | {"output_dtype": Versions(23, neutral=0)},
    "GatherND": {"batch_dims": Versions(12, neutral=0)},
    "LinearAttention": {"v_num_heads": Versions(29, neutral=0)},
    "LpPool": {"ceil_mode": Versions(18, neutral=0), "dilations": Versions(18, neutral=1)},
    "MaxPool": {"ceil_mode": Versions(10, neutral=0), "dilations": Versions(10, neutral=1)},
    "Pad": {"pads": Versions(2, removed=11), "value": Versions(removed=11, neutral=0)},
    "QuantizeLinear": _QUANTIZATION | {"output_dtype": Versions(21, neutral=0)},
    "ReduceSum": {"axes": Versions(removed=13), "noop_with_empty_axes": Versions(13, neutral=0)},
    "Reshape": {"allowzero": Versions(14, neutral=0), "shape": Versions(removed=5)},
    "Resize": {"axes": Versions(18), "keep_aspect_ratio_policy": Versions(18, neutral="stretch")},
    "Scan": {"scan_input_axes": Versions(9, neutral=0), "scan_output_axes": Versions(9, neutral=0)},
    "ScatterElements": {"reduction": Versions(16, neutral="none")},
    "ScatterND": {"reduction": Versions(16, neutral="none")},
    "Shape": {"start": Versions(15, neutral=0), "end": Versions(15)},
    "Slice": {"starts": Versions(removed=10), "ends": Versions(removed=10), "axes": Versions(removed=10)},
    "Split": {"split": Versions(removed=13), "num_outputs": Versions(18)},
    "Squeeze": {"axes": Versions(removed=13)},
    "TopK": {"k": Versions(removed=10), "largest": Versions(11, neutral=1), "sorted": Versions(11, neutral=1)},
    "Unsqueeze": {"axes": Versions(removed=13)},
    "Upsample": {"scales": Versions(7, removed=9)},
}


def refusal_of(operator: Rule, opset: int | None, attributes: Attributes) -> Rule | None:
    """A rule that fails, for a node with an attribute of another opset. None for a node that has none."""
    if opset is None or operator.domain != "onnx":
        return None
    for name, versions in ATTRIBUTE_VERSIONS.get(operator.name, {}).items():
        if name in attributes and not versions.include(opset) and not versions.is_neutral(attributes[name]):
            return _refusing_rule(operator.name, name, opset)
    return None


@lru_cache(64)
def _refusing_rule(operator: str, attribute: str, opset: int) -> Rule:
    versions = ATTRIBUTE_VERSIONS[operator][attribute]
    if opset < versions.added:
        history = f"it was added in opset {versions.added}"
    else:
        history = f"it was removed in opset {versions.removed}"

    def refuse(ctx: Context, params: Params, *inputs: Tensor | None) -> Tensor:
        message = f"there is no attribute {attribute!r} at opset {opset}: {history}"
        raise InvalidParamsError(message, found=attribute, field=f"params.{attribute}")

    # A rule of this kind may have omitted inputs anywhere.
    return rule(operator, domain="onnx", kind="control", params=Params)(refuse)
