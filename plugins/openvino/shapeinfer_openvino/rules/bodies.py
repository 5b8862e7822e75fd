"""What branches and loops share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from shapeinfer import InvalidInputsError, Tensor
from shapeinfer_openvino.dialect import openvino


def body_input(inputs: Sequence[Tensor | None], index: int) -> Tensor:
    """The input of the layer that a port map names."""
    tensor = inputs[index] if index < len(inputs) else None
    if tensor is None:
        raise InvalidInputsError(f"input {index} feeds a body, but it isn't given", field="inputs")
    return tensor


def example_layer(name: str, type: str, *inputs: str, **params: Any) -> dict[str, Any]:
    """A layer in the body of an example."""
    return {"name": name, "type": type, "domain": openvino.domain, "params": params, "inputs": list(inputs)}
