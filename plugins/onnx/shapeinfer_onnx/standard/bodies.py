"""A graph as an operator's attribute: from a file, or in a request as JSON."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from pydantic import PlainValidator, ValidationInfo, WithJsonSchema

from shapeinfer import Context, Tensor
from shapeinfer.formats import body_parameter
from shapeinfer.graph import Graph

Sizes: TypeAlias = tuple[int | None, ...] | None

_NAMES = {"type": "array", "items": {"type": "string"}}
_SCHEMA = {
    "type": "object",
    "description": "A JSON graph whose inputs and outputs are lists of names.",
    "properties": {"inputs": _NAMES, "layers": {"type": "array", "items": {"type": "object"}}, "outputs": _NAMES},
    "required": ["layers", "outputs"],
}


def _body(given: Any, info: ValidationInfo) -> Graph:
    return body_parameter(given, info)


if TYPE_CHECKING:
    Body: TypeAlias = Graph
else:
    # Pydantic would take a Graph apart as a dataclass.
    Body = Annotated[Any, PlainValidator(_body), WithJsonSchema(_SCHEMA)]


@dataclass(frozen=True)
class Signature:
    """The sizes that a file declares for a body's inputs and outputs."""

    inputs: tuple[Sizes, ...] = ()
    outputs: tuple[Sizes, ...] = ()


def run(ctx: Context, body: Graph, inputs: Sequence[Tensor | None]) -> list[Tensor]:
    """The outputs of a body that runs whenever its layer does."""
    return body.run(ctx, inputs) or []


def graph(inputs: str, outputs: str, *layers: tuple[str, str, str]) -> dict[str, Any]:
    """An example's body. Lists of names are written with spaces; a layer is its name, its type and its inputs."""
    nodes = [{"name": name, "domain": "onnx", "type": type, "inputs": reads.split()} for name, type, reads in layers]
    return {"inputs": inputs.split(), "layers": nodes, "outputs": outputs.split()}
