"""A type's inputs and parameters in words, for `shapeinfer types` and the type reference."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from shapeinfer import Rule

_BOUNDS = {"minimum": ">=", "exclusiveMinimum": ">", "maximum": "<=", "exclusiveMaximum": "<"}
_NO_REAL_BOUND = 2**31 - 1  # a bound this far out only says what an integer type can hold


class ParamText(NamedTuple):
    name: str
    takes: str
    default: str
    description: str


def inputs_text(rule: Rule) -> str:
    """Such as `x, weights, [bias], [more...]`."""
    texts = []
    for slot in rule.inputs:
        name = f"{slot.name}..." if slot.variadic else slot.name
        texts.append(f"[{name}]" if slot.optional else name)
    return ", ".join(texts) or "none"


def params_text(schema: dict[str, Any]) -> list[ParamText]:
    """A row for each property of the parameters' JSON Schema."""
    rows = []
    for name, field in schema.get("properties", {}).items():
        default = ""
        if name in schema.get("required", ()):
            default = "required"
        elif field.get("default") is not None:
            default = json.dumps(field["default"])
        rows.append(ParamText(name, _takes(field, schema.get("$defs", {})), default, field.get("description", "")))
    return rows


def _takes(field: dict[str, Any], definitions: dict[str, Any]) -> str:
    """The values that a JSON Schema allows, in words."""
    field = definitions.get(field.get("$ref", "").rpartition("/")[2], field)
    if "anyOf" in field:
        options = [_takes(option, definitions) for option in field["anyOf"] if option.get("type") != "null"]
        if len(options) == 2 and options[1] == f"list of {options[0]}":
            return f"{options[0]}, or a list of them"
        return " or ".join(dict.fromkeys(options))
    if "enum" in field or "const" in field:
        return " or ".join(json.dumps(option) for option in field.get("enum", [field.get("const")]))
    if field.get("type") == "array":
        return f"list of {_takes(field['items'], definitions)}" if field.get("items") else "list"
    given = {sign: field[key] for key, sign in _BOUNDS.items() if key in field}
    bounds = [f"{sign} {bound}" for sign, bound in given.items() if abs(bound) < _NO_REAL_BOUND]
    return f"{field.get('type', 'any')} {' and '.join(bounds)}".strip()
