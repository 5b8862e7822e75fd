"""Reading a .keras file, beside Keras's own way to the shapes of a saved model."""

from __future__ import annotations

import sys
import tempfile
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import shapeinfer
from benchmarks.speed.measuring import Row, best_of

_BOUND = 0.1
_APPLICATIONS = ("MobileNetV3Small", "ResNet50")


def rows(repeats: int) -> list[Row]:
    if find_spec("keras") is None:
        print("keras isn't installed, so the part `keras` is skipped.", file=sys.stderr)
        return []
    keras = import_module("keras")
    with tempfile.TemporaryDirectory() as folder:
        return [_application(keras, name, Path(folder, f"{name}.keras"), repeats) for name in _APPLICATIONS]


def _application(keras: Any, name: str, path: Path, repeats: int) -> Row:
    model = getattr(keras.applications, name)(weights=None, include_top=False, input_shape=(None, None, 3))
    model.save(path)
    if shapeinfer.load(path).cost().parameters != model.count_params():
        raise AssertionError("Keras counts other parameters")

    def ours() -> object:
        """Every tensor's shape as a formula, and the parameters of each layer."""
        loaded = shapeinfer.load(path)
        result = loaded.infer()
        result.raise_for_errors()
        return result.to_json(), loaded.cost().parameters

    def theirs() -> object:
        return keras.saving.load_model(path).summary(print_fn=lambda text: None)

    own, peer = best_of(repeats, lambda: ours, lambda: theirs)
    return Row(f"Load, infer and count {name}.keras", own, "load_model and summary", peer, _BOUND)
