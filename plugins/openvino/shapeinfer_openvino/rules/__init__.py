"""The operations of OpenVINO's opsets, in the domain `openvino`. A rule's `since` is an opset's number."""

from shapeinfer import rules_in
from shapeinfer_openvino.rules import (
    boundary,
    control,
    converting,
    detection,
    elementwise,
    generating,
    images,
    normalization,
    products,
    rearranging,
    recurrent,
    reductions,
    regions,
    selecting,
    signals,
    sparse,
    suppression,
    windows,
)

NEWEST_OPSET = 17

RULES = rules_in(
    boundary, control, converting, detection, elementwise, generating, images, normalization, products, rearranging,
    recurrent, reductions, regions, selecting, signals, sparse, suppression, windows,
)  # fmt: skip
