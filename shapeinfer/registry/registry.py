"""The holder of all types and formats. Its answers never change, though it imports some rules at their first use."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from copy import copy
from dataclasses import replace

from shapeinfer import time_budget
from shapeinfer.dialect import Dialect, prefixes_of
from shapeinfer.engine.rule_table import RuleTable, Types
from shapeinfer.errors import PluginError
from shapeinfer.formats.format import Format
from shapeinfer.registry.discovery import Candidate, Given, Offer, PluginInfo, installed, reason_of
from shapeinfer.registry.domains import EMPTY, Domain, replaces_any, rules_of
from shapeinfer.registry.hints import missing_domain_hint, synonym_of

_Step = tuple[Candidate, ...]  # the plugins that one call added


class Registry(RuleTable):
    """Types by domain and name, file formats, and the plugins that they came from."""

    def __init__(self) -> None:
        """An empty registry. `builtin_registry().with_plugins(...)` is the usual way to a custom one."""
        super().__init__()
        self._domains: dict[str, Domain] = {}
        self._formats: tuple[Format, ...] = ()
        self._plugins: tuple[PluginInfo, ...] = ()  # without what their domains tell
        self._steps: tuple[_Step, ...] = ()

    def __reduce__(self) -> tuple[object, ...]:
        """It is pickled as the steps that built it, so that another process loads the same plugins by itself."""
        return Registry, (), self._steps  # as its state, not as arguments, since a rule may refer to its registry

    def __setstate__(self, steps: Iterable[_Step]) -> None:
        for step in steps:
            self._load(step)

    def __copy__(self) -> Registry:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: object) -> Registry:
        return self  # it never changes

    @property
    def formats(self) -> tuple[Format, ...]:
        return self._formats

    @property
    def plugins(self) -> tuple[PluginInfo, ...]:
        """How loading each plugin went. To tell that, it loads every domain."""
        return tuple(self._with_its_domains(info) if info.status == "loaded" else info for info in self._plugins)

    def _with_its_domains(self, info: PluginInfo) -> PluginInfo:
        loaded = {name: self._domains[name].contents() for name in sorted(self._domains)}
        counts = {name: count for name, held in loaded.items() if (count := held.counts.get(info.name))}
        info = replace(info, domains=tuple(counts), types=sum(counts.values()))
        if failures := [held.failures[info.name] for held in loaded.values() if info.name in held.failures]:
            return replace(info, status="failed", error="; ".join(failures))
        return info

    def _domain_names(self) -> Iterable[str]:
        return self._domains

    def _types_of(self, domain: str) -> Types:
        held = self._domains.get(domain)
        return (held.loaded or held.contents()).types if held else EMPTY.types

    def _domain_hint(self, domain: str) -> str:
        if domain in self._domains and (failures := self._domains[domain].contents().failures):
            return "".join(f"; {failure}" for failure in failures.values())
        return missing_domain_hint(domain) or super()._domain_hint(domain)

    def _type_hint(self, type: str, domain: str) -> str:
        meant = synonym_of(type)
        if meant and self.versions(meant, domain):
            return f"; did you mean {meant!r}?"
        return super()._type_hint(type, domain)

    def with_plugins(self, plugins: Mapping[str, object]) -> Registry:
        """A registry that also has these plugins: modules or objects with hooks, by name."""
        return self._with(Candidate(name, None, Given(name, plugin)) for name, plugin in plugins.items())

    def with_installed_plugins(
        self, *, allow: Collection[str] | None = None, block: Collection[str] | None = None
    ) -> Registry:
        """A registry that also has the plugins of the `shapeinfer` entry-point group."""
        return self._with(installed(allow, block))

    def _with(self, candidates: Iterable[Candidate]) -> Registry:
        registry = copy(self)
        load = registry._load  # noqa: SLF001  (our own copy, which nobody has seen yet)
        time_budget.uninterrupted(load)(tuple(candidates))
        return registry

    def _load(self, candidates: _Step) -> None:
        self._steps += (candidates,)
        offers = self._with_shared_domains_imported(self._offers(candidates))
        waiting: dict[str, dict[str, list[Dialect]]] = {}  # by domain and plugin
        for candidate, offer in sorted(offers, key=lambda pair: replaces_any(pair[1].rules)):
            try:
                self._add(candidate, offer)
            except PluginError as error:
                self._report(candidate, error)
                continue
            for dialect in offer.dialects:
                waiting.setdefault(dialect.domain, {}).setdefault(candidate.name, []).append(dialect)
        later = {name: Domain(self._domains.get(name, EMPTY), dialects) for name, dialects in waiting.items()}
        self._domains = self._domains | later

    def _offers(self, candidates: Iterable[Candidate]) -> list[tuple[Candidate, Offer]]:
        offers = []
        for candidate in candidates:
            if candidate.ask is None:
                self._plugins += (PluginInfo(candidate.name, candidate.version, "blocked"),)
                continue
            try:
                offers.append((candidate, candidate.ask()))
            except (Exception, SystemExit) as error:
                self._report(candidate, error)
        return offers

    def _with_shared_domains_imported(self, offers: list[tuple[Candidate, Offer]]) -> list[tuple[Candidate, Offer]]:
        """A plugin's ready rules are entered now, all or none. So no dialect that they could clash with may wait."""
        shared = {rule.domain for _, offer in offers for rule in offer.rules}
        completed = []
        for candidate, offer in offers:
            waiting = [dialect for dialect in offer.dialects if dialect.domain not in shared]
            try:
                imported = rules_of(candidate.name, [each for each in offer.dialects if each not in waiting])
            except (Exception, SystemExit) as error:
                self._report(candidate, error)
            else:
                completed.append((candidate, offer._replace(rules=offer.rules + imported, dialects=waiting)))
        return completed

    def _report(self, candidate: Candidate, error: BaseException) -> None:
        message = f"plugin {candidate.name!r} failed to load: {reason_of(error)}"
        self._plugins += (PluginInfo(candidate.name, candidate.version, "failed", message),)

    def _add(self, candidate: Candidate, offer: Offer) -> None:
        """Enter all of an offer but for the rules of its dialects, or raise and change nothing."""
        if any(plugin.name == candidate.name and plugin.status == "loaded" for plugin in self._plugins):
            raise PluginError("another plugin has that name")
        domains = dict(self._domains)
        for name in dict.fromkeys(rule.domain for rule in offer.rules):
            before = domains[name].contents() if name in domains else EMPTY
            rules = [rule for rule in offer.rules if rule.domain == name]
            domains[name] = Domain(before.with_rules(candidate.name, rules))
        prefixes = dict(self._prefixes)
        claimed = [(prefix, rule.domain) for rule in offer.rules for prefix in rule.prefixes]
        claimed += [(prefix, dialect.domain) for dialect in offer.dialects for prefix in prefixes_of(dialect)]
        for prefix, domain in claimed:
            if prefixes.setdefault(prefix, domain) != domain:
                raise PluginError(f"the prefix {prefix!r} belongs to the domain {prefixes[prefix]!r}")
        formats = {known.name: known for known in self._formats}
        for format in offer.formats:
            if (owner := formats.setdefault(format.name, format)) is not format:
                raise PluginError(f"the format {format.name!r} belongs to plugin {owner.plugin!r}")
        self._domains, self._prefixes, self._formats = domains, prefixes, tuple(formats.values())
        names = tuple(format.name for format in offer.formats)
        self._plugins += (PluginInfo(candidate.name, candidate.version, "loaded", hooks=offer.hooks, formats=names),)


def failures_so_far(registry: Registry) -> list[str]:
    """Why plugins failed to load, for the core's own use. Unlike `Registry.plugins`, it loads nothing more."""
    plugins, domains = registry._plugins, registry._domains.values()  # noqa: SLF001
    late = [failure for domain in domains if domain.loaded for failure in domain.loaded.failures.values()]
    return [plugin.error for plugin in plugins if plugin.error] + late
