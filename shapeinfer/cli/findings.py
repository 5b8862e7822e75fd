"""The parts of an answer that several commands print."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from shapeinfer.cli.terminal import plain, section, severity_label, table

_CAUSES = {
    "data": "depends on the data",
    "unknown_type": "comes from a type without a rule",
    "unknown_rank": "comes from a tensor of unknown rank",
    "missing_value": "depends on a value that isn't known",
    "rounding": "depends on float rounding",
    "too_complex": "has too long a formula",
}


def list_text(items: Iterable[Any]) -> str:
    texts = [list_text(item) if isinstance(item, list | tuple) else str(item) for item in items]
    return f"[{', '.join(texts)}]"


def shape_text(shape: Iterable[Any] | None) -> str:
    return "unknown rank" if shape is None else list_text(shape)


def finding_sections(answer: Mapping[str, Any]) -> list[list[str]]:
    """The symbols, conditions and problems of a JSON answer."""
    conditions = [(condition["expr"], _located(condition, "reason")) for condition in answer["conditions"]]
    return [
        symbol_section(answer["symbols"]),
        section("conditions", table(conditions)),
        problem_section(answer.get("problems", ())),
    ]


def symbol_section(symbols: Mapping[str, Any]) -> list[str]:
    return section("symbols", table(_symbol_rows(symbols)))


def problem_section(problems: Iterable[Mapping[str, Any]]) -> list[str]:
    """Errors come last, where a terminal leaves them in view."""
    ordered = sorted(problems, key=lambda problem: problem["severity"] == "error")
    return section("problems", [f"{severity_label(p['severity'])}: {plain(_located(p, 'message'))}" for p in ordered])


def _symbol_rows(symbols: Mapping[str, Any]) -> list[tuple[str, str, str]]:
    """A row for each name that has a cause, another name in the file, or other bounds than 1 and up."""
    rows = []
    for name, info in symbols.items():
        low, high, cause = info["min"], info["max"], info.get("cause")
        note = ""
        if cause:
            note = _CAUSES.get(cause, cause)
            if info["layer"]:
                note += f" ({info['layer']})"
        elif "original" in info:
            note = f"is {info['original']!r} in the file"
        if note or (low, high) != (1, None):
            rows.append((name, f"at least {low}" if high is None else f"{low} to {high}", note))
    return rows


def _located(finding: Mapping[str, Any], key: str) -> str:
    return f"{finding['layer']}: {finding[key]}" if finding["layer"] else str(finding[key])
