"""The bodies in the examples of branches and loops."""

from __future__ import annotations

from typing import Any

from shapeinfer_openvino.dialect import openvino


def example_layer(name: str, type: str, *inputs: str, **params: Any) -> dict[str, Any]:
    """A layer in the body of an example."""
    return {"name": name, "type": type, "domain": openvino.domain, "params": params, "inputs": list(inputs)}
