"""`shapeinfer plugins new`: a plugin to start from."""

from __future__ import annotations

import re
import shlex
import shutil
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Annotated

import typer

from shapeinfer import default_registry
from shapeinfer.cli.running import reported
from shapeinfer.cli.terminal import plain, write
from shapeinfer.engine.rule import DEFAULT_DOMAIN
from shapeinfer.errors import InvalidRequestError, quote
from shapeinfer.registry.hints import OUR_PLUGINS

_FILES = {
    "pyproject.toml": "pyproject.toml.in",
    "README.md": "README.md.in",
    "$module/__init__.py": "plugin.py.in",
    "tests/test_$domain.py": "test.py.in",
}
_RESERVED = {"api", "builtin", DEFAULT_DOMAIN, *OUR_PLUGINS}


def new(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The plugin's name, and its types' domain.")],
    directory: Annotated[
        str | None, typer.Option(metavar="PATH", help="Where to write it; shapeinfer-NAME unless given.")
    ] = None,
) -> None:
    """Write an installable plugin with one working type and its test."""
    with reported(as_json=False):
        domain = _domain(name)
        words = {
            "domain": domain,
            "module": f"shapeinfer_{domain}",
            "project": f"shapeinfer-{domain}".replace("_", "-"),
        }
        folder = Path(directory or words["project"]).expanduser()
        _write(folder, words)
    # Without a slash, pip would take the folder's name for a package to download.
    path = shlex.quote(str(folder) if folder.is_absolute() else f"./{folder}")
    steps = [
        f"pip install -e {path} pytest",
        f"pytest {path}",
        f"shapeinfer layer PixelShuffle N,12,H,W -p factor=2 --domain {domain}",
    ]
    write([plain(f"Wrote {folder}. Install it, test it and try it:"), *[plain(f"  {step}") for step in steps]])


def _domain(name: str) -> str:
    domain = name.lower().replace("-", "_").removeprefix("shapeinfer_")
    if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", domain) or len(domain) > 64:
        expected = "a name of up to 64 letters, digits and dashes that begins with a letter"
        raise InvalidRequestError(f"expected {expected}, found {quote(name)}", expected=expected, found=name)
    if domain in _RESERVED or any(plugin.name == domain for plugin in default_registry().plugins):
        raise InvalidRequestError(f"the name {domain!r} is taken; choose another", found=name)
    return domain


def _write(folder: Path, words: dict[str, str]) -> None:
    """Write every file, or none."""
    try:
        was_there = folder.exists()
        if was_there and (not folder.is_dir() or any(folder.iterdir())):
            raise InvalidRequestError(f"{folder} exists already; choose another place with --directory")
    except OSError as error:
        raise InvalidRequestError(f"can't write {folder}: {error.strerror}") from None
    try:
        for target, source in _FILES.items():
            path = folder / Template(target).substitute(words)
            path.parent.mkdir(parents=True, exist_ok=True)
            text = files("shapeinfer.cli").joinpath("template", source).read_text("utf-8")
            path.write_text(Template(text).substitute(words), "utf-8")
    except OSError as error:
        shutil.rmtree(folder, ignore_errors=True)
        if was_there:
            folder.mkdir(exist_ok=True)
        raise InvalidRequestError(f"can't write {folder}: {error.strerror}") from None
