"""The holder of all types and formats. It is complete when built, and never changes."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from copy import copy
from functools import partial

from shapeinfer.engine.rule import DEFAULT_DOMAIN, UNVERSIONED, Rule
from shapeinfer.engine.rule_table import RuleTable
from shapeinfer.errors import PluginError
from shapeinfer.formats.format import Format
from shapeinfer.registry.discovery import Candidate, Offer, PluginInfo, installed, offer_of
from shapeinfer.registry.hints import missing_domain_hint, synonym_of

# A graph's own inputs, constants and outputs go by these types.
_PROTECTED = {(DEFAULT_DOMAIN, name) for name in ("input", "output", "memory", "const")}


class Registry(RuleTable):
    """Types by domain and name, file formats, and the plugins that they came from."""

    def __init__(self) -> None:
        """An empty registry. `builtin_registry().with_plugins(...)` is the usual way to a custom one."""
        super().__init__()
        self._formats: tuple[Format, ...] = ()
        self._plugins: tuple[PluginInfo, ...] = ()

    @property
    def formats(self) -> tuple[Format, ...]:
        return self._formats

    @property
    def plugins(self) -> tuple[PluginInfo, ...]:
        return self._plugins

    def _domain_hint(self, domain: str) -> str:
        return missing_domain_hint(domain) or super()._domain_hint(domain)

    def _type_hint(self, type: str, domain: str) -> str:
        meant = synonym_of(type)
        if meant and self.versions(meant, domain):
            return f"; did you mean {meant!r}?"
        return super()._type_hint(type, domain)

    def with_plugins(self, plugins: Mapping[str, object]) -> Registry:
        """A registry that also has these plugins: modules or objects with hooks, by name."""
        return self._with(Candidate(name, None, partial(plugins.get, name)) for name in plugins)

    def with_installed_plugins(
        self, *, allow: Collection[str] | None = None, block: Collection[str] | None = None
    ) -> Registry:
        """A registry that also has the plugins of the `shapeinfer` entry-point group."""
        return self._with(installed(allow, block))

    def _with(self, candidates: Iterable[Candidate]) -> Registry:
        registry = copy(self)
        registry._load(candidates)  # noqa: SLF001  (our own copy, which nobody has seen yet)
        return registry

    def _load(self, candidates: Iterable[Candidate]) -> None:
        offers: list[tuple[Candidate, Offer]] = []
        for candidate in candidates:
            if candidate.load is None:
                self._plugins += (PluginInfo(candidate.name, candidate.version, "blocked"),)
                continue
            try:
                offers.append((candidate, offer_of(candidate.name, candidate.load())))
            except (Exception, SystemExit) as error:
                self._report(candidate, error)
        # Those that replace a type come last, so that it doesn't matter what a plugin is called.
        for candidate, offer in sorted(offers, key=lambda pair: any(rule.replaces for rule in pair[1].rules)):
            try:
                self._add(candidate, offer)
            except PluginError as error:
                self._report(candidate, error)

    def _report(self, candidate: Candidate, error: BaseException) -> None:
        reason = str(error) if isinstance(error, PluginError) else f"{type(error).__name__}: {error}"
        message = f"plugin {candidate.name!r} failed to load: {reason}"
        self._plugins += (PluginInfo(candidate.name, candidate.version, "failed", message),)

    def _add(self, candidate: Candidate, offer: Offer) -> None:
        if any(plugin.name == candidate.name and plugin.status == "loaded" for plugin in self._plugins):
            raise PluginError("another plugin has that name")
        versions = dict(self._versions)
        for rule in offer.rules:
            _claim(versions, rule)
        prefixes = dict(self._prefixes)
        for rule in offer.rules:
            for prefix in rule.prefixes:
                if prefixes.setdefault(prefix, rule.domain) != rule.domain:
                    raise PluginError(f"the prefix {prefix!r} belongs to the domain {prefixes[prefix]!r}")
        formats = {known.name: known for known in self._formats}
        for format in offer.formats:
            if (owner := formats.setdefault(format.name, format)) is not format:
                raise PluginError(f"the format {format.name!r} belongs to plugin {owner.plugin!r}")
        self._versions, self._prefixes, self._formats = versions, prefixes, tuple(formats.values())
        domains = tuple(sorted({rule.domain for rule in offer.rules}))
        types = len({(rule.domain, rule.name) for rule in offer.rules})
        names = tuple(format.name for format in offer.formats)
        info = PluginInfo(candidate.name, candidate.version, "loaded", None, offer.hooks, domains, types, names)
        self._plugins += (info,)


def _claim(versions: dict[tuple[str, str], tuple[Rule, ...]], rule: Rule) -> None:
    """Enter a rule under each of its names."""
    for name in dict.fromkeys(name.lower() for name in (rule.name, *rule.aliases)):
        key = rule.domain, name
        held = versions.get(key, ())
        if rule in held:
            continue
        keys = [key]
        kept = held
        if any(other.plugin != rule.plugin for other in held):
            if key in _PROTECTED:
                raise PluginError(f"{rule.domain}/{rule.name} is protected, and can't be replaced")
            kept = _not_replaced(held, rule)
            keys = [other for other, rules in versions.items() if rules[0] is held[0]]  # its aliases follow
        if any(other.since == rule.since for other in kept):
            raise PluginError(f"it declares {rule.domain}/{rule.name} twice for version {rule.since}")
        newest_first = tuple(sorted((rule, *kept), key=lambda other: -other.since))
        versions.update(dict.fromkeys(keys, newest_first))


def _not_replaced(held: tuple[Rule, ...], rule: Rule) -> tuple[Rule, ...]:
    """The versions that stay where a rule joins another plugin's type. One that names no version replaces them all."""
    label = f"{rule.domain}/{rule.name}"
    foreign = [other for other in held if other.plugin != rule.plugin]
    if not any(own.replaces for own in (rule, *held) if own.plugin == rule.plugin):
        advice = "declare the rule with replaces=True to take it over"
        raise PluginError(f"{label} belongs to plugin {foreign[0].plugin!r}; {advice}")
    replaced = [other for other in foreign if rule.since is UNVERSIONED or other.since == rule.since]
    for other in replaced:
        if other.replaces:
            raise PluginError(f"{label} belongs to plugin {other.plugin!r}")
    return tuple(other for other in held if other not in replaced)
