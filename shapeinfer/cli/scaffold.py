"""`shapeinfer plugins new`: a plugin to start from."""

from __future__ import annotations

import re
import shlex
import shutil
from importlib.resources import files
from itertools import chain
from pathlib import Path
from string import Template
from typing import Annotated

import typer

from shapeinfer import default_registry
from shapeinfer.cli.exit_status import reported
from shapeinfer.cli.terminal import plain, write
from shapeinfer.cli.termination import unwinding_on_termination
from shapeinfer.engine.rule import DEFAULT_DOMAIN
from shapeinfer.errors import InvalidRequestError, quote
from shapeinfer.registry.hints import OUR_PLUGINS

_FILES = {
    "pyproject.toml": "pyproject.toml.in",
    "README.md": "README.md.in",
    "$module/__init__.py": "plugin.py.in",
    "$module/rules.py": "rules.py.in",
    "tests/test_$identifier.py": "test.py.in",
}
# Our own packages and domains, and ONNX's other name for its default domain.
_RESERVED = {"api", "builtin", "ai.onnx", DEFAULT_DOMAIN, *OUR_PLUGINS, *chain.from_iterable(OUR_PLUGINS.values())}


def new(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="The plugin's name and domain, such as acme or com.acme.")
    ],
    directory: Annotated[
        str | None, typer.Option(metavar="PATH", help="Where to write it; shapeinfer-NAME unless given.")
    ] = None,
) -> None:
    """Write an installable plugin with one working type and its test."""
    with reported(as_json=False):
        domain = _domain(name)
        identifier = _identifier(domain)
        words = {
            "domain": domain,
            "identifier": identifier,
            "module": f"shapeinfer_{identifier}",
            "project": f"shapeinfer-{identifier}".replace("_", "-"),
        }
        folder = Path(directory or words["project"]).expanduser()
        with unwinding_on_termination():
            _write(folder, words)
    # Without a slash, pip would take the folder's name for a package to download.
    path = shlex.quote(str(folder) if folder.is_absolute() else f"./{folder}")
    steps = [
        # With --no-deps, the pip of another environment can't fetch a stranger's package called shapeinfer.
        f"pip install --no-deps -e {path}",
        "pip install pytest",
        f"pytest {path}",
        f"shapeinfer layer PixelShuffle N,12,H,W -p factor=2 --domain {domain}",
    ]
    write([plain(f"Wrote {folder}. Install it, test it and try it:"), *[plain(f"  {step}") for step in steps]])


def _domain(name: str) -> str:
    domain = name.lower().replace("-", "_").removeprefix("shapeinfer_")
    if not re.fullmatch(r"[a-z][a-z0-9]*([._][a-z0-9]+)*", domain) or len(domain) > 64:
        expected = "a name of up to 64 letters, digits, dashes and dots that begins with a letter"
        raise InvalidRequestError(f"expected {expected}, found {quote(name)}", expected=expected, found=name)
    taken = {*_RESERVED, *(plugin.name for plugin in default_registry().plugins)}
    # `com.acme` and `com_acme` would be the same module.
    if _identifier(domain) in map(_identifier, taken):
        raise InvalidRequestError(f"the name {domain!r} is taken; choose another", found=name)
    return domain


def _identifier(domain: str) -> str:
    return domain.replace(".", "_")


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
    except BaseException as error:
        shutil.rmtree(folder, ignore_errors=True)
        if was_there:
            folder.mkdir(exist_ok=True)
        if not isinstance(error, OSError):
            raise
        raise InvalidRequestError(f"can't write {folder}: {error.strerror}") from None
