"""The type of a parameter that holds a nested graph: a branch, a loop's body or a function."""

from __future__ import annotations

from typing import Annotated, Any, TypeAlias

from pydantic import PlainValidator, ValidationInfo, WithJsonSchema

from shapeinfer.formats.json_graph import body_parameter
from shapeinfer.graph.graph import Graph

_NAMES = {"type": "array", "items": {"type": "string"}}
_SCHEMA = {
    "type": "object",
    "description": "A JSON graph. Its inputs are a list of names, as are its outputs if no parameter names them.",
    "properties": {"inputs": _NAMES, "layers": {"type": "array", "items": {"type": "object"}}, "outputs": _NAMES},
    "required": ["layers"],
}


def _read(given: Any, info: ValidationInfo) -> Graph:
    return body_parameter(given, info)


# A reader passes a Graph, and a request JSON. Where other parameters name the body's outputs, call `body_parameter`
# with them in a validator of mode "before".
Body: TypeAlias = Annotated[Graph, PlainValidator(_read), WithJsonSchema(_SCHEMA)]
