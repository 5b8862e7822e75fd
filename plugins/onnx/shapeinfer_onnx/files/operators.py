"""Which rule serves a node, given the opsets that its model or function imports."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import onnx

from shapeinfer import Registry, Rule
from shapeinfer_onnx.files.serialization import name_of

if TYPE_CHECKING:
    from shapeinfer_onnx.files.reader import Scope

# The newest opset of each domain that our rules were written against.
KNOWN_OPSETS = {"onnx": 29, "ai.onnx.ml": 5}


def domain_of(written: str) -> str:
    """Our name for a file's domain."""
    return "onnx" if written in ("", "ai.onnx") else written


def _schema(domain: str, type: str, version: int | None) -> onnx.defs.OpSchema | None:
    try:
        newest = (1 << 31) - 1
        return onnx.defs.get_schema(type, min(version or newest, newest), "" if domain == "onnx" else domain)
    except onnx.defs.SchemaError:
        return None


class Operators:
    def __init__(
        self, registry: Registry, imports: Iterable[onnx.OperatorSetIdProto], outer: Operators | None = None
    ) -> None:
        self.registry = registry
        own = {domain_of(name_of(opset.domain)): opset.version for opset in imports if opset.version > 0}
        self.versions: dict[str, int] = (outer.versions if outer else {}) | own
        self._found: dict[tuple[str, str], tuple[int | None, Rule | None]] = {}
        self._fallbacks: dict[Any, Rule] = {}

    @property
    def warnings(self) -> list[str]:
        """Where the model's opset is past both our rules and onnx's schemas, nothing tells what has changed."""
        version, newest = self.versions.get("onnx", 0), max(KNOWN_OPSETS["onnx"], onnx.defs.onnx_opset_version())
        message = f"opset {version} is newer than any that is known here, so its operators are read as of {newest}"
        return [message] if version > newest else []

    @staticmethod
    def is_standard(domain: str) -> bool:
        """Whether the runtime's own operators come before a model's functions of the same name."""
        return domain in KNOWN_OPSETS or domain == "com.microsoft"

    def find(self, domain: str, type: str) -> tuple[int | None, Rule | None]:
        """The domain's opset, and our rule for the operator as of it."""
        found = self._found.get((domain, type))
        if found is None:
            version = self.versions.get(domain)
            rules = self.registry.versions(type, domain)
            rule = next((own for own in rules if version is None or own.since <= version), None)
            known = KNOWN_OPSETS.get(domain)
            if rule and known and version and version > known:
                schema = _schema(domain, type, version)
                rule = None if schema and schema.since_version > max(known, rule.since) else rule
            found = self._found[domain, type] = version, rule
        return found

    def fallback(
        self, domain: str, type: str, node: onnx.NodeProto, attributes: dict[str, Any], scope: Scope
    ) -> Rule | None:
        """A rule made from onnx's own definition of an operator, if it has one."""
        schema = _schema(domain, type, self.versions.get(domain))
        if schema is None:
            return None
        from shapeinfer_onnx.files.fallback import rule_from_schema

        key = domain, type, tuple(map(bool, node.input)), tuple(map(bool, node.output)), tuple(attributes.items())
        if key not in self._fallbacks:
            self._fallbacks[key] = rule_from_schema(schema, node, attributes, scope)
        return self._fallbacks[key]
