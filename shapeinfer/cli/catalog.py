"""The commands that say what is installed."""

from __future__ import annotations

from typing import Annotated

import typer

from shapeinfer import InvalidRequestError, PluginInfo, Registry, Rule, UnknownTypeError, default_registry
from shapeinfer.cli.arguments import layer_command
from shapeinfer.cli.exit_status import FAULTY, reported
from shapeinfer.cli.options import Json
from shapeinfer.cli.settings import set_up
from shapeinfer.cli.terminal import plain, section, severity_label, styled, table, write, write_json, write_sections
from shapeinfer.cli.type_descriptions import inputs_text, params_text
from shapeinfer.engine.rule import DEFAULT_DOMAIN
from shapeinfer.errors import quote, suggestion
from shapeinfer.registry import plugin_list, type_details, type_list


def types(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="A type to describe: NAME or DOMAIN/NAME.")] = None,
    domain: Annotated[str | None, typer.Option("--domain", "-d", metavar="NAME", help="Only this dialect.")] = None,
    version: Annotated[int | None, typer.Option(metavar="N", help="The opset; the newest unless given.")] = None,
    search: Annotated[
        str | None, typer.Option("--search", "-s", metavar="WORDS", help="Only those that these find, best first.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List the layer types, search them, or describe one."""
    with reported(as_json):
        registry = set_up()
        if name is not None and search is not None:
            raise InvalidRequestError("give either a type's name or --search, with its words in quotes")
        if name is None:
            _list_types(registry, domain, search, as_json)
        else:
            _describe_type(registry, _find(registry, name, domain, version), as_json)


def _list_types(registry: Registry, domain: str | None, search: str | None, as_json: bool) -> None:
    answer = type_list(registry, domain, search=search)
    if as_json:
        write_json(answer)
    else:
        rows = [(entry["domain"], entry["name"], entry["kind"], entry["summary"]) for entry in answer["types"]]
        write(table(rows, ("domain", "type", "kind", "summary")) if rows else ["No type matches."])


def _find(registry: Registry, name: str, domain: str | None, version: int | None) -> Rule:
    """Without a domain: the built-in type, or else the first domain's that has the name."""
    prefix, _, rest = name.partition("/")
    if domain is None and rest:
        domain, name = prefix, rest
    if domain is None:
        candidates = (DEFAULT_DOMAIN, *registry.domains)
        domain = next((known for known in candidates if registry.versions(name, known)), None)
    if domain is None:
        hint = suggestion(name, [rule.name for rule in registry.rules()]) or "; --search finds types by words"
        raise UnknownTypeError(f"no domain has a type {quote(name)}{hint}", found=name, field="type")
    return registry.find(name, domain, version)


def _describe_type(registry: Registry, rule: Rule, as_json: bool) -> None:
    details = type_details(registry, rule)
    if as_json:
        write_json(details)
        return
    namesakes = [f"{d}/{rule.name}" for d in registry.domains if d != rule.domain and registry.versions(rule.name, d)]
    versions = [f"{since} (shown)" if since == rule.since else str(since) for since in details["versions"]]
    facts = {
        "inputs": inputs_text(rule),
        "kind": rule.kind,
        "aliases": ", ".join(rule.aliases),
        "versions": ", ".join(versions) if len(versions) > 1 else "",
        "ignores": ", ".join(details["ignored"]),
        "plugin": rule.plugin,
        "see also": ", ".join(namesakes),
    }
    write_sections(
        [f"{styled(plain(f'{rule.domain}/{rule.name}'))}: {plain(rule.summary)}"],
        table([(label, text) for label, text in facts.items() if text]),
        section("parameters", table(params_text(details["params"]))),
        section("example", [plain(layer_command(details["example"]))] if details["example"] else []),
    )


def plugins(
    context: typer.Context,
    as_json: Json = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with status 1 where a plugin failed.")] = False,
) -> None:
    """List the plugins, and why any failed to load. `plugins new NAME` starts one."""
    if context.invoked_subcommand:
        return
    found = default_registry().plugins
    errors = [f"{severity_label('error')}: {plain(plugin.error)}" for plugin in found if plugin.error]
    if as_json:
        write_json(plugin_list(default_registry()))
    else:
        header = ("plugin", "version", "status", "types", "domains", "formats")
        write_sections(table([_plugin_row(plugin) for plugin in found], header, right=[3]), errors)
    if strict and errors:
        raise typer.Exit(FAULTY)


def _plugin_row(plugin: PluginInfo) -> tuple[str, ...]:
    domains, formats = ", ".join(plugin.domains), ", ".join(plugin.formats)
    return plugin.name, plugin.version or "", plugin.status, str(plugin.types), domains, formats
