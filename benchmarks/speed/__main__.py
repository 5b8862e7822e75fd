"""python -m benchmarks.speed [--cases FOLDER] [--repeats 7] [PART ...]

Prints a Markdown table. The exit status is 1 where a ratio misses its bound.
"""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.speed.measuring import Row, duration, ratio

_NEED_CASES = ("from-bytes", "symbolic", "compiled", "counting", "costs")


def main() -> int:
    os.environ["CI"] = "true"  # keeps OpenVINO's telemetry off where its package is installed
    from benchmarks.speed import counting, keras_files, layers, models, processes, pytorch, service, tensorflow_files

    parts: dict[str, Callable[[], list[Row]]] = {
        "prepared": lambda: layers.prepared(args.repeats),
        "one-shot": lambda: layers.one_shot(args.repeats),
        "from-bytes": lambda: models.from_bytes(args.cases, args.repeats),
        "symbolic": lambda: models.symbolic(args.cases, args.repeats),
        "compiled": lambda: models.compiled(args.cases, args.repeats),
        "counting": lambda: counting.rows(args.cases, args.repeats),
        "torch": lambda: pytorch.rows(args.cases, args.repeats),
        "keras": lambda: keras_files.rows(args.repeats),
        "tensorflow": lambda: tensorflow_files.rows(args.cases, args.repeats),
        "service": lambda: service.requests(args.repeats),
        "strain": lambda: service.health_under_strain(args.repeats),
        "start-up": lambda: processes.start_up(args.repeats),
        "costs": list,
    }
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(parts)}; by default all")
    parser.add_argument("--cases", type=Path, default=Path("../shared/cases"), help="holds the sets of models")
    parser.add_argument("--repeats", type=int, default=7)
    args = parser.parse_args()
    chosen = args.parts or list(parts)
    if unknown := set(chosen) - parts.keys():
        parser.error(f"there is no part {min(unknown)}")
    if not args.cases.is_dir():
        print(f"{args.cases} is missing, so whole models aren't measured.", file=sys.stderr)
        chosen = [name for name in chosen if name not in _NEED_CASES]

    ok = True
    print("| Work | Ours | Peer | Its time | Ratio | Bound |\n| --- | --- | --- | --- | --- | --- |")
    for row in (row for name in chosen for row in parts[name]()):
        bound = "" if row.most is None else ratio(row.most)
        if bound and not row.ok:
            bound += ", missed"
        cells = (row.work, duration(row.ours), row.peer_name, duration(row.peer), ratio(row.ours / row.peer), bound)
        print(f"| {' | '.join(cells)} |", flush=True)
        ok &= row.ok
    if "costs" in chosen:
        lines, within = processes.costs(args.cases)
        print("", *lines, sep="\n")
        ok &= within
    return 0 if ok else 1


if __name__ == "__main__":
    sys.exit(main())
