"""What the com.microsoft rules share."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from shapeinfer import InvalidInputsError, Kind, Rule, Tensor
from shapeinfer_onnx.declare import operator, typed

DOMAIN = "com.microsoft"

# An example's quantization parameters.
SCALE = typed("float32")
ZERO = typed("uint8")


def contrib(
    name: str, kind: Kind, case: Mapping[str, Any], **options: Any
) -> Callable[[Callable[..., Tensor | Sequence[Tensor]]], Rule]:
    """Declare an operator of onnxruntime's own domain, which has one version."""
    return operator(name, 1, kind, case, domain=DOMAIN, **options)


def require_rank(tensor: Tensor, ranks: Sequence[int], what: str) -> None:
    """Refuse a known rank that is none of these."""
    if tensor.shape is not None and len(tensor.shape) not in ranks:
        expected = f"rank {' or '.join(map(str, ranks))}"
        message = f"{what} has the wrong rank: expected {expected}, found {list(tensor.shape)}"
        raise InvalidInputsError(message, expected=expected, found=len(tensor.shape))
