"""Writing to a terminal or a pipe. Whatever comes from a file or an argument has its control characters escaped."""

from __future__ import annotations

import io
import json
import os
import sys
import threading
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TextIO

import typer

_PATIENCE_SECONDS = 0.5  # work that ends sooner shows no progress
_ROOMY_COLUMN = 40  # up to this width, a column always fits its longest cell


def prepare_streams() -> None:
    """Where the terminal's encoding lacks a character, write its escape."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def plain(text: str) -> str:
    """The text on one line, with control characters spelt out."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def plain_lines(text: str) -> list[str]:
    return [plain(line) for line in text.rstrip("\n").split("\n")] if text else []


def _is_interactive(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"


def styled(text: str, colour: str | None = None, *, error: bool = False) -> str:
    """Bold text, where the stream that it is meant for is a terminal."""
    if os.environ.get("NO_COLOR") or not _is_interactive(sys.stderr if error else sys.stdout):
        return text
    return typer.style(text, fg=colour, bold=True)


def write(lines: Iterable[str], *, error: bool = False) -> None:
    """Write lines that are `plain` already. A reader that has gone away, as `head` does, is no failure."""
    stream: TextIO | None = sys.stderr if error else sys.stdout
    if stream is None:
        return
    try:
        stream.write("".join([f"{line}\n" for line in lines]))
        stream.flush()
    except OSError as failure:
        # Python flushes once more when it exits, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if not error and not isinstance(failure, BrokenPipeError):
            complain(f"can't write the output: {failure.strerror}")
            raise SystemExit(2) from None


def write_sections(*sections: Sequence[str]) -> None:
    """Write the sections that aren't empty, with a blank line between them."""
    lines: list[str] = []
    for section in sections:
        if lines and section:
            lines.append("")
        lines += section
    write(lines)


def write_json(answer: object) -> None:
    write([json.dumps(answer, separators=(",", ":"))])


def severity_label(severity: str, *, error: bool = False) -> str:
    return styled(severity, "red" if severity == "error" else "yellow", error=error)


def complain(message: str, severity: str = "error") -> None:
    write([f"{severity_label(severity, error=True)}: {plain(message)}"], error=True)


def section(title: str, lines: Sequence[str]) -> list[str]:
    return [styled(title), *[f"  {line}" for line in lines]] if lines else []


def table(rows: Sequence[Sequence[str]], header: Sequence[str] = (), *, right: Collection[int] = ()) -> list[str]:
    """Aligned columns. No cell is cut: one that is far longer than the others pushes its own row aside.

    Rich's tables take seconds for a large model, and cut or fold what doesn't fit.
    """
    if not rows:
        return []
    if header:
        rows = [header, *rows]
    columns = [_padded(column, right=index in right) for index, column in enumerate(zip(*rows, strict=True))]
    lines = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
    if header:
        lines[0] = styled(lines[0])
    return lines


def _padded(column: Sequence[str], *, right: bool) -> list[str]:
    """The cells of a column at one width. The longest tenth may stick out, so that they don't widen every row."""
    cells = [plain(cell) for cell in column]
    widths = [len(cell) if cell.isascii() else _cell_width(cell) for cell in cells]
    usual = max(sorted(widths)[len(widths) * 9 // 10], _ROOMY_COLUMN)
    width = max(own for own in widths if own <= usual)
    gaps = [" " * (width - own) for own in widths]
    return [gap + cell if right else cell + gap for cell, gap in zip(cells, gaps, strict=True)]


def _cell_width(text: str) -> int:
    from rich.cells import cell_len

    return cell_len(text)


@contextmanager
def progress(message: str) -> Iterator[None]:
    """Show a spinner on a terminal's standard error, once the work has lasted long enough to wonder."""
    if not _is_interactive(sys.stderr):
        yield
        return
    done = threading.Event()

    def spin() -> None:
        if done.wait(_PATIENCE_SECONDS):
            return
        from rich.console import Console
        from rich.live import Live
        from rich.spinner import Spinner
        from rich.text import Text

        spinner, console = Spinner("line", Text(plain(message))), Console(stderr=True)
        live = Live(spinner, console=console, transient=True, redirect_stdout=False, redirect_stderr=False)
        with suppress(OSError), live:
            done.wait()

    thread = threading.Thread(target=spin, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
