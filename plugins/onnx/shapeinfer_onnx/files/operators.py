"""Which rule serves a node, given the opsets that its model or function imports."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from shapeinfer import Registry, Rule
from shapeinfer_onnx.files.protos import protos
from shapeinfer_onnx.files.serialization import name_of

if TYPE_CHECKING:
    import onnx

# The newest opset of each domain that our rules were written against.
KNOWN_OPSETS = {"onnx": 29, "ai.onnx.ml": 5}
LARGEST_OPSET = (1 << 31) - 1  # a file holds an int64, but onnx takes an int32


def domain_of(written: str) -> str:
    """Our name for a file's domain."""
    return "onnx" if written in ("", "ai.onnx") else written


def schema_of(domain: str, type: str, version: int | None) -> onnx.defs.OpSchema | None:
    """The installed onnx's definition of an operator as of an opset, by default the newest."""
    import onnx  # it is slow to import, and few models need it

    version = min(version or LARGEST_OPSET, LARGEST_OPSET)
    try:
        return onnx.defs.get_schema(type, version, "" if domain == "onnx" else domain)
    except onnx.defs.SchemaError:
        return None


def imports_of(model: protos.ModelProto) -> Iterable[protos.OperatorSetIdProto]:
    """A model's opsets. IR versions 1 and 2 had no imports, and mean opset 1."""
    if not model.opset_import and model.ir_version in (1, 2):
        return [protos.OperatorSetIdProto(version=1)]
    return model.opset_import


class Operators:
    """The opsets of a model or a function. A function takes those that it doesn't import from the `outer` ones."""

    def __init__(
        self, registry: Registry, imports: Iterable[protos.OperatorSetIdProto], outer: Operators | None = None
    ) -> None:
        self.registry = registry
        own = {domain_of(name_of(opset.domain)): opset.version for opset in imports if opset.version > 0}
        self.versions: dict[str, int] = (outer.versions if outer else {}) | own
        self._found: dict[tuple[str, str], tuple[int | None, Rule | None]] = {}

    @property
    def warnings(self) -> list[str]:
        """Where the model's opset is past both our rules and onnx's schemas, nothing tells what has changed."""
        version = self.versions.get("onnx", 0)
        if version <= KNOWN_OPSETS["onnx"]:
            return []
        import onnx

        newest = max(KNOWN_OPSETS["onnx"], onnx.defs.onnx_opset_version())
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
            found = version, self._rule(domain, type, version)
            self._found[domain, type] = found
        return found

    def _rule(self, domain: str, type: str, version: int | None) -> Rule | None:
        newest_first = self.registry.versions(type, domain)
        rule = next((each for each in newest_first if version is None or each.since <= version), None)
        known = KNOWN_OPSETS.get(domain)
        if rule is None or version is None or known is None or version <= known:
            return rule
        # The opset is newer than our rules. A rule still holds unless onnx has redefined the operator since.
        schema = schema_of(domain, type, version)
        if schema is not None and schema.since_version > max(known, rule.since):
            return None
        return rule
