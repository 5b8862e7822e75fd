"""Fuzz our parsers and readers. The exit status is 1 where an input raised anything but our own errors, or was slow."""

from __future__ import annotations

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path

_MODULES = {
    "dims": "dims",
    "params": "params",
    "calls": "type_calls",
    "json": "json_graph",
    "ir": "ir",
    "onnx": "onnx_files",
    "pt2": "pt2_files",
    "keras": "keras_files",
    "tensorflow": "tensorflow_files",
    "tflite": "tflite_files",
}


def _findings(folder: Path) -> list[Path]:
    return sorted(path for path in (folder / "findings").glob("*") if path.suffix != ".txt")


def _fuzz(name: str, folder: Path, seconds: float) -> int:
    from fuzz.campaign import campaign, totals

    campaign(import_module(f"fuzz.{_MODULES[name]}").TARGET, folder, seconds)
    executions, spent = totals(folder)
    count = len(_findings(folder))
    print(
        f"{name}: {executions:.0f} executions in {spent:.0f} s of CPU so far; {count} findings in {folder}", flush=True
    )
    return count


def _replay(name: str, folder: Path) -> int:
    from fuzz.findings import failure_of, impose_limits, signature

    target = import_module(f"fuzz.{_MODULES[name]}").TARGET
    impose_limits()
    count = 0
    for path in _findings(folder):
        error = failure_of(target, path.read_bytes())
        print(f"{path}: {ascii(signature(error)) if error else 'passes'}", flush=True)
        count += error is not None
    return count


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__)
    parser.add_argument("targets", nargs="+", choices=list(_MODULES), help="these run one after the other")
    parser.add_argument("--seconds", type=float, default=600, help="CPU time for each target (default: 600)")
    parser.add_argument("--folder", type=Path, default=Path(".fuzz"), help="for corpus and findings (default: .fuzz)")
    parser.add_argument("--replay", action="store_true", help="only run the recorded findings again")
    options = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # its threads would use up the address space
    if options.replay:
        return int(sum(_replay(name, options.folder / name) for name in options.targets) > 0)
    from fuzz.instrumenting import instrument_imports

    instrument_imports()
    return int(sum(_fuzz(name, options.folder / name, options.seconds) for name in options.targets) > 0)


if __name__ == "__main__":
    sys.exit(main())
