"""An error or a warning about one layer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Problem:
    severity: Literal["error", "warning"]
    code: str
    layer: str | None
    message: str

    def to_json(self) -> dict[str, object]:
        return {"severity": self.severity, "code": self.code, "layer": self.layer, "message": self.message}
