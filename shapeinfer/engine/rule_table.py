"""Rules by domain, type and version. It is all that building a graph needs of a `Registry`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from shapeinfer.engine.rule import DEFAULT_DOMAIN, Rule
from shapeinfer.errors import UnknownDomainError, UnknownTypeError, quote, suggestion

Types: TypeAlias = Mapping[str, tuple[Rule, ...]]  # of one domain, by lower-case name; newest first


class RuleTable(ABC):
    def __init__(self) -> None:
        self._prefixes: dict[str, str] = {}  # each framework's prefix, to its domain

    @abstractmethod
    def _domain_names(self) -> Iterable[str]:
        """The domains that may have types."""

    @abstractmethod
    def _types_of(self, domain: str) -> Types:
        """A domain's types, which may have to be loaded first; none for an unknown domain."""

    @property
    def domains(self) -> list[str]:
        return sorted(domain for domain in self._domain_names() if self._types_of(domain))

    def rules(self, domain: str | None = None) -> list[Rule]:
        """The newest rule of each type, by domain and name."""
        domains = self._domain_names() if domain is None else [domain]
        newest = {versions[0] for own in domains for versions in self._types_of(own).values()}
        return sorted(newest, key=lambda rule: (rule.domain, rule.name.lower(), rule.since))

    def versions(self, type: str, domain: str = DEFAULT_DOMAIN) -> tuple[Rule, ...]:
        """All rules of a type, newest first; none where it is unknown."""
        return self._types_of(domain).get(type.lower(), ())

    def split_prefix(self, type: str) -> tuple[str, str] | None:
        """The domain and the bare name of a type that has a framework's prefix, as `torch.nn.Conv2d` does."""
        for prefix in sorted(self._prefixes, key=len, reverse=True):
            if type.startswith(f"{prefix}."):
                return self._prefixes[prefix], type.removeprefix(f"{prefix}.")
        return None

    def find(self, type: str, domain: str = DEFAULT_DOMAIN, version: int | None = None) -> Rule:
        """The rule for a type, by any of its names in any letter case, as of an opset version."""
        versions = self._types_of(domain).get(type.lower(), ())
        for rule in versions:
            if version is None or rule.since <= version:
                return rule
        if versions:
            oldest = versions[-1].since
            message = f"{versions[0].name} has no rule for version {version}: expected {oldest} or later"
            raise UnknownTypeError(message, expected=f"{oldest} or later", found=version, field="version")
        domains = self.domains
        if domain not in domains:
            message = f"unknown domain {quote(domain)}: expected one of {', '.join(domains)}{self._domain_hint(domain)}"
            raise UnknownDomainError(message, expected=domains, found=domain, field="domain")
        hint = self._elsewhere_hint(type) or self._type_hint(type, domain)
        raise UnknownTypeError(f"unknown type {quote(type)} in domain {domain}{hint}", found=type, field="type")

    def _elsewhere_hint(self, type: str) -> str:
        """How to write the type, where other domains have it. Those that spell it the same way are meant."""
        found = [versions[0] for domain in self.domains if (versions := self.versions(type, domain))]
        meant = [rule for rule in found if rule.name == type] or found
        if not meant:
            return ""
        return f"; write {' or '.join(f'{rule.domain}/{rule.name}' for rule in meant)}"

    def _domain_hint(self, domain: str) -> str:
        return suggestion(domain, self.domains)

    def _type_hint(self, type: str, domain: str) -> str:
        return suggestion(type, (name for rule in self.rules(domain) for name in (rule.name, *rule.aliases)))
