"""A node's arguments as Python values."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from shapeinfer_torch.files.schema import DTYPES, Argument, Item

# An argument that no rule can take, such as a device, a custom object, or a dtype that has no name here.
OPAQUE = object()


@dataclass(frozen=True, slots=True)
class Reference:
    """An input, or an earlier node's output. One that `is_number` is a SymInt, a SymBool or a SymFloat."""

    name: str
    is_number: bool = False


def value_of(argument: Argument) -> Any:
    """A literal, a Reference, a list of these, a subgraph or OPAQUE."""
    if not argument:
        return OPAQUE
    content: Any
    kind, content = next(iter(argument.items()))
    match kind:
        case "as_none":
            return None
        case "as_tensor":
            return Reference(content["name"])
        case "as_tensors":
            return [Reference(item["name"]) for item in content]
        case "as_sym_int" | "as_sym_bool" | "as_sym_float":
            return _item(content)
        case "as_sym_ints" | "as_sym_bools" | "as_sym_floats" | "as_optional_tensors":
            return [_item(item) for item in content]
        case "as_scalar_type":
            return DTYPES.get(content, OPAQUE)
    return content


def _item(item: Item) -> Any:
    if "as_name" in item:
        return Reference(item["as_name"], is_number=True)
    if "as_tensor" in item:
        return Reference(item["as_tensor"]["name"])
    return next(iter(item.values()), None)


def items_of(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def flattened(arguments: list[Argument]) -> list[Any]:
    return [item for argument in arguments for item in items_of(value_of(argument))]
