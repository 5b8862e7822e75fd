"""Write docs/types/DOMAIN.md from the registry: `make docs`."""

from __future__ import annotations

import re
from pathlib import Path

import shapeinfer
from shapeinfer import Registry, Rule
from shapeinfer.cli.arguments import layer_command
from shapeinfer.cli.type_descriptions import inputs_text, params_text
from shapeinfer.registry import type_details

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / "docs" / "types"
NOTICE = "<!-- Written by `make docs` from the registry. Change the rules, not this file. -->"


def pages() -> dict[str, str]:
    """Each page's text, by its file's name."""
    ours = [path.parent.name for path in ROOT.glob("plugins/*/pyproject.toml")]
    registry = shapeinfer.builtin_registry().with_installed_plugins(allow=ours, block=())
    if failures := [plugin.error for plugin in registry.plugins if plugin.error]:
        raise SystemExit("\n".join(failures))
    return {"README.md": _index(registry)} | {f"{domain}.md": _page(registry, domain) for domain in registry.domains}


def _index(registry: Registry) -> str:
    lines = [NOTICE, "# Type reference", "", "| Domain | Types | Comes with |", "| --- | ---: | --- |"]
    for domain in registry.domains:
        rules = registry.rules(domain)
        package = "shapeinfer" if rules[0].plugin == "builtin" else f"`plugins/{rules[0].plugin}`"
        lines.append(f"| [`{domain}`]({domain}.md) | {len(rules)} | {package} |")
    note = (
        "Inputs in brackets are optional. Only the parameters that decide a shape or a dtype are listed; "
        "`shapeinfer types DOMAIN/NAME` also names those that a type knows and ignores. Where a type has rules for "
        "several opset versions, the newest is shown, and `--version` shows another."
    )
    return "\n".join([*lines, "", note, ""])


def _page(registry: Registry, domain: str) -> str:
    rules = registry.rules(domain)
    links = ", ".join(f"[{rule.name}](#{_anchor(rule.name)})" for rule in rules)
    entries = [line for rule in rules for line in _entry(registry, rule)]
    return "\n".join([NOTICE, f"# Types of the domain `{domain}`", "", links, "", *entries])


def _anchor(title: str) -> str:
    return re.sub(r"[^\w-]", "", title.lower())


def _entry(registry: Registry, rule: Rule) -> list[str]:
    details = type_details(registry, rule)
    facts = [f"Inputs: `{inputs_text(rule)}`.", f"Kind: {rule.kind}."]
    if rule.aliases:
        facts.append(f"Also called {', '.join(rule.aliases)}.")
    if details["versions"] != [1]:
        facts.append(f"Rules since version {', '.join(map(str, details['versions']))}.")
    lines = [f"## {rule.name}", "", rule.summary, "", " ".join(facts), ""]
    if params := params_text(details["params"]):
        lines += ["| Parameter | Takes | Default |", "| --- | --- | --- |"]
        for param in params:
            takes = f"{param.takes}: {param.description}" if param.description else param.takes
            lines.append(f"| `{param.name}` | {_cell(takes)} | {_cell(param.default)} |")
        lines.append("")
    if details["example"]:
        lines += ["```sh", layer_command(details["example"]), "```", ""]
    return lines


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")


def main() -> None:
    written = pages()
    FOLDER.mkdir(parents=True, exist_ok=True)
    for stale in FOLDER.glob("*.md"):
        if stale.name not in written:
            stale.unlink()
    for name, text in written.items():
        (FOLDER / name).write_text(text, "utf-8")


if __name__ == "__main__":
    main()
