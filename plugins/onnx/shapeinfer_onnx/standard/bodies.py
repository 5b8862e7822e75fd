"""What a file declares of a body, and how examples write one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

Sizes: TypeAlias = tuple[int | None, ...] | None


@dataclass(frozen=True)
class Signature:
    """The sizes that a file declares for a body's inputs and outputs."""

    inputs: tuple[Sizes, ...] = ()
    outputs: tuple[Sizes, ...] = ()
    sources: tuple[frozenset[int], ...] = ()  # for each output, the inputs that it is computed from


def graph(inputs: str, outputs: str, *layers: tuple[str, str, str]) -> dict[str, Any]:
    """An example's body. Lists of names are written with spaces; a layer is its name, its type and its inputs."""
    nodes = [{"name": name, "domain": "onnx", "type": type, "inputs": reads.split()} for name, type, reads in layers]
    return {"inputs": inputs.split(), "layers": nodes, "outputs": outputs.split()}
