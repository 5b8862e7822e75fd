"""Small pieces of the sentences that answers are made of."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Mapping, Sequence


def listing(items: Sequence[str], most: int, last: str = "and") -> str:
    """`a, b and c`, or `a, b and 5 more`."""
    if len(items) > most:
        return f"{', '.join(items[: most - 1])} {last} {len(items) - most + 1} more"
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if len(items) > 1 else "".join(items)


def needed_by(layers: Sequence[str]) -> str:
    return f"  (needed by {listing(layers, 3)})" if layers else ""


def size_flag(sizes: Mapping[str, int]) -> str:
    """The flag that sets these sizes on the command line."""
    return "--size " + shlex.quote(",".join(f"{name}={size}" for name, size in sizes.items()))


def paragraph(lines: Iterable[str]) -> str:
    """Lines as one text. A file's names may hold line breaks and escape codes, which are spelt out."""
    return "\n".join("".join(c if c.isprintable() else repr(c)[1:-1] for c in line) for line in lines)


def byte_text(count: int) -> str:
    size = float(min(count, 1 << 200))
    for unit in ("B", "KiB", "MiB", "GiB", "TiB"):
        if size < 1024 or unit == "TiB":
            break
        size /= 1024
    return f"{count} B" if unit == "B" else f"{size:.1f} {unit}"
