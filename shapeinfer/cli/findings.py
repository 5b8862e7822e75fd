"""The parts of an answer that several commands print."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from shapeinfer import ModelResult, Problem, Result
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
    return f"[{', '.join([list_text(item) if isinstance(item, list | tuple) else str(item) for item in items])}]"


def shape_text(shape: Iterable[Any] | None) -> str:
    return "unknown rank" if shape is None else list_text(shape)


def symbol_lines(result: Result | ModelResult) -> list[str]:
    """The names that have more to them than being a size of at least 1."""
    rows = []
    for name, info in result.symbols.items():
        notes = [f"is {info.original!r} in the file"] if info.original else []
        if info.cause:
            notes.append(_CAUSES.get(info.cause, info.cause) + (f" ({info.layer})" if info.layer else ""))
        if notes or (info.min, info.max) != (1, None):
            bounds = f"at least {info.min}" if info.max is None else f"{info.min} to {info.max}"
            rows.append((name, bounds, "; ".join(notes)))
    return section("symbols", table(rows))


def condition_lines(result: Result | ModelResult) -> list[str]:
    return section("conditions", table([(c.expr, _located(c.layer, c.reason)) for c in result.conditions]))


def problem_lines(problems: Sequence[Problem]) -> list[str]:
    """Errors come last, where a terminal leaves them in view."""
    ordered = sorted(problems, key=lambda problem: problem.severity == "error")
    return section(
        "problems", [f"{severity_label(p.severity)}: {plain(_located(p.layer, p.message))}" for p in ordered]
    )


def _located(layer: str | None, text: str) -> str:
    return f"{layer}: {text}" if layer else text
