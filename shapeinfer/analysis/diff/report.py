"""What comparing two models answers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from shapeinfer.analysis.wording import listing, paragraph
from shapeinfer.shapes import Shape

Kind: TypeAlias = Literal[
    "added", "removed", "renamed", "moved", "rank", "dtype", "size", "refused", "accepted", "error"
]
Side: TypeAlias = Literal["input", "output"]

_HEADINGS = {True: "Breaks callers:", None: "Can't be decided:", False: "Breaks nobody:"}
_VERDICTS = {
    True: "NEW can take the place of OLD.",
    None: "Whether NEW can take the place of OLD can't be decided.",
    False: "NEW can't take the place of OLD.",
}
_MOST_SHOWN = 6  # under each heading
_MOST_NAMES = 3
_MOST_SIZES = 4


@dataclass(frozen=True)
class Example:
    """Numbers for a model's named sizes, and the input shapes that they give.

    Where there are many, the text shows only the `telling` names.
    """

    sizes: dict[str, int]
    inputs: dict[str, Shape]
    telling: frozenset[str] = field(default=frozenset(), compare=False, repr=False)

    def to_json(self) -> dict[str, Any]:
        return {"sizes": self.sizes, "inputs": {name: list(shape) for name, shape in self.inputs.items()}}

    def __str__(self) -> str:
        if len(self.sizes) > _MOST_SIZES:
            some = [name for name in self.sizes if name in self.telling] or list(self.sizes)
            return "".join(f"{name}={self.sizes[name]}," for name in some[:_MOST_SIZES]) + "..."
        if self.sizes:
            return ",".join(f"{name}={size}" for name, size in self.sizes.items())
        return listing([f"{name}={list(shape)}" for name, shape in self.inputs.items()], _MOST_NAMES)


@dataclass(frozen=True)
class Difference:
    """`breaks` is None where that can't be decided. `side` and `name` are None for the model as a whole."""

    kind: Kind
    breaks: bool | None
    message: str
    side: Side | None = None
    name: str | None = None
    example: Example | None = None

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"example": self.example and self.example.to_json()}


@dataclass(frozen=True)
class Diff:
    """The differences, and `notes` on what neither model tells, so that it wasn't compared."""

    differences: list[Difference]
    notes: list[str]

    @property
    def compatible(self) -> bool | None:
        """Whether NEW can take the place of OLD; None where that can't be decided."""
        verdicts = {difference.breaks for difference in self.differences}
        if True in verdicts:
            return False
        return None if None in verdicts else True

    def to_json(self) -> dict[str, Any]:
        differences = [difference.to_json() for difference in self.differences]
        return {"compatible": self.compatible, "differences": differences, "notes": self.notes}

    def __str__(self) -> str:
        lines = []
        for breaks, heading in _HEADINGS.items():
            if some := [difference for difference in self.differences if difference.breaks is breaks]:
                lines += [heading, *_entries(some)]
        if self.notes:
            lines += ["Not compared:", *(f"  {note}" for note in self.notes)]
        start = "" if self.differences else "No difference: "
        return paragraph([*lines, start + _VERDICTS[self.compatible]])


def _entries(differences: Sequence[Difference]) -> list[str]:
    """Tensors that changed in the same way share an entry, as the many caches of a language model do."""
    groups: dict[tuple[object, ...], list[Difference]] = {}
    for difference in differences:
        how = None if difference.kind == "renamed" else difference.message
        groups.setdefault((difference.side, difference.kind, how), []).append(difference)
    lines = []
    for group in list(groups.values())[:_MOST_SHOWN]:
        first = group[0]
        names = listing([difference.name or "" for difference in group], _MOST_NAMES)
        subject = f"{first.side}{'s' if len(group) > 1 else ''} {names}: " if first.side else ""
        is_alike = all(difference.message == first.message for difference in group)
        lines.append(f"  {subject}{first.message}{'' if is_alike else ', and so on'}")
        if first.example and first.kind in ("size", "refused", "accepted"):  # the other kinds show at any size
            lines.append(f"    at {first.example}")
    if len(groups) > _MOST_SHOWN:
        lines.append(f"  and {len(groups) - _MOST_SHOWN} more, which the JSON answer lists")
    return lines
