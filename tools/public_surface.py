"""List all that a user may rely on: names, signatures, hooks, error codes, routes and flags. `make surface` saves it.

A test compares the listing with the saved one, so that no change to an interface goes unseen in review.
"""

from __future__ import annotations

import dataclasses
import dis
import inspect
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import typer

import shapeinfer
import shapeinfer_api
from shapeinfer.cli.app import app
from shapeinfer.cli.server import serve_app
from shapeinfer.registry import hooks

LISTING = Path(__file__).resolve().parents[1] / "tests" / "install" / "public_surface.txt"
MODULES = (
    "shapeinfer",
    "shapeinfer.dialect",
    "shapeinfer.dims",
    "shapeinfer.dtypes",
    "shapeinfer.edits",
    "shapeinfer.errors",
    "shapeinfer.formats",
    "shapeinfer.formats.ir",
    "shapeinfer.graph",
    "shapeinfer.ops",
    "shapeinfer.params",
    "shapeinfer.registry",
    "shapeinfer.reports",
    "shapeinfer.shapes",
    "shapeinfer.testing",
    "shapeinfer_api",
)
_PROTOCOLS = ("__call__", "__getitem__", "__iter__", "__len__", "__contains__")


def listing() -> str:
    return "".join(f"{line}\n" for part in (_python(), _hooks(), _routes(), _commands()) for line in sorted(set(part)))


def _python() -> Iterator[str]:
    described: set[type] = set()
    for module in map(import_module, MODULES):
        for name in module.__all__:
            value, label = getattr(module, name), f"{module.__name__}.{name}"
            if isinstance(value, type) and _is_ours(value) and value not in described:
                described.add(value)
                yield from _class(label, value)
            elif inspect.isroutine(value):
                yield f"{label}{signature(value)}"
            else:
                yield label


def _is_ours(kind: type) -> bool:
    return kind.__module__.startswith("shapeinfer")


def _class(label: str, kind: type[Any]) -> Iterator[str]:
    if issubclass(kind, shapeinfer.ShapeInferError) and kind is not shapeinfer.ShapeInferError:
        yield f"{label} with code {kind.code}"
        return
    has_constructor = any("__init__" in vars(base) for base in kind.__mro__ if _is_ours(base))
    yield f"{label}{signature(kind.__init__)}" if has_constructor else label
    for name in members(kind):
        member = getattr(kind, name, None)
        yield f"{label}.{name}{signature(member)}" if inspect.isfunction(member) else f"{label}.{name}"


def members(kind: type) -> set[str]:
    """The public methods and attributes that our own code gives a class and its instances."""
    names: set[str] = set()
    for base in filter(_is_ours, kind.__mro__):
        names.update(vars(base), inspect.get_annotations(base), _assigned(base))
    return {name for name in names - {"model_config"} if not name.startswith("_") or name in _PROTOCOLS}


def _assigned(kind: type) -> list[str]:
    """The attributes that a hand-written `__init__` sets."""
    if dataclasses.is_dataclass(kind) or not inspect.isfunction(init := vars(kind).get("__init__")):
        return []
    return [step.argval for step in dis.get_instructions(init) if step.opname == "STORE_ATTR"]


class _Unprintable:
    """A default whose text would differ between runs, such as a function."""

    def __repr__(self) -> str:
        return "..."


def signature(function: Any) -> inspect.Signature:
    """Names, order and defaults. Annotations may be reworded without breaking a caller."""
    parameters = [
        parameter.replace(annotation=parameter.empty, default=_printable(parameter.default))
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self" and not parameter.name.startswith("_")
    ]
    return inspect.Signature(parameters)


def _printable(default: Any) -> Any:
    if default is inspect.Parameter.empty or isinstance(default, str | int | float | tuple | None):
        return default
    return _Unprintable()


def _hooks() -> Iterator[str]:
    for name, function in vars(hooks).items():
        if hasattr(function, f"{hooks.PROJECT}_spec"):
            yield f"hook {name}{signature(function)}"


def _routes() -> Iterator[str]:
    document = shapeinfer_api.create_app(registry=shapeinfer.builtin_registry()).openapi()
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            route = f"http {method.upper()} {path}"
            yield route
            yield from (f"{route} {given['in']} {given['name']}" for given in operation.get("parameters", ()))
            for media_type, body in operation.get("requestBody", {}).get("content", {}).items():
                yield f"{route} body {media_type} {_schema_name(body.get('schema', {}))}"
    for name, schema in document.get("components", {}).get("schemas", {}).items():
        yield from (f"http schema {name}.{field}" for field in schema.get("properties", ()))


def _schema_name(schema: dict[str, Any]) -> str:
    return str(schema.get("$ref", "").rpartition("/")[2] or ",".join(schema.get("properties", ())))


def _commands() -> Iterator[str]:
    yield from _command("shapeinfer", typer.main.get_command(app))
    yield from _command("shapeinfer serve", typer.main.get_command(serve_app()))


def _command(words: str, command: Any) -> Iterator[str]:
    arguments = [p.name.upper() for p in command.params if p.param_type_name == "argument"]
    yield " ".join([f"command {words}", *arguments])
    for option in command.params:
        if option.param_type_name == "option":
            yield f"command {words} {' '.join([*option.opts, *option.secondary_opts])}"
    for name, inner in getattr(command, "commands", {}).items():
        yield from _command(f"{words} {name}", inner)


if __name__ == "__main__":
    LISTING.write_text(listing(), "utf-8")
