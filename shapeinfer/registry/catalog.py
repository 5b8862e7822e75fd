"""A registry's types and plugins as JSON, for the command line, the service and its forms."""

from __future__ import annotations

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from shapeinfer.engine.rule import Rule
from shapeinfer.engine.validation import names_of
from shapeinfer.errors import PluginError, quote
from shapeinfer.registry.registry import Registry


class _LenientSchema(GenerateJsonSchema):
    """A parameter that JSON Schema can't describe, such as a subgraph, is shown as one that takes anything."""

    ignored_warning_kinds = {"skipped-choice", "non-serializable-default", "skipped-discriminator"}

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> JsonSchemaValue:
        return {}


def type_list(registry: Registry, domain: str | None = None, *, search: str | None = None) -> dict[str, Any]:
    """The answer of `GET /v1/types`: a short entry for each type, or for each of one domain.

    `search` keeps those that its words find, best first, and gives each a `rank`. It may be a call, such as
    `Conv2d(3, 64, 7)`; each type that takes it then has its `arguments` by name.
    """
    if domain is not None and not registry.rules(domain):
        registry.find("", domain)  # raises, with the domains that there are
    if search is None:
        return {"types": [_type_entry(registry, rule) for rule in registry.rules(domain)]}
    return {"types": _found_types(registry, domain, search)}


def _found_types(registry: Registry, domain: str | None, text: str) -> list[dict[str, Any]]:
    from shapeinfer.registry.pasted_calls import read_call  # few commands search
    from shapeinfer.registry.search import search

    readings = read_call(registry, text, domain)
    if readings is None:
        return [
            _type_entry(registry, rule) | {"rank": int(rank)} for rank, rule in search(registry.rules(domain), text)
        ]
    return [_type_entry(registry, rule) | {"rank": rank, "arguments": dict(given)} for rank, rule, given in readings]


def plugin_list(registry: Registry) -> dict[str, Any]:
    """The answer of `GET /v1/plugins`: what each plugin added, or why it didn't load."""
    return {"plugins": [plugin.to_json() for plugin in registry.plugins]}


def _type_entry(registry: Registry, rule: Rule) -> dict[str, Any]:
    """A type's line in the list."""
    return {
        "domain": rule.domain,
        "name": rule.name,
        "summary": rule.summary,
        "kind": rule.kind,
        "aliases": list(rule.aliases),
        "versions": sorted(other.since for other in registry.versions(rule.name, rule.domain)),
        "plugin": rule.plugin,
    }


def type_details(registry: Registry, rule: Rule) -> dict[str, Any]:
    """The answer of `GET /v1/types/{domain}/{name}`: all that a caller needs to use one version of a type."""
    return _type_entry(registry, rule) | {
        "since": rule.since,
        "inputs": [slot._asdict() for slot in rule.inputs],
        "params": _params_schema(rule),
        "ignored": sorted(names_of(rule.params).ignored),
        "example": _example(registry, rule),
    }


def _params_schema(rule: Rule) -> dict[str, Any]:
    try:
        return rule.params.model_json_schema(schema_generator=_LenientSchema)
    except Exception as error:
        message = f"{rule.name}: the parameter model of plugin {rule.plugin!r} raised {quote(error)}"
        raise PluginError(message) from error


def _example(registry: Registry, rule: Rule) -> dict[str, Any] | None:
    """A whole request for /v1/infer."""
    if rule.example is None:
        return None
    version = {} if registry.find(rule.name, rule.domain) is rule else {"version": rule.since}
    return {"type": rule.name, "domain": rule.domain, **version, **rule.example}
