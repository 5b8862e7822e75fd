"""The holder of all types and formats. It is complete when built, and never changes."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from copy import copy
from functools import partial

from shapeinfer.core.format import Format
from shapeinfer.core.plugins import Candidate, Offer, PluginInfo, installed, offer_of
from shapeinfer.core.rule import Rule
from shapeinfer.errors import PluginError, UnknownDomainError, UnknownTypeError, quote, suggestion

DEFAULT_DOMAIN = "ie"
_PROTECTED = {(DEFAULT_DOMAIN, name) for name in ("input", "output", "memory", "const")}
# What other frameworks call the commonest types; likeness of spelling doesn't find these.
_OTHER_FRAMEWORKS = {
    "conv": "Convolution",
    "convtranspose": "Deconvolution",
    "maxpool": "Pooling",
    "avgpool": "Pooling",
    "linear": "FullyConnected",
    "dense": "FullyConnected",
    "transpose": "Permute",
    "matmul": "Gemm",
}
_OUR_PLUGINS = {"onnx": "onnx", "ai.onnx.ml": "onnx", "com.microsoft": "onnx", "openvino": "openvino", "xla": "xla"}


class Registry:
    """Types by domain and name, file formats, and the plugins that they came from."""

    def __init__(self) -> None:
        """An empty registry. `builtin_registry().with_plugins(...)` is the usual way to a custom one."""
        self._versions: dict[tuple[str, str], tuple[Rule, ...]] = {}  # newest first
        self._formats: tuple[Format, ...] = ()
        self._plugins: tuple[PluginInfo, ...] = ()

    @property
    def formats(self) -> tuple[Format, ...]:
        return self._formats

    @property
    def plugins(self) -> tuple[PluginInfo, ...]:
        return self._plugins

    @property
    def domains(self) -> list[str]:
        return sorted({domain for domain, _ in self._versions})

    def rules(self, domain: str | None = None) -> list[Rule]:
        """The newest rule of each type, by domain and name."""
        newest = {versions[0] for (own, _), versions in self._versions.items() if domain in (None, own)}
        return sorted(newest, key=lambda rule: (rule.domain, rule.name.lower(), rule.since))

    def versions(self, type: str, domain: str = DEFAULT_DOMAIN) -> tuple[Rule, ...]:
        """All rules of a type, newest first; none where it is unknown."""
        return self._versions.get((domain, type.lower()), ())

    def find(self, type: str, domain: str = DEFAULT_DOMAIN, version: int | None = None) -> Rule:
        """The rule for a type, by any of its names in any letter case, as of an opset version."""
        versions = self._versions.get((domain, type.lower()), ())
        for rule in versions:
            if version is None or rule.since <= version:
                return rule
        if versions:
            oldest = versions[-1].since
            message = f"{versions[0].name} has no rule for version {version}: expected {oldest} or later"
            raise UnknownTypeError(message, expected=f"{oldest} or later", found=version, field="version")
        raise self._unknown(type, domain)

    def _unknown(self, type: str, domain: str) -> UnknownDomainError | UnknownTypeError:
        domains = self.domains
        if domain not in domains:
            message = f"unknown domain {quote(domain)}: expected one of {', '.join(domains)}"
            hint = f"; it needs the plugin shapeinfer-{_OUR_PLUGINS[domain]}" if domain in _OUR_PLUGINS else ""
            hint = "; ONNX's default domain is 'onnx' here" if domain in ("", "ai.onnx") else hint
            message += hint or suggestion(domain, domains)
            return UnknownDomainError(message, expected=domains, found=domain, field="domain")
        hint = suggestion(type, (name for rule in self.rules(domain) for name in (rule.name, *rule.aliases)))
        if (meant := _OTHER_FRAMEWORKS.get(re.sub(r"[123]d$", "", type.lower()))) and self.versions(meant, domain):
            hint = f"; did you mean {meant!r}?"
        if elsewhere := [other for other in domains if self.versions(type, other)]:
            hint = f" (it is a type of {', '.join(elsewhere)}){hint}"
        return UnknownTypeError(f"unknown type {quote(type)} in domain {domain}{hint}", found=type, field="type")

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
        offers: list[tuple[Candidate, Offer]] = []
        for candidate in candidates:
            if candidate.load is None:
                registry._plugins += (PluginInfo(candidate.name, candidate.version, "blocked"),)
                continue
            try:
                offers.append((candidate, offer_of(candidate.name, candidate.load())))
            except (Exception, SystemExit) as error:
                registry._report(candidate, error)
        # Those that replace a type come last, so that it doesn't matter what a plugin is called.
        for candidate, offer in sorted(offers, key=lambda pair: any(rule.replaces for rule in pair[1].rules)):
            try:
                registry._add(candidate, offer)
            except PluginError as error:
                registry._report(candidate, error)
        return registry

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
        formats = {known.name: known for known in self._formats}
        for format in offer.formats:
            if (owner := formats.setdefault(format.name, format)) is not format:
                raise PluginError(f"the format {format.name!r} belongs to plugin {owner.plugin!r}")
        self._versions, self._formats = versions, tuple(formats.values())
        domains = tuple(sorted({rule.domain for rule in offer.rules}))
        types = len({(rule.domain, rule.name) for rule in offer.rules})
        names = tuple(format.name for format in offer.formats)
        info = PluginInfo(candidate.name, candidate.version, "loaded", None, offer.hooks, domains, types, names)
        self._plugins += (info,)


def _claim(versions: dict[tuple[str, str], tuple[Rule, ...]], rule: Rule) -> None:
    for name in dict.fromkeys(name.lower() for name in (rule.name, *rule.aliases)):
        key = rule.domain, name
        held = versions.get(key, ())
        label = f"{rule.domain}/{rule.name}"
        if held and held[0].plugin != rule.plugin:
            if key in _PROTECTED:
                raise PluginError(f"{label} is protected, and can't be replaced")
            if not rule.replaces or held[0].replaces:
                hint = "" if rule.replaces else "; declare the rule with replaces=True to take it over"
                raise PluginError(f"{label} belongs to plugin {held[0].plugin!r}{hint}")
            # The type's other names follow it.
            versions.update({other: (rule,) for other, rules in versions.items() if rules[0] is held[0]})
        elif rule not in held:
            if any(other.since == rule.since for other in held):
                raise PluginError(f"it declares {label} twice for version {rule.since}")
            versions[key] = tuple(sorted((rule, *held), key=lambda other: -other.since))
