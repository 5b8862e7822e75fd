"""From a node's attributes to a rule's parameters."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from shapeinfer import Params, Rule
from shapeinfer_tensorflow.tensorflow.files.constants import tensor_of
from shapeinfer_tensorflow.tensorflow.files.element_types import dtype_of


def shape_of(proto: Any) -> list[int] | None:
    """A shape's sizes, with -1 for one that is left open. None is an unknown rank."""
    return None if proto.unknown_rank else [dim.size for dim in proto.dim]


def _text(data: bytes) -> str:
    return data.decode(errors="replace")


# By the field that holds a value. A function goes by its name, and so does a dtype.
_DECODERS: dict[str, Callable[[Any], Any]] = {
    "i": int,
    "f": float,
    "b": bool,
    "s": _text,
    "type": lambda number: dtype_of(number) or None,
    "shape": shape_of,
    "tensor": tensor_of,
    "func": lambda function: function.name,
    "placeholder": lambda name: f"${name}",  # no parameter takes this, so the layer reports it
}


def value_of(attribute: Any) -> Any:
    field = attribute.WhichOneof("value")
    if field == "list":
        for descriptor, items in attribute.list.ListFields():
            return list(map(_DECODERS[descriptor.name], items))
        return []
    return None if field is None else _DECODERS[field](getattr(attribute, field))


@lru_cache(1024)
def _fields(params: type[Params]) -> tuple[str, ...]:
    return tuple(params.model_fields)


def params_of(rule: Rule, attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a node's attributes that a rule has parameters for. The others are never decoded."""
    return {name: value_of(attributes[name]) for name in _fields(rule.params) if name in attributes}
