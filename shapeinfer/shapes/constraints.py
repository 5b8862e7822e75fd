"""What one inference has come to know of its sizes: the names, and the conditions on them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

from shapeinfer.dims import Condition
from shapeinfer.dims.facts import NO_FACTS

# Why a size has no formula.
Cause: TypeAlias = Literal["data", "unknown_type", "unknown_rank", "missing_value", "rounding", "too_complex"]


@dataclass(frozen=True, slots=True)
class SymbolInfo:
    """A name's bounds. `layer` and `cause` say why a `_` name has no formula; `original` is a file's spelling."""

    min: int
    max: int | None
    layer: str | None = None
    cause: Cause | None = None
    original: str | None = None

    def to_json(self) -> dict[str, object]:
        answer: dict[str, object] = {"min": self.min, "max": self.max}
        if self.cause:
            answer |= {"layer": self.layer, "cause": self.cause}
        if self.original is not None:
            answer["original"] = self.original
        return answer


class Constraints:
    def __init__(self) -> None:
        self.symbols: dict[str, SymbolInfo] = {}
        self.conditions: list[Condition] = []
        self.facts = NO_FACTS  # the conditions again, in the form that simplifies and decides
        self.fresh_count = 0  # how many `_` names have been given
        self.complete = True  # False once a check could not be made, so that conditions may be missing
