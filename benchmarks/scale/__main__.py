"""python -m benchmarks.scale [--layers 13000] [--nodes 1000] [--repeats 3] [PART ...]

Each run has a process of its own, so that its peak memory is its own. Times are CPU times, the best of the repeats.
The exit status is 1 where a figure misses its bound, as where ten times the size takes more than 15 times as long.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.scale import budgets, explaining, formats, reshaping, weights, wide_layers


def main() -> int:
    # A part takes a folder for its files, and says whether its figures keep to their bounds.
    parts: dict[str, Callable[[Path], bool]] = {
        "formats": lambda folder: formats.check(folder, args.layers, args.repeats),
        "reshape": lambda folder: reshaping.check(folder, args.nodes, args.repeats),
        "wide": lambda folder: wide_layers.check(args.repeats),
        "explain": lambda folder: explaining.check(folder, args.repeats),
        "weights": lambda folder: weights.check(folder, args.repeats),
        "budgets": lambda folder: budgets.check(folder, args.repeats),
    }
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(parts)}; by default all")
    parser.add_argument("--layers", type=int, default=13_000, help="the smaller size for formats")
    parser.add_argument("--nodes", type=int, default=1000, help="the smaller size for reshape")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    if unknown := set(args.parts) - parts.keys():
        parser.error(f"there is no part {min(unknown)}")

    passed = True
    for name in args.parts or parts:
        with tempfile.TemporaryDirectory() as folder:
            passed &= parts[name](Path(folder))
        print()
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
