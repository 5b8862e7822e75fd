"""A model's cost, beside loading and inferring it."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import shapeinfer
from benchmarks.speed.measuring import Row, Run, best_of
from benchmarks.speed.models import MODELS, with_new_names

_MOST = 3


def _cost(path: Path) -> Run:
    content = with_new_names(path).SerializeToString()
    return lambda: shapeinfer.load(content).cost().to_json()


def _infer(path: Path) -> Run:
    content = with_new_names(path).SerializeToString()
    return lambda: shapeinfer.load(content).infer().to_json()


def rows(cases: Path, repeats: int) -> list[Row]:
    """Both sides read the file, infer it with symbols, and make their JSON answer."""
    found = []
    for name in MODELS:
        path = cases / "onnx" / f"{name}.onnx"
        cost, infer = best_of(repeats, partial(_cost, path), partial(_infer, path))
        found.append(Row(f"Load and `model.cost`: {name}", cost, "load and `model.infer`", infer, _MOST))
    return found
